"""A run reduced to the numbers that any pricing needs: no text, and no prices."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

from memory_core.lab.measure.calibration import Calibration
from memory_core.lab.measure.prices import Price
from memory_core.logs.script import LoggedRequest
from memory_core.middleware.tokens import REQUEST_OVERHEAD
from memory_core.records.record import OFFLINE, Message, Part, Parts, Usage
from memory_core.records.transcript import Sent, Transcript, Turn, count_messages

OTHERS = -1
"""Stands for the requests of other conversations, which send the same system prompt and tools."""
NOBODY = -2


class Overlap(NamedTuple):
    """Requests are numbered from 0."""

    preamble_from: int
    """The latest request with the same system prompt and tools."""
    extends: int
    """The longest earlier request that this one begins with, whole."""
    reply_tokens: int
    """The size of that request's reply, if it comes next."""
    shared: list[tuple[int, int]]
    """Earlier requests and the tokens of opening shared with each: ever shorter, and ever more recent."""


class Overlaps:
    """A tree of every request so far, whose edges are parts, so a long range costs one step."""

    def __init__(self, transcript: Transcript, preamble: list[Part]) -> None:
        self._transcript = transcript
        self._nodes: dict[tuple[int, Part], int] = {}
        self._reach: dict[tuple[int, int], list[tuple[int, int]]] = {}
        """For a node and the start of an edge: how far requests went along it, ever less far and more recent."""
        self._ends: dict[tuple[int, int], dict[int, int]] = {}
        """The same edges, with the request that ended at each stop."""
        self._replies: list[int] = []
        self._preambles = {tuple(preamble): OTHERS}
        self._walk(preamble, OTHERS, ends=False)

    def send(self, sent: Sent) -> Overlap:
        number, preamble = len(self._replies), tuple(sent.preamble)
        preamble_from = self._preambles.get(preamble, NOBODY)
        self._replies.append(sent.request.reply)
        if sent.request.usage is None:  # The log stopped before it, so it wrote nothing.
            return Overlap(NOBODY, NOBODY, 0, [])
        if preamble_from != OTHERS:
            self._preambles[preamble] = number
        return Overlap(preamble_from, *self._walk([*preamble, *sent.history], number, ends=True))

    def _walk(self, prompt: list[Part], number: int, ends: bool) -> tuple[int, int, list[tuple[int, int]]]:
        node = tokens = reply_tokens = 0
        extends = NOBODY
        shared: dict[int, int] = {}
        for place, part in enumerate(prompt, 1):
            # A text that nobody said is an edge of length one, below zero.
            start, stop = (-part - 2, -part - 1) if isinstance(part, int) else part
            size = self._transcript.tokens([part])
            reach = self._reach.setdefault((node, start), [])
            while reach:
                far, earlier = reach[-1]
                shared[earlier] = tokens + (size if far >= stop else self._transcript.tokens([(start, far)]))
                if far <= stop:
                    reach.pop()
                if far >= stop:
                    break
            reach.append((stop, number))
            if ended := self._ends.get((node, start)):
                end = next((end for end in range(stop, start, -1) if end in ended), None)
                if end is not None:
                    extends = ended[end]
                    follows = end == self._replies[extends] and end < stop
                    reply_tokens = self._transcript.said[end].tokens if follows else 0
            if ends and place == len(prompt):
                self._ends.setdefault((node, start), {})[stop] = number
            node = self._nodes.setdefault((node, part), len(self._nodes) + 1)
            tokens += size
        return extends, reply_tokens, sorted(shared.items())


UNKNOWN = -1
ACTIONS = ("", "cut", "summarised")


class LedgerLine(NamedTuple):
    """One request. All are whole numbers, so that a ledger packs into one array."""

    turn: int
    pause_ms: int
    billed: int
    input_tokens: int
    output_tokens: int
    reported: int
    reported_cached_tokens: int
    counted_tokens: int
    """The request by our own count, which the overlaps are in."""
    blocks: int
    # The fields of its Overlap.
    preamble_tokens: int
    preamble_from: int
    extends: int
    reply_tokens: int
    shared_count: int
    sent_messages: int
    sent_tokens: int
    stored_messages: int
    stored_tokens: int
    action: int
    over_budget: int
    look_up: int
    turn_ms: int
    """On the last request of a turn that a real model answered."""


@dataclass(frozen=True, slots=True)
class Ledger:
    numbers: "array[int]" = field(default_factory=lambda: array("q"))
    shared: "array[int]" = field(default_factory=lambda: array("q"))
    """Each request's `Overlap.shared`, end to end."""
    helper_calls: tuple[tuple[int, int, int], ...] = ()
    """The request that each came before, and its input and output tokens."""
    timed: bool = False
    """Whether any pause is known."""
    helpers_reported: bool = False
    break_share: float | None = None
    breaks: tuple[int, ...] = ()
    """As in the recording."""
    calibration: Calibration | None = None
    """Fitted to the log's usage, when it has any."""
    logged: tuple[LoggedRequest, ...] = ()
    """Of a run that is read: what each request was billed."""

    def entries(self) -> list[LedgerLine]:
        return list(map(LedgerLine._make, zip(*[iter(self.numbers)] * len(LedgerLine._fields), strict=True)))

    def in_tokens_of(self, price: Price) -> "Ledger":
        """With our counts made into the provider's. Those that a provider reported stay."""
        fit = self.calibration or Calibration(ratio=price.token_ratio, output_ratio=price.token_ratio)
        if fit == Calibration():
            return self
        entries = (
            entry._replace(
                input_tokens=entry.input_tokens if entry.reported else fit.input(entry.input_tokens) * entry.billed,
                output_tokens=round(entry.output_tokens * (1 if entry.reported else fit.output_ratio)),
                counted_tokens=fit.input(entry.counted_tokens),
                preamble_tokens=fit.input(entry.preamble_tokens),
                reply_tokens=round(entry.reply_tokens * fit.ratio),
            )
            for entry in self.entries()
        )
        shared = array("q", (fit.input(n) if place % 2 else n for place, n in enumerate(self.shared)))
        ratio = 1 if self.helpers_reported else fit.ratio
        helpers = tuple((at, round(read * ratio), round(written * ratio)) for at, read, written in self.helper_calls)
        return replace(self, numbers=array("q", chain.from_iterable(entries)), shared=shared, helper_calls=helpers)


def ledger_of(transcript: Transcript) -> Ledger:
    if not transcript.turns:
        return Ledger()
    overlaps = Overlaps(transcript, transcript.turns[0].sent[0].preamble)
    blocks = [0, *accumulate(map(_blocks, transcript.said, [None, *transcript.said]))]
    entries: list[LedgerLine] = []
    shared = array("q")
    helper_calls: list[tuple[int, int, int]] = []
    before = None
    for turn in transcript.turns:
        record = turn.record
        actions = _actions(transcript, turn, before)
        first = len(entries) + actions.index(max(actions))
        helper_calls += [(first, usage.input_tokens, usage.output_tokens) for usage in record.summaries]
        live = record.model != OFFLINE and not transcript.said[turn.said[-1]].recorded
        for sent, action, stored in zip(turn.sent, actions, _stored(turn), strict=True):
            request, overlap = sent.request, overlaps.send(sent)
            usage = request.usage or Usage(input_tokens=0, output_tokens=0)
            preamble, history = transcript.tokens(sent.preamble), transcript.tokens(sent.history)
            shared.extend(chain.from_iterable(overlap.shared))
            entries.append(
                LedgerLine(
                    turn=turn.number,
                    pause_ms=UNKNOWN if request.pause is None else max(0, round(request.pause * 1000)),
                    billed=request.usage is not None,
                    input_tokens=usage.input_tokens,
                    output_tokens=usage.output_tokens,
                    reported=usage.reported,
                    reported_cached_tokens=UNKNOWN if usage.cached_tokens is None else usage.cached_tokens,
                    counted_tokens=REQUEST_OVERHEAD + preamble + history,
                    blocks=sum(1 if isinstance(p, int) else blocks[p[1]] - blocks[p[0]] for p in sent.history),
                    preamble_tokens=preamble,
                    preamble_from=overlap.preamble_from,
                    extends=overlap.extends,
                    reply_tokens=overlap.reply_tokens,
                    shared_count=len(overlap.shared),
                    sent_messages=count_messages(sent.history),
                    sent_tokens=history,
                    stored_messages=count_messages(stored),
                    stored_tokens=transcript.tokens(stored),
                    action=action,
                    over_budget=_over_budget(transcript, turn, sent),
                    look_up=transcript.said[request.reply].looks_up,
                    turn_ms=round(record.seconds * 1000) if live and sent is turn.sent[-1] else UNKNOWN,
                )
            )
        before = turn.sent[-1]
    timed = any(entry.pause_ms != UNKNOWN for entry in entries[1:])
    reported = any(usage.reported for turn in transcript.turns for usage in turn.record.summaries)
    return Ledger(array("q", chain.from_iterable(entries)), shared, tuple(helper_calls), timed, reported)


def _blocks(message: Message, before: Message | None) -> int:
    """Places that a cache's look-back passes. A run of parallel calls is one, and so are their results."""
    if message.role == "tool":
        return int(before is None or before.role != "tool")
    return bool(message.text) + bool(message.calls)


def _mask(parts: Parts) -> int:
    """A bit for each said message among the parts."""
    mask = 0
    for part in parts:
        if not isinstance(part, int):
            mask |= (1 << part[1]) - (1 << part[0])
    return mask


def _actions(transcript: Transcript, turn: Turn, before: Sent | None) -> list[int]:
    pairs = list(zip([before, *turn.sent], turn.sent, strict=False))
    actions = [int(one is not None and _was_cut(one, sent)) for one, sent in pairs]
    if turn.record.summarised:
        summaries = [transcript.summaries(sent.history) if sent else [] for sent in (before, *turn.sent)]
        # A summary may repeat the last one word for word, or be put somewhere else than the history.
        changed = [n for n, (old, new) in enumerate(pairwise(summaries)) if old != new]
        for place in changed or [actions.index(max(actions))]:
            actions[place] = ACTIONS.index("summarised")
    return actions


def _was_cut(before: Sent, sent: Sent) -> bool:
    """Whether something that the model saw in the previous request, or that came of it, is no longer sent."""
    reply = before.request.reply
    since = (reply, sent.request.reply if before.turn == sent.turn else reply + 1)
    return bool(_mask((*before.history, since)) & ~_mask(sent.history))


def _stored(turn: Turn) -> Iterator[Parts]:
    """The state after each request and its tools. Only the last is on record, so the others are worked back."""
    final = turn.record.stored
    kept = _mask(final) if len(turn.sent) > 1 else 0
    for sent, following in zip(turn.sent, turn.sent[1:], strict=False):
        end = following.request.reply
        so_far: list[Part] = [p if isinstance(p, int) else (min(p[0], end), min(p[1], end)) for p in final]
        removed_later = _mask(sent.history) & ~kept
        yield (*sent.history, (sent.request.reply, end)) if removed_later else tuple(so_far)
    yield final


def _over_budget(transcript: Transcript, turn: Turn, sent: Sent) -> bool:
    budget = None if turn.record.settings.get("max_turns") else turn.record.settings.get("max_tokens")
    return isinstance(budget, int) and transcript.tokens([(turn.said[0], sent.request.reply)]) > budget
