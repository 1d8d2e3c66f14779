"""Following one piece of text from request to request. Facts and needed values are dated by the same trail."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from memory_core.records.record import LOOK_UP, Message, Part
from memory_core.records.transcript import Sent, Transcript, count_said, holds

Status = Literal["unsaid", "sent", "carried", "looked-up", "shelved", "stale", "unknown", "lost"]
KEPT = ("sent", "carried", "looked-up")
Finds = Callable[[str], bool]

# What a part of a request holds is a set of bits: these, then one for each said message that matters.
_CARRIES, _ECHOES, _STALE, _SUMMARY, _FIRST_SAID = 1, 2, 4, 8, 4


@dataclass(frozen=True)
class Sought:
    finds: Finds | None
    """Whether a text has it. None when there is no text to look for."""
    naming: Sequence[int]
    """The said messages that have it, in order."""
    source: Sequence[int]
    first_tellings: Sequence[int]
    """The part of the source that is never an echo."""
    reached: int
    """It is unsaid until a request comes after this said message."""
    finds_stale: Finds | None = None
    naming_stale: Sequence[int] = ()


class Trail:
    """Costs one step for each part that a request does not share with the one before."""

    def __init__(self, transcript: Transcript, system: str, sought: Sought) -> None:
        self._transcript, self._system, self._sought = transcript, system, sought
        naming = [index for index in sought.naming if sought.source and index >= sought.source[0]]
        self._watched = sorted({*sought.source, *naming, *sought.naming_stale})
        self._waiting = naming[::-1]
        self._source = self._bits(sought.source)
        self._stale = self._bits(sought.naming_stale) | _STALE
        self._carriers, self._echoes = _CARRIES, _ECHOES
        self._fetched = self._bits([index for index in naming if transcript.said[index].name == LOOK_UP])
        self._echo_texts: list[str] = []
        self._static = set(system.splitlines())
        self._other: dict[int, int] = {}
        self._held = [0]
        self._before: Sent | None = None
        self._kept = False
        self.statuses: list[Status] = []
        self.echoes: list[bool] = []
        """For each request, whether it has the text only as an echo."""

    def follow(self, requests: Sequence[Sent], ignoring: str = "") -> "Trail":
        """They are the transcript's next ones. `ignoring` is a question that a strategy may have copied."""
        for sent in requests:
            self._step(sent, ignoring)
        return self

    def lost_at(self, requests: Sequence[Sent], position: int) -> int | None:
        """The turn from which it was never kept again, up to the request at this position."""
        first = position + 1
        while first and self.statuses[first - 1] not in (*KEPT, "unsaid"):
            first -= 1
        return requests[first].turn if first <= position else None

    def _step(self, sent: Sent, ignoring: str) -> None:
        request = sent.request
        told_again = self._sort_mentions(request.reply)
        unsaid = request.reply <= self._sought.reached
        doubtful = bool(self._echo_texts) and not told_again and not self._kept
        del self._held[request.reused + 1 :]
        for part in request.parts:
            self._held.append(self._held[-1] | self._holds(part, unsaid, doubtful, ignoring))
        held = self._held[-1]
        for part in sent.preamble:
            held |= self._holds(part, unsaid, doubtful, ignoring)
        status = "unsaid" if unsaid else self._status(held, sent)
        self.statuses.append(status)
        self.echoes.append(status not in (*KEPT, "unsaid") and bool(held & self._echoes))
        if not request.discarded:
            self._before, self._kept = sent, status in KEPT

    def _status(self, held: int, sent: Sent) -> Status:
        if not self._source & self._range(0, sent.request.reply) & ~held:
            return "sent"
        if held & self._carriers:
            return "carried" if held & self._carriers & ~self._fetched else "looked-up"
        if (reach := self._transcript.within_reach(sent)) and all(holds(reach, n) for n in self._sought.source):
            return "shelved"
        if held & self._stale:
            return "stale"
        return "unknown" if self._sought.finds is None and held & _SUMMARY else "lost"

    def _sort_mentions(self, said_so_far: int) -> bool:
        """Takes what was said since the last request for carriers or echoes. Gives whether any was a carrier."""
        carried = False
        while self._waiting and self._waiting[-1] < said_so_far:
            index = self._waiting.pop()
            bit = self._bits([index])
            if self._is_echo(index):
                self._echoes, self._source = self._echoes | bit, self._source & ~bit
                self._echo_texts.append(self._transcript.said[index].searchable)
            else:
                self._carriers, carried = self._carriers | bit, True
        return carried

    def _is_echo(self, index: int) -> bool:
        """A recorded reply was written with full memory, so it counts only if the text was still there.

        The same goes for a tool's result that repeats the arguments of such a reply's call.
        """
        if self._before is None or self._kept or self._sought.finds is None:
            return False
        asked, said = self._before.request.reply, self._transcript.said
        if not said[asked].recorded or {index, asked} & set(self._sought.first_tellings):
            return False
        passed = (call.args for call in said[asked].calls if call.id == said[index].call_id)
        return index == asked or any(map(self._sought.finds, passed))

    def _range(self, start: int, stop: int) -> int:
        return ((1 << bisect_left(self._watched, stop)) - (1 << bisect_left(self._watched, start))) << _FIRST_SAID

    def _bits(self, indexes: Sequence[int]) -> int:
        return sum(self._range(index, index + 1) for index in set(indexes))

    def _holds(self, part: Part, unsaid: bool, doubtful: bool, ignoring: str) -> int:
        if not isinstance(part, int):
            return self._range(*part)
        if part not in self._other:  # A text that nobody said is judged once, when it first appears.
            message, sought = self._transcript.other[part], self._sought
            text = self._memory_in(message, unsaid)
            text = text.replace(ignoring, "\n") if ignoring else text
            told = (self._transcript.said[index].text for index in sought.source)
            noted = sought.finds is None and message.role == "note" and any(own and own in text for own in told)
            bits = _SUMMARY if message.role == "summary" or noted else 0
            if sought.finds and sought.finds(text):
                bits |= _ECHOES if doubtful and not self._quotes_source(text, sought.finds) else _CARRIES
            self._other[part] = bits | (_STALE if sought.finds_stale and sought.finds_stale(text) else 0)
        return self._other[part]

    def _memory_in(self, message: Message, unsaid: bool) -> str:
        """The text without what is no memory: the script's prompt and tools, and a strategy's fixed instructions."""
        text = message.searchable
        if message.role == "schemas":
            first = self._transcript.turns[0].sent[0].request.schemas
            fixed = "" if first is None else self._transcript.other[first].text
            return "" if text == fixed or (self._sought.finds and self._sought.finds(fixed)) else text
        if message.role == "system":
            lines = (text.replace(self._system, "\n") if self._system else text).splitlines()
            text = "\n".join(line for line in lines if line not in self._static)
            if unsaid and self._sought.finds and self._sought.finds(text):
                self._static.update(lines)
                return ""
        return text

    def _quotes_source(self, text: str, finds: Finds) -> bool:
        """A note with a line of the source, which no echo has, was fetched from the source."""
        lines = (line.strip() for n in self._sought.source for line in self._transcript.said[n].text.splitlines())
        return any(line in text and finds(line) and not any(line in e for e in self._echo_texts) for line in lines)


def first_cut(requests: Sequence[Sent]) -> int:
    """The position of the first request without all that had been said, unaltered. Past the end if there is none."""
    cuts = (position for position, sent in enumerate(requests) if count_said(sent.history) < sent.request.reply)
    return next(cuts, len(requests))
