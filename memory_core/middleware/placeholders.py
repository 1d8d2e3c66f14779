"""Keeping tools from running on a placeholder that the model copied out of its shortened history."""

import re
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from langchain.agents.middleware import ToolCallRequest
from langchain_core.messages import AnyMessage, ToolMessage

from memory_core.middleware.blocks import readable, strings_within
from memory_core.middleware.shortening import Shortening
from memory_core.middleware.turns import starts_turn


class UsesPlaceholders(Shortening):
    """Base class of the strategies that send placeholders. It answers a call that holds one with an error."""

    placeholder: re.Pattern[str]
    """Matches this strategy's placeholders."""
    advice: str
    """Tells the model how to get the real text."""

    def sends_placeholders(self, stored: Sequence[AnyMessage]) -> bool:
        """Tell whether the request that led to the latest call may have held a placeholder."""
        return True

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]) -> Any:
        """Run the tool, unless its arguments hold a placeholder."""
        return self._refusal(request) or handler(request)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Any]]
    ) -> Any:
        """Run the tool, unless its arguments hold a placeholder."""
        return self._refusal(request) or await handler(request)

    def _refusal(self, request: ToolCallRequest) -> ToolMessage | None:
        """Return an error result if the call's arguments hold a placeholder, and otherwise None."""
        call, stored = request.tool_call, request.state["messages"]
        own_tools = [tool.name for tool in getattr(self, "tools", ())]
        placeholders = {match[0] for text in strings_within(call["args"]) for match in self.placeholder.finditer(text)}
        if not placeholders or call["name"] in own_tools or not self.sends_placeholders(stored):
            return None
        # A user or a tool may really have said those words, as in a file that describes placeholders.
        sources = (
            message
            for message in stored
            if starts_turn(message) or (message.type == "tool" and message.name not in own_tools)
        )
        given = "\n".join(map(readable, sources))
        if all(text in given for text in placeholders):
            return None
        reason = f"This call was not run, because an argument holds a placeholder in place of real text. {self.advice}"
        return ToolMessage(reason, tool_call_id=call["id"], name=call["name"], status="error")
