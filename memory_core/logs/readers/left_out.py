"""The kinds of thing that reading leaves out, and the words for them."""

from collections import Counter
from collections.abc import Callable, Iterable

from memory_core.text.cleaning import shorten, well_formed
from memory_core.text.language import _, ngettext

_COUNTED: dict[str, Callable[[int], str]] = {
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
_NAMED: dict[str, Callable[[int, str], str]] = {
    "block": lambda n, x: ngettext("{n} other kind of block: {names}", "{n} other kinds of block: {names}", n, names=x),
    "field": lambda n, x: ngettext("{n} other field: {names}", "{n} other fields: {names}", n, names=x),
    "column": lambda n, x: ngettext("{n} other column: {names}", "{n} other columns: {names}", n, names=x),
    "sheet": lambda n, x: ngettext("{n} other sheet: {names}", "{n} other sheets: {names}", n, names=x),
    "file": lambda n, x: ngettext("{n} other file: {names}", "{n} other files: {names}", n, names=x),
    "format": lambda n, x: ngettext("{n} number format: {names}", "{n} number formats: {names}", n, names=x),
}


class LeftOut:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._names: dict[str, dict[str, None]] = {}

    def count(self, kind: str, count: int = 1) -> None:
        self._counts[kind] += count

    def name(self, kind: str, names: Iterable[str]) -> None:
        self._names.setdefault(kind, {}).update(dict.fromkeys(names))

    def include(self, other: "LeftOut") -> None:
        self._counts.update(other._counts)
        for kind, names in other._names.items():
            self.name(kind, names)

    def texts(self) -> tuple[str, ...]:
        return (
            *(_COUNTED[kind](count) for kind, count in self._counts.items() if count),
            *(_NAMED[kind](len(names), quoted(*names)) for kind, names in self._names.items() if names),
        )


def quoted(*names: object) -> str:
    """Words from the file, made fit for a message."""
    shown = ", ".join(f"'{shorten(well_formed(str(name)), 40)}'" for name in names[:8])
    return _("{names} and more", names=shown) if len(names) > 8 else shown
