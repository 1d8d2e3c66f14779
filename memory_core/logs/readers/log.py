"""The one form that every reader of logs reaches: a list of entries, each a text, a call or a result."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Kind = Literal[
    "system", "user", "assistant", "call", "tool",
    "user call", "no reply", "summary", "context", "notice", "request", "omitted",
]  # fmt: skip
SAID = ("user", "assistant", "call", "tool")


class BilledTokens(NamedTuple):
    """What the provider counted for one request. The input includes what was read from and written to the cache."""

    model: str
    input: int
    output: int
    cached: int | None
    written: int | None


@dataclass(slots=True)
class LogEntry:
    kind: Kind
    """A "request" stands before the reply that it got, when the log has its time or tokens.
    Software writes a "context" to add to the system prompt, and a "notice" in the user's name."""
    text: str = ""
    """Of a call, the tool's name. Of something omitted, its kind in left_out.py."""
    call_id: str = ""
    data: Any = None
    """A call's arguments, a request's BilledTokens, or how many things were omitted or the name of one."""
    time: float | None = None


@dataclass(slots=True)
class MessageLog:
    entries: list[LogEntry] = field(default_factory=list)
    title: str = ""
    thread: str = ""
    tools: list[Any] = field(default_factory=list)
    warnings: tuple[str, ...] = ()

    # The rest is for records that may each hold only a part of a conversation.
    time: float | None = None
    reply_at: int | None = None
    """Of a record of one request: where its reply starts among the entries."""
    is_thread_doubtful: bool = False
    """Its logger makes up an id for each request that comes without one."""
    trace: str = ""
    is_root: bool = False
    """It is what went into and came out of a whole trace."""
    is_aside: bool = False
    reply_id: str = ""
    follows: str = ""
    """The id of the reply that it continues, when the provider kept the history."""


def omitted(kind: str, count: int = 1) -> list[LogEntry]:
    return [LogEntry("omitted", kind, data=count)] if count else []
