"""A thread on a checkpointer: reading its checkpoints back, copying them, and writing the next."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import groupby
from typing import Annotated, Any, TypedDict

from langchain_core.messages import AIMessageChunk, AnyMessage, RemoveMessage
from langchain_core.runnables import RunnableConfig
from langgraph.channels import UntrackedValue
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple
from langgraph.graph import START, StateGraph
from langgraph.graph.message import REMOVE_ALL_MESSAGES
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime
from langgraph.types import Overwrite

from memory_core.errors import LabError
from memory_core.lab.agent.conversion import by_id, said_id, to_langchain
from memory_core.lab.agent.state import CustomState, is_private, state_schema
from memory_core.middleware.shelf import SHELF_KEY, Shelf, latest_shelf, number_messages, saved_descriptions, with_shelf
from memory_core.records.record import Record
from memory_core.records.transcript import Transcript
from memory_core.text.language import _


@dataclass(frozen=True)
class Checkpoint:
    """A completed turn or an edit, as its checkpoint holds it."""

    checkpoint_id: str
    time: str
    record: Record
    state: CustomState


def checkpoint_of(saved: CheckpointTuple, record: Record | None = None) -> Checkpoint | None:
    """Read one of LangGraph's checkpoints. Return None if it holds no record, and none is given for it."""
    values = saved.checkpoint["channel_values"]
    if record is None:
        if "record" not in values:
            return None
        record = Record.model_validate_json(values["record"])
    return Checkpoint(saved.checkpoint["id"], saved.checkpoint["ts"], record, CustomState.model_validate(values))


def _lineage(saver: BaseCheckpointSaver[str], thread_id: str, head: str) -> list[CheckpointTuple]:
    """Return the head and its ancestors, oldest first. That leaves out the checkpoints of failed turns."""
    saved = {
        checkpoint.checkpoint["id"]: checkpoint for checkpoint in saver.list({"configurable": {"thread_id": thread_id}})
    }
    lineage, current = [], saved.get(head)
    while current:
        lineage.append(current)
        current = saved.get(current.parent_config["configurable"]["checkpoint_id"]) if current.parent_config else None
    return lineage[::-1]


def read_checkpoints(saver: BaseCheckpointSaver[str], thread_id: str, head: str) -> list[Checkpoint]:
    """Return one checkpoint for each record up to the head, and raise `LabError` if any is missing."""
    checkpoints: dict[int, Checkpoint] = {}
    for checkpoint in filter(None, map(checkpoint_of, _lineage(saver, thread_id, head))):
        checkpoints.setdefault(checkpoint.record.sequence, checkpoint)
    if sorted(checkpoints) != list(range(max(checkpoints, default=0) + 1)):
        raise LabError(_("Some of this thread's checkpoints are missing from the database."))
    return [checkpoints[sequence] for sequence in sorted(checkpoints)]


def copy_checkpoints(saver: BaseCheckpointSaver[str], thread_id: str, head: str, to: str) -> None:
    """Copy the checkpoints up to the head to another thread, as stored, with the fields of unloaded strategies too."""
    config: RunnableConfig = {"configurable": {"thread_id": to, "checkpoint_ns": ""}}
    for saved in _lineage(saver, thread_id, head):
        config = saver.put(config, saved.checkpoint, saved.metadata, saved.checkpoint["channel_versions"])
        # A turn's new messages are kept as writes on the checkpoint before it, so the head's belong to a later turn.
        writes = [] if saved.checkpoint["id"] == head else saved.pending_writes or []
        for order, (task, task_writes) in enumerate(groupby(writes, key=lambda write: write[0])):
            saver.put_writes(config, [write[1:] for write in task_writes], task, f"{order:08}")


Graph = CompiledStateGraph[Any, Any, Any, Any]


class Thread:
    """A conversation on a checkpointer, with the records of its completed turns and edits.

    Args:
        saver: The checkpointer.
        id: The thread's id there.
        checkpoints: What `read_checkpoints` returned, or nothing for a new thread.
    """

    def __init__(self, saver: BaseCheckpointSaver[str], id: str, checkpoints: Sequence[Checkpoint] = ()) -> None:
        self.saver = saver
        self.id = id
        self.checkpoints = list(checkpoints)
        self.transcript = Transcript(checkpoint.record for checkpoint in checkpoints)
        self._head_is_latest = not checkpoints
        """Whether no failed turn or branch can have written a checkpoint after the head."""

    @property
    def head(self) -> str:
        """Return the id of the checkpoint that the next turn starts from."""
        return self.checkpoints[-1].checkpoint_id

    def branch(self) -> "Thread":
        """Return a thread that takes turns from this head, with all of its state, and leaves this object as it is."""
        branch = Thread(self.saver, self.id)
        branch.checkpoints, branch.transcript = list(self.checkpoints), self.transcript.copy()
        branch._head_is_latest = self._head_is_latest = False
        return branch

    def copy_from(self, other: "Thread", sequence: int) -> None:
        """Fill this empty thread with another's checkpoints, up to and including the record with that sequence."""
        self.checkpoints = other.checkpoints[: sequence + 1]
        self.transcript = Transcript(checkpoint.record for checkpoint in self.checkpoints)
        copy_checkpoints(self.saver, other.id, self.head, to=self.id)

    def private(self) -> dict[str, Any]:
        """Return what strategies keep at the head that records do not hold: their fields, and Condense's shelf."""
        shelves = any(turn.record.shelves for turn in self.transcript.turns)
        return self._private_fields() | (_gathered_shelf(self.messages()) if shelves else {})

    def _private_fields(self) -> dict[str, Any]:
        """Return the fields that strategies have added to the state at the head."""
        saved = self.saver.get(self._at_head()) if self.checkpoints else None
        values = saved["channel_values"] if saved else {}
        return {name: value for name, value in values.items() if is_private(name) and value is not None}

    def _at_head(self) -> RunnableConfig:
        return {"configurable": {"thread_id": self.id, "checkpoint_ns": "", "checkpoint_id": self.head}}

    def _config(self) -> RunnableConfig:
        """Return a config that starts from the head, past any failed turn.

        Naming a checkpoint makes LangGraph store the whole history again, so the head is named only when needed.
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
        make_record: Callable[[Sequence[AnyMessage]], Record] | None = None,
    ) -> None:
        """Run a graph for one turn or edit, and make its checkpoint the head.

        Args:
            graph: The agent, or a graph that edits the state.
            update: The graph's input.
            context: The graph's runtime context.
            on_token: Called with each piece of the model's reply as it is streamed.
            make_record: Makes the record from the stored messages, for a graph that does not write one itself.
        """
        config, self._head_is_latest = self._config(), False
        modes: list[Any] = ["messages"] if on_token else []
        stream: Any = graph.stream(update, config, context=context, durability="exit", stream_mode=modes)
        for _mode, (chunk, source) in stream:
            if on_token and isinstance(chunk, AIMessageChunk) and source["langgraph_node"] == "model":
                on_token(chunk.text)
        saved = self.saver.get_tuple({"configurable": {"thread_id": self.id}})
        if saved and any(write[1] == "__interrupt__" for write in saved.pending_writes or ()):
            raise LabError(_("The strategy stopped the turn to wait for a person. Leave that middleware out."))
        record = make_record(saved.checkpoint["channel_values"]["messages"]) if saved and make_record else None
        checkpoint = checkpoint_of(saved, record) if saved else None
        if checkpoint is None or checkpoint.record.sequence != len(self.checkpoints):
            raise LabError(_("The turn's checkpoint could not be read back."))
        self.checkpoints.append(checkpoint)
        self.transcript.add(checkpoint.record)
        self._head_is_latest = True

    def messages(self) -> list[AnyMessage]:
        """Return the messages that the state holds at the head."""
        return list(_editor(self.saver).get_state(self._at_head()).values.get("messages", []))

    def write(
        self,
        record: Record,
        messages: Sequence[Any] = (),
        state: CustomState | None = None,
        private: dict[str, Any] | None = None,
    ) -> None:
        """Write a checkpoint without calling a model.

        Args:
            record: What the checkpoint records.
            messages: Messages to add, and `RemoveMessage`s for those to remove.
            state: The new session state, if it changes.
            private: What replaces the strategies' own fields, as `private()` returns it. With None they stay.
        """
        update: dict[str, Any] = {"messages": list(messages)} if messages else {}
        if state is not None:
            update |= state.model_dump()
            update |= {name: Overwrite(update[name]) for name in ("preferences", "counters")}
        kept = list(self._private_fields())
        dropped = [] if private is None else [name for name in kept if name not in private]
        if private is not None:
            kept = [name for name in private if is_private(name) and name != SHELF_KEY]
            if SHELF_KEY in private and messages:
                update["messages"][-1] = with_shelf(messages[-1], Shelf(**private[SHELF_KEY]))
            update |= dict.fromkeys(dropped) | {name: private[name] for name in kept}
        self.run(_editor(self.saver, kept, dropped), {"record": record.model_dump_json(exclude_defaults=True)}, update)

    def copy_in(self, record: Record, state: CustomState, private: dict[str, Any] | None = None) -> None:
        """Add a record that was made elsewhere, and rebuild the stored messages from it."""
        before = by_id(self.transcript, self.transcript.stored)
        extended = self.transcript.followed_by(record)
        after = by_id(extended, record.stored)
        kept = [id for id in before if id in after]
        removals = [RemoveMessage(id=id) for id in before if id not in after]
        if kept != list(after)[: len(kept)]:  # New messages can only be appended, so write them all again.
            kept, removals = [], [RemoveMessage(id=REMOVE_ALL_MESSAGES)]
        self.write(record, [*removals, *_stored_messages(extended, skipping=len(kept))], state, private)

    def restore(self, records: Sequence[Record], private: dict[str, Any]) -> None:
        """Make this empty thread go on from some records, with one checkpoint that holds what they left stored."""
        *earlier, last = records
        self.checkpoints = [Checkpoint("", "", record, CustomState()) for record in earlier]
        self.transcript = Transcript(earlier)
        self.write(last, _stored_messages(self.transcript.followed_by(last)), private=private)


def _gathered_shelf(stored: list[AnyMessage]) -> dict[str, Any]:
    """Return one shelf that stands for those of all the replies, to put on the last of some rebuilt messages."""
    refs = {str(message.id): ref for message, ref in zip(stored, number_messages(stored), strict=True)}
    shelf = replace(latest_shelf(stored), new_refs=refs, descriptions=saved_descriptions(stored))
    return {SHELF_KEY: asdict(shelf)}


def _stored_messages(transcript: Transcript, skipping: int = 0) -> list[AnyMessage]:
    """Rebuild the messages that a thread stores, leaving out the first few."""
    stored = list(by_id(transcript, transcript.stored).items())[skipping:]
    messages = [to_langchain(message, id) for id, message in stored]
    turn_started_by = {said_id(turn.said.start): turn.number for turn in transcript.turns}
    for message in messages:
        if message.id in turn_started_by:
            message.response_metadata["turn"] = turn_started_by[message.id]
    return messages


def _editor(saver: BaseCheckpointSaver[str], kept: Sequence[str] = (), dropped: Sequence[str] = ()) -> Graph:
    """Build a graph that writes its context to the state.

    A graph loses the fields that it does not know, so strategies' fields are named, as `kept` or as `dropped`.
    """
    fields = dict.fromkeys(kept, Any) | dict.fromkeys(dropped, Annotated[Any, UntrackedValue])
    graph: StateGraph[Any, Any, Any, Any] = StateGraph(state_schema(saver))
    graph.add_node("edit", _apply_context, input_schema=TypedDict("Private", fields))  # type: ignore[operator]
    return graph.add_edge(START, "edit").compile(checkpointer=saver)


def _apply_context(state: Any, runtime: Runtime[Any]) -> Any:
    return runtime.context
