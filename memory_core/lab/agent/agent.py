"""The agent, and the one way to take a turn with it, in chat and in replays alike."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware
from langchain_core.messages import HumanMessage
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.store.base import BaseStore

from memory_core.lab.agent.draft import Draft
from memory_core.lab.agent.meter import Meter, Recorder, SummariserMeter, Timing, TurnContext
from memory_core.lab.agent.state import is_scratch, state_schema
from memory_core.lab.agent.thread import Graph, Thread
from memory_core.lab.failures import ToolFailure, explain
from memory_core.lab.models.model_choice import ModelChoice
from memory_core.lab.stand_in.model import OfflineModel
from memory_core.lab.strategies.choice import Choice
from memory_core.lab.strategies.strategy import Helpers
from memory_core.middleware import Condense, CondenseByModel, Summarize
from memory_core.records.record import LOOK_UP, Message, Record

Middleware = Sequence[AgentMiddleware[Any, Any, Any]]
_LIBRARY = "memory_core.middleware."
"""The package of our own strategies, which always copy a message before they change it."""


@dataclass(frozen=True)
class Listener:
    """Follows a turn as it happens: each streamed piece of a reply, and each whole reply or tool result."""

    on_token: Callable[[str], None] | None = None
    on_said: Callable[[Message], None] = lambda message: None


class Agent:
    """LangChain's `create_agent` with a memory strategy, and with a meter that records what the model is sent.

    Args:
        choice: The memory strategy and its settings.
        model: The model that answers, and its summariser.
        saver: The checkpointer.
        system: The system prompt.
        tools: Tools, or their definitions in OpenAI's format.
        store: The store for long-term memory.
        prompt: Middleware that changes each request after the strategy, and before it is metered.
        playback: Middleware that answers in the model's place.
        clock: Gives the time to strategies that read it.
        unlogged_tokens: The size of the prompt that a log was billed for and does not show.
        logged_model: The model that a log names. Some strategies estimate tokens by their summariser's maker.
    """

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
        clock: Callable[[], float] = time.time,
        unlogged_tokens: int = 0,
        logged_model: str = "",
    ) -> None:
        self.choice = choice
        self._labels = {
            "strategy": choice.name,
            "settings": choice.settings,
            "model": model.name,
            "summariser": model.summariser,
        }
        self._helper = helper = SummariserMeter()
        summariser = (
            OfflineModel(summarises=True, stands_in_for=logged_model)
            if model.offline
            else model.build(model.summariser)
        )
        strategy = choice.middleware(Helpers(helper.watch(summariser), clock=clock, unlogged_tokens=unlogged_tokens))
        for middleware in strategy:
            if isinstance(middleware, Summarize | CondenseByModel):
                middleware.on_failure = lambda error: helper.note_failure(explain(error, model))
        self._may_edit_in_place = not all(type(middleware).__module__.startswith(_LIBRARY) for middleware in strategy)
        self._shelves = any(isinstance(middleware, Condense) for middleware in strategy)
        if self._shelves:  # The strategy brings the look-up tool, which the log of such an agent lists too.
            tools = [tool for tool in tools if not (isinstance(tool, dict) and tool["function"]["name"] == LOOK_UP)]
        # A record goes into its checkpoint by one more step of the graph, which a scratch thread can do without.
        self._stores_records = not is_scratch(saver)
        recorder = [Recorder()] if self._stores_records else []
        self._graph: Graph = create_agent(
            model.build(model.name),
            tools,
            system_prompt=system or None,
            middleware=[*recorder, *strategy, *prompt, Meter(), *playback],
            state_schema=state_schema(saver),
            context_schema=TurnContext,
            checkpointer=saver,
            store=store,
        )

    def take_turn(
        self,
        thread: Thread,
        text: str,
        *,
        user: str = "",
        pauses: Sequence[float | None] | None = None,
        listener: Listener | None = None,
        update: dict[str, Any] | None = None,
        message_id: str = "",
    ) -> Record:
        """Answer a user's message, add the turn to the thread, and return its record.

        If this raises, the thread is as it was: the next turn starts from the same head.

        Args:
            thread: The conversation so far.
            text: The user's message.
            user: The id of the signed-in user.
            pauses: The seconds before each of the turn's requests. With None they are read from the wall clock.
            listener: Follows the turn as it happens.
            update: Other state to write with the message.
            message_id: Recorded, so that a retry of the message can be recognised.
        """
        listener, turns = listener or Listener(), thread.transcript.turns
        fields = self._labels | {"turn": len(turns) + 1, "message_id": message_id, "shelves": self._shelves}
        draft = Draft(thread.transcript, self._may_edit_in_place, **fields)
        message = HumanMessage(text, response_metadata={"turn": len(turns) + 1})
        draft.say(message)
        timing = Timing(pauses, turns[-1].record.last_sent if turns else None)
        context = TurnContext(user, draft=draft, timing=timing, helper=self._helper, on_said=listener.on_said)
        make_record = None if self._stores_records else context.finish
        try:
            thread.run(self._graph, (update or {}) | {"messages": [message]}, context, listener.on_token, make_record)
        except Exception as error:
            if name := next((name for name, raised in context.failed_tools if raised is error), None):
                raise ToolFailure(name) from error
            raise
        return thread.checkpoints[-1].record
