"""A number as a spreadsheet shows it: 15% is stored as 0.15, and 02134-1234 as 21341234."""

import re
from decimal import ROUND_HALF_UP, Context, Decimal

_TOKEN = re.compile(r'"[^"]*"|\\.|[_*].|\[[^\]]*\]|General|.', re.IGNORECASE)
_CONDITION = re.compile(r"\[(<=|>=|<|>|=)(-?[\d.]+)\]")
_DIGITS = ("0", "#", "?")


def shown_number(number: float, code: str) -> str | None:
    """None for a format that is not understood, such as a fraction."""
    if code in ("General", "@", ""):
        return _general(number)
    section, has_sign = _section(number, re.findall(r'(?:"[^"]*"|\\.|[^;])+', code) or [""])
    tokens = _TOKEN.findall(section)
    if {"/", "E", "e", "@"} & {*tokens}:
        return None
    value = abs(Decimal(_general(number))) * 100 ** tokens.count("%")
    point = tokens.index(".") if "." in tokens else len(tokens)
    places = [index for index, token in enumerate(tokens) if token in _DIGITS]
    whole_places, decimal_places = [i for i in places if i < point], [i for i in places if i > point]
    commas = [index for index, token in enumerate(tokens) if token == "," and places and index > places[0]]
    value /= 1000 ** sum(index > places[-1] for index in commas)
    rounded = value.quantize(Decimal(10) ** -len(decimal_places), ROUND_HALF_UP, Context(prec=400))
    whole, _point, decimals = f"{rounded:f}".partition(".")
    shown = ["" if index in commas else _literal(token, abs(number)) for index, token in enumerate(tokens)]
    whole = whole.lstrip("0").zfill(sum(tokens[index] == "0" for index in whole_places))
    if any(index < places[-1] for index in commas):
        whole = re.sub(r"(?<=\d)(?=(\d{3})+$)", ",", whole)
    for index in reversed(whole_places):
        size = len(whole) if index == whole_places[0] else 1
        whole, shown[index] = whole[:-size], whole[-size:]
    decimals = decimals.rstrip("0").ljust(sum(tokens[index] == "0" for index in decimal_places), "0")
    for place, index in enumerate(decimal_places):
        shown[index] = decimals[place : place + 1]
    if decimal_places:
        shown[point] = whole + "." * bool(decimals)
    return "-" * (number < 0 and not has_sign) + "".join(shown).strip()


def _section(number: float, sections: list[str]) -> tuple[str, bool]:
    """The part of the format that applies, and whether it shows the sign itself."""
    if not _CONDITION.search(sections[0]):
        index = 1 if number < 0 else 2 if number == 0 else 0
        return (sections[index], index == 1) if index < len(sections) else (sections[0], False)
    for section in sections:
        if not (condition := _CONDITION.search(section)):
            return section, False
        limit = float(condition[2])
        if ("<" if number < limit else ">" if number > limit else "=") in condition[1]:
            return section, False
    return "General", False


def _literal(token: str, number: float) -> str:
    if token.lower() == "general":
        return _general(number)
    if token[0] == "[":  # A colour, a condition, or a currency such as [$€-407].
        return token[2:-1].split("-")[0] if token[1] == "$" else ""
    return {'"': token[1:-1], "\\": token[1:], "_": "", "*": ""}.get(token[0], token)


def _general(number: float) -> str:
    return str(number) if isinstance(number, int) else f"{number:.15g}"
