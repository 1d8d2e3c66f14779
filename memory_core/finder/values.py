"""Finds the values in one sentence, by their shape or by the words that lead up to them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from memory_core.finder.passages import WORD
from memory_core.finder.questions import CHINESE_FILLER, MONTHS, is_content_word
from memory_core.text.matching import UNSPACED

_HAN = f"[{UNSPACED}]"
_MONTH = "(?:" + "|".join(f"{month[:3]}(?:{month[3:]})?" for month in MONTHS) + "|Sept)"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_NUMBER = r"\d+(?:,\d{3})*(?:\.\d+)?"
_NUMERAL = "[零一二两三四五六七八九十百千万]"
_COUNT = rf"(?:{_NUMBER} ?[万千]?|{_NUMERAL}+)"
_CAPITALISED = r"[A-Z][a-zà-ÿ]+(?:[A-Z][a-z]+)?"
_NAME = rf"{_CAPITALISED}(?: {_CAPITALISED}){{0,2}}"
_CLAUSE = r"[^,.;:!?()]+"
_LETTERS = rf"(?:{_HAN}|[A-Za-z])+"

# Where two overlap, the earlier in this list wins. Group 1, if there is one, is the value.
_SHAPES = [
    ("email", r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+"),
    ("path", r"https?://[\w./%=?&#~+-]+[\w/]|~?(?:/[\w.-]*\w){2,}"),
    ("date", rf"(?i:(?!may )|(?=M))(?i:{_MONTH}\.? {_DAY}(?!:)|{_DAY} (?:of )?{_MONTH}|{_MONTH} \d{{4}})"),
    ("date", rf"\d{{4}}-\d\d-\d\d|\d\d?/\d\d?/\d{{2,4}}|(?:\d{{4}} ?年 ?)?{_COUNT}月(?: ?{_COUNT}[日号])?|\d\d? ?号"),
    ("time", rf"(?i:\d\d?(?:[:.]\d\d)? ?[ap]m)|\d\d?:\d\d(?::\d\d)?|(?![一两]点){_COUNT}点(?:半|\d\d)?"),
    ("amount", rf"[$€£¥] ?{_NUMBER}[kKmM]?|{_NUMBER}k? ?(?i:dollars|euros?|pounds|quid|usd|eur|gbp|rmb|yuan)"),
    ("amount", rf"(?!一块){_COUNT}(?:元|块|美元)|{_NUMBER} ?万|[一二两三四五六七八九十]+[万千]{_NUMERAL}*"),
    ("address", rf"\d{{1,5}} {_NAME} (?:Road|Street|Avenue|Lane|Drive|Way|Close|Rd|St|Ave)"),
    ("code", r"\+?\d{1,4}(?:[ -]\d{3,4}){2,3}|(?!\d+-?[a-z-]+\b)(?=[\w-]*\d)(?=[\w-]*[A-Za-z])\w[\w-]{2,}\w"),
    ("code", r"(?!(?:19|20)\d\d\b|\d+00\b)\d{4,}(?!\.\d)|(?:\bis|ID|code) ([A-Z]{5,8})"),
    ("name", rf"(?i:my name is|my name['’]s|call me|i['’]?m|i am) ({_NAME})|(?i:my name is) ([a-z]+)"),
    (
        "name",
        rf"(?:(?<![帮给替])我叫|我的名字[是叫]|叫我(?={_HAN}{{2,3}}(?:就|吧)))"
        rf"((?:(?![就吧了]){_HAN}){{2,4}})(?=[就吧\W]|$)",
    ),
    ("home", rf"(?i:(?:i|we)(?:['’]ve| have| now| just| actually)* (?:live in|moved to)) ({_NAME})"),
    ("home", rf"我们?(?:现在)?(?:住在|搬到)({_HAN}{{2,8}})"),
    (
        "allergy",
        rf"(?i:allergic to|allergy to|intolerant to) ({_CLAUSE})|([a-z]+) allergy"
        rf"|(?:对({_HAN}{{1,5}})|({_HAN}{{2}}))过敏",
    ),
    (
        "number",
        rf"{_NUMBER} ?%|{_NUMBER}(?: [a-z]+ed(?= [a-z]+s\b))?[ -]?[A-Za-z]{{2,}}"
        rf"|(?i:i['’]?m|i am) (\d\d)(?=[,.]| and)",
    ),
    (
        "number",
        rf"(?:{_NUMBER} ?|(?![一两]){_NUMERAL}+)(?:个?(?:小时|月|人)|分钟|公斤|公里|平米"
        rf"|[岁天周年次晚间位名楼层米斤秒台件节条])",
    ),
    ("number", rf"(?:\b(?:is|are|was|be|to|at|of)|[是为到成]) ?(\d{{2,}}(?:,\d{{3}})*(?:\.\d+)?)(?! ?[-+*/=]|{_HAN})"),
    (
        "rule",
        r"(?i:(?:^|(?<=[,;:] )|\b(?:please|pls|and|but|so|you|also) )"
        r"(?:always|never|do not|don['’]?t(?! you)|avoid)"
        r"|from now on,?|\bmust(?: not)?(?! have| be (?:so|a)\b)|\b(?:please|pls) (?:no|only)|\bha(?:s|ve) to be"
        rf"|\b(?:i|we)(?:['’]d| would)? (?:prefer|(?:do not|don['’]t|never|only) (?:want|eat|use)"
        rf"|can(?:not|['’]t) (?:eat|use))"
        rf") ({_CLAUSE})",
    ),
    (
        "rule",
        rf"(?:(?<!要)不要|(?<!能)不能|不许|不准|(?<![特分区级类性告个识差])别(?![的人])|必须|一定要|一律|务必|只能|只用"
        rf"|以后都?请?(?=[用叫说回写]))({_LETTERS})",
    ),
    ("proper", rf"(?<=[a-z] ){_NAME}|(?<=[a-z], ){_CAPITALISED} {_NAME}"),
    ("proper", rf"(?:来自|老家在|名字[叫是]|名叫|[猫狗子儿像司]叫)({_HAN}{{2,8}})"),
    (
        "detail",
        r"(?i:\b(?:i|we)(?:['’]ve| have| just| also| recently| finally)* "
        r"(?:(?!notic|check|reali|want|need|ask|mention|wonder|tri)[a-z]{3,}ed"
        r"|went|got|bought|took|ran|made|met|won|lost|began|paid|have(?! th[eo])|own|work|live|play|study|love|like)"
        r"|\b(?:i['’]?m|i am|we['’]re|we are)(?= an? | vegan| vegetarian| diabetic| pregnant)"
        rf"|\b(?:my|our) (?:[a-z'’]+ ){{1,3}}?(?:is|are|has)) ({_CLAUSE})",
    ),
    ("detail", rf"我(?:的{_HAN}{{1,5}}?是|是一?[名位个]|{_HAN}{{0,2}}?(?:喜欢|讨厌|养了|买了|做过|患有))({_LETTERS})"),
]
# A value starts and ends at the edge of a word, or anywhere in Chinese, which has no spaces.
_START, _END = rf"(?:(?<![\w/.-])|(?={_HAN}))", rf"(?:(?!\w)|(?<={_HAN}))"
_PHRASE_KINDS = ("rule", "allergy", "detail")
"""The kinds whose value is a few words cut from a clause."""
_WORD_FOR_AN_ID = re.compile(r"\b(?:number|code|id|card|order|pin|ending|room|port|ticket)\b|[#号码]", re.IGNORECASE)
_QUESTION_ENDING = re.compile(r"[?？]\W*$|[吗呢]\W*$")


@dataclass(frozen=True)
class Value:
    """Holds something worth remembering: its kind from _SHAPES, its text, and where it starts in the sentence."""

    kind: str
    text: str
    start: int

    @property
    def end(self) -> int:
        """Return the index in the sentence just after the value."""
        return self.start + len(self.text)


def values_in(sentence: str) -> list[Value]:
    """Return the values in a sentence. Of two that overlap, the one whose shape is listed first is kept."""
    values: list[Value] = []
    for value in _candidates(sentence):
        if not any(value.start < other.end and other.start < value.end for other in values):
            values.append(value)
    return values


def spellings(value: Value) -> tuple[str, ...]:
    """Return the value as it was written, then the other ways in which a summary or an answer may write it."""
    return tuple(dict.fromkeys([value.text, *_other_spellings(value)]))


def _other_spellings(value: Value) -> list[str]:
    """Return a date with its day and month either way round, or an amount as bare digits."""
    if value.kind == "date" and (day := re.search(r"\b\d\d?(?!\d)", value.text)):
        month = next((name for name in MONTHS if name[:3].lower() in value.text.lower()), "")
        short = [f"{name} {day[0]}" for name in (month, month[:3])]
        return [*short, f"{day[0]} {month}", f"{day[0]} {month[:3]}"] if month else []
    if value.kind == "amount" and (digits := re.search(r"\d[\d,.]{2,}(?![\d,.]* ?[kKmM万千])", value.text)):
        return [digits[0], digits[0].replace(",", "")]
    return []


@cache
def _patterns(for_chinese: bool) -> list[tuple[str, re.Pattern[str]]]:
    """Compile the shapes on first use.

    The class of Chinese characters is most of that work. For a sentence that has none of them, one character does as
    well, since neither can match.
    """
    sources = [(kind, f"{_START}(?:{shape}){_END}") for kind, shape in _SHAPES]
    characters = _HAN if for_chinese else "一"
    return [(kind, re.compile(source.replace(_HAN, characters), re.ASCII)) for kind, source in sources]


def _candidates(sentence: str) -> Iterator[Value]:
    """Yield every match of every shape, overlapping or not."""
    for kind, pattern in _patterns(bool(re.search(_HAN, sentence))):
        # A question may carry a date or an order number, but it lays down no rule and tells no story.
        if kind in (*_PHRASE_KINDS, "proper") and _QUESTION_ENDING.search(sentence):
            continue
        for match in pattern.finditer(sentence):
            group = match.lastindex or 0
            text = _checkable_part(kind, match[group])
            if text:
                is_quantity = kind == "code" and re.fullmatch(r"\d{4}", text) and not _WORD_FOR_AN_ID.search(sentence)
                yield Value("number" if is_quantity else kind, text, match.start(group) + match[group].index(text))


def _checkable_part(kind: str, text: str) -> str:
    """Return the part of a match that is worth checking, or "" if there is none."""
    words = list(WORD.finditer(text))
    if kind in ("home", "proper") and not words:
        return re.split("[的了吧啊呢]", text)[0]
    if kind in ("name", "home", "proper") and words:
        if not any(is_content_word(word[0]) for word in words):
            return ""
        name = [word for word in words if is_content_word(word[0]) or word[0] in ("New", "Mr", "Ms", "Dr")]
        return text[name[0].start() : name[-1].end()]
    if kind == "number" and words:
        unit = words[0][0].lower()
        is_unit = is_content_word(unit) or re.fullmatch(r"(?:day|week|month|year|time)s?|people|[kmcg][gmbl]", unit)
        is_one_or_a_year = re.match(r"1 |(?:19|20)\d\d ", text)
        return text if is_unit and not is_one_or_a_year else ""
    if kind not in _PHRASE_KINDS:
        return text
    if re.search(_HAN, text):
        return max(CHINESE_FILLER.split(text), key=len)[:6] if kind == "allergy" else _chinese_phrase(text)
    return _english_phrase(kind, text, words)


def _english_phrase(kind: str, text: str, words: list[re.Match[str]]) -> str:
    """Return up to three content words in a row from the start of a clause, or "" if it has none worth checking."""
    # Each of the first seven words becomes one character, "x" for a content word, so that runs can be searched for.
    marks = "".join(
        "x" if is_content_word(word[0]) and not word[0].endswith(("ally", "ely", "tly")) else " " for word in words[:7]
    )
    capitalised = "".join(mark if word[0].istitle() else " " for mark, word in zip(marks, words, strict=False))
    run = re.search("xx+", marks) or re.search("x", capitalised) or re.search("x", marks[:4])
    if not run:
        return ""
    first_word, last_word = words[max(run.start(), run.end() - 3)], words[run.end() - 1]
    phrase = text[first_word.start() : last_word.end()]
    # One word is a detail in "I am a nurse", and a fragment in "I got the chance to meet them".
    is_fragment = len(run[0]) == 1 and (run.end() < len(words) or phrase.endswith(("ed", "ing", "ly")))
    return "" if kind == "detail" and is_fragment else phrase


def _chinese_phrase(text: str) -> str:
    """Return the end of the longest stretch of Chinese between filler words, or "" if that is too short."""
    run = max(CHINESE_FILLER.split(text), key=len)
    return run[-8:] if len(run) > 2 or (len(run) == 2 and text.startswith(run)) else ""
