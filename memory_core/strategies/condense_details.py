"""Finding details in a text by their form alone, and telling which of them are news."""

import re
from collections.abc import Iterator
from typing import NamedTuple

HAN = "\u3400-\u9fff"
FILE_TYPES = (
    "c|cc|cfg|conf|cpp|cs|css|csv|db|docx|env|go|gz|h|html|ini|ipynb|java|jpg|js|json|jsonl|jsx|kt|lock|log|md|pdf|php"
    "|png|py|rb|rs|rst|sh|sql|svg|swift|toml|ts|tsx|txt|vue|xlsx|xml|yaml|yml|zip"
)
DETAIL = re.compile(
    rf"""
    (?P<place>https?://[^\s"'`<>()\[\]{{}}\\，。；、）]*[\w/]
      | (?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+
      | (?<![\w./\\~<-])(?=[\w./\\~:-]{{0,80}}[a-z]{{2}})(?:
          (?:[a-zA-Z]:)?[\w./\\~-]*\w\.(?:{FILE_TYPES})(?![\w(/]|\.\w)
        | (?:[.~]*/[\w.-]+/|[\w.-]+/(?=[\w.-]*[_/.]\w))[\w./-]*\w))
    | (?P<clock>(?:\d{{4}}-\d\d-\d\d[T\ ])?\d\d:\d\d:\d\d[\d.,]*Z?|(?<=\w:)\d+(?=:))
    | (?P<name>\b(?![\w-]{{0,60}}\d(?:[a-zA-Z]*\d){{2}}|\w{{0,60}}_[a-f\d]{{6,}}\b)(?:(?!self|this)[a-z][\w-]+(?:\.[a-z]\w+){{2,}}
        | _*[a-zA-Z][a-zA-Z\d]*(?:_+[a-zA-Z\d]+)+_*|_+[a-zA-Z]{{3,}}_*
        | [a-z]{{2,}}(?:[A-Z]+[a-z]*\d*)+|[A-Z]+[a-z]+(?:[A-Z]+[a-z]*\d*)+|[A-Z]{{2,}}[a-z]{{3,}}
        | (?:(?<=def\ )|(?<=fn\ )|(?<=func\ )|(?<=function\ ))\w+(?=\()|(?<=class\ )[A-Z]\w+)\b(?!-\d)
      | (?<![\w-])--[a-z][\w-]+)
    | (?P<number>[$€£¥]?\d{{1,3}}(?:,\d{{3}})+(?:\.\d+)?|[$€£¥]\d+(?:\.\d+)?
      | (?:\d{{1,3}}(?:[.:]\d+)?|20[12]\d)(?![\w-]{{0,60}}\d|\.\d)
      | [零一二两三四五六七八九十百千万]{{2,}}|[二两三四五六七八九十](?=[个天点号月年岁块元人位间次周])
      | (?:周|星期)[一二三四五六日天])
    | (?P<code>\b(?=[\w-]{{0,60}}\d)\w+(?:[-.:]\w*\d\w*|-[A-Za-z]\w*)*|\b[A-Z]{{2,}}(?:-[A-Z]+)+\b
      | (?<![A-Z]\ )\b[A-Z]{{6}}\b(?<!ED)(?!\ [A-Z*]))
    | (?P<title>(?<=[a-z,;:]\ )[A-Z][a-z]{{2,}}(?:\ [A-Z][a-z]+)*\b|(?<=[「“《])[^「」“”《》\n]{{2,20}}(?=[」”》]))
    """,
    re.VERBOSE | re.ASCII,
)
LABEL = re.compile(
    rf"([A-Za-z_]{{3,}}|[{HAN}]{{2}})(?:[^A-Za-z\d{HAN}]|\b(?:is|was|of|to|at|on|now|the)\b|[是为在到])*\Z"
)
CHANGE = re.compile(
    r"\b(?:instead|back to|no longer|after all|correct(?:ed|ion)|changed|moved|revert(?:ed)?|cancell?ed)\b"
    r"|改[成为到回]|换[成到回]|取消|更正|还是按",
    re.IGNORECASE,
)


class Detail(NamedTuple):
    kind: str
    """place (a path or address), name (in a program), number, code (an identifier) or title (a proper name)."""
    value: str
    label: str
    """The word before it, which often says what it is."""
    start: int

    @property
    def plain(self) -> str:
        """$9,860 is the 9860 that a tool gave."""
        return self.value.lstrip("$€£¥").replace(",", "")


def details_in(text: str) -> Iterator[Detail]:
    for found in DETAIL.finditer(text):
        if (kind := str(found.lastgroup)) != "clock":  # Every line of a log or a search has a new time or line number.
            before = LABEL.search(text[max(0, found.start() - 30) : found.start()]) if kind != "name" else None
            yield Detail(kind, found[0], before[1].lower() if before else "", found.start())


class Noted:
    """What the notes say so far, and in what order."""

    def __init__(self) -> None:
        self._count = 0
        self._values: dict[str, int] = {}
        self._labels: dict[str, int] = {}

    def add(self, text: str) -> None:
        for detail in details_in(text):
            self._count += 1
            self._values[detail.plain] = self._count
            if date := re.fullmatch(r"\d{4}-\d\d-0?(\d\d?)", detail.value):
                self._values[date[1]] = self._count  # A reply will give the day alone.
            if detail.kind in ("number", "code"):
                self._labels[detail.label] = self._count

    def has(self, detail: Detail) -> bool:
        return detail.plain in self._values

    def is_news(self, detail: Detail) -> bool:
        last = self._values.get(detail.plain)
        if last is None or detail.kind not in ("number", "code") or not detail.label:
            return last is None
        if detail.label in self._labels:  # A value that comes back after another is a correction.
            return self._labels[detail.label] > last
        return detail.kind == "number" and self._count - last > 20  # The same number may count something else by now.
