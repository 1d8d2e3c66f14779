"""Sending notes in place of old messages."""

import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from itertools import accumulate, groupby
from math import inf
from operator import itemgetter
from typing import Annotated, Any, NamedTuple, NotRequired

from langchain.agents.middleware import AgentMiddleware, AgentState, ExtendedModelResponse, ModelRequest, ModelResponse
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AnyMessage
from langgraph.types import Command

from memory_core.middleware.condense_details import Noted
from memory_core.middleware.condense_history import (
    LATER_HEADING,
    Folded,
    checksum,
    fold_point,
    note_message,
    stand_ins,
    stays_whole,
    task_places,
)
from memory_core.middleware.condense_notes import USER_SAID, note_lines, rough_tokens
from memory_core.middleware.summary import SummaryError, as_lines, awrite_summary, write_summary
from memory_core.middleware.tokens import count_tokens
from memory_core.middleware.turns import CountTokens

NOTES_PROMPT = (
    "Write notes on what the assistant said, did and found in this part of a conversation, in its language. "
    "The user's own words are kept elsewhere. Keep names, numbers, paths and identifiers exactly, each with the "
    "words that say what it is. Where a detail was corrected, say which value is the later one."
)
# Prices, as multiples of the input price.
CACHE_READ, CACHE_WRITE, OUTPUT = 0.1, 1.25, 5
NOTES_SHARE = 0.2
"""How much of a reply or a result its notes are expected to take, until a fold has shown it."""


class CondenseState(AgentState[Any]):
    condense_notes: NotRequired[Annotated[dict[str, Any], PrivateStateAttr]]
    condense_meter: NotRequired[Annotated[list[Any], PrivateStateAttr]]


class FoldPlan(NamedTuple):
    """A fold that could be made now. Sizes are in tokens."""

    folded: Folded
    cut: int
    history: int
    block: int
    bulk: int
    """The part of the block that is not the user's words."""
    over_limit: bool
    cold: bool
    sent_at: float
    spent: float
    """What sending the bulk has cost since the last fold, in tokens at the input price."""
    share: float
    """How much of the bulk its notes are expected to take."""


class Condense(AgentMiddleware[CondenseState]):
    """Sends notes in place of old messages, folding only when that pays. The thread still stores every message."""

    state_schema = CondenseState

    def __init__(
        self,
        *,
        fold_tokens: int = 4000,
        limit_tokens: int = 64_000,
        cache_seconds: float = 1800,
        by_model: bool = False,
        model: BaseChatModel | None = None,
        count_tokens: CountTokens = count_tokens,
        clock: Callable[[], float] = time.time,
    ) -> None:
        if by_model and model is None:
            raise ValueError("by_model needs a model")
        self.count_tokens = count_tokens
        self.fold_tokens = fold_tokens
        self.limit_tokens = limit_tokens
        self.cache_seconds = cache_seconds
        self.model = model if by_model else None
        self.clock = clock

    def wrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], ModelResponse]
    ) -> ExtendedModelResponse:
        plan, summary = self._plan(request), ""
        if self.model and self._is_due(plan):
            with suppress(SummaryError):  # Excerpts take its place.
                summary = write_summary(self.model, NOTES_PROMPT, *self._to_summarise(request.messages, plan))
        request, update = self._apply(request, plan, summary)
        return ExtendedModelResponse(handler(request), Command(update=update))

    async def awrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], Awaitable[ModelResponse]]
    ) -> ExtendedModelResponse:
        plan, summary = self._plan(request), ""
        if self.model and self._is_due(plan):
            with suppress(SummaryError):
                summary = await awrite_summary(self.model, NOTES_PROMPT, *self._to_summarise(request.messages, plan))
        request, update = self._apply(request, plan, summary)
        return ExtendedModelResponse(await handler(request), Command(update=update))

    def _plan(self, request: ModelRequest) -> FoldPlan:
        state: Any = request.state
        messages, now = request.messages, self.clock()
        folded = Folded(**state.get("condense_notes", {}))
        sent_at, spent, share = state.get("condense_meter", (-inf, 0, NOTES_SHARE))
        cold = now - sent_at >= self.cache_seconds
        if folded.upto >= len(messages) or folded.checksum != checksum(messages[: folded.upto]):
            folded, cold = Folded(), True  # The history was edited, and notes must not outlive their messages.
        tail = messages[folded.upto :]
        sizes = [self.count_tokens([message]) for message in tail]
        old = fold_point(tail, sizes, min(self.fold_tokens, self.limit_tokens // 2) // 4)
        bulk = sum(sizes[n] for n in range(old) if tail[n].type != "human")
        history = folded.tokens + sum(sizes)
        over_limit = folded.beside_tasks(messages) + sum(sizes) > self.limit_tokens
        spent += bulk * (CACHE_WRITE if cold else CACHE_READ)
        cut, block = folded.upto + old, sum(sizes[:old])
        return FoldPlan(folded, cut, history, block, bulk, over_limit, cold, now, spent, share)

    def _is_due(self, plan: FoldPlan) -> bool:
        """Nobody knows how long a conversation will last, so fold once not folding has cost as much as a fold."""
        if plan.over_limit:
            return plan.block > 0
        saving = plan.bulk * (1 - plan.share)
        price = 0 if plan.cold else (plan.history - saving) * (CACHE_WRITE - CACHE_READ)
        price += plan.block + plan.bulk * plan.share * OUTPUT if self.model else 0
        large = plan.block >= (self.fold_tokens / 4 if plan.cold else self.fold_tokens)
        return large and saving > plan.block / 10 and plan.spent * (1 - plan.share) >= price

    def _to_summarise(self, messages: list[AnyMessage], plan: FoldPlan) -> tuple[int, str]:
        length = min(int(NOTES_SHARE * plan.bulk), self.limit_tokens // 8)
        return max(length, 20), as_lines(messages[plan.folded.upto : plan.cut])

    def _apply(self, request: ModelRequest, plan: FoldPlan, summary: str) -> tuple[ModelRequest, dict[str, Any]]:
        state: Any = request.state
        messages, folded = request.messages, plan.folded
        if self._is_due(plan):
            items = self._notes(messages, folded, plan.cut, summary)
            longer = Folded(items, plan.cut, checksum(messages[: plan.cut]), folded.thinned)
            plan = plan._replace(share=1 - (plan.block + folded.tokens - longer.tokens) / max(plan.bulk, 1))
            if summary or self._is_due(plan):  # Asked again, now that the size of the notes is known.
                folded, plan = self._thin(longer, messages), plan._replace(spent=0)
        # What comes next may shorten better than the last block did.
        update: dict[str, Any] = {"condense_meter": [plan.sent_at, plan.spent, min(plan.share, 0.7)]}
        if folded != Folded(**state.get("condense_notes", {})):
            update["condense_notes"] = folded._asdict()
        return request.override(messages=[*stand_ins(folded, messages), *messages[folded.upto :]]), update

    def _notes(self, messages: list[AnyMessage], folded: Folded, cut: int, summary: str) -> list[dict[str, Any]]:
        noted = Noted()
        for message in stand_ins(folded, messages):
            noted.add(message.text)
        tasks = task_places(messages, cut)
        items = list(folded.items)
        for whole, same in groupby(range(folded.upto, cut), lambda n: n in tasks or stays_whole(messages[n])):
            places = list(same)
            run = messages[places[0] : places[-1] + 1]
            if whole:
                noted.add("\n".join(message.text for message in run))
                items += [{"index": n, "tokens": self.count_tokens([messages[n]])} for n in places]
            elif summary:
                self._append(items, [USER_SAID + message.text for message in run if message.type == "human"])
            else:
                self._append(items, note_lines(run, messages[places[-1] + 1], noted))
        self._append(items, ["Summary of the assistant's part: " + " ".join(summary.split())] if summary else [])
        return items

    def _append(self, items: list[dict[str, Any]], lines: list[str]) -> None:
        """A short note goes on, so that frequent folds do not make many messages."""
        short = items and "lines" in items[-1] and items[-1]["tokens"] < min(500, self.limit_tokens // 16)
        earlier = items.pop()["lines"] if short else []
        items += self._as_items([*earlier, *(line.encode(errors="replace").decode() for line in lines)])

    def _as_items(self, lines: list[str]) -> list[dict[str, Any]]:
        """Notes small enough to be thinned one at a time."""
        shares = (size * 16 // self.limit_tokens for size in accumulate(map(rough_tokens, lines)))
        notes = [
            [line for _share, line in note] for _key, note in groupby(zip(shares, lines, strict=True), itemgetter(0))
        ]
        return [{"lines": note, "tokens": self.count_tokens([note_message(LATER_HEADING, note)])} for note in notes]

    def _thin(self, folded: Folded, messages: list[AnyMessage]) -> Folded:
        """Well below the limit, so that it is rare: the older half keeps only the user's words, then the oldest go."""
        if folded.beside_tasks(messages) <= self.limit_tokens // 2:
            return folded
        excess = folded.beside_tasks(messages) - self.limit_tokens * 3 // 8
        items = []
        for place, item in enumerate(folded.items):
            thinner = [item]
            if excess > 0 and "lines" in item and place < len(folded.items) / 2:
                thinner = self._as_items([line for line in item["lines"] if line.startswith(USER_SAID)])
                excess -= item["tokens"] - Folded(thinner).tokens
            items += thinner
        tasks, kept = task_places(messages, folded.upto), []
        for item in items:
            if excess > 0 and item.get("index") not in tasks:
                excess -= item["tokens"]
            else:
                kept.append(item)
        return folded._replace(items=kept, thinned=True)
