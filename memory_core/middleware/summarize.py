"""Storing a summary in place of old turns."""

import asyncio
from collections import deque
from collections.abc import Callable
from itertools import chain
from typing import Annotated, Any, NamedTuple, NotRequired
from uuid import uuid4

from langchain.agents.middleware import AgentState, ExtendedModelResponse, ModelRequest
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AnyMessage, HumanMessage, RemoveMessage
from langgraph.graph.message import REMOVE_ALL_MESSAGES
from langgraph.runtime import Runtime
from langgraph.types import Command

from memory_core.middleware.originals import original_places
from memory_core.middleware.passed_request import (
    AsyncHandler,
    Handler,
    aas_model_would_see,
    as_model_would_see,
    is_dry_run,
    unshortened,
)
from memory_core.middleware.scoped_cache import ScopedCache
from memory_core.middleware.shortening import FILLER, Shortening, alternating
from memory_core.middleware.summary import PROMPT, as_lines, awrite_summary, is_note, log_failure, write_summary
from memory_core.middleware.tokens import count_tokens
from memory_core.middleware.turns import CountTokens, Shorten, loaded, split_prompt, split_turns

KEPT_IDS = "summary_keeps"
"""The key, in a summary's `response_metadata`, of the ids of the messages that it left in place."""


class Summary(NamedTuple):
    """A summary's message, and the ids of the stored messages that it replaces."""

    message: AnyMessage
    replaces: list[str]


class SummarizeState(AgentState[Any]):
    new_summary: NotRequired[Annotated[list[Any] | None, PrivateStateAttr]]
    """The fields of a `Summary` that has been sent to the model, until `after_model` stores it."""


class Summarize(Shortening):
    """Replace old turns with a summary once the history is over budget. If that fails, the turn goes on.

    Args:
        model: Writes the summary. It reads the old turns as the agent's model would, after any mask.
        max_tokens: The size of history above which old turns are summarised.
        max_turns: A budget in turns, which replaces `max_tokens` if it is given.
        keep_turns: The newest turns that stay word for word, the current one included.
        summary_tokens: The length that the summariser is asked to stay within.
        prompt: The summariser's instructions.
        count_tokens: Counts the tokens in a list of messages.
        shortened: The `shorten` of a `ClearTools` in the same agent, to count the budget on what that sends.
        on_failure: Is told when the summariser fails.
    """

    state_schema = SummarizeState

    def __init__(
        self,
        model: BaseChatModel,
        *,
        max_tokens: int = 2000,
        max_turns: int | None = None,
        keep_turns: int = 2,
        summary_tokens: int = 400,
        prompt: str = PROMPT,
        count_tokens: CountTokens = count_tokens,
        shortened: Shorten = list,
        on_failure: Callable[[Exception], None] = log_failure,
    ) -> None:
        self.model = model
        self.count_tokens = loaded(count_tokens)
        self.max_tokens = max_tokens
        self.max_turns = max_turns
        self.keep_turns = min(keep_turns, max_turns or keep_turns)
        self.summary_tokens = summary_tokens
        self.prompt = prompt
        self.shortened = shortened
        self.on_failure = on_failure
        self._failed_turns = deque[str | None](maxlen=100)
        """The ids of their first messages. A turn does not wait for a broken summariser again at each of its steps."""
        self._unsaved = ScopedCache[Summary]()
        """The summary written for a request that may yet fail, so that a retry does not pay for it again."""

    def wrap_model_call(self, request: ModelRequest[Any], handler: Handler) -> Any:
        """Write a summary if one is due, and call the model with it in place of the old turns."""
        if is_dry_run(request):
            return handler(request)
        summary = self._unstored_summary(request)
        if not summary and (old := self._old_turns(request)):
            try:
                seen = as_model_would_see(as_requested(old, request), request, handler)
                text = write_summary(self.model, self.prompt, self.summary_tokens, as_lines(seen))
                summary = self._summary(text, old, request)
            except Exception as error:
                self._note_failure(error, request)
        return with_update(handler(self._summarised(request, summary)), summary)

    async def awrap_model_call(self, request: ModelRequest[Any], handler: AsyncHandler) -> Any:
        """Write a summary if one is due, and call the model with it in place of the old turns."""
        if is_dry_run(request):
            return await handler(request)
        summary = self._unstored_summary(request)
        if not summary and (old := await asyncio.to_thread(self._old_turns, request)):
            try:
                seen = await aas_model_would_see(as_requested(old, request), request, handler)
                text = await awrite_summary(self.model, self.prompt, self.summary_tokens, as_lines(seen))
                summary = await asyncio.to_thread(self._summary, text, old, request)
            except Exception as error:
                self._note_failure(error, request)
        return with_update(await handler(self._summarised(request, summary)), summary)

    def after_model(self, state: Any, runtime: Runtime[Any]) -> dict[str, Any] | None:
        """Store the new summary in place of the old turns.

        `wrap_model_call` cannot do so: to reorder messages it would have to write the reply too, and would undo
        whatever earlier middleware does to that reply.
        """
        if not state.get("new_summary"):
            return None
        prompt, history = split_prompt(state["messages"])
        kept = current_history(history, Summary(*state["new_summary"]))
        return {"messages": [RemoveMessage(id=REMOVE_ALL_MESSAGES), *prompt, *kept], "new_summary": None}

    async def aafter_model(self, state: Any, runtime: Runtime[Any]) -> dict[str, Any] | None:
        """Store the new summary in place of the old turns."""
        return self.after_model(state, runtime)

    def _unstored_summary(self, request: Any) -> Summary | None:
        """Return a summary that is paid for and not yet stored: the model call failed, or a jump skipped the hook."""
        if saved := request.state.get("new_summary"):
            return Summary(*saved)
        stored = request.state["messages"]
        return self._unsaved.get(stored[-1]) if stored else None

    def _note_failure(self, error: Exception, request: ModelRequest[Any]) -> None:
        self._failed_turns.append(split_turns(request.state["messages"])[-1][0].id)
        self.on_failure(error)

    def _old_turns(self, request: ModelRequest[Any]) -> list[AnyMessage]:
        """Return the stored messages of the whole turns to replace now, if any."""
        history = current_history(split_prompt(request.state["messages"])[1])
        turns = split_turns(self.shortened(history))
        sizes = [self.count_tokens(alternating(turn)) for turn in turns]
        over = len(turns) > self.max_turns if self.max_turns else sum(sizes) > self.max_tokens
        if not over or len(turns) == 1 or turns[-1][0].id in self._failed_turns:
            return []
        keep = min(self.keep_turns, len(turns) - 1)
        notes = self._notes_to_keep(list(chain(*turns[:-keep])))
        room = self.max_tokens - self.summary_tokens - self.count_tokens([FILLER, *notes])
        while keep > 1 and not self.max_turns and sum(sizes[-keep:]) > room:
            keep -= 1
        return history[: sum(map(len, turns[:-keep]))]

    def _notes_to_keep(self, old: list[AnyMessage]) -> list[AnyMessage]:
        """Return other middleware's notes that stay word for word: the newest, and more up to a summary's length."""
        notes: list[AnyMessage] = []
        for note in filter(is_note, reversed(old)):
            if notes and self.count_tokens([note, *notes]) > self.summary_tokens:
                break
            notes.insert(0, note)
        return notes

    def _summary(self, text: str, old: list[AnyMessage], request: ModelRequest[Any]) -> Summary:
        """Make the summary that replaces `old`, and keep it for any retry of this request."""
        stored = request.state["messages"]
        replaced = {message.id for message in old} - {note.id for note in self._notes_to_keep(old)}
        kept = [message.id for message in current_history(split_prompt(stored)[1]) if message.id not in replaced]
        message = HumanMessage(
            f"Here is a summary of the conversation to date:\n\n{text}",
            id=str(uuid4()),
            additional_kwargs={"lc_source": "summarization"},
            response_metadata={KEPT_IDS: kept},
        )
        summary = Summary(message, sorted(map(str, replaced)))
        self._unsaved.put(stored[-1], summary)
        return summary

    def _summarised(self, request: ModelRequest[Any], summary: Summary | None) -> ModelRequest[Any]:
        """Return the request with the latest summary first, and without the messages that it replaces."""
        stored, history = split_prompt(request.state["messages"])[1], split_prompt(request.messages)[1]
        current = current_history(stored, summary)
        if current is not stored:
            order = {message.id: place for place, message in enumerate(current)}
            ids = [None if place is None else stored[place].id for place in original_places(history, stored)]
            staying = [(message, id) for message, id in zip(history, ids, strict=True) if id is None or id in order]
            staying.sort(key=lambda pair: order.get(pair[1]) != 0)  # Only the summary moves.
            history = ([summary.message] if summary else []) + [message for message, _id in staying]
        return self.with_history(request, alternating(history))


def current_history(history: list[AnyMessage], new: Summary | None = None) -> list[AnyMessage]:
    """Return the history with its latest summary first, and without the messages that summaries have replaced.

    A parent graph ignores a subgraph's removals, and appends its summary. So there the old turns come back in
    front of the summary at every turn, and are told from the kept ones by the ids that the summary carries.
    """
    last = next((index for index in reversed(range(len(history))) if KEPT_IDS in history[index].response_metadata), 0)
    kept = set(history[last].response_metadata[KEPT_IDS]) if last else set()
    if any(message.id in kept for message in history[:last]):
        history = [history[last], *(message for message in history[:last] if message.id in kept), *history[last + 1 :]]
    if new:
        replaced = set(new.replaces)
        history = [new.message, *(message for message in history if message.id not in replaced)]
    return history


def as_requested(old: list[AnyMessage], request: ModelRequest[Any]) -> list[AnyMessage]:
    """Return the stored messages `old` as earlier middleware, such as a mask, passed them on."""
    stored, messages = request.state["messages"], unshortened(request)
    places = original_places(messages, stored)
    passed = {stored[place].id: message for message, place in zip(messages, places, strict=True) if place is not None}
    if requested := [passed[message.id] for message in old if message.id in passed]:
        return requested
    raise RuntimeError("earlier middleware keeps the old turns from the model, so the summariser may not read them")


def with_update(response: Any, summary: Summary | None) -> Any:
    """Return the model's response, with a state update that hands any new summary to `after_model`."""
    return ExtendedModelResponse(response, Command(update={"new_summary": list(summary)})) if summary else response
