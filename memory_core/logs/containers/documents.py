"""Parses JSON, JSON Lines and YAML into plain data.

YAML's text stays as it was typed: only tool data gets numbers and booleans.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import yaml

from memory_core.errors import InputError
from memory_core.logs.reading import MAX_BYTES, quoted
from memory_core.logs.refusals import too_many_turns
from memory_core.logs.script import MAX_TURNS
from memory_core.logs.script_data import MAX_DEPTH, too_deep
from memory_core.text.language import N_, _

_NOT_SPACE = re.compile(r"[^\s\ufeff]")

MAX_ALIASED_VALUES = 200_000
NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,18})(?P<fraction>(\.[0-9]+)?([eE][-+][0-9]{1,3})?)")

_NULLS = ("", "~", "null", "Null", "NULL")
# Under these keys, unquoted scalars may be numbers and booleans.
_TYPED_KEYS = ("format", "tools", "args", "arguments")
# Under these keys, even an unquoted "null" is text.
_TEXT_KEYS = ("user", "ask", "expect", "stale", "result", "content")


def load_json(text: str) -> list[Any]:
    """Parse the JSON values that follow each other in the text. A bad line of JSON Lines becomes an InputError."""
    try:
        return _json_values(text)
    except InputError:
        lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
        if not _is_json_lines([line.rstrip() for _number, line in lines]):
            raise
    return [value for number, line in lines for value in load_line(line, number)]


def load_line(line: str | bytes, number: int) -> list[Any]:
    """Return the values on one line of JSON Lines, or an InputError in their place."""
    if len(line) > MAX_BYTES:
        return [
            InputError(
                _("line {line} is over the limit of {limit} MB for a record.", line=number, limit=MAX_BYTES >> 20)
            )
        ]
    try:
        return _json_values(line if isinstance(line, str) else line.decode(), number)
    except UnicodeDecodeError:
        return [InputError(_("line {line} is not UTF-8 text.", line=number))]
    except InputError as error:
        return [error]


def _is_json_lines(lines: list[str]) -> bool:
    """Return whether lines that failed to parse are JSON Lines with bad ones among them, and not one bad document."""
    is_whole = [line.startswith(("{", "[")) and line.endswith(("}", "]")) for line in lines]
    has_comments = any(line.startswith(("//", "/*", "#")) for line in lines)
    starts_open = lines[0].endswith(("[", "{", ","))  # As a document does, or a line that was cut short.
    if len(lines) < 2 or (starts_open and not is_whole[-1]):
        return False
    fewest_whole = 2 if starts_open or has_comments else 1
    return sum(is_whole) >= max(fewest_whole, len(lines) / 2)


def _json_values(text: str, first_line: int = 1) -> list[Any]:
    """Parse every JSON value in the text. Raise InputError, counting lines from `first_line`, at a bad one."""
    values, end = [], 0
    while start := _NOT_SPACE.search(text, end):
        try:
            value, end = _DECODER.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            message = N_("line {line}, column {column}: not valid JSON: {cause}")
            line = first_line + error.lineno - 1
            raise InputError(_(message, line=line, column=error.colno, cause=_explain_json(error))) from None
        except (ValueError, RecursionError) as error:
            line = first_line + text.count("\n", 0, start.start())
            cause = too_deep() if isinstance(error, RecursionError) else str(error)
            message = N_("the JSON that starts on line {line} cannot be read: {cause}")
            raise InputError(_(message, line=line, cause=cause)) from None
        values.append(value)
    return values


def _explain_json(error: json.JSONDecodeError) -> str:
    """Return the cause of a JSON error in words that say what to change."""
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :].lstrip()
    if not after:
        return _("it ends before its brackets are closed")
    if before.endswith(",") and after[0] in "]}":
        return _("remove the comma before the closing bracket")
    if after[0] in "/#":
        return _("remove the comment")
    if after[0] in "'“”‘’":
        return _('text needs straight double quotes (")')
    return error.msg.lower().removesuffix(" at").removesuffix(" starting")


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build a JSON object. Raise ValueError if a key is repeated, which would silently lose a value."""
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        [(key, _count)] = Counter(key for key, _value in pairs).most_common(1)
        raise ValueError(_("the key {key} appears twice", key=quoted(key)))
    return mapping


_DECODER = json.JSONDecoder(object_pairs_hook=_without_duplicates)


class _Unquoted(str):
    """Marks a YAML scalar that had no quotes. Its type depends on where it is used, so it is settled after parsing."""


def load_yaml(text: str, key: str = "") -> list[Any]:
    """Parse the YAML documents that are not empty, with the types that they would have under `key`."""
    try:
        return [_with_types(document, key) for document in _YamlParser(text).documents() if document != ""]
    except yaml.MarkedYAMLError as error:
        raise InputError(_explain_yaml(error, text)) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, text.find(chr(error.character))) + 1
        code = f"U+{error.character:04X}"
        raise InputError(_("line {line}: YAML does not allow the character {code}", line=line, code=code)) from None


def _explain_yaml(error: yaml.MarkedYAMLError, text: str) -> str:
    """Return a message that names the line of a YAML error and says what to change."""
    line = error.problem_mark.line + 1 if error.problem_mark else 1
    for number, earlier in enumerate(text.split("\n", line)[:line], 1):
        if re.match(r"[ -]*(\w+:)?[\xa0\u3000]", earlier):
            return _(
                "line {line}: not valid YAML: replace the no-break or full-width space with a plain one", line=number
            )
    start = error.context_mark.line + 1 if error.context_mark else line
    cause = error.problem
    if start != line:
        cause = _("{cause} {context} from line {line}", cause=cause, context=error.context, line=start)
    return _(
        "line {line}: not valid YAML: {cause}. "
        "Indent with spaces, not tabs, and put text that holds a colon or starts with a symbol in quotes.",
        line=line,
        cause=cause,
    )


def _with_types(value: Any, key: str = "", typed: bool = False, depth: int = 0) -> Any:
    """Turn unquoted scalars into None, and inside tool data also into numbers and booleans.

    Args:
        value: Parsed YAML.
        key: The key that it stands under. A list's items are treated as a user's text.
        typed: Whether it is inside tool data.
        depth: How deeply it is nested.
    """
    if depth > 2 * MAX_DEPTH:
        raise InputError(_("an alias is nested more than {limit} levels deep", limit=MAX_DEPTH))
    typed = typed or key in _TYPED_KEYS or (key == "result" and not isinstance(value, str))
    if isinstance(value, dict):
        return {name: _with_types(item, name.lower(), typed, depth + 1) for name, item in value.items()}
    if isinstance(value, list):
        return [_with_types(item, "user", typed, depth + 1) for item in value]
    if not isinstance(value, _Unquoted):
        return value
    if not value or (value in _NULLS and (typed or key not in _TEXT_KEYS)):
        return None
    if typed and value in ("true", "True", "TRUE", "false", "False", "FALSE"):
        return value.lower() == "true"
    if typed and (number := NUMBER.fullmatch(value)):
        return float(value) if number["fraction"] else int(value)
    return str(value)


class _YamlParser:
    """Builds data from YAML's events, because PyYAML's own builder has no limits and lets duplicate keys pass.

    Attributes:
        anchors: Each anchor's value, with the number of values and of characters in it.
        values: How many values have been built, counting an alias as all that it expands to.
        characters: How many characters those values have.
        aliased_values: How many of the values came from aliases.
    """

    def __init__(self, text: str) -> None:
        self.events: Iterator[Any] = yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        self.lines = re.split("[\n\x85\u2028\u2029]", text)
        self.anchors: dict[str, tuple[Any, int, int]] = {}
        self.values = self.characters = self.aliased_values = 0

    def documents(self) -> Iterator[Any]:
        """Yield the data of each document in the text."""
        for event in self.events:
            if isinstance(event, yaml.DocumentStartEvent):
                yield self.value(next(self.events), 0)

    def value(self, event: Any, depth: int, key: str = "") -> Any:
        """Build the value that starts with this event, and remember its size if it has an anchor."""
        if depth > 2 * MAX_DEPTH:
            raise _refusal(event, too_deep())
        if isinstance(event, yaml.AliasEvent):
            return self.alias(event)
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise _refusal(
                event, _("{tag} is a YAML tag, which scripts do not use; put the text in quotes", tag=quoted(event.tag))
            )
        values, characters = self.values, self.characters
        self.values += 1
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = self.scalar(event, key)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self.sequence(depth + 1, key)
        else:
            value = self.mapping(depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = value, self.values - values, self.characters - characters
        return value

    def children(self) -> Iterator[Any]:
        """Yield the first event of each item, until the open list or mapping ends."""
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def scalar(self, event: Any, key: str) -> str:
        """Return a scalar's text. Refuse unquoted text that YAML would silently cut or split."""
        text: str = event.value
        self.characters += len(text)
        if event.style or event.tag:
            return text
        if key == "turns" and re.match(r"(user|assistant)[:：]", text, re.IGNORECASE):
            raise _refusal(
                event, _("a key ends with a plain colon and a plain space, unlike {text}", text=quoted(text))
            )
        line, column = event.end_mark.line, event.end_mark.column
        rest = self.lines[line][column : column + 20] if text else ""
        if re.match(r" #\w", rest):
            raise _refusal(event, _("YAML would drop {text} as a comment; put the text in quotes", text=quoted(rest)))
        if key in ("expect", "stale") and text[-1:].isdigit() and re.match(r",\d{3}\b", rest):
            raise _refusal(
                event, _("YAML would split {text} at its comma; put the text in quotes", text=quoted(text + rest[:4]))
            )
        return _Unquoted(text)

    def sequence(self, depth: int, key: str) -> list[Any]:
        """Build a list. A list of turns is refused as soon as it passes the limit."""
        items: list[Any] = []
        for event in self.children():
            if key == "turns" and len(items) == MAX_TURNS:
                raise _refusal(event, too_many_turns())
            items.append(self.value(event, depth, key))
        return items

    def mapping(self, depth: int) -> dict[str, Any]:
        """Build a mapping, with any `<<` merged in. Refuse a repeated key."""
        mapping: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for event in self.children():
            key = self.value(event, depth)
            if not isinstance(key, str):
                raise _refusal(event, _("a key should be a word; put the text in quotes"))
            if key in mapping:
                raise _refusal(event, _("the key {key} appears twice", key=quoted(key)))
            value = self.value(next(self.events), depth, key)
            if key == "<<" and isinstance(key, _Unquoted) and isinstance(value, dict):
                merged = value | merged
            else:
                mapping[str(key)] = value
        return merged | mapping

    def alias(self, event: Any) -> Any:
        """Return an anchor's value, unless aliases have expanded past the limits."""
        if event.anchor not in self.anchors:
            raise _refusal(
                event, _("{alias} names no earlier anchor; put the text in quotes", alias=quoted("*" + event.anchor))
            )
        value, values, characters = self.anchors[event.anchor]
        self.values += values
        self.aliased_values += values
        self.characters += characters
        if self.aliased_values > MAX_ALIASED_VALUES or self.characters > MAX_BYTES:
            message = N_("aliases expand past the limit of {values} values or {size} MB")
            raise _refusal(event, _(message, values=f"{MAX_ALIASED_VALUES:,}", size=MAX_BYTES >> 20))
        return value


def _refusal(event: Any, cause: str) -> InputError:
    """Return an error that names the line of a YAML event."""
    return InputError(_("line {line}: {cause}", line=event.start_mark.line + 1, cause=cause))
