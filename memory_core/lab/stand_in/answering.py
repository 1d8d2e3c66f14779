"""How the stand-in answers: with the one sentence that surely matches, or else by showing what it can see."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from zlib import crc32

from langchain_core.messages import BaseMessage

from memory_core.lab.stand_in import phrases as says
from memory_core.lab.stand_in.summarising import is_question, summarise
from memory_core.middleware.words import is_chinese, terms
from memory_core.records.record import LOOK_UP
from memory_core.text.cleaning import shorten
from memory_core.text.matching import sentences

_LISTED = re.compile(r"^- (\[.+?\] )?(.+)$", re.MULTILINE)
_SPEAKER = re.compile(r"(?:^|(?<= ))(User|Assistant|Tool|Call|Note): ", re.MULTILINE)
_HEADING = re.compile(r"\A.*[:：](?:\n|\Z)")
_PASSAGE = re.compile(r"^\[ref \d+, from (.+?), characters .+\]\n", re.MULTILINE)
_STUB = re.compile(r"\[Shelved \w+(?: of \d+ tokens)?, ref \d+\. (?:It begins: )?(.*)\]", re.DOTALL)
_SUMMARY_HEADING = "Here is a summary of the conversation"


@dataclass(frozen=True)
class Seen:
    text: str
    place: str
    """A key of `PLACES`."""
    turn: int | None = None

    @property
    def from_user(self) -> bool:
        return self.place not in ("data", "reply")


def is_receipt(result: str) -> bool:
    """A tool saying that it saved something names the subject without telling anything about it."""
    return result.startswith("Saved ")


def _seen_in(messages: Sequence[BaseMessage]) -> list[Seen]:
    """What it can see in a request. Its own earlier replies are no part of that."""
    return [seen for message in messages for seen in _seen(message) if seen.text.strip()]


def _seen(message: BaseMessage) -> Iterator[Seen]:
    text = message.content if isinstance(message.content, str) else str(message.text)
    source = message.additional_kwargs.get("lc_source")
    if stub := _STUB.fullmatch(text):
        text = stub[1]
    if message.type == "system":  # Its prose is instructions. It lists memories with the newest first.
        for topic, line in reversed(_LISTED.findall(text)):
            yield from _by_speaker(line, "memory") if topic else [Seen(line, "data")]
    elif message.name == LOOK_UP:
        pieces = _PASSAGE.split(text)
        for speaker, passage in zip(pieces[1::2], pieces[2::2], strict=True):
            place = {"the user": "shelf", "you": "reply"}.get(speaker, "data")
            yield from [] if says.is_own_reply(passage.strip()) else [Seen(passage.strip(), place)]
    elif source and text.startswith("[Shelved"):
        return
    elif message.type == "tool" and not is_receipt(text):
        yield Seen(text, "data")
    elif message.type == "ai" and message.response_metadata.get("recorded"):
        yield Seen(text, "reply")
    elif message.type == "human" and (source == "summarization" or text.startswith(_SUMMARY_HEADING)):
        yield from _by_speaker(_HEADING.sub("", text), "summary")
    elif message.type == "human" and source:
        yield Seen(_HEADING.sub("", text), "note")
    elif message.type == "human":
        yield Seen(text, "stub" if stub else "user", message.response_metadata.get("turn"))


def _by_speaker(summary: str, place: str) -> Iterator[Seen]:
    """The stand-in's summaries say who said each line. A real model's are prose."""
    pieces = ["User", *_SPEAKER.split(summary)]
    places = {"User": place, "Note": place, "Tool": "data", "Assistant": "reply"}
    for speaker, piece in zip(pieces[::2], pieces[1::2], strict=True):
        if speaker in places:
            yield from (Seen(line, places[speaker]) for line in piece.splitlines())


SHOWN = 6
QUOTE_LENGTH = 160
READ = 1000
"""Of a longer message, it looks for the question in this many characters at each end."""
RECAP_TOKENS = 120
_SMALL_TALK = {
    r"(?:hi|hello|hey|good (?:morning|afternoon|evening))(?: there| again)?(?:\W+how are you)?"
    r"|how are you|[你您]好[呀啊吗]?|嗨|在吗": says.GREETING,
    r"(?:(?:ok|okay|great|好的?)\W*)?(?:(?:many )?thanks|thank you|thx|cheers|谢谢[你您]?|多谢|感谢)"
    r"(?: a lot| (?:so|very) much)?(?: for (?:your|the) help|\W+that helps)?": says.WELCOME,
    r"(?:good)?bye|see you|再见|拜拜": says.GOODBYE,
    r"(?:(?:hi|hello|你好)\W*)?(?:help|what (?:else )?can you do(?: for me)?|(?:who|what) are you|how do you work"
    r"|你(?:能|会|可以)(?:做|干)些?(?:什么|啥)|你是谁|帮助)": says.ABILITIES,
}
_WANTS_RECAP = re.compile(
    r"\b(?:summari[sz]e|recap|sum up|summary of)(?: (?:our|this|the) (?:chat|conversation)| what| everything|\W*$)"
    r"|^(?:请|帮我|你能)*(?:总结|概括|回顾)",
    re.IGNORECASE,
)
_WANTS_AN_ANSWER = re.compile(
    r"^(?:please )?(?:write|explain|list|show|give|translate|describe|repeat)\b|^请?(?:写|解释|列出|告诉我)"
    r"|^(?:is|are|was|were|does|did|has|have|will|should|could) (?:the|there|it|my|our|i|we|you)\b"
    r"|啥$|怎么|是不是|有没有",
    re.IGNORECASE,
)
_CHANGE = re.compile(
    r"\b(?:actually|sorry|correction|instead|no longer|now|make that|changed|moved|i meant|call me)\b"
    r"|其实|不对|改|不再|搬|现在",
    re.IGNORECASE,
)
_WHOSE = re.compile(r"\b(?:my|our|your) \w{1,4}|\bi\b|你|我(?=[住对叫喜])\w", re.IGNORECASE)


def answer(message: BaseMessage, earlier: list[BaseMessage]) -> str:
    text: str = message.text
    text = text if len(text) <= 2 * READ else f"{text[:READ]}\n{text[-READ:]}"
    chinese = is_chinese(text)
    if reply := _small_talk(text):
        return reply[chinese]
    if len(text) < 100 and _WANTS_RECAP.search(text):
        return _recap(_seen_in(earlier), chinese)
    parts = sentences(text)
    question = " ".join(part for part in parts if _asks(part))
    if not question:
        return says.ACKNOWLEDGEMENTS[crc32(text.encode(errors="replace")) % len(says.ACKNOWLEDGEMENTS)][chinese]
    seen = _seen_in(earlier)
    asked = terms(question[-300:])
    beside = [Seen(part, "user") for part in parts if not _asks(part)]
    if found := _sure_match(question, asked, [*seen, *beside]):
        return says.FOUND[chinese].format(found)
    sent_only = _sent_only([*earlier, message], seen, chinese)
    return _show([*seen, *(each for each in beside if _shared(asked, each.text))], asked, chinese, sent_only)


def _sent_only(messages: list[BaseMessage], seen: list[Seen], chinese: bool) -> str:
    """Names what the request holds, if its numbers prove that turns are missing and nothing else may stand for them."""
    human = [message for message in messages if message.type == "human"]
    turns = sorted({one.response_metadata.get("turn", 0) for one in human if "lc_source" not in one.additional_kwargs})
    more = any(one.name == LOOK_UP for one in messages) or any(each.place in ("note", "memory") for each in seen)
    if more or not turns or not turns[0] or len(turns) == turns[-1]:
        return ""
    runs = [[turn for _, turn in run] for _, run in groupby(enumerate(turns), lambda pair: pair[1] - pair[0])]
    spans = [says.RANGE[chinese].format(run[0], run[-1]) if run[1:] else str(run[0]) for run in runs]
    named = (says.TURNS if turns[1:] else says.ONE_TURN)[chinese].format(says.COMMA[chinese].join(spans))
    summarised = any(one.additional_kwargs.get("lc_source") == "summarization" for one in human)
    return says.AND_SUMMARY[chinese].format(named) if summarised else named


def unanswered(text: str, earlier: list[BaseMessage]) -> str:
    """The question in a message, unless the user's own words in sight answer it."""
    question = " ".join(filter(_asks, sentences(text[-READ:])))[-300:]
    if not question or _small_talk(text):
        return ""
    own = [seen for seen in _seen_in(earlier) if seen.from_user and seen.place != "stub"]
    return "" if _sure_match(question, terms(question), own) else question


def _small_talk(text: str) -> tuple[str, str] | None:
    fitting = (reply for words, reply in _SMALL_TALK.items() if re.fullmatch(rf"\W*(?:{words})\W*", text, re.I))
    return next(fitting, None) if len(text) < 60 else None


def _tells_nothing(text: str) -> bool:
    if len(text) > 30 or any(map(str.isdigit, text)):
        return False
    return bool(_small_talk(text) or _WANTS_RECAP.search(text)) or len(terms(text)) <= _asks(text)


def _asks(sentence: str) -> bool:
    return is_question(sentence) or _WANTS_AN_ANSWER.search(sentence) is not None


def _shared(asked: frozenset[str], text: str) -> list[int]:
    """Where the text has the question's words. A plain search, so that a huge request costs little."""
    lower = text.lower()
    return sorted(place for term in asked if (place := lower.find(term.removesuffix("i") or term)) >= 0)


def _sure_match(question: str, asked: frozenset[str], seen: list[Seen]) -> str:
    """The only statement with all of the question's words, unless the user may have changed it since."""
    found: dict[str, int] = {}
    for index, sentence in islice(_matches(question, asked, seen), 50):
        found[sentence] = index
    if len(found) != 1:
        return ""
    [(sentence, index)] = found.items()
    # Recalled turns and memories are not in the order in which they were said.
    turn = seen[index].turn
    since = [each for at, each in enumerate(seen) if at > index or (turn and (each.turn or 0) > turn)]
    since += [Seen(seen[index].text.partition(sentence)[2], seen[index].place)]
    changed = any(each.from_user and _CHANGE.search(each.text) and not _asks(each.text[:READ]) for each in since)
    return "" if changed else shorten(sentence, 2 * QUOTE_LENGTH)


def _matches(question: str, asked: frozenset[str], seen: list[Seen]) -> Iterator[tuple[int, str]]:
    whose = [re.compile(r"\bi\b" if word in "Ii" else word, re.IGNORECASE) for word in _WHOSE.findall(question[-300:])]
    for index, each in enumerate(seen):
        if asked and len(_shared(asked, each.text)) == len(asked):
            for sentence in sentences(each.text):
                if len(sentence) > 2 * QUOTE_LENGTH or len(_shared(asked, sentence)) < len(asked) or _asks(sentence):
                    continue
                # "My name" is not "my dog's name".
                same_owner = each.place == "data" or all(word.search(sentence) for word in whose)
                if same_owner and asked < terms(sentence) and not sentence.endswith("…"):
                    yield index, sentence


def _show(seen: list[Seen], asked: frozenset[str], chinese: bool, sent_only: str) -> str:
    """What shares words with the question comes first, then statements, from both ends of the request inwards."""
    shared = {each: _shared(asked, each.text) for each in seen}
    worth = [each for each, places in shared.items() if each.from_user or places]
    worth = [each for each in worth if not _tells_nothing(each.text)] or worth
    # The missing turns get the blame only when nothing in sight so much as touches on the question.
    touched = any(shared[each] and not _only_asks(each.text) for each in worth)
    forgot = says.FORGOT[chinese].format(sent_only) if sent_only and not touched else ""
    if not worth:
        return forgot or says.SEES_NOTHING[chinese]

    def priority(index: int) -> tuple[bool, int, bool, int]:
        each = worth[index]
        changes = each.from_user and _CHANGE.search(each.text[:READ]) is not None
        aside = not each.from_user and len(shared[each]) < len(asked)
        return aside or _only_asks(each.text), -len(shared[each]), not changes, min(index, len(worth) - index)

    chosen = sorted(sorted(range(len(worth)), key=priority)[:SHOWN], key=lambda index: (worth[index].turn or 0, index))
    lines = [_line(worth[index], shared[worth[index]], chinese) for index in chosen]
    more = ["", says.MORE[chinese].format(len(worth) - SHOWN)] if len(worth) > SHOWN else []
    opening = f"{forgot}\n\n{says.STILL_SEES[chinese]}" if forgot else says.SEES[chinese]
    return "\n".join([opening, *lines, *more])


def _only_asks(text: str) -> bool:
    return len(text) < 60 and all(map(_asks, sentences(text)))


def _line(seen: Seen, shared: list[int], chinese: bool) -> str:
    start = (
        shared[0] - QUOTE_LENGTH // 4
        if shared and shared[0] > QUOTE_LENGTH // 2 and len(seen.text) > QUOTE_LENGTH
        else 0
    )
    quote = shorten("…" * bool(start) + seen.text[start : start + 4 * QUOTE_LENGTH], QUOTE_LENGTH)
    place = says.TURN[chinese].format(seen.turn) if seen.turn else says.PLACES[seen.place][chinese]
    return f"- {place}“{quote}”"


def _recap(seen: list[Seen], chinese: bool) -> str:
    texts = [each.text for each in seen if each.place in ("user", "stub", "summary", "note")]
    said = "\n".join(f"User: {text}" for text in [text for text in texts if not _tells_nothing(text)] or texts)
    if not said:
        return says.NO_RECAP[chinese]
    lines = summarise(said, RECAP_TOKENS).splitlines()
    return "\n".join([says.RECAP[chinese], *(f"- {line.removeprefix('User: ')}" for line in lines)])
