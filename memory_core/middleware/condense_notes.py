"""Writing notes on messages with no model: the user's words, and whatever else brings a new detail."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from langchain_core.messages import AnyMessage

from memory_core.middleware.condense_details import BLOB, CHANGE, Detail, Noted, details_in

USER_SAID = "User: "
GAP, NEXT_LINE = " … ", " ¶ "
SENTENCE_END = re.compile(r"(?<!\b[A-Z][a-z]\.)(?<!\bMrs\.)(?<=[.!?])\s+(?=[A-Z\"(])|(?<=[。！？；])")
LINE_NUMBER = re.compile(r"^ *\d+(?:\t|→|[:|](?: |$))", re.MULTILINE)
RULER = re.compile(r"([-=_*#~+ ])\1{3,}")
MARKER = re.compile(r"^(?:[-*>•]|\d\d?\.) ")
DEFINITION = re.compile(
    r"^(?:(?:export|default|pub|public|private|static|async) )*(?:def|class|func|fn|function|struct|interface|enum) \w"
    r"|^\[[\w.-]+\]$|^#{2,4} |^diff --git |^CREATE "
)
LOG_LINE = re.compile(r".{0,16}\d\d:\d\d:\d\d")
OUTCOME = re.compile(
    r"(?<!raise )(?<!except )(?<!new )\b\w*(?:Error|Exception):|\b(?:ERROR|FAIL(?:ED)?|FATAL|WARN(?:ING)?)\b"
    r"|\b(?:error|fatal|panic):|^E {2}|\b\d+ (?:passed|failed)|\bexit (?:code|status)|错误|失败"
)
WEIGHTS = {"place": 3.0, "code": 3.0, "title": 1.0, "number": 1.0, "name": 0.5}
WHOLE = 50
"""Tokens up to which a text is not worth shortening."""
LONGEST_PIECE = 240
ALIKE = 20
"""How many rows of one kind keep their identifier when the row is left out."""


def rough_tokens(text: str) -> int:
    return len(text.encode(errors="replace")) // 4 + sum(map(text.count, "0123456789")) // 3 + 1


def note_lines(messages: Sequence[AnyMessage], following: AnyMessage, noted: Noted) -> list[str]:
    """One line for each thing said or done. Only the user's can hold a line break, so no other can pass for theirs."""
    lines = []
    calls: dict[str | None, Any] = {}
    for message, after in zip(messages, [*messages[1:], following], strict=True):
        if message.type == "human":
            noted.add(message.text)
            lines.append(USER_SAID + message.text)
        elif message.type == "tool":
            call = calls.get(message.tool_call_id) or {"name": message.name or "tool", "args": {}}
            arguments = _data(call["args"], noted) if call["args"] else ""
            result = _result(message.text, call["args"], noted) or "…"
            lines.append(
                f"Tool {call['name']}({arguments}) {'failed' if message.status == 'error' else 'gave'}: {result}"
            )
        elif message.type == "ai":
            calls = {call["id"]: call for call in message.tool_calls}
            if kept := _reply(message.text, after, noted):
                lines.append(f"Assistant: {kept}")
    return [line if line.startswith(USER_SAID) else " ".join(line.split()) for line in lines]


def _reply(text: str, after: AnyMessage, noted: Noted) -> str:
    text = text.replace("**", "")
    kept = _excerpt(text, noted, WHOLE + rough_tokens(text) // 6, prose=True)
    questions = [piece for piece in _pieces(text)[-2:] if piece.endswith(("?", "？"))]
    # A bare "yes" means nothing without its question.
    if questions and after.type == "human" and rough_tokens(after.text) < 20 and questions[-1] not in kept:
        noted.add(questions[-1])
        return f"{kept} {questions[-1]}".strip()
    return kept


def _result(text: str, arguments: dict[str, Any], noted: Noted) -> str:
    if text.lstrip().startswith(("{", "[")):
        try:
            value = json.loads(text)
            if isinstance(value, dict):  # The note has the arguments already.
                value = {key: item for key, item in value.items() if arguments.get(key) != item} or value
            return _data(value, noted)
        except (ValueError, RecursionError):
            pass
    return _excerpt(text, noted, 2 * WHOLE + rough_tokens(text) // 25, prose=False)


def _data(value: Any, noted: Noted) -> str:
    """Fields keep their names, and a record stays whole, so that no value is taken for another record's."""
    budget = 500 + rough_tokens(str(value)) // 10
    kept, left_out, before = [], [], ""
    for name, fields in _records(value, ""):
        if budget <= 0:
            left_out += _pieces(", ".join(f"{key} {_joined(item)}" for key, item in fields))
            continue
        record = ", ".join(f"{key} {_field(item, noted)}".strip() for key, item in fields) or "none"
        kept.append(f"{name}: {record}" if name != before and name else record)
        noted.add(record)
        budget -= rough_tokens(record)
        before = name
    return "; ".join(kept) + (GAP.rstrip() + _leftovers(left_out, noted, 10 * ALIKE) if left_out else "")


def _records(value: Any, name: str) -> Iterator[tuple[str, list[tuple[str, Any]]]]:
    """Each object's plain fields, under its path."""
    items = value.items() if isinstance(value, dict) else [("", item) for item in _listed(value)]
    fields, nested = [], []
    for key, item in items:
        if any(isinstance(inner, dict | list) for inner in _listed(item)) or (not key and isinstance(item, list)):
            nested.append((key, item))
        elif item not in (None, ""):
            fields.append((key, item))
    for start in range(0, len(fields) or not nested, 20):
        yield name, fields[start : start + 20]
    for key, item in nested:
        yield from _records(item, f"{name}.{key}".strip("."))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _joined(value: Any) -> str:
    return (", " if rough_tokens(str(value)) <= WHOLE else "\n").join(map(str, _listed(value)))


def _field(value: Any, noted: Noted) -> str:
    text = _joined(value)
    if rough_tokens(text) > WHOLE:
        return '"' + _excerpt(text, noted, WHOLE + rough_tokens(text) // 25, prose=False) + '"'
    return f"[{_one_line(text)}]" if isinstance(value, list) else _one_line(text)


def _one_line(text: str) -> str:
    return NEXT_LINE.join(" ".join(line.split()) for line in text.splitlines() if line.strip())


def _pieces(text: str) -> list[str]:
    """Sentences and lines. A very long one is cut between words."""
    pieces = []
    text = re.sub(BLOB, "…", text, flags=re.ASCII)
    for line in RULER.sub(r"\1\1\1", LINE_NUMBER.sub("", text)).splitlines():
        for sentence in SENTENCE_END.split(MARKER.sub("", " ".join(line.split()))):
            pieces += re.findall(rf"\S.{{0,{LONGEST_PIECE}}}(?:$|(?<=[ ，、,]))|\S.{{0,{LONGEST_PIECE}}}", sentence)
    return [piece.strip() for piece in pieces if re.search(r"\w", piece)]


def _excerpt(text: str, noted: Noted, budget: int, prose: bool) -> str:
    """The pieces that say the most for their length, in their own order."""
    if rough_tokens(text) <= (WHOLE // 2 if prose else 2 * WHOLE):
        noted.add(text)
        return _one_line(text)
    pieces = _pieces(text)
    details = list(map(details_in, pieces))
    forms: Counter[str] = Counter()
    worth = []
    for place, piece in enumerate(pieces):
        forms[form := _form(piece)] += 1
        # The edges of a tool's output hold its heading and its outcome. The fourth line of a kind adds little.
        edge = 6 if not prose and place in (0, len(pieces) - 1) else 0
        said = _worth(piece, details[place], noted, prose) / forms[form] if prose or forms[form] <= 3 else 0
        worth.append((edge + said) / (rough_tokens(piece) + 8))
    chosen = set()
    for place in sorted(range(len(pieces)), key=lambda place: -worth[place]):
        piece, edge = pieces[place], not prose and place in (0, len(pieces) - 1)
        if worth[place] and rough_tokens(piece) <= budget and (edge or _worth(piece, details[place], noted, prose)):
            chosen.add(place)
            noted.add(piece)
            budget -= rough_tokens(piece)
    top = 0
    for place, piece in enumerate(pieces):
        if not piece.startswith("|"):
            top = place + 1
        elif place in chosen:
            chosen.add(top)  # A table's first row says what its columns are.
    joint = " " if prose else NEXT_LINE
    kept = "".join((joint if place - 1 in chosen else GAP) + pieces[place] for place in sorted(chosen))
    rest = [piece for place, piece in enumerate(pieces) if place not in chosen]
    return (kept.removeprefix(GAP) + _leftovers(rest, noted, ALIKE)).strip()


def _worth(piece: str, details: list[Detail], noted: Noted, prose: bool) -> float:
    news = list(filter(noted.is_news, details))
    if prose:
        return sum(WEIGHTS[detail.kind] for detail in news) + (2 if details and CHANGE.search(piece) else 0)
    # Paths and names are cheaper to list than to quote, so they do not earn a line its place.
    values = min(4, sum(WEIGHTS[detail.kind] for detail in news if detail.kind not in ("place", "name")))
    return values + (12 if OUTCOME.search(piece) else 4 if DEFINITION.match(piece) else 0)


def _form(text: str) -> str:
    return re.sub(r"\b[^\W\d]*\d\w*", "0", text, flags=re.ASCII)


def _leftovers(pieces: list[str], noted: Noted, alike: int) -> str:
    """New identifiers from the pieces that were not kept.

    Paths and a program's names say what they are. Any other keeps the words around it.
    """
    found: dict[str, dict[str, str]] = {"place": {}, "code": {}, "name": {}}
    forms: Counter[str] = Counter()
    for piece in pieces:
        new = [detail for detail in details_in(piece) if not noted.has(detail)]
        for detail in new:
            # A page's running text is full of links that nobody follows.
            passing = f"]({detail.value}" in piece and detail.value.startswith("http") and not piece.startswith("[")
            if detail.kind in ("place", "name") and not passing:
                found[detail.kind][detail.value] = detail.value
        codes = [one for one in new if one.kind == "code" and len(one.value) >= 4 and one.value not in found["code"]]
        if codes:
            forms[form := _form(codes[0].value)] += 1
            if forms[form] <= (3 if LOG_LINE.match(piece) else alike):
                # In a long run of rows, the first identifier is the one that the row is found by.
                shown = codes if forms[form] <= 3 or alike > ALIKE else codes[:1]
                text = _in_context(piece, shown[0], shown[-1])
                found["code"] |= {code.value: text for code in shown}
    budget = 1200 + sum(map(rough_tokens, pieces)) // 20
    lists = []
    for kind, heading, joint in (("place", "paths", ", "), ("code", "also", GAP), ("name", "names", ", ")):
        kept = []
        for text in dict.fromkeys(found[kind].values()):
            if rough_tokens(text) <= budget:
                budget -= rough_tokens(text) + 1
                kept.append(text)
        if kept:
            lists.append(f" [{heading}: {joint.join(kept)}]")
    noted.add("".join(lists))
    return "".join(lists)


def _in_context(piece: str, first: Detail, last: Detail) -> str:
    """From one value to another, with a few words on either side."""
    words = list(re.finditer(r"[^\s，。；]+", piece))
    start = max(n for n, word in enumerate(words) if word.start() <= first.start)
    stop = max(n for n, word in enumerate(words) if word.start() <= last.start)
    return piece[words[max(0, start - 3)].start() : words[min(stop + 3, len(words) - 1)].end()].strip("| ")
