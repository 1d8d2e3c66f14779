"""A cache whose entries last only as long as the conversation that they were made from."""

import weakref
from collections.abc import Sequence
from typing import Generic, TypeVar

from langchain_core.messages import BaseMessage

Cached = TypeVar("Cached")


class ScopedCache(Generic[Cached]):
    """Attaches values to message objects. A value goes when its message does, so it must not refer to that message."""

    def __init__(self) -> None:
        self._entries: dict[int, tuple[weakref.ref[BaseMessage], Cached]] = {}

    def put(self, message: BaseMessage, value: Cached) -> None:
        """Attach `value` to the message."""
        key = id(message)
        self._entries[key] = weakref.ref(message, lambda _gone: self._entries.pop(key, None)), value

    def get(self, message: BaseMessage) -> Cached | None:
        """Return the value that is attached to the message, if there is one."""
        entry = self._entries.get(id(message))
        return entry[1] if entry else None

    def take_newest(self, messages: Sequence[BaseMessage]) -> Cached | None:
        """Remove and return the value of the newest message that has one."""
        for message in reversed(messages):
            if entry := self._entries.pop(id(message), None):
                return entry[1]
        return None
