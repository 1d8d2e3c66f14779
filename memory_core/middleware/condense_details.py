"""Finding details in a text by their form alone, and telling which of them are news."""

import re
from functools import lru_cache
from typing import NamedTuple

HAN = "\u3400-\u9fff"
FILE_TYPES = (
    "c|cc|cfg|conf|cpp|cs|css|csv|db|docx|env|go|gz|h|html|ini|ipynb|java|jpg|js|json|jsonl|jsx|kt|lock|log|md|pdf|php"
    "|png|py|rb|rs|rst|sh|sql|svg|swift|toml|ts|tsx|txt|vue|xlsx|xml|yaml|yml|zip"
)
BLOB = r"(?<![\w+/=.~-])[\w+/=.~-]{300,}"
DETAIL = re.compile(
    rf"""
    # Encoded data, and the time or line number that every line of a log or a search has.
    (?P<noise>{BLOB}|(?:\d{{4}}-\d\d-\d\d[T\ ])?\d\d:\d\d:\d\d[\d.,]*Z?|(?<=[a-z]:)\d+(?=:))
    # A web address, an email address, a file's name or a path.
    | (?P<place>https?://[^\s"'`<>()\[\]{{}}\\，。；、）]*[\w/]
      | (?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+
      | (?<![\w./\\~<-])(?=[\w./\\~:-]{{0,80}}[a-z]{{2}})(?:
          (?:[a-zA-Z]:)?[\w./\\~-]*\w\.(?:{FILE_TYPES})(?![\w(/]|\.\w)
        | (?:[.~]*/[\w.-]+/|[\w.-]+/(?=[\w.-]*[_/.]\w))[\w./-]*\w))
    # a.dotted.name, snake_case, camelCase, a definition or a --flag, unless it holds a serial number or a hash.
    | (?P<name>\b(?=[a-zA-Z_])(?![\w-]{{0,60}}\d(?:[a-zA-Z]*\d){{2}}|\w{{0,60}}_[a-f\d]{{6,}}\b)(?:
          (?!self|this)[a-z][\w-]+(?:\.[a-z]\w+){{2,}}
        | [a-zA-Z\d]*_+[a-zA-Z\d]\w*
        | (?:[a-z]{{2,}}[A-Z]|[A-Z]+[a-z]+[A-Z]|[A-Z]{{2,}}[a-z]{{3}})[a-zA-Z\d]*
        | (?:(?<=def\ )|(?<=fn\ )|(?<=func\ )|(?<=function\ ))\w+(?=\()|(?<=class\ )[A-Z]\w+)\b(?!-\d)
      | (?<![\w-])--[a-z][\w-]+)
    # An amount, a short number or a year, in figures or in Chinese.
    | (?P<number>[$€£¥]?\d{{1,3}}(?:,\d{{3}})+(?:\.\d+)?|[$€£¥]\d+(?:\.\d+)?
      | (?:\d{{1,3}}(?:[.:]\d+)?|20[12]\d)(?![\w-]{{0,60}}\d|\.\d)
      | [零一二两三四五六七八九十百千万]{{2,}}|[二两三四五六七八九十](?=[个天点号月年岁块元人位间次周])
      | (?:周|星期)[一二三四五六日天])
    # Anything else with a digit, and a reference in capitals.
    | (?P<code>\b(?=[\w-]{{0,60}}\d)\w+(?:[-.:]\w*\d\w*|-[A-Za-z]\w*)*|\b[A-Z]{{2,}}(?:-[A-Z]+)+\b
      | (?<![A-Z]\ )\b[A-Z]{{6}}\b(?<!ED)(?!\ [A-Z*]))
    # Capitals in mid-sentence, or Chinese in quotation marks.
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
    """For a number or a code, the word before it, which often says what it is."""
    start: int

    @property
    def plain(self) -> str:
        """$9,860 is the 9860 that a tool gave."""
        return self.value.lstrip("$€£¥").replace(",", "")


def details_in(text: str) -> list[Detail]:
    details = []
    for found in DETAIL.finditer(text):
        kind, start = str(found.lastgroup), found.start()
        before = LABEL.search(text[max(0, start - 30) : start]) if kind in ("number", "code") else None
        if kind != "noise":
            details.append(Detail(kind, found[0], before[1].lower() if before else "", start))
    return details


@lru_cache(maxsize=1024)  # Every fold reads the earlier notes again.
def values_and_labels(text: str) -> list[tuple[str, str]]:
    found = []
    for detail in details_in(text):
        if date := re.fullmatch(r"\d{4}-\d\d-0?(\d\d?)", detail.value):
            found.append((date[1], ""))  # A reply will give the day alone.
        found.append((detail.plain, detail.label))
    return found


class Noted:
    """What the notes say so far, and in what order."""

    def __init__(self) -> None:
        self._count = 0
        self._values: dict[str, int] = {}
        self._labels: dict[str, int] = {}

    def add(self, text: str) -> None:
        for value, label in values_and_labels(text):
            self._count += 1
            self._values[value] = self._labels[label] = self._count

    def has(self, detail: Detail) -> bool:
        return detail.plain in self._values

    def is_news(self, detail: Detail) -> bool:
        last = self._values.get(detail.plain)
        if last is None or not detail.label:
            return last is None
        if detail.label in self._labels:  # A value that comes back after another is a correction.
            return self._labels[detail.label] > last
        return detail.kind == "number" and self._count - last > 20  # The same number may count something else by now.
