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
    return old | new


def add_up(old: dict[str, int], new: dict[str, int]) -> dict[str, int]:
    return old | {name: old.get(name, 0) + count for name, count in new.items()}


def add_said(messages: Any, write: Any) -> Any:
    """`add_messages`, without its search of the whole history when the write is just the next thing said."""
    if messages and isinstance(write, list) and len(write) == 1 and isinstance(write[0], BaseMessage):
        last = said_index(messages[-1])
        if last is not None and said_index(write[0]) == last + 1 and write[0].type in ("human", "ai", "tool"):
            return messages + write
    return add_messages(messages, write)


def fold_messages(messages: Any, writes: Sequence[Any]) -> Any:
    return reduce(add_said, writes, messages)


class ReplayState(AgentState[Any]):
    messages: Required[Annotated[list[AnyMessage], add_said]]
    record: NotRequired[str]


class ChatFields(ReplayState):
    user_id: NotRequired[str]
    session_start: NotRequired[str]
    business: NotRequired[dict[str, str]]
    # Without reducers, two tools that write a field in parallel would break the thread.
    preferences: NotRequired[Annotated[dict[str, str], merge]]
    counters: NotRequired[Annotated[dict[str, int], add_up]]


class StoredState(ChatFields):
    """Each checkpoint stores only the turn's new messages, so a thread grows in step with its length."""

    messages: Required[Annotated[list[AnyMessage], DeltaChannel(fold_messages)]]


def state_schema(saver: BaseCheckpointSaver[str]) -> type[ReplayState]:
    """Where nothing is encoded, whole lists cost less than deltas, which are folded again on each turn."""
    return ReplayState if isinstance(saver.serde, KeepObjects) else StoredState


def is_private(channel: str) -> bool:
    """Whether a strategy added this field to the state. LangGraph's own channels have marked names."""
    return not (channel in StoredState.__annotations__ or channel.startswith("__") or ":" in channel)


FIRST_BUSINESS_CONTEXT = {"channel": "web chat"}
"""What every new thread's state starts with."""


class CustomState(Data):
    """The fields beside the messages. State is a TypedDict, so their defaults live here."""

    user_id: str = ""
    session_start: str = ""
    business: dict[str, str] = {}
    preferences: dict[str, str] = {}
    counters: dict[str, int] = {}

    def lines(self) -> list[str]:
        return [
            f"- user id: {self.user_id}",
            f"- session start: {self.session_start}",
            *(f"- {name} (business context): {value}" for name, value in self.business.items()),
            *(f"- preferred {name}: {value}" for name, value in self.preferences.items()),
            *(f"- {name} so far: {count}" for name, count in self.counters.items()),
        ]


@dataclass(frozen=True)
class Context:
    user_id: str = ""
