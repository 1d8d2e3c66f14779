"""Condense, with a model's description in each stub."""

import asyncio
import zlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from langchain.agents.middleware import ModelRequest
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AnyMessage

from memory_core.middleware.blocks import readable
from memory_core.middleware.condense import Condense
from memory_core.middleware.folding import Folding
from memory_core.middleware.layout import STUBBED, Layout, forms, lay_out, request_tokens
from memory_core.middleware.originals import original_places
from memory_core.middleware.passed_request import AsyncHandler, Handler, aas_model_would_see, as_model_would_see
from memory_core.middleware.scoped_cache import ScopedCache
from memory_core.middleware.shelf import latest_shelf, saved_descriptions
from memory_core.middleware.stubs import LONG_REMARK, LOOK_UP, opening
from memory_core.middleware.summary import log_failure, write_summary

DESCRIBE = "Say in one line what this text is and what it covers, so that a reader knows when to look it up."
DESCRIPTION_TOKENS, CHARACTERS_READ = 40, 12_000


class CondenseByModel(Condense):
    """Condense, with a line by `model` in each stub in place of its text's opening.

    Args:
        model: Writes the lines. It reads each text as the agent's model would, after any mask.
        on_failure: Is told when `model` fails. The stubs then show their texts' openings.
        settings: The arguments of `Condense`.
    """

    reading_price = 1.0

    def __init__(
        self, model: BaseChatModel, on_failure: Callable[[Exception], None] = log_failure, **settings: Any
    ) -> None:
        super().__init__(**settings)
        self.model = model
        self.on_failure = on_failure
        self._unsaved = ScopedCache[dict[str, str]]()
        """The lines written for a request that may yet fail, so that a retry does not pay for them again."""

    def plan(self, request: ModelRequest[Any], handler: Handler) -> Layout:
        """Return the history as it is to be sent, after having the model describe each new stub."""
        layout, folding = self.decide(request)
        stored, history, lines = request.state["messages"], layout.history.messages, self._unsaved_lines(request)
        if wanted := undescribed(layout, stored, lines):
            try:
                self._describe(wanted, history, as_model_would_see(history, request, handler), lines)
            except Exception as error:
                self.on_failure(error)
        return with_descriptions(layout, folding, stored, lines)

    async def aplan(self, request: ModelRequest[Any], handler: AsyncHandler) -> Layout:
        """Do the same as `plan`, under `ainvoke`."""
        layout, folding = await asyncio.to_thread(self.decide, request)
        stored, history, lines = request.state["messages"], layout.history.messages, self._unsaved_lines(request)
        if wanted := undescribed(layout, stored, lines):
            try:
                seen = await aas_model_would_see(history, request, handler)
                await asyncio.to_thread(self._describe, wanted, history, seen, lines)
            except Exception as error:
                self.on_failure(error)
        return await asyncio.to_thread(with_descriptions, layout, folding, stored, lines)

    def _unsaved_lines(self, request: ModelRequest[Any]) -> dict[str, str]:
        """Return the lines of earlier tries at this request. Lines that are added to the result are kept too."""
        newest = request.state["messages"][-1]
        lines = self._unsaved.get(newest) or {}
        self._unsaved.put(newest, lines)
        return lines

    def _describe(
        self, wanted: set[str], history: list[AnyMessage], seen: list[AnyMessage], lines: dict[str, str]
    ) -> None:
        """Add a line for each `wanted` text of `history`, written from its counterpart in `seen`."""
        for message, place in zip(seen, original_places(seen, history), strict=True):
            if place is not None and (key := checksum(history[place])) in wanted and key not in lines:
                line = write_summary(self.model, DESCRIBE, DESCRIPTION_TOKENS, readable(message)[:CHARACTERS_READ])
                lines[key] = opening(" ".join(line.split()), 10 * DESCRIPTION_TOKENS)


def checksum(message: AnyMessage) -> str:
    """Return the key of a message's description, which an edit of the message changes."""
    return str(zlib.crc32(readable(message).encode(errors="replace")))


def undescribed(layout: Layout, stored: list[AnyMessage], lines: dict[str, str]) -> set[str]:
    """Return the checksums of the texts that this request is the first to send as stubs, and that have no line."""
    steps = layout.history.steps
    before = dict(forms(steps, latest_shelf(stored)))
    new = (step for step, form in forms(steps, layout.shelf) if form == STUBBED and before[step] != STUBBED)
    stubbed = (
        message for step in new for message, gets_stub in zip(step.messages, step.gets_stub, strict=True) if gets_stub
    )
    wanted = {checksum(message) for message in stubbed if shows_a_description(message)}
    return wanted and wanted - lines.keys() - saved_descriptions(stored).keys()


def shows_a_description(message: AnyMessage) -> bool:
    """Tell whether the message's stub has a place for a line. Look-ups and short remarks by calls have none."""
    shortest = LONG_REMARK if getattr(message, "tool_calls", ()) else 0
    return message.name != LOOK_UP and len(readable(message)) > shortest


def with_descriptions(layout: Layout, folding: Folding, stored: list[AnyMessage], lines: dict[str, str]) -> Layout:
    """Return the layout with the saved and the new lines in its stubs. If they take it past the limit, more merges."""
    shelf, known = replace(layout.shelf, descriptions=lines), saved_descriptions(stored) | lines
    for step, form in forms(folding.steps, shelf):
        if form == STUBBED and any(step.gets_stub):
            step.describe([known.get(checksum(message), "") for message in step.messages])
    if request_tokens(folding.steps, shelf) > max(folding.most_tokens(), layout.tokens):
        shelf = folding.enforce_limit(shelf)
    return lay_out(layout.history, shelf)
