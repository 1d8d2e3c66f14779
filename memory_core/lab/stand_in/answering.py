"""How the stand-in answers: it quotes the sentence of its request that Retrieve's ranking puts first."""

import heapq
import re
from collections.abc import Sequence
from itertools import groupby
from zlib import crc32

from langchain_core.messages import BaseMessage, HumanMessage

from memory_core.lab.stand_in import phrases
from memory_core.lab.stand_in.reading import Passage, Place, Speaker, passages_in
from memory_core.lab.stand_in.summarising import is_question, summarise
from memory_core.middleware.ranking import TermProfile, TurnIndex, profile_of, rank
from memory_core.middleware.words import is_chinese, terms
from memory_core.records.record import LOOK_UP
from memory_core.text.cleaning import shorten
from memory_core.text.matching import cached_by_text, sentences

OTHER_MATCHES_SHOWN = 2
PASSAGES_LISTED = 4
SENTENCES_RANKED = 200
"""Only this many, those with most of the question's words, are ranked, so that a huge request costs little."""
QUOTE_LENGTH = 280
QUESTION_LENGTH = 300
CHARACTERS_READ = 1000
"""Of a longer message, it looks for the question in this many characters at each end."""
RECAP_TOKENS = 120
_SMALL_TALK = {
    r"(?:hi|hello|hey|good (?:morning|afternoon|evening))(?: there| again)?(?:\W+how are you)?"
    r"|how are you|[你您]好[呀啊吗]?|嗨|在吗": phrases.GREETING,
    r"(?:(?:ok|okay|great|好的?)\W*)?(?:(?:many )?thanks|thank you|thx|cheers|谢谢[你您]?|多谢|感谢)"
    r"(?: a lot| (?:so|very) much)?(?: for (?:your|the) help|\W+that helps)?": phrases.WELCOME,
    r"(?:good)?bye|see you|再见|拜拜": phrases.GOODBYE,
    r"(?:(?:hi|hello|你好)\W*)?(?:help|what (?:else )?can you do(?: for me)?|(?:who|what) are you|how do you work"
    r"|你(?:能|会|可以)(?:做|干)些?(?:什么|啥)|你是谁|帮助)": phrases.ABILITIES,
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
_BETWEEN_JSON_FIELDS = re.compile(r'[{}\[\]]+,?|,\s*(?=")')


def answer(message: BaseMessage, earlier: list[BaseMessage]) -> str:
    """Reply to a message from the earlier messages of its request. Pages show what follows a blank line smaller."""
    text: str = message.text
    if len(text) > 2 * CHARACTERS_READ:
        text = f"{text[:CHARACTERS_READ]}\n{text[-CHARACTERS_READ:]}"
    chinese = is_chinese(text)
    if reply := _small_talk(text):
        return reply[chinese]
    if len(text) < 100 and _WANTS_RECAP.search(text):
        return _recap(passages_in(earlier), chinese)
    if not (question := _question_in(text)):
        return phrases.ACKNOWLEDGEMENTS[crc32(text.encode(errors="replace")) % len(phrases.ACKNOWLEDGEMENTS)][chinese]
    passages = passages_in(earlier)
    this_message = Passage(text, "user", turn=message.response_metadata.get("turn"))
    turns_sent = _turns_sent([*earlier, message], passages, chinese)
    if matches := best_sentences(question, [*passages, this_message]):
        return _quote_matches(matches, question, turns_sent, chinese)
    return _list_users_words(passages, turns_sent, chinese)


def question_to_look_up(text: str, earlier: list[BaseMessage]) -> str:
    """Return the question in a message, unless a sentence of the user's that is sent whole has all of its words."""
    question = _question_in(text[-CHARACTERS_READ:])
    if not question or _small_talk(text):
        return ""
    whole = [passage for passage in passages_in(earlier) if passage.speaker == "user" and passage.place != "stub"]
    is_answered = any(terms(question) <= terms(match.text) for match in best_sentences(question, whole))
    return "" if is_answered else question


def best_sentences(question: str, passages: Sequence[Passage]) -> list[Passage]:
    """Return the statements that share a word with the question, best first, as Retrieve would rank turns."""
    asked, stems = _profile(question), _stems(question)
    candidates = [
        statement for passage in passages if _count_in(passage.text, stems) for statement in _statements(*passage)
    ]
    shared = [_count_in(candidate.text, stems) for candidate in candidates]
    likely = sorted(range(len(candidates)), key=shared.__getitem__)[-SENTENCES_RANKED:]
    profiles = {place: _profile(candidates[place].text) for place in likely if shared[place]}
    matching = sorted(place for place, profile in profiles.items() if asked.counts.keys() & profile.counts.keys())
    if not matching:
        return []
    # The ranking lends a match's score to its neighbours, so blank entries keep unrelated sentences apart.
    entries: list[int | None] = [entry for adjacent in _consecutive(matching) for entry in (None, *adjacent)]
    # It also weighs a word by its rarity, so the sentences that do not match are counted in.
    unmatched = len(candidates) + len(passages)
    index = TurnIndex(unmatched).extended(_profile("") if place is None else profiles[place] for place in entries)
    ranked = (entries[order - unmatched] for order in rank(asked, index, [1] * index.turns) if order >= unmatched)
    return [candidates[place] for place in ranked if place is not None]


# A replay asks dozens of questions about the same history, so what is worked out from a text is kept.
@cached_by_text
def _profile(sentence: str) -> TermProfile:
    return profile_of([HumanMessage(sentence)])


@cached_by_text
def _statements(text: str, speaker: Speaker, place: Place, turn: int | None) -> list[Passage]:
    """Split a passage into sentences, and a tool's JSON into its fields. The arguments are the passage's.

    Questions state nothing, so they are left out. Users omit question marks, so theirs are also known by their words.
    """
    is_json = speaker == "tool" and text.lstrip().startswith(("{", "["))
    was_typed = speaker == "user" and place != "summary"
    return [
        Passage(sentence, speaker, place, turn)
        for part in (_BETWEEN_JSON_FIELDS.split(text) if is_json else [text])
        for sentence in sentences(part)
        if not (_asks(sentence) if was_typed else sentence.endswith(("?", "？")))
    ]


def _stems(question: str) -> list[str]:
    """Return how the question's words begin. A plain search for these costs far less than stemming every text."""
    return [term.removesuffix("i") or term for term in terms(question)]


def _count_in(text: str, stems: list[str]) -> int:
    """Count the stems that occur in a text."""
    return sum(map(text.lower().__contains__, stems))


def _question_in(text: str) -> str:
    """Return the sentences of a message that ask for something, or "" if there are none."""
    return " ".join(filter(_asks, sentences(text)))[-QUESTION_LENGTH:]


def _asks(sentence: str) -> bool:
    """Tell whether a sentence is a question, or an order that wants an answer."""
    return is_question(sentence) or _WANTS_AN_ANSWER.search(sentence) is not None


def _small_talk(text: str) -> tuple[str, str] | None:
    """Return the reply, in both languages, to a greeting, thanks, goodbye or call for help. None for all else."""
    fitting = (reply for words, reply in _SMALL_TALK.items() if re.fullmatch(rf"\W*(?:{words})\W*", text, re.I))
    return next(fitting, None) if len(text) < 60 else None


def _tells_nothing(text: str) -> bool:
    """Tell whether a message is too slight to be worth quoting: small talk, or a question of one word."""
    if len(text) > 30 or any(map(str.isdigit, text)):
        return False
    if _small_talk(text) or _WANTS_RECAP.search(text):
        return True
    return len(terms(text)) <= (1 if _asks(text) else 0)


def _turns_sent(messages: list[BaseMessage], passages: list[Passage], chinese: bool) -> str:
    """Name the turns in the request, if their numbers prove that others are missing and nothing stands in for them."""
    human = [message for message in messages if message.type == "human"]
    typed = [message for message in human if "lc_source" not in message.additional_kwargs]
    turns = sorted({message.response_metadata.get("turn", 0) for message in typed})
    has_look_ups = any(message.name == LOOK_UP for message in messages)
    has_notes = any(passage.place in ("note", "memory") for passage in passages)
    if has_look_ups or has_notes or not turns or not turns[0] or len(turns) == turns[-1]:
        return ""
    spans = [
        phrases.RANGE[chinese].format(run[0], run[-1]) if len(run) > 1 else str(run[0]) for run in _consecutive(turns)
    ]
    named = (phrases.TURNS if len(turns) > 1 else phrases.ONE_TURN)[chinese].format(phrases.COMMA[chinese].join(spans))
    summarised = any(message.additional_kwargs.get("lc_source") == "summarization" for message in human)
    return phrases.AND_SUMMARY[chinese].format(named) if summarised else named


def _consecutive(numbers: list[int]) -> list[list[int]]:
    """Split ascending numbers into runs without a gap: [1, 2, 5] gives [[1, 2], [5]]."""
    runs = groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])
    return [[number for _index, number in run] for _offset, run in runs]


def _quote_matches(matches: list[Passage], question: str, turns_sent: str, chinese: bool) -> str:
    """Lead with the best match. The next best follow, since one of them may correct it."""
    distinct = {match.text: match for match in reversed(matches)}
    best, *others = [match for match in matches if distinct[match.text] is match][: 1 + OTHER_MATCHES_SHOWN]
    small_print = [phrases.SENT_ONLY[chinese].format(turns_sent)] if turns_sent else []
    small_print += [f"- {_quote(match, question, chinese)}" for match in others]
    return "\n\n".join(filter(None, [_quote(best, question, chinese), "\n".join(small_print)]))


def _list_users_words(passages: list[Passage], turns_sent: str, chinese: bool) -> str:
    """Say that nothing matches, and show the user's words from both ends of the request, which may hold the answer."""
    opening = phrases.FORGOT[chinese].format(turns_sent) if turns_sent else phrases.NO_MATCH[chinese]
    from_user = [passage for passage in passages if passage.speaker == "user"]
    from_user = [passage for passage in from_user if not _tells_nothing(passage.text)] or from_user
    if not from_user:
        return opening if turns_sent else phrases.SEES_NOTHING[chinese]
    nearest_an_end = heapq.nsmallest(
        PASSAGES_LISTED, range(len(from_user)), key=lambda index: min(index, len(from_user) - index)
    )
    lines = [f"- {_quote(from_user[index], '', chinese)}" for index in sorted(nearest_an_end)]
    more = [phrases.MORE[chinese].format(len(from_user) - len(lines))] if len(from_user) > len(lines) else []
    return "\n".join([opening, "", phrases.SEES[chinese], *lines, *more])


def _quote(passage: Passage, question: str, chinese: bool) -> str:
    """Quote a passage with where it is from. A long one is cut around the first of the question's words."""
    first_word = min((place for place in map(passage.text.lower().find, _stems(question)) if place >= 0), default=0)
    start = max(0, first_word - QUOTE_LENGTH // 4) if len(passage.text) > QUOTE_LENGTH else 0
    words = shorten("…" * bool(start) + passage.text[start : start + 4 * QUOTE_LENGTH], QUOTE_LENGTH)
    place = phrases.TURN[chinese].format(passage.turn) if passage.turn else phrases.PLACES[passage.place][chinese]
    return f"{place}“{words}”"


def _recap(passages: list[Passage], chinese: bool) -> str:
    """Summarise what the user has said in this request, as a list."""
    texts = [
        passage.text for passage in passages if passage.speaker == "user" and passage.place not in ("shelf", "memory")
    ]
    conversation = "\n".join(f"User: {text}" for text in [text for text in texts if not _tells_nothing(text)] or texts)
    if not conversation:
        return phrases.NO_RECAP[chinese]
    lines = summarise(conversation, RECAP_TOKENS).splitlines()
    return "\n".join([phrases.RECAP[chinese], *(f"- {line.removeprefix('User: ')}" for line in lines)])
