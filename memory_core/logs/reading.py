"""Defines the data that the reader's stages pass on.

A format turns a file into `Contents`, which lists a `MessageLog` of `LogEntry` items for each record. Assembly turns
those logs into `Conversation` items, each with its script, and returns them all as a `Reading`.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Literal, NamedTuple

from memory_core.logs.script import Script
from memory_core.text.cleaning import shorten, well_formed
from memory_core.text.language import _, ngettext

_COUNT_TEXTS: dict[str, Callable[[int], str]] = {
    "image": lambda n: ngettext("{n} image", "{n} images", n),
    "audio": lambda n: ngettext("{n} audio clip", "{n} audio clips", n),
    "attachment": lambda n: ngettext("{n} attachment", "{n} attachments", n),
    "thinking": lambda n: ngettext("{n} thinking block", "{n} thinking blocks", n),
    "empty": lambda n: ngettext("{n} empty message", "{n} empty messages", n),
    "summary": lambda n: ngettext("{n} summary of earlier messages", "{n} summaries of earlier messages", n),
    "branch": lambda n: ngettext("{n} message on other branches", "{n} messages on other branches", n),
    "inserted": lambda n: ngettext("{n} message that the software added", "{n} messages that the software added", n),
    "sub-agent": lambda n: ngettext("{n} message of a sub-agent", "{n} messages of sub-agents", n),
    "late system": lambda n: ngettext(
        "{n} position of a later system message, now in the system prompt",
        "{n} positions of a later system message, now in the system prompt",
        n,
    ),
    "side request": lambda n: ngettext(
        "{n} request beside the conversation, such as a sub-agent's or a summary's",
        "{n} requests beside the conversation, such as a sub-agent's or a summary's",
        n,
    ),
    "unread request": lambda n: ngettext(
        "{n} request whose messages are missing or cut short", "{n} requests whose messages are missing or cut short", n
    ),
    "empty trace": lambda n: ngettext("{n} trace with no messages", "{n} traces with no messages", n),
    "stored apart": lambda n: ngettext(
        "{n} request whose body is stored apart in S3", "{n} requests whose bodies are stored apart in S3", n
    ),
    "damaged": lambda n: ngettext(
        "{n} checkpoint, write or message that cannot be read",
        "{n} checkpoints, writes or messages that cannot be read",
        n,
    ),
    "reply": lambda n: ngettext("{n} logged reply in an unknown form", "{n} logged replies in an unknown form", n),
    "time": lambda n: ngettext(
        "{n} time not written like 2026-05-31 14:05", "{n} times not written like 2026-05-31 14:05", n
    ),
    "malformed call": lambda n: ngettext("{n} malformed tool call", "{n} malformed tool calls", n),
    "user call": lambda n: ngettext("{n} tool call made by the user", "{n} tool calls made by the user", n),
    "early call": lambda n: ngettext(
        "{n} tool call before the first user message", "{n} tool calls before the first user message", n
    ),
    "no result": lambda n: ngettext("{n} tool call with no result", "{n} tool calls with no result", n),
    "no call": lambda n: ngettext("{n} tool result with no call", "{n} tool results with no call", n),
    "no schema": lambda n: ngettext("{n} tool with no function schema", "{n} tools with no function schema", n),
    "opening line": lambda n: ngettext("{n} line before the first speaker", "{n} lines before the first speaker", n),
    "title row": lambda n: ngettext("{n} row above the header", "{n} rows above the header", n),
    "empty row": lambda n: ngettext("{n} row with no message", "{n} rows with no message", n),
    "cell": lambda n: ngettext("{n} cell under no heading", "{n} cells under no heading", n),
}
_NAME_TEXTS: dict[str, Callable[..., str]] = {
    "block": lambda n, names: ngettext(
        "{n} other kind of block: {names}", "{n} other kinds of block: {names}", n, names=names
    ),
    "field": lambda n, names: ngettext("{n} other field: {names}", "{n} other fields: {names}", n, names=names),
    "column": lambda n, names: ngettext("{n} other column: {names}", "{n} other columns: {names}", n, names=names),
    "sheet": lambda n, names: ngettext("{n} other sheet: {names}", "{n} other sheets: {names}", n, names=names),
    "file": lambda n, names: ngettext("{n} other file: {names}", "{n} other files: {names}", n, names=names),
    "format": lambda n, names: ngettext("{n} number format: {names}", "{n} number formats: {names}", n, names=names),
}

Kind = Literal[
    "system", "user", "assistant", "call", "tool",
    "user call", "no reply", "summary", "context", "notice", "request", "omitted",
]  # fmt: skip
MESSAGE_KINDS = ("user", "assistant", "call", "tool")
"""The kinds of entry that make up the conversation itself: messages, tool calls and their results."""

_SORTED_JSON = json.JSONEncoder(sort_keys=True, default=str)

MAX_BYTES = 50 * 2**20
"""The size limit of one line of a log, or of one value."""


class LeftOut:
    """Counts and names the things that were not read, to tell the user about them."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._names: dict[str, dict[str, None]] = {}

    def count(self, kind: str, count: int = 1) -> None:
        """Add to the count of one kind of thing, which is a key of _COUNT_TEXTS."""
        self._counts[kind] += count

    def name(self, kind: str, names: Iterable[str]) -> None:
        """Note the names of things of one kind, which is a key of _NAME_TEXTS."""
        self._names.setdefault(kind, {}).update(dict.fromkeys(names))

    def include(self, other: "LeftOut") -> None:
        """Add another's counts and names to these."""
        self._counts.update(other._counts)
        for kind, names in other._names.items():
            self.name(kind, names)

    def texts(self) -> tuple[str, ...]:
        """Return a phrase for each kind, such as "2 images", in the reader's language."""
        return (
            *(_COUNT_TEXTS[kind](count) for kind, count in self._counts.items() if count),
            *(_NAME_TEXTS[kind](len(names), quoted(*names)) for kind, names in self._names.items() if names),
        )


def quoted(*names: object) -> str:
    """Quote words from a file for an error or a note: at most eight, each shortened to 40 characters."""
    shown = ", ".join(f"'{shorten(well_formed(str(name)), 40)}'" for name in names[:8])
    return _("{names} and more", names=shown) if len(names) > 8 else shown


class BilledTokens(NamedTuple):
    """Holds what the provider counted for one request.

    The input includes what was read from and written to the cache.
    """

    model: str
    input: int
    output: int
    cached: int | None
    written: int | None
    """The tokens read from and written to the cache. None when the log does not say."""
    for_an_hour: int = 0
    """How many of the written tokens were cached for an hour."""
    summary: tuple[int, int] = (0, 0)
    """The input and output of a summary that the provider wrote first."""
    provider: str = ""
    thinking: int | None = None
    """The part of the output that was thinking, when the log says."""
    cost: float | None = None
    """The dollars that the log itself states."""


@dataclass(slots=True)
class LogEntry:
    """Holds one event of a log, in the same form whatever format it came from.

    Attributes:
        kind: "system", "user" and "assistant" are messages, "call" is a tool call, and "tool" is its result.
            "user call" is a call that the user made, and "no reply" says that a turn got none.
            Software writes a "summary" of earlier messages, a "context" to add to the system prompt, and a "notice"
            in the user's name.
            A "request" stands before the reply that it got, when the log has its time or its usage.
            "omitted" stands for something that was not read, such as an image.
        text: The message or the result. For a call, the tool's name. For something omitted, its kind in LeftOut.
        call_id: The id that pairs a call with its result.
        data: A call's arguments, a request's or a summary's BilledTokens, or the count or name of what was omitted.
        time: When it happened, in seconds.
        sent: For a request, the entries that it held. None if the log does not show them, and then they are taken to
            be the latest summary and all after it. Empty if even that may not be assumed.
            For a summary that kept some messages, the whole history just after it, itself included.
        characters: For an omitted thinking block, its length as JSON, which is what middleware counts it by.
    """

    kind: Kind
    text: str = ""
    call_id: str = ""
    data: Any = None
    time: float | None = None
    sent: "SentEntries | None" = None
    characters: int = 0


class EntriesSoFar:
    """Stands for the entries that a list has now, where that list will only be added to.

    Each request of a long session holds all the entries before it, so giving each its own copy would take quadratic
    time.
    """

    def __init__(self, growing: list[LogEntry]) -> None:
        self._growing, self._length = growing, len(growing)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[LogEntry]:
        return islice(self._growing, self._length)

    def added_since(self, earlier: object) -> list[LogEntry] | None:
        """Return the entries that were added after an earlier view of the same list. For anything else, None."""
        if isinstance(earlier, EntriesSoFar) and earlier._growing is self._growing and len(earlier) <= len(self):
            return self._growing[len(earlier) : len(self)]
        return None


SentEntries = list[LogEntry] | EntriesSoFar
"""The entries that a request held."""


class Branch(NamedTuple):
    """Places one file in a history whose lines are numbered across several files, as Codex's are.

    Attributes:
        source: The thread that holds what came before.
        start: The number of the file's first line.
        began: When the file was started.
        numbers: The line number of each of its entries.
    """

    source: str
    start: int
    began: float
    numbers: list[int]


@dataclass(slots=True)
class MessageLog:
    """Holds the entries that a format read: a whole conversation, or one record that may be part of one."""

    entries: list[LogEntry] = field(default_factory=list)
    title: str = ""
    thread: str = ""
    tools: list[Any] = field(default_factory=list)
    warnings: tuple[str, ...] = ()
    is_whole: bool = False
    """Whether it is a whole conversation, which no other record repeats or continues."""
    place: str = ""
    """Where it is in its file, to put before an error."""
    program: str = ""
    """The coding agent that wrote it."""
    has_turn_totals: bool = False
    """Whether a turn whose earlier replies have no usage has the usage of all of them on its last."""
    other_fields: list[str] | None = None
    """The fields of its record that were not read."""

    # The rest is for records that may each hold only a part of a conversation.
    time: float | None = None
    reply_index: int | None = None
    """For the record of one request, the index at which its reply starts among the entries."""
    is_thread_doubtful: bool = False
    """Whether its logger makes up a thread id for each request that comes without one."""
    trace: str = ""
    """The id that it shares with the other records of one traced run."""
    is_root: bool = False
    """Whether it is the input and output of a whole trace."""
    is_aside: bool = False
    """Whether it is beside the conversation, as a summariser's request is, and so is only counted."""
    reply_id: str = ""
    """The provider's id for its reply, which a later record may name in `follows`."""
    follows: str = ""
    """The id of the reply that it continues, when the provider kept the history."""
    fragments: list[LogEntry] = field(default_factory=list)
    """For a record with no messages: a tool's call and its result, or a request's usage and its reply."""
    left_out_as: str = "unread request"
    """The kind in LeftOut that it is counted as, when it is set aside with no entries."""
    branch: Branch | None = None


def omitted(kind: str, count: int = 1) -> list[LogEntry]:
    """Return the entry that stands for this many things that were not read, or no entry if there are none."""
    return [LogEntry("omitted", kind, data=count)] if count else []


def entry_key(entry: LogEntry) -> int:
    """Return a key that an entry shares with its repeats. A result goes by its id, since an agent may shorten it."""
    if entry.kind == "call":
        return hash((entry.text, _SORTED_JSON.encode(entry.data)))
    return hash((entry.kind, (entry.kind == "tool" and entry.call_id) or entry.text.strip()))


@dataclass(frozen=True)
class Conversation:
    """Holds one conversation of a file as a script with its notes, or the reason why it could not be read."""

    number: int
    """The position in the file, from 1. Bad records keep their number."""
    script: Script | None
    error: str = ""
    """Why there is no script: the place and the cause."""
    left_out: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    is_logged: bool = False
    """Whether it is a record of an agent's replies, and was not written as a script."""
    has_prompt: bool = False
    """Whether its log opens with a system prompt. Later system messages are only notes to the model."""
    caveats: tuple[str, ...] = ()
    """Keys of CAVEATS and DOUBTS."""
    sampled_from: int = 0
    """For a script that was written from a sample of a large log, how many records that log had."""


@dataclass(frozen=True)
class Reading:
    """Holds the result of reading a set of files: their conversations, and the notes about the whole set."""

    format: str
    conversations: tuple[Conversation, ...]
    left_out: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    sampled_from: int = 0
    """How many records the log has, when only a sample of its conversations was read."""


@dataclass
class Contents:
    """Holds what was read from one file.

    Its conversations have no numbers yet, and other files may continue its logs.
    """

    formats: list[str]
    items: list[MessageLog | Conversation]
    left_out: LeftOut = field(default_factory=LeftOut)
    warnings: list[str] = field(default_factory=list)
    is_guess: bool = False
    """Whether nothing but the user's choice of this file says that it is a conversation."""
    is_mostly_unread: bool = False
    """Whether most of the file's text is missing from its items, which suggests that it was misread."""


DataKind = Literal["records", "rows", "text", "databases"]
"""The kinds of data that a container can find in a file."""
ReadData = Callable[[DataKind, Any], Contents]
"""The function through which a container, while it is still open, hands what it holds to the formats."""
