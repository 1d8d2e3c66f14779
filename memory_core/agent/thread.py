"""A thread on a checkpointer: reading its records back, and writing the next checkpoint."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AIMessageChunk, AnyMessage, RemoveMessage
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple
from langgraph.graph import START, StateGraph
from langgraph.graph.message import REMOVE_ALL_MESSAGES
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime
from langgraph.types import Overwrite

from memory_core.agent.messages import by_id, to_langchain
from memory_core.agent.state import CustomState, is_private, state_schema
from memory_core.errors import LabError
from memory_core.records import Record
from memory_core.transcript import Transcript

Graph = CompiledStateGraph[Any, Any, Any, Any]


@dataclass(frozen=True)
class Checkpoint:
    """A completed turn or an edit, as its checkpoint holds it."""

    checkpoint_id: str
    time: str
    record: Record
    state: CustomState


def _checkpoint(saved: CheckpointTuple) -> Checkpoint:
    values = saved.checkpoint["channel_values"]
    record = Record.model_validate_json(values["record"])
    return Checkpoint(saved.checkpoint["id"], saved.checkpoint["ts"], record, CustomState.model_validate(values))


def read_checkpoints(saver: BaseCheckpointSaver[str], thread_id: str, head: str) -> list[Checkpoint]:
    """Follows parents from the head, which leaves out the checkpoints of failed turns."""
    saved = {found.checkpoint["id"]: found for found in saver.list({"configurable": {"thread_id": thread_id}})}
    checkpoints: dict[int, Checkpoint] = {}
    current = saved.get(head)
    while current and "record" in current.checkpoint["channel_values"]:
        checkpoint = _checkpoint(current)
        checkpoints[checkpoint.record.sequence] = checkpoint
        current = saved.get(current.parent_config["configurable"]["checkpoint_id"]) if current.parent_config else None
    if sorted(checkpoints) != list(range(max(checkpoints, default=0) + 1)):
        raise LabError("Some of this thread's checkpoints are missing from the database.")
    return [checkpoints[sequence] for sequence in sorted(checkpoints)]


class Thread:
    def __init__(self, saver: BaseCheckpointSaver[str], id: str, checkpoints: Sequence[Checkpoint] = ()) -> None:
        self.saver = saver
        self.id = id
        self.checkpoints = list(checkpoints)
        self.transcript = Transcript(checkpoint.record for checkpoint in checkpoints)
        self._head_is_latest = not checkpoints
        self._editor: Graph | None = None

    @property
    def head(self) -> str:
        return self.checkpoints[-1].checkpoint_id

    def branch(self) -> "Thread":
        """For a turn that starts from this head, with all of its state, and leaves this object where it is."""
        branch = Thread(self.saver, self.id)
        branch.checkpoints, branch.transcript = list(self.checkpoints), self.transcript.copy()
        branch._head_is_latest = self._head_is_latest = False
        return branch

    def private(self) -> dict[str, Any]:
        """The fields that strategies keep in the state at the head."""
        saved = self.saver.get(self._at_head()) if self.checkpoints else None
        values = saved["channel_values"] if saved else {}
        return {name: value for name, value in values.items() if is_private(name)}

    def _at_head(self) -> RunnableConfig:
        return {"configurable": {"thread_id": self.id, "checkpoint_ns": "", "checkpoint_id": self.head}}

    def _config(self) -> RunnableConfig:
        """Starts from the head, past any failed turn.

        Naming a checkpoint makes LangGraph store the whole history again, so it is named only when needed.
        """
        latest: RunnableConfig = {"configurable": {"thread_id": self.id}}
        if self._head_is_latest or ((saved := self.saver.get(latest)) and saved["id"] == self.head):
            return latest
        return self._at_head()

    def run(
        self,
        graph: Graph,
        update: dict[str, Any],
        context: Any,
        on_token: Callable[[str], None] | None = None,
    ) -> None:
        """Runs a graph that ends by writing the next record."""
        config, self._head_is_latest = self._config(), False
        modes: list[Any] = ["messages"] if on_token else []
        stream: Any = graph.stream(update, config, context=context, durability="exit", stream_mode=modes)
        for _, (chunk, source) in stream:
            if on_token and isinstance(chunk, AIMessageChunk) and source["langgraph_node"] == "model":
                on_token(chunk.text)
        saved = self.saver.get_tuple({"configurable": {"thread_id": self.id}})
        checkpoint = _checkpoint(saved) if saved and "record" in saved.checkpoint["channel_values"] else None
        if checkpoint is None or checkpoint.record.sequence != len(self.checkpoints):
            raise LabError("The turn's checkpoint could not be read back.")
        self.checkpoints.append(checkpoint)
        self.transcript.add(checkpoint.record)
        self._head_is_latest = True

    def messages(self) -> list[AnyMessage]:
        return list(self._edit_graph().get_state(self._at_head()).values.get("messages", []))

    def write(self, record: Record, messages: Sequence[Any] = (), state: CustomState | None = None) -> None:
        """Writes a checkpoint without calling a model."""
        update: dict[str, Any] = {"messages": list(messages)} if messages else {}
        if state is not None:
            update |= state.model_dump()
            update |= {name: Overwrite(update[name]) for name in ("preferences", "counters")}
        self.run(self._edit_graph(), {"record": record.model_dump_json(exclude_defaults=True)}, update)

    def copy_in(self, record: Record, state: CustomState) -> None:
        """Repeats a checkpoint of another thread, rebuilding its stored messages from its record."""
        before = by_id(self.transcript, self.transcript.stored)
        after = by_id(self.transcript.followed_by(record), record.stored)
        kept = [id for id in before if id in after]
        removals = [RemoveMessage(id=id) for id in before if id not in after]
        if kept != list(after)[: len(kept)]:
            kept, removals = [], [RemoveMessage(id=REMOVE_ALL_MESSAGES)]
        added = [to_langchain(after[id], id) for id in list(after)[len(kept) :]]
        self.write(record, [*removals, *added], state)

    def _edit_graph(self) -> Graph:
        if self._editor is None:
            graph: StateGraph[Any, Any, Any, Any] = StateGraph(state_schema(self.saver))
            graph.add_node("edit", _apply_context).add_edge(START, "edit")
            self._editor = graph.compile(checkpointer=self.saver)
        return self._editor


def _apply_context(state: Any, runtime: Runtime[Any]) -> Any:
    return runtime.context
