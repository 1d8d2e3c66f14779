"""Tells the formats of text apart. Text that sets out to be a script is never read as plain text."""

import re

from memory_core.errors import InputError
from memory_core.logs.readers.delimited import read_delimited
from memory_core.logs.readers.json_text import load_json
from memory_core.logs.readers.plain_text import read_plain_text, starts_with_speaker
from memory_core.logs.readers.reading import Contents
from memory_core.logs.readers.records import read_records
from memory_core.logs.readers.yaml_text import load_yaml
from memory_core.text.language import _

_FENCED = re.compile(r"\s*```\w*(\n.*)\n```\s*", re.DOTALL)
_JSON_START = re.compile(r"""\s*(\{|\[\s*([\[\]{"'“]|//|$))""")
_JSON_KEY = re.compile(r'"(turns|messages|role|conversations)"\s*:\s*["\[]')
_TURNS_KEY = re.compile(r"""^[^\S\n]*+["']?turns["']?[^\S\n]*+[:：][^\S\n]*+([\[#&-]|$)""", re.I | re.M)
_YAML_LINE = re.compile(
    r"^(format|title|greeting|tools|facts|turns|messages):|^[^\S\n]*+- *(user|role):|^[a-z_]+: *\n\s*+- ",
    re.M,
)
_USER_LINE = re.compile(r"^(user|human|customer)\s*:", re.I | re.M)
_MARKUP_START = re.compile(r"\s*(<\?xml|<!doctype|<html|\{\\rtf)", re.I)


def read_text(text: str, suffix: str) -> Contents:
    if fenced := _FENCED.fullmatch(text):
        text = fenced[1]
    if _MARKUP_START.match(text):
        raise InputError(_("this is a formatted document. Copy the conversation out of it as plain text."))
    named_as_yaml, named_as_table = suffix in (".yaml", ".yml"), suffix in (".csv", ".tsv")
    if _JSON_START.match(text):
        try:
            return read_records(load_json(text))
        except InputError:
            if not named_as_yaml:
                raise
    if named_as_yaml:
        return read_records(load_yaml(text))
    start = text[:200_000]
    spoken = starts_with_speaker(start)
    if not named_as_table and not spoken and _TURNS_KEY.search(start):
        return read_records(load_yaml(text))
    if table := read_delimited(text, named_as_table):
        return table
    if not spoken and not _USER_LINE.search(start):
        if suffix in (".json", ".jsonl") or _JSON_KEY.search(start):
            return read_records(load_json(text))
        if _YAML_LINE.search(start):
            return read_records(load_yaml(text))
    return read_plain_text(text)
