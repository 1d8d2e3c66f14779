"""A thread's state, and the context that is fixed for a turn."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Annotated, Any, NotRequired, Required

from langchain.agents.middleware import AgentState
from langchain_core.messages import AnyMessage, BaseMessage
from langgraph.channels import DeltaChannel
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import add_messages

from memory_core.lab.agent.conversion import said_index
from memory_core.lab.storage.in_memory import KeepObjects
from memory_core.records.record import Data


def merge(old: dict[str, str], new: dict[str, str]) -> dict[str, str]:
    """Merge a write into a dict field of the state. New values replace old ones."""
    return old | new


def add_counts(old: dict[str, int], new: dict[str, int]) -> dict[str, int]:
    """Add a write's counts to the state's counters."""
    return old | {name: old.get(name, 0) + count for name, count in new.items()}


def add_said(messages: Any, write: Any) -> Any:
    """Apply a write as `add_messages` does, but skip its search of the history for just the next message said."""
    is_one_message = isinstance(write, list) and len(write) == 1 and isinstance(write[0], BaseMessage)
    if messages and is_one_message and write[0].type in ("human", "ai", "tool"):
        last_index = said_index(messages[-1])
        if last_index is not None and said_index(write[0]) == last_index + 1:
            return messages + write
    return add_messages(messages, write)


def apply_message_writes(messages: Any, writes: Sequence[Any]) -> Any:
    """Apply several writes to the messages, in order."""
    return reduce(add_said, writes, messages)


class ReplayState(AgentState[Any]):
    """The state of an in-memory replay: the messages, and the latest record as JSON."""

    messages: Required[Annotated[list[AnyMessage], add_said]]
    record: NotRequired[str]


class ChatFields(ReplayState):
    """Adds the session state that Chat's tools read and write."""

    user_id: NotRequired[str]
    session_start: NotRequired[str]
    business: NotRequired[dict[str, str]]
    # Without reducers, two tools that write a field in parallel would break the thread.
    preferences: NotRequired[Annotated[dict[str, str], merge]]
    counters: NotRequired[Annotated[dict[str, int], add_counts]]


class StoredState(ChatFields):
    """The state of a saved thread. A checkpoint holds only its turn's new messages, so storage grows linearly."""

    messages: Required[Annotated[list[AnyMessage], DeltaChannel(apply_message_writes)]]


def is_scratch(saver: BaseCheckpointSaver[str]) -> bool:
    """Tell whether a checkpointer only holds one replay's objects in memory, so that nothing will reopen them."""
    return isinstance(saver.serde, KeepObjects)


def state_schema(saver: BaseCheckpointSaver[str]) -> type[ReplayState]:
    """Return the state to use with a checkpointer.

    A checkpointer that encodes nothing keeps whole lists more cheaply than deltas, which each turn must apply again.
    """
    return ReplayState if is_scratch(saver) else StoredState


def is_private(channel: str) -> bool:
    """Tell whether a strategy added this field to the state. LangGraph's own channels have marked names."""
    return not (channel in StoredState.__annotations__ or channel.startswith("__") or ":" in channel)


FIRST_BUSINESS_CONTEXT = {"channel": "web chat"}
"""What every new thread's state starts with."""


class CustomState(Data):
    """The session state beside the messages. The graph's state is a TypedDict, so the fields' defaults live here."""

    user_id: str = ""
    session_start: str = ""
    business: dict[str, str] = {}
    preferences: dict[str, str] = {}
    counters: dict[str, int] = {}

    def lines(self) -> list[str]:
        """Describe the state for the model, with a line for each value."""
        return [
            f"- user id: {self.user_id}",
            f"- session start: {self.session_start}",
            *(f"- {name} (business context): {value}" for name, value in self.business.items()),
            *(f"- preferred {name}: {value}" for name, value in self.preferences.items()),
            *(f"- {name} so far: {count}" for name, count in self.counters.items()),
        ]


@dataclass(frozen=True)
class Context:
    """What is fixed for a turn. Tools can read it, and the model cannot change it."""

    user_id: str = ""
