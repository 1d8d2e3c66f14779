"""Measuring what a request holds beside its history, and how much the model can take."""

from typing import Any

from langchain.agents.middleware import ModelRequest
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool

from memory_core.middleware.blocks import compact_json
from memory_core.middleware.passed_request import tool_name
from memory_core.middleware.tokens import count_text, count_tools
from memory_core.middleware.turns import CountTokens, split_prompt


def window_of(model: Any) -> int | None:
    """Return the model's context window in tokens, if its LangChain profile gives one."""
    return (getattr(model, "profile", None) or {}).get("max_input_tokens")


class PromptSize:
    """Counts a request's system prompt and tools, plus `added` tokens. Each tool is counted once, by its name."""

    def __init__(self, count_tokens: CountTokens, added: int) -> None:
        self.count_tokens, self.added = count_tokens, added
        self._tool_sizes: dict[str, int] = {}

    def __call__(self, request: ModelRequest[Any]) -> int:
        system = [*filter(None, [request.system_message]), *split_prompt(request.messages)[0]]
        return self.count_tokens(system) + sum(map(self._tool_size, request.tools)) + self.added

    def _tool_size(self, tool: BaseTool | dict[str, Any]) -> int:
        """Count the tokens of a tool's definition."""
        if isinstance(tool, dict) and "function" not in tool:  # A tool in a provider's own form.
            return count_text(compact_json(tool))
        name = tool_name(tool)
        if name not in self._tool_sizes:
            schema = convert_to_openai_tool(tool)
            self._tool_sizes[name] = count_tools([schema]) if "function" in schema else count_text(compact_json(schema))
        return self._tool_sizes[name]
