from typing import Any

from langchain.agents.middleware import AgentState
from langchain_core.messages import RemoveMessage
from langgraph.runtime import Runtime

from memory_core.lab.strategies.strategy import Strategy
from memory_core.lab.strategies.window import Window, WindowSettings, sweep_window
from memory_core.middleware.turns import CountTokens, Shorten
from memory_core.text.language import N_


class Delete(Window):
    """Removes old turns from the thread's state. Earlier checkpoints still hold them."""

    def __init__(
        self,
        count_tokens: CountTokens,
        max_tokens: int,
        max_turns: int | None,
        keep_first: bool,
        cut_to: float,
        shortened: Shorten = list,
    ) -> None:
        super().__init__(count_tokens, max_tokens, max_turns, keep_first, cut_to)
        self.shortened = shortened

    def before_model(self, state: AgentState[Any], runtime: Runtime[None]) -> dict[str, Any] | None:
        kept = {message.id for message in self.fit(self.shortened(state["messages"]))}
        removals = [RemoveMessage(id=str(old.id)) for old in state["messages"] if old.id not in kept]
        return {"messages": removals} if removals else None


STRATEGY = Strategy(
    name="delete",
    label=N_("Delete"),
    gist=N_("Removes old turns"),
    middleware=Delete,
    settings=WindowSettings,
    removes=True,
    sweep=sweep_window,
    repeats="trim",
    colour="#D55E00",
)
