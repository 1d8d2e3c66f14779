"""How the stand-in summarises: it extracts the sentences that hold the most detail.

Sentences are judged by their shape (digits, capitals, cue words), never by which name or number they hold.
"""

import heapq
import re
from dataclasses import dataclass

from memory_core.lab.stand_in.phrases import is_own_reply
from memory_core.middleware.tokens import count_text
from memory_core.text.cleaning import shorten
from memory_core.text.matching import UNSPACED, sentences

_QUESTION = re.compile(
    r"[?？]\s*$|^(?:please )?(?:remind|tell) me\b|什么|多少|哪(?!怕)|吗|是谁|几[岁点号]"
    r"|^(?:whats?|who|where|when|which|why|how|(?:do|did|am|can) (?:i|you)|is my)\b(?!.*[.!]$)"
    r"|^(?:what|who|where|when|which|why|how)(?:['’]s| is| are| was| do| does| did)\b",
    re.IGNORECASE,
)
_SPEAKER = re.compile(r"(User|Assistant|Tool|Call|Note): ")
_WEIGHT = {"User": 3.0, "Assistant": 1.0, "Tool": 1.0, "Call": 0.5, "Note": 3.0}
_DETAIL = re.compile(r"[\w@.:/-]*[\d@][\w@.:/-]*(?<![.:])|(?<=[a-z,] )[A-Z][a-z]+", re.ASCII)
_LASTING = re.compile(
    r"\b(my|our|i am|i'm|always|never|must|only|don't|do not|can't|prefer|remember|actually|instead)\b"
    r"|我|一定|必须|不要|不能|别|只|记住|以后|改",
    re.IGNORECASE,
)
_PIECE = re.compile(rf"[{UNSPACED}]|\d{{1,3}}|[^\W\d_{UNSPACED}]{{1,7}}|[^\w\s]{{1,2}}|_")


@dataclass(frozen=True)
class _Sentence:
    """A sentence that could go into a summary."""

    line: str
    """The sentence, after its speaker's label."""
    weight: float
    details: frozenset[str]
    """The numbers, addresses and names in it."""
    lasting: bool
    """Whether the user seems to state a rule, or something about themselves."""
    length: int
    """A quick estimate of its tokens."""

    def worth(self, known: set[str]) -> float:
        """Score the sentence by what it adds, per token, to the details that the summary already holds."""
        return self.weight * (0.1 + min(len(self.details - known), 3) + 1.5 * self.lasting) / (self.length + 8)


def summarise(conversation: str, max_tokens: int) -> str:
    """Pick the best sentences that fit, and return them in their original order.

    Args:
        conversation: Lines that begin with a speaker, such as `User: `.
        max_tokens: The most that the summary may take.
    """
    candidates = _candidates(conversation)
    known: set[str] = set()
    queue = [(-sentence.worth(known), index) for index, sentence in enumerate(candidates)]
    heapq.heapify(queue)
    chosen: list[int] = []
    room = max_tokens
    while queue:
        queued_score, index = heapq.heappop(queue)
        sentence = candidates[index]
        if sentence.length > room:
            continue
        if sentence.worth(known) < -queued_score:  # A chosen sentence has covered some of its details.
            heapq.heappush(queue, (-sentence.worth(known), index))
            continue
        chosen.append(index)
        known |= sentence.details
        room -= sentence.length
    while chosen:
        summary = "\n".join(candidates[index].line for index in sorted(chosen))
        if count_text(summary) <= max_tokens:
            return summary
        chosen.pop()
    return "(No detail fitted.)"


def _candidates(conversation: str) -> list[_Sentence]:
    """Split a conversation into distinct sentences, without the stand-in's own replies."""
    candidates: dict[str, _Sentence] = {}
    speaker, is_stand_in = "User", False
    for line in conversation.splitlines():
        if label := _SPEAKER.match(line):
            speaker, line = label[1], line[label.end() :]
            is_stand_in = speaker == "Assistant" and is_own_reply(line)  # Its quotes would bring back what was dropped.
        for whole in () if is_stand_in else sentences(line):
            text = shorten(whole, 400)
            labelled = f"{speaker}: {text}"
            candidates[labelled] = _Sentence(
                labelled,
                _WEIGHT[speaker] * (0.3 if is_question(text) else 1),
                frozenset(_DETAIL.findall(text)),
                speaker == "User" and _LASTING.search(text) is not None,
                len(_PIECE.findall(labelled)) + 1,
            )
    return list(candidates.values())


def is_question(sentence: str) -> bool:
    """Tell whether a sentence is a question, by its mark or by its words."""
    return _QUESTION.search(sentence) is not None
