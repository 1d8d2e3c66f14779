"""The baseline: default durability, whole message lists in every checkpoint, and `get_state_history`."""

from collections.abc import Sequence
from typing import Any

from langchain.agents import create_agent
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver

from memory_core.lab.agent.playback import Playback
from memory_core.lab.stand_in.model import OfflineModel
from memory_core.lab.strategies.choice import Choice
from memory_core.lab.strategies.strategy import Helpers
from memory_core.logs.script import Script
from memory_core.middleware.tokens import count_tokens

THREAD: RunnableConfig = {"configurable": {"thread_id": "usual"}}


class Usual:
    """Replays a script as LangChain's documentation would have it done."""

    def __init__(
        self, script: Script, choice: Choice, saver: BaseCheckpointSaver[str], tools: Sequence[Any] = ()
    ) -> None:
        self._script = script
        self._playback = Playback(script)
        self._agent = create_agent(
            OfflineModel(),
            [*script.tools, *tools],
            system_prompt=script.system or None,
            middleware=[*choice.middleware(Helpers(OfflineModel())), self._playback],
            checkpointer=saver,
        )

    def take_turns(self) -> None:
        for number, turn in enumerate(self._script.turns, 1):
            self._playback.cue(number, with_replies=True)
            self._agent.invoke({"messages": [{"role": "user", "content": turn.user}]}, THREAD)

    def table(self) -> list[tuple[int, int]]:
        """Return the number of messages and of tokens stored at the end of each turn."""
        ends = [state.values["messages"] for state in self._agent.get_state_history(THREAD) if not state.next]
        return [(len(messages), count_tokens(messages)) for messages in reversed(ends)]
