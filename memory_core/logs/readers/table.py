"""Rows of cells: a message a row (role and content), or a turn a row (user and assistant)."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice, zip_longest

from memory_core.errors import InputError
from memory_core.logs.readers.left_out import quoted
from memory_core.logs.readers.log import LogEntry, MessageLog, omitted
from memory_core.logs.readers.reading import Contents, Conversation, at, attempt
from memory_core.logs.readers.roles import is_conversation_id, known_role, plain_name, role_of
from memory_core.logs.readers.times import is_day_first, time_of
from memory_core.logs.readers.turns import conversation_of
from memory_core.text.language import N_, _

HEADER_ROWS = 50

_ROLE_NAMES = ("role", "speaker", "sender", "from", "author", "角色", "说话人", "发言人")
_CONTENT_NAMES = ("content", "message", "text", "utterance", "value", "body", "内容", "消息")
_TIME_NAMES = ("timestamp", "created_at", "sent_at", "datetime", "date_time", "time", "date", "时间", "发送时间")

_Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Header:
    names: list[str]
    columns: dict[str, list[int]]
    """By meaning: id, time, date, and either role and content or system, user and assistant."""
    day_first: bool | None = None

    @property
    def width(self) -> int:
        return sum(len(found) for meaning, found in self.columns.items() if meaning not in ("time", "date"))

    def cell(self, cells: list[str], meaning: str) -> str:
        return next((cells[index] for index in self.columns.get(meaning, []) if index < len(cells)), "")

    def time(self, cells: list[str]) -> str:
        return f"{self.cell(cells, 'date')} {self.cell(cells, 'time')}".strip()


def no_header() -> InputError:
    return InputError(
        _(
            "found no header in the first {rows} rows. "
            "Name the columns 'role' and 'content', or 'user' and 'assistant'.",
            rows=HEADER_ROWS,
        )
    )


def header_of(cells: list[str]) -> Header | None:
    names = [plain_name(cell) for cell in cells]
    columns = {"id": [index for index, name in enumerate(names) if is_conversation_id(name)][:1]}
    columns["time"] = [names.index(name) for name in _TIME_NAMES if name in names][:1]
    columns["date"] = [names.index("date")] if "date" in names and names[columns["time"][0]] == "time" else []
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


def read_table(format_name: str, rows: Iterable[list[str]], header_row: int, header: Header) -> Contents:
    for meaning, columns in header.columns.items():
        if len(columns) > 1:
            names = quoted(*(header.names[index] for index in columns))
            message = N_("row {row}: the columns {names} could each be '{meaning}'; keep one")
            raise InputError(_(message, row=header_row, names=names, meaning=meaning))
    numbered = ((number, [cell.strip() for cell in cells]) for number, cells in enumerate(rows, 1))
    titles = sum(any(cells) for _number, cells in islice(numbered, header_row - 1))
    next(numbered)
    headings = [name.strip() for name in header.names if name.strip()]
    # Files joined end to end repeat their header.
    body: Iterable[_Row] = (row for row in numbered if (filled := list(filter(None, row[1]))) and filled != headings)
    if header.columns["time"]:
        body = list(body)
        header = replace(header, day_first=is_day_first(header.time(cells) for _number, cells in body))
    groups = _by_conversation(body, header) if header.columns["id"] else {"": body}
    contents = Contents([format_name], [attempt(_read_rows, id, group, header) for id, group in groups.items()])
    used = {index for columns in header.columns.values() for index in columns}
    others = [name for index, name in enumerate(header.names) if index not in used and name.strip()]
    contents.left_out.count("title row", titles)
    contents.left_out.name("column", others)
    return contents


def _by_conversation(rows: Iterable[_Row], header: Header) -> dict[str, Iterable[_Row]]:
    groups: dict[str, list[_Row]] = {}
    current = ""
    for row in rows:
        # A merged cell, or an id typed once, is blank in the rows below.
        current = header.cell(row[1], "id") or current
        groups.setdefault(current, []).append(row)
    return dict(groups)


def _read_rows(id: str, rows: Iterable[_Row], header: Header) -> Conversation:
    log, prompts = MessageLog(title=id, thread=id), set()
    for number, cells in rows:
        with at(_("row {number}", number=number)):
            entries = _entries(cells, header)
        # A column of system prompts repeats the same one in every row.
        log.entries += [entry for entry in entries if entry.kind != "system" or entry.text not in prompts]
        prompts |= {entry.text for entry in entries if entry.kind == "system"}
    return conversation_of(log)


def _entries(cells: list[str], header: Header) -> list[LogEntry]:
    last = max(index for index, name in enumerate(header.names) if name.strip())
    if extra := [cell for cell in cells[last + 1 :] if cell]:
        raise InputError(
            _("{text} is under no heading; name its column, or put the text in quotes", text=quoted(extra[0]))
        )
    unnamed = sum(bool(cell) and not name.strip() for name, cell in zip_longest(header.names, cells, fillvalue=""))
    if "role" in header.columns:
        messages = [(header.cell(cells, "role"), header.cell(cells, "content"))]
    else:
        messages = [(role, header.cell(cells, role)) for role in ("system", "user", "assistant")]
    written = header.time(cells)
    time = time_of(written, header.day_first) if written else None
    entries = [LogEntry(known_role(speaker), text, time=time) for speaker, text in messages if text]
    notes = (
        omitted("cell", unnamed) + omitted("empty row", not entries) + omitted("time", bool(written) and time is None)
    )
    speaker, reply = messages[-1]
    return entries + [LogEntry("no reply")] * (role_of(speaker) == "assistant" and not reply) + notes
