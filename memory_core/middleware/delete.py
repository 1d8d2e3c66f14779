"""Storing only the newest turns that fit a budget."""

import asyncio
from typing import Any

from langchain.agents.middleware import AgentState
from langchain_core.messages import RemoveMessage
from langgraph.runtime import Runtime

from memory_core.middleware.tokens import count_tokens
from memory_core.middleware.trim import Window
from memory_core.middleware.turns import CountTokens, Shorten, split_prompt


class Delete(Window):
    """Remove old turns from the thread's state. Earlier checkpoints still hold them.

    Args:
        shortened: The `shorten` of a `ClearTools` in the same agent, to count the budget on what that sends.

    The other arguments are those of `Window`.
    """

    def __init__(
        self,
        *,
        max_tokens: int = 2000,
        max_turns: int | None = None,
        keep_first: bool = False,
        cut_to: float = 1.0,
        count_tokens: CountTokens = count_tokens,
        shortened: Shorten = list,
    ) -> None:
        super().__init__(
            max_tokens=max_tokens, max_turns=max_turns, keep_first=keep_first, cut_to=cut_to, count_tokens=count_tokens
        )
        self.shortened = shortened

    def before_model(self, state: AgentState[Any], runtime: Runtime[None]) -> dict[str, Any] | None:
        """Remove the turns that no longer fit."""
        history = split_prompt(state["messages"])[1]
        kept = {message.id for message in self.fit(self.shortened(history))}
        removals = [RemoveMessage(id=str(old.id)) for old in history if old.id not in kept]
        return {"messages": removals} if removals else None

    async def abefore_model(self, state: AgentState[Any], runtime: Runtime[None]) -> dict[str, Any] | None:
        """Remove the turns that no longer fit, counting in a thread."""
        return await asyncio.to_thread(self.before_model, state, runtime)
