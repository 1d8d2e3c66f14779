"""Rows of cells: a message a row (role and content), or a turn a row (user and assistant)."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice, zip_longest

from memory_core.errors import InputError
from memory_core.scripts.readers.reading import Conversation, Reading, at, attempt, counted, named, quoted
from memory_core.scripts.readers.roles import is_conversation_id, plain_name, role_of
from memory_core.scripts.readers.transcript import Transcript

HEADER_ROWS = 50
NO_HEADER = (
    f"found no header in the first {HEADER_ROWS} rows. "
    "Name the columns 'role' and 'content', or 'user' and 'assistant'."
)

_ROLE_NAMES = ("role", "speaker", "sender", "from", "author", "角色", "说话人", "发言人")
_CONTENT_NAMES = ("content", "message", "text", "utterance", "value", "body", "内容", "消息")

_Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Header:
    names: list[str]
    columns: dict[str, list[int]]
    """By meaning: id, and either role and content or system, user and assistant."""

    @property
    def width(self) -> int:
        return sum(map(len, self.columns.values()))

    def cell(self, cells: list[str], meaning: str) -> str:
        return next((cells[index] for index in self.columns.get(meaning, []) if index < len(cells)), "")


def header_of(cells: list[str]) -> Header | None:
    names = [plain_name(cell) for cell in cells]
    columns = {"id": [index for index, name in enumerate(names) if is_conversation_id(name)][:1]}
    for meaning, choices in (("role", _ROLE_NAMES), ("content", _CONTENT_NAMES)):
        best = next((choice for choice in choices if choice in names), None)
        columns[meaning] = [index for index, name in enumerate(names) if name == best]
    if columns["role"] and columns["content"]:
        return Header(cells, columns)
    content = columns.pop("content")
    del columns["role"]
    roles = [role_of(name.removesuffix("_message").removesuffix("_text")) for name in names]
    for role in ("system", "user", "assistant"):
        columns[role] = [index for index, found in enumerate(roles) if found == role]
    if not columns["user"]:
        columns["user"], content = content, []
    # Without an assistant column, any other column could hold the replies or the speakers.
    alone = sum(map(bool, names)) == sum(map(len, columns.values()))
    return Header(cells, columns) if columns["user"] and not content and (columns["assistant"] or alone) else None


def find_header(rows: Iterable[list[str]]) -> tuple[int, Header] | None:
    """The header's row number. One of a single column comes last, as it could be a title such as "Prompt"."""
    single = None
    for number, cells in enumerate(islice(rows, HEADER_ROWS), 1):
        if header := header_of(cells):
            if header.width > 1:
                return number, header
            single = single or (number, header)
    return single


def read_table(format_name: str, rows: Iterable[list[str]], header_row: int, header: Header) -> Reading:
    for meaning, columns in header.columns.items():
        if len(columns) > 1:
            names = quoted(*(header.names[index] for index in columns))
            raise InputError(f"row {header_row}: the columns {names} could each be '{meaning}'; keep one")
    numbered = ((number, [cell.strip() for cell in cells]) for number, cells in enumerate(rows, 1))
    titles = sum(any(cells) for _, cells in islice(numbered, header_row - 1))
    next(numbered)
    headings = [name.strip() for name in header.names if name.strip()]
    # Files joined end to end repeat their header.
    body = (row for row in numbered if (filled := list(filter(None, row[1]))) and filled != headings)
    groups = _by_conversation(body, header) if header.columns["id"] else {"": body}
    conversations = tuple(
        attempt(number, partial(_read_rows, title, group, header))
        for number, (title, group) in enumerate(groups.items(), 1)
    )
    used = {index for columns in header.columns.values() for index in columns}
    others = [name for index, name in enumerate(header.names) if index not in used and name.strip()]
    above = (counted(titles, "row(s) above the header"),) if titles else ()
    return Reading(format_name, conversations, above + named("other column(s)", others))


def _by_conversation(rows: Iterator[_Row], header: Header) -> dict[str, Iterable[_Row]]:
    groups: dict[str, list[_Row]] = {}
    current = ""
    for row in rows:
        # A merged cell, or an id typed once, is blank in the rows below.
        current = header.cell(row[1], "id") or current
        groups.setdefault(current, []).append(row)
    return dict(groups)


def _read_rows(title: str, rows: Iterable[_Row], header: Header, number: int) -> Conversation:
    transcript = Transcript(title)
    for row_number, cells in rows:
        with at(f"row {row_number}"):
            _add_row(transcript, cells, header)
    return transcript.finish(number)


def _add_row(transcript: Transcript, cells: list[str], header: Header) -> None:
    last = max(index for index, name in enumerate(header.names) if name.strip())
    if extra := [cell for cell in cells[last + 1 :] if cell]:
        raise InputError(f"{quoted(extra[0])} is under no heading; name its column, or put the text in quotes")
    transcript.left_out["cell(s) under no heading"] += sum(
        bool(cell) and not name.strip() for name, cell in zip_longest(header.names, cells, fillvalue="")
    )
    if "role" in header.columns:
        messages = [(header.cell(cells, "role"), header.cell(cells, "content"))]
    else:
        messages = [(role, header.cell(cells, role)) for role in ("system", "user", "assistant")]
    transcript.left_out["row(s) with no message"] += not any(text for _, text in messages)
    for speaker, text in messages:
        if text and not (role_of(speaker) == "system" and text in transcript.system):
            transcript.say(speaker, text)
