"""Sending stubs in place of bulky old text, with a tool that gives the text back."""

import asyncio
import time
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

from langchain.agents.middleware import ModelRequest, ModelResponse
from langchain.tools import ToolRuntime
from langchain_core.tools import StructuredTool

from memory_core.middleware.fold_timing import FoldTiming
from memory_core.middleware.folding import Folding
from memory_core.middleware.layout import Layout, lay_out
from memory_core.middleware.look_up import LookUpArguments, full_text, read_message, search_messages
from memory_core.middleware.originals import original_places
from memory_core.middleware.passed_request import AsyncHandler, Handler, is_dry_run, tool_name
from memory_core.middleware.placeholders import UsesPlaceholders
from memory_core.middleware.prompt_size import PromptSize, window_of
from memory_core.middleware.scoped_cache import ScopedCache
from memory_core.middleware.shelf import latest_shelf, newest_refs, number_messages, with_shelf
from memory_core.middleware.steps import StepRules
from memory_core.middleware.stubs import ANY_STUB, LOOK_UP
from memory_core.middleware.tokens import count_tokens
from memory_core.middleware.turns import CountTokens, loaded, split_prompt

LARGE_PROMPT_TOKENS = 6000
"""Beside a prompt of this size the look-up's definition costs little, so it is offered from the first request."""
WINDOW_SHARE = 0.8
"""The share of the model's window that a request may fill. The rest is for the reply, and for errors in counting."""
SMALLEST_DEFAULT_LIMIT, LARGEST_DEFAULT_LIMIT = 64_000, 128_000
LOOK_UP_TOKENS = 25_000
"""The most that a look-up returns of one message."""


class Condense(UsesPlaceholders):
    """Shelve bulky old text when that pays, and let the agent look it up. The thread still stores every message.

    To *fold* is to shelve all that has grown old and is no longer in use.

    Args:
        fold_tokens: The least old text that is worth a fold. A quarter of it is enough once the cache has expired.
        limit_tokens: A history above this size is folded at any cost. Only the work in hand may pass it.
            None means half of the window, but from 64,000 to 128,000.
        window_tokens: The model's context window, which lowers the limit if it must. None reads the model's profile.
        cache_seconds: How long the provider's prompt cache lasts. None means 30 minutes.
        keep_tools: The name or names of the tools whose results get no stubs.
        keep_replies: Whether long replies stay whole.
        unlogged_tokens: The size of any prompt that is added after this middleware, as by a gateway.
        count_tokens: Counts the tokens in a list of messages.
        clock: Returns the time in seconds.
    """

    placeholder = ANY_STUB
    advice = f"Get that text with {LOOK_UP}, then repeat the call with it."
    reading_price = 0.0
    """What a fold pays for each token that it shelves, as a multiple of the input price."""

    def __init__(
        self,
        *,
        fold_tokens: int = 4000,
        limit_tokens: int | None = None,
        window_tokens: int | None = None,
        cache_seconds: float | None = 1800,
        keep_tools: Collection[str] = (),
        keep_replies: bool = False,
        unlogged_tokens: int = 0,
        count_tokens: CountTokens = count_tokens,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.fold_tokens = fold_tokens
        self.limit_tokens = limit_tokens
        self.window_tokens = window_tokens
        self.timing = FoldTiming(fold_tokens, 1800 if cache_seconds is None else cache_seconds, self.reading_price)
        self.count_tokens = loaded(count_tokens)
        self.clock = clock
        self.rules = StepRules(count_tokens, {keep_tools} if isinstance(keep_tools, str) else keep_tools, keep_replies)
        self.prompt_size = PromptSize(count_tokens, unlogged_tokens)
        self.tools = [StructuredTool.from_function(self.look_up, name=LOOK_UP, args_schema=LookUpArguments)]
        self._layouts = ScopedCache[Layout]()

    def look_up(
        self, runtime: ToolRuntime[Any, Any], words: str | None = None, ref: int | None = None, start: int | None = None
    ) -> Any:
        """Returns shelved text of this conversation, word for word. Give `ref` for a whole message, or `words` to
        search. Look before you quote, edit or rely on shelved text."""
        stored = runtime.state["messages"]
        refs, shelf = number_messages(stored), latest_shelf(stored)
        by_ref = dict(zip(refs, stored, strict=True))
        if ref is not None and ref not in by_ref:
            return f"There is no ref {ref}."
        reply = next(message for message in reversed(stored) if message.type == "ai")
        if ref is not None and not words:
            # Parallel look-ups share half of the room in the window.
            most_tokens = (
                min(LOOK_UP_TOKENS, shelf.room / 2 / max(len(reply.tool_calls), 1)) if shelf.room else LOOK_UP_TOKENS
            )
            return read_message(by_ref[ref], ref, start or 0, most_tokens / max(self.count_tokens([by_ref[ref]]), 1))
        layout = self._layouts.get(reply) or lay_out(self.rules.split(stored, refs), shelf)
        in_sight = "\n".join(
            message.text if message.name == LOOK_UP else full_text(message) for message in layout.messages
        )
        whole_refs = {number for step in layout.whole_steps for number in step.refs}
        shelved = {
            number: message for number, message in by_ref.items() if number not in whole_refs and ref in (None, number)
        }
        return search_messages(shelved, words or "", in_sight)

    def wrap_model_call(self, request: ModelRequest[Any], handler: Handler) -> Any:
        """Call the model with the condensed history, and put the shelf on its reply."""
        if is_dry_run(request) or not split_prompt(request.messages)[1]:
            return handler(request)
        layout = self.plan(request, handler)
        try:
            response = unless_tool_is_demanded(handler(self._condensed(request, layout)), layout)
        except ValueError as error:
            layout = offering_tool_after(error, layout)
            response = handler(self._condensed(request, layout))
        return self._with_shelf_on_reply(response, layout)

    async def awrap_model_call(self, request: ModelRequest[Any], handler: AsyncHandler) -> Any:
        """Call the model with the condensed history, and put the shelf on its reply."""
        if is_dry_run(request) or not split_prompt(request.messages)[1]:
            return await handler(request)
        layout = await self.aplan(request, handler)
        try:
            response = unless_tool_is_demanded(await handler(self._condensed(request, layout)), layout)
        except ValueError as error:
            layout = offering_tool_after(error, layout)
            response = await handler(self._condensed(request, layout))
        return self._with_shelf_on_reply(response, layout)

    def plan(self, request: ModelRequest[Any], handler: Handler) -> Layout:
        """Return the history as it is to be sent."""
        return self.decide(request)[0]

    async def aplan(self, request: ModelRequest[Any], handler: AsyncHandler) -> Layout:
        """Do the same as `plan`, without counting on the event loop."""
        return await asyncio.to_thread(lambda: self.decide(request)[0])

    def decide(self, request: ModelRequest[Any]) -> tuple[Layout, Folding]:
        """Lay the request out, after a fold if that pays or the limit demands it."""
        stored, messages = request.state["messages"], split_prompt(request.messages)[1]
        refs, last_shelf, previous = number_messages(stored), latest_shelf(stored), self._layouts.take_newest(stored)
        request_refs = [-1 if place is None else refs[place] for place in original_places(messages, stored)]
        history = self.rules.split(messages, request_refs, previous.history if previous else None)
        prompt_tokens, window = self.prompt_size(request), self.window_tokens or window_of(request.model)
        room = max(int(window * WINDOW_SHARE) - prompt_tokens, 1) if window else None
        limit = self.limit_tokens or default_limit(window)
        limit = min(limit, room or limit)
        folding = Folding(history.steps, min(self.fold_tokens, limit // 2) / 4, limit, room)
        shelf = replace(
            last_shelf,
            offers_tool=last_shelf.offers_tool or (last_shelf.sent_at is None and prompt_tokens >= LARGE_PROMPT_TOKENS),
            room=room,
            new_refs=newest_refs(stored, refs),
            reply_ref=max(refs, default=-1) + 1,
            descriptions={},
        )
        unfolded = lay_out(history, shelf, previous)
        shelf = self.timing.next_shelf(folding, unfolded, prompt_tokens, self.clock())
        return lay_out(history, shelf, unfolded), folding

    def _condensed(self, request: ModelRequest[Any], layout: Layout) -> ModelRequest[Any]:
        """Return the request with its stubs, and with the look-up as its last tool or not at all."""
        tools = [tool for tool in request.tools if tool_name(tool) != LOOK_UP]
        look_up = self.tools[0] if layout.shelf.offers_tool else None
        return self.with_history(request, layout.messages, tools=tools, required_tool=look_up)

    def _with_shelf_on_reply(self, response: ModelResponse[Any], layout: Layout) -> ModelResponse[Any]:
        """Return the response with the shelf on the model's reply, and keep the layout for the next request."""
        result = list(response.result)
        for index, message in enumerate(result):
            if message.type == "ai":
                result[index] = with_shelf(message, layout.shelf)
                self._layouts.put(result[index], layout)
        return replace(response, result=result)


def default_limit(window: int | None) -> int:
    """Return the limit to use when none is set. Half of the window is safe even for a model with smaller tokens."""
    return min(max((window or 0) // 2, SMALLEST_DEFAULT_LIMIT), LARGEST_DEFAULT_LIMIT)


def unless_tool_is_demanded(response: ModelResponse[Any], layout: Layout) -> ModelResponse[Any]:
    """Return the response. If it is a selector's error that retry middleware made into a reply, raise that error."""
    text = "" if layout.shelf.offers_tool else "".join(message.text for message in response.result)
    if "always_include not found" in text and LOOK_UP in text:
        raise ValueError(text)
    return response


def offering_tool_after(error: ValueError, layout: Layout) -> Layout:
    """Offer the look-up early if a later tool selector lists it under `always_include`. Raise any other error."""
    if layout.shelf.offers_tool or LOOK_UP not in str(error):
        raise error
    return replace(layout, shelf=replace(layout.shelf, offers_tool=True))
