"""The agent, and the one way to take a turn with it, in chat and in replays alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware
from langchain_core.messages import HumanMessage
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.runtime import Runtime
from langgraph.store.base import BaseStore

from memory_core.agent.draft import Draft
from memory_core.agent.meter import Meter
from memory_core.agent.state import Context, state_schema
from memory_core.agent.thread import Graph, Thread
from memory_core.errors import LabError
from memory_core.models.choice import ModelChoice
from memory_core.records import Message, Record
from memory_core.strategies.choice import Choice
from memory_core.strategies.strategy import Helpers

Middleware = Sequence[AgentMiddleware[Any, Any, Any]]


@dataclass(frozen=True)
class Listener:
    """Follows a turn as it happens."""

    on_token: Callable[[str], None] | None = None
    on_said: Callable[[Message], None] = lambda message: None


class _Recorder(AgentMiddleware[Any, Any]):
    """Outermost, so that its hook runs last and sees what the turn really left in the state."""

    def __init__(self, meter: Meter, **fields: Any) -> None:
        self._meter = meter
        self._fields = fields
        self._stored: list[Any] = []
        self.turn = 0
        self.message_id = ""

    def after_agent(self, state: Any, runtime: Runtime[Any]) -> dict[str, Any]:
        if not self._meter.draft.requests:
            raise LabError("The strategy ended the turn without calling the model.")
        before, self._stored = self._stored, list(state["messages"])
        record = self._meter.draft.finish(
            self._stored, before, turn=self.turn, message_id=self.message_id, **self._fields
        )
        return {"record": record.model_dump_json(exclude_defaults=True)}


class Agent:
    def __init__(
        self,
        choice: Choice,
        model: ModelChoice,
        saver: BaseCheckpointSaver[str],
        system: str,
        tools: Sequence[Any] = (),
        store: BaseStore | None = None,
        prompt: Middleware = (),
        playback: Middleware = (),
    ) -> None:
        """`prompt` adds to requests before they are metered; `playback` answers in the model's place."""
        self._meter = Meter()
        self._recorder = _Recorder(
            self._meter,
            strategy=choice.name,
            settings=choice.settings,
            model=model.name,
            summariser=model.summariser,
        )
        strategy = choice.middleware(Helpers(self._meter.metered(model.build(model.summariser))))
        self._graph: Graph = create_agent(
            model.build(model.name),
            list(tools),
            system_prompt=system or None,
            middleware=[self._recorder, *strategy, *prompt, self._meter, *playback],
            state_schema=state_schema(saver),
            context_schema=Context,
            checkpointer=saver,
            store=store,
        )

    def state(self, thread: Thread) -> dict[str, Any]:
        return thread.values(self._graph)

    def take_turn(
        self,
        thread: Thread,
        text: str,
        context: Context | None = None,
        listener: Listener | None = None,
        update: dict[str, Any] | None = None,
        message_id: str = "",
    ) -> Record:
        """If this raises, the thread is as it was: the next turn starts from the same head."""
        listener = listener or Listener()
        self._meter.draft = Draft(thread.transcript)
        self._meter.on_said = listener.on_said
        self._recorder.turn = len(thread.transcript.turns) + 1
        self._recorder.message_id = message_id
        message = HumanMessage(text)
        self._meter.draft.say(message)
        update = update or {}
        update = update | {"messages": [*update.get("messages", ()), message]}
        thread.run(self._graph, update, context or Context(), listener.on_token)
        return thread.checkpoints[-1].record
