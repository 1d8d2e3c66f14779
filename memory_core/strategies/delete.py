from typing import Any

from langchain.agents.middleware import AgentState
from langchain_core.messages import RemoveMessage
from langgraph.runtime import Runtime

from memory_core.strategies.strategy import Strategy
from memory_core.strategies.window import Window, WindowSettings, sweep_window


class Delete(Window):
    """Removes old turns from the thread's state. Earlier checkpoints still hold them."""

    def before_model(self, state: AgentState[Any], runtime: Runtime[None]) -> dict[str, Any] | None:
        kept = {message.id for message in self.fit(state["messages"])}
        removals = [RemoveMessage(id=str(old.id)) for old in state["messages"] if old.id not in kept]
        return {"messages": removals} if removals else None


STRATEGY = Strategy(
    name="delete",
    label="Delete",
    gist="Removes old turns",
    middleware=Delete,
    settings=WindowSettings,
    removes=True,
    sweep=sweep_window,
)
