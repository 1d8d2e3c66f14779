"""A thread's checkpoints in a checkpointer: reading them back, and copying them to another thread."""

from dataclasses import dataclass
from itertools import groupby

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple

from memory_core.errors import LabError
from memory_core.lab.agent.state import CustomState
from memory_core.records.record import Record
from memory_core.text.language import _


@dataclass(frozen=True)
class Checkpoint:
    """A completed turn or an edit, as its checkpoint holds it."""

    checkpoint_id: str
    time: str
    record: Record
    state: CustomState


def checkpoint_of(saved: CheckpointTuple) -> Checkpoint | None:
    values = saved.checkpoint["channel_values"]
    if "record" not in values:
        return None
    record = Record.model_validate_json(values["record"])
    return Checkpoint(saved.checkpoint["id"], saved.checkpoint["ts"], record, CustomState.model_validate(values))


def _lineage(saver: BaseCheckpointSaver[str], thread_id: str, head: str) -> list[CheckpointTuple]:
    """Oldest first. Following parents from the head leaves out the checkpoints of failed turns."""
    saved = {found.checkpoint["id"]: found for found in saver.list({"configurable": {"thread_id": thread_id}})}
    lineage, current = [], saved.get(head)
    while current:
        lineage.append(current)
        current = saved.get(current.parent_config["configurable"]["checkpoint_id"]) if current.parent_config else None
    return lineage[::-1]


def read_checkpoints(saver: BaseCheckpointSaver[str], thread_id: str, head: str) -> list[Checkpoint]:
    checkpoints: dict[int, Checkpoint] = {}
    for checkpoint in filter(None, map(checkpoint_of, _lineage(saver, thread_id, head))):
        checkpoints.setdefault(checkpoint.record.sequence, checkpoint)
    if sorted(checkpoints) != list(range(max(checkpoints, default=0) + 1)):
        raise LabError(_("Some of this thread's checkpoints are missing from the database."))
    return [checkpoints[sequence] for sequence in sorted(checkpoints)]


def copy_checkpoints(saver: BaseCheckpointSaver[str], thread_id: str, head: str, to: str) -> None:
    """Every field is copied as it is stored, also those of strategies that are not loaded."""
    config: RunnableConfig = {"configurable": {"thread_id": to, "checkpoint_ns": ""}}
    for saved in _lineage(saver, thread_id, head):
        config = saver.put(config, saved.checkpoint, saved.metadata, saved.checkpoint["channel_versions"])
        # A turn's new messages are kept as writes on the checkpoint before it, so the head's belong to a later turn.
        writes = [] if saved.checkpoint["id"] == head else saved.pending_writes or []
        for order, (task, own) in enumerate(groupby(writes, key=lambda write: write[0])):
            saver.put_writes(config, [write[1:] for write in own], task, f"{order:08}")
