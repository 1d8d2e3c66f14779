"""How the stand-in summarises: by extracting the sentences that hold the most detail for their length.

Sentences are judged by their shape (digits, capitals, cue words), never by which name or number they hold.
"""

import heapq
import re
from dataclasses import dataclass

from memory_core.lab.models.offline_phrases import is_own_reply
from memory_core.lab.models.offline_request import is_question
from memory_core.middleware.tokens import count_text
from memory_core.middleware.words import sentences
from memory_core.text.cleaning import shorten
from memory_core.text.matching import UNSPACED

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
    line: str
    weight: float
    details: frozenset[str]
    lasting: bool
    length: int

    def worth(self, known: set[str]) -> float:
        return self.weight * (0.1 + min(len(self.details - known), 3) + 1.5 * self.lasting) / (self.length + 8)


def summarise(conversation: str, max_tokens: int) -> str:
    candidates = _candidates(conversation)
    known: set[str] = set()
    queue = [(-sentence.worth(known), index) for index, sentence in enumerate(candidates)]
    heapq.heapify(queue)
    chosen: list[int] = []
    room = max_tokens
    while queue:
        promised, index = heapq.heappop(queue)
        sentence = candidates[index]
        if sentence.length > room:
            continue
        if sentence.worth(known) < -promised:  # A chosen sentence has covered some of its details.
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
    found: dict[str, _Sentence] = {}
    speaker, own = "User", False
    for line in conversation.splitlines():
        if label := _SPEAKER.match(line):
            speaker, line = label[1], line[label.end() :]
            own = speaker == "Assistant" and is_own_reply(line)  # Its quotes would bring back what was dropped.
        for whole in () if own else sentences(line):
            text = shorten(whole, 400)
            labelled = f"{speaker}: {text}"
            found[labelled] = _Sentence(
                labelled,
                _WEIGHT[speaker] * (0.3 if is_question(text) else 1),
                frozenset(_DETAIL.findall(text)),
                speaker == "User" and _LASTING.search(text) is not None,
                len(_PIECE.findall(labelled)) + 1,
            )
    return list(found.values())
