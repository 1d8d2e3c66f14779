"""An agent's state whose checkpoints grow in step with the thread."""

from collections.abc import Sequence
from typing import Annotated, Any, Required
from uuid import NAMESPACE_OID, uuid5

from langchain.agents.middleware import AgentState
from langchain_core.messages import AnyMessage, convert_to_messages
from langgraph.channels import DeltaChannel
from langgraph.graph import add_messages


def add_all(messages: Any, writes: Sequence[Any]) -> Any:
    """Apply writes to the messages. They are replayed at each read, so a new id must be the same every time."""
    messages, ids = list(messages), {message.id for message in messages}
    for write in writes:
        new: Any = convert_to_messages(write if isinstance(write, list) else [write])
        before = messages[-1:]
        for message in new:
            message.id = message.id or str(
                uuid5(NAMESPACE_OID, ascii([[previous.id for previous in before], message.content]))
            )
            before = [message]
        only_adds = all(message.id not in ids and message.type != "remove" for message in new)
        messages = messages + new if only_adds else add_messages(messages, new)
        ids.update(message.id for message in new)
    return messages


class GrowingState(AgentState[Any]):
    """Each checkpoint stores only the new messages. By default it would store all of them again."""

    messages: Required[Annotated[list[AnyMessage], DeltaChannel(add_all, snapshot_frequency=1000)]]
