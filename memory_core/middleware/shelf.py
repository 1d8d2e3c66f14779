"""Condense's state, which travels with the conversation: each reply carries a copy in its `response_metadata`.

So the state goes wherever the messages go, into a parent graph or an app's own database, and a fork takes it along.
It names messages by *ref*: a message's place in the thread when it was first sent, which deletions do not change.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from langchain_core.messages import AnyMessage, BaseMessage

SHELF_KEY = "condense"


@dataclass(frozen=True)
class Shelf:
    """What was shelved in one request, and what Condense needs to decide on the next."""

    stubs_before: int = 0
    """The steps before this ref are sent as stubs."""
    merged_before: Sequence[int] = (0, 0, 0)
    """For each `Priority` that can merge, the ref before which its steps are replaced by range notes."""
    kept_whole: Sequence[int] = ()
    """The steps that were in use at the last fold. They are sent whole wherever they are."""
    kept_apart: Sequence[int] = ()
    """The steps that may be stubs, but do not merge."""
    offers_tool: bool = False
    sent_at: float | None = None
    overpaid: float = 0.0
    """What not folding has cost since the last fold, in input tokens at the full price."""
    allowance: float = 0.0
    """How much the next fold may lose, in the same unit: what shelving has saved, and a small share of all costs."""
    room: int | None = None
    """The tokens of history that fit the model's window, if that is known."""
    new_refs: dict[str, int] = field(default_factory=dict)
    """The refs of the messages that this request was the first to hold, by their ids."""
    reply_ref: int = 0
    descriptions: dict[str, str] = field(default_factory=dict)
    """The lines that a model wrote for this request's new stubs, by their texts' checksums."""

    @property
    def marks(self) -> tuple[object, ...]:
        """Return the fields that decide how each step is sent."""
        return self.stubs_before, list(self.merged_before), list(self.kept_whole), list(self.kept_apart)


EMPTY_SHELF = Shelf()


def with_shelf(reply: BaseMessage, shelf: Shelf) -> BaseMessage:
    """Return a copy of the reply that carries the shelf, as plain data and without its defaults."""
    saved = {name: value for name, value in vars(shelf).items() if value != getattr(EMPTY_SHELF, name)}
    return reply.model_copy(update={"response_metadata": reply.response_metadata | {SHELF_KEY: saved}})


def latest_shelf(stored: Sequence[AnyMessage]) -> Shelf:
    """Return the shelf of the newest reply that has one."""
    saved = (message.response_metadata.get(SHELF_KEY) for message in reversed(stored))
    return Shelf(**next(filter(None, saved), {}))


def saved_descriptions(stored: Sequence[AnyMessage]) -> dict[str, str]:
    """Gather the descriptions from the shelves of all the replies."""
    shelves = (message.response_metadata.get(SHELF_KEY, {}) for message in stored)
    return {key: line for shelf in shelves for key, line in shelf.get("descriptions", {}).items()}


def number_messages(stored: Sequence[AnyMessage]) -> list[int]:
    """Return each stored message's ref. A message that no shelf has numbered follows the one before it."""
    newest = next(
        (index for index in reversed(range(len(stored))) if SHELF_KEY in stored[index].response_metadata), None
    )
    if newest is None or stored[newest].response_metadata[SHELF_KEY].get("reply_ref") == newest:
        return list(range(len(stored)))  # Nothing was deleted, as in most threads.
    refs: list[int] = []
    ref, unnumbered = -1, 0
    for index, message in enumerate(stored):
        ref += 1
        if saved := message.response_metadata.get(SHELF_KEY):
            if saved.get("reply_ref", ref) != ref:  # Messages have gone since the previous reply.
                ref, known = saved["reply_ref"], saved.get("new_refs", {})
                refs[unnumbered:] = [known.get(stored[place].id, refs[place]) for place in range(unnumbered, index)]
            unnumbered = index + 1
        refs.append(ref)
    return refs


def newest_refs(stored: Sequence[AnyMessage], refs: Sequence[int]) -> dict[str, int]:
    """Return the refs of the messages after the newest shelf, by their ids."""
    refs_by_id = {}
    for message, ref in zip(reversed(stored), reversed(refs), strict=True):
        if SHELF_KEY in message.response_metadata:
            break
        refs_by_id[str(message.id)] = ref
    return refs_by_id
