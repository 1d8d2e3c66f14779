"""Checks what was read against its log, for signs of misreading in any format. Each sign gives a key of DOUBTS."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import dropwhile, pairwise
from typing import Any

from memory_core.logs.fields import from_json_text
from memory_core.logs.reading import MESSAGE_KINDS, Conversation, LogEntry, MessageLog, entry_key
from memory_core.logs.script import Script
from memory_core.logs.script_data import MAX_DEPTH

_MUCH_TEXT = 2000
"""Up to this many characters may go unread without a doubt."""
_MUCH_GROWTH = 10_000
"""The billed prompts may grow by this many tokens beyond what their text explains."""

# What a log keeps about its messages, and a model is never sent as text.
_METADATA_KEY = re.compile(
    r"meta|think|thought|reason|signature|serialized|schema|tools$|stack|error|artifact|citation|annotation|logprob",
    re.IGNORECASE,
)

# The patterns below tell a program's output from what a person typed.
_WORD_FOR_RESULT = (
    r"(observation|output|result|stdout|returned|return_?code|exit[ _]?code|tool[ _]?response|结果|输出)s?"
)
_OPENS_LIKE_OUTPUT = re.compile(
    rf"<[\w-]+[ >]|\[?\{{\s*\"|={{3}}|\[(?!attachment\]|automatic message\])[a-z].*\]"
    rf"|\W*(\w++\W++){{0,3}}?\w{{0,12}}?{_WORD_FOR_RESULT}[:：\]]",
    re.IGNORECASE,
)
_PERSONAL_WORD = re.compile(r"\b(i|my|me|we|you|please|still|again|now)\b|[我请还]", re.IGNORECASE)
_COMMAND = re.compile(
    r"```|</\w+>|\{\s*\"\w+\":|\w[(\[].*[)\]]\s*$|^([$>] |(action|command|run|tool)\b.{0,9}:)", re.I | re.M
)
_ORDINARY_WORD = re.compile(r"[(\"']?[^\W\d_]+(['’-][^\W\d_]+)*[)\"']?[.,:;!?]*|\d{1,4}[.,]?|.*[\u3040-\u9fff].*")
_MARKDOWN_LINE = re.compile(r"(```\w*|#{1,6} .+|> .+)$")

Lines = dict[int, int]
"""The length of each distinct line, by a hash of its end, since a reader may put a name or a number before it."""


def lines_in(value: Any) -> Lines:
    """Return the lines of words anywhere in the data, other than in metadata. A repeated history counts once."""
    lines: Lines = {}
    _collect_lines(value, lines, depth=0)
    return lines


def _collect_lines(value: Any, lines: Lines, depth: int) -> None:
    """Add a value's lines of words to `lines`, also from inside JSON text."""
    if depth >= MAX_DEPTH:
        return
    if isinstance(value, str) and value.startswith(("{", "[", '"')):
        with suppress(RecursionError):
            value = from_json_text(value)
    if isinstance(value, str):
        for line in map(str.strip, value.split("\n")):
            if " " in line or not line.isascii():  # Ids and encoded files have no words.
                lines[hash(line[-24:])] = len(line)
    elif isinstance(value, list):
        for item in value:
            _collect_lines(item, lines, depth + 1)
    elif isinstance(value, dict):
        if _is_metadata(str(value.get("type", value.get("key")))) or value.get("thought") is True:
            return
        for key, item in value.items():
            if isinstance(item, str | list | dict) and not _is_metadata(key):
                _collect_lines(item, lines, depth + 1)


def _is_metadata(name: str) -> bool:
    """Return whether a key or a type names metadata. Short names recur in every record, and so are cached."""
    return _is_short_metadata(name) if len(name) < 40 else bool(_METADATA_KEY.search(name))


@lru_cache(maxsize=1024)
def _is_short_metadata(name: str) -> bool:
    """Return whether a short key or type names metadata, and cache the answer."""
    return bool(_METADATA_KEY.search(name))


def lines_read(items: Iterable[MessageLog | Conversation]) -> Lines:
    """Return the lines of words in the logs' entries, titles and tools."""
    logs = [item for item in items if isinstance(item, MessageLog)]
    in_entries = _lines_in_entries(entry for log in logs for entry in log.entries + log.fragments)
    return in_entries | lines_in([[log.title, log.tools] for log in logs])


def _lines_in_entries(entries: Iterable[LogEntry]) -> Lines:
    """Return the lines of words in the entries' texts and call arguments. A repeated entry is read once."""
    distinct = {entry.text if entry.kind != "call" else entry_key(entry): entry for entry in entries}
    return lines_in([entry.data if entry.kind == "call" else entry.text for entry in distinct.values()])


def is_mostly_unread(logged: Lines, read: Lines) -> bool:
    """Return whether over half of the logged text, and more than a little, is missing from what was read."""
    unread = sum(size for line, size in logged.items() if line not in read)
    return unread > max(_MUCH_TEXT, sum(logged.values()) / 2)


def may_lack_prompts(items: list[MessageLog | Conversation]) -> bool:
    """Return whether a trace may hold prompts that were not read, so that all its text has to be checked.

    A trace also holds much that no model saw. It is spared the check if its bills show that each request was read
    whole.
    """
    logs = [item for item in items if isinstance(item, MessageLog)]
    requests = [log for log in logs if log.reply_index is not None or log.is_aside]
    if not requests:
        return any(log.is_root for log in logs)
    # A token has at least two characters, so a larger bill means that some of the request was not read.
    return not all(0 < max(_billed_inputs(log), default=0) <= _count_characters(log) / 2 for log in requests)


def is_mostly_aside(records: Iterable[MessageLog], kept: Iterable[MessageLog]) -> bool:
    """Return whether most of what the traced requests held is in no conversation.

    A sub-agent's work is rightly in none, and is known by the call that started it.
    """
    traces: dict[str, list[LogEntry]] = defaultdict(list)
    for log in records:
        if log.trace and log.reply_index is not None:
            traces[log.trace] += (entry for entry in log.entries if entry.kind in MESSAGE_KINDS)
    if not traces:
        return False
    read = [entry for log in kept for entry in log.entries]
    calls = {entry_key(entry) for entry in read if entry.kind == "call"}
    unexplained: list[LogEntry] = []
    for entries in traces.values():
        if calls.isdisjoint(entry_key(entry) for entry in entries if entry.kind == "call"):
            unexplained += entries
    lines = _lines_in_entries(read)
    return is_mostly_unread(_lines_in_entries(unexplained) | lines, lines)


def doubts_of(log: MessageLog, script: Script) -> Iterator[str]:
    """Yield the key of each doubt about a script that was read from this log."""
    if _lost_its_calls(log, script) or _outgrew_its_text(log):
        yield "unread"
    markdown_lines = sum(turn.assistant is None and bool(_MARKDOWN_LINE.match(turn.user)) for turn in script.turns)
    if markdown_lines > 2 or _is_answered_by_a_program(script):
        yield "program"


def _lost_its_calls(log: MessageLog, script: Script) -> bool:
    """Return whether more calls and results were dropped than kept. A log may start or stop in mid-call."""
    entries = list(dropwhile(lambda entry: entry.kind != "user", log.entries))
    kept_results = [call.result for turn in script.turns for step in turn.steps for call in step.calls]
    before_last_message = dropwhile(lambda entry: entry.kind not in ("user", "assistant"), reversed(entries))
    call_count = sum(entry.kind == "call" for entry in before_last_message)
    results = [entry.text for entry in entries if entry.kind == "tool"]
    if max(call_count, len(results)) <= len(kept_results):
        return False
    # Several results of one call are joined, so one that is not kept by itself may be part of a longer text.
    kept_whole, kept_text = set(kept_results), "".join(kept_results)
    dropped_calls = max(call_count - len(kept_results), 0)
    dropped_results = sum(result not in kept_whole and result not in kept_text for result in results)
    return dropped_calls + dropped_results > max(1, len(kept_results))


def _outgrew_its_text(log: MessageLog) -> bool:
    """Return whether the billed prompts grow far more than the conversation's text could explain.

    A prompt or tools that were not logged add the same to every bill. Images and the like explain any growth.
    """
    billed = _billed_inputs(log)
    is_explained = any(
        entry.kind == "omitted" and entry.text not in ("side request", "branch", "empty") for entry in log.entries
    )
    return bool(billed) and not is_explained and max(billed) - min(billed) > _MUCH_GROWTH + _count_characters(log)


def _billed_inputs(log: MessageLog) -> list[int]:
    """List the input tokens of each of a log's requests that has usage."""
    return [entry.data.input for entry in log.entries if entry.kind == "request" and entry.data]


def _count_characters(log: MessageLog) -> int:
    """Count the characters in a log's tools, texts and arguments. A token has several."""
    arguments = sum(len(str(entry.data)) for entry in log.entries if entry.kind == "call")
    return len(str(log.tools)) + sum(len(entry.text) for entry in log.entries) + arguments


def _is_answered_by_a_program(script: Script) -> bool:
    """Return whether most of the user's later messages look like a program's output.

    People paste output too, but not in most of their messages, and mostly after words of their own.
    """
    # An app may put the same wrapper around all that its user types.
    opening = script.turns[0].user[:6]
    later = [(before.assistant or "", turn.user[:200].strip()) for before, turn in pairwise(script.turns)]
    later = [(reply, text) for reply, text in later if reply and not text.startswith(opening)]
    opening_counts = Counter(text[:12] for _reply, text in later)
    outputs = sum(_is_output(text, reply, opening_counts[text[:12]] > 2) for reply, text in later)
    return outputs > max(1, (len(script.turns) - 1) / 2)


def _is_output(text: str, reply: str, has_repeated_opening: bool) -> bool:
    """Return whether a user's message looks like a program's output.

    Args:
        text: The start of the message.
        reply: The reply before it, which may end in a command.
        has_repeated_opening: Whether several of the user's messages open in the same way.
    """
    line, _break, rest = text.partition("\n")
    if _PERSONAL_WORD.search(line[:30]):
        return False
    if _OPENS_LIKE_OUTPUT.match(line):
        return True
    words = line.split()
    ordinary_words = sum(bool(_ORDINARY_WORD.fullmatch(word)) for word in words)
    looks_like_data = ordinary_words < len(words) / 2 and (rest or len(words) > 1)
    looks_like_a_template = rest and has_repeated_opening
    return bool((looks_like_data or looks_like_a_template) and _COMMAND.search(reply[-500:]))
