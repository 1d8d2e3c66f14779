"""Finding the stored message behind each message of a request that other middleware has changed."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from operator import is_

from langchain_core.messages import AnyMessage


def original_places(messages: Sequence[AnyMessage], originals: Sequence[AnyMessage]) -> Sequence[int | None]:
    """Return each message's index in `originals`, or None for a message that middleware added."""
    skipped = len(originals) - len(messages)  # The system messages at the head, as a rule.
    if skipped >= 0 and all(map(is_, messages, originals[skipped:])):
        return range(skipped, len(originals))
    by_id = {message.id: index for index, message in enumerate(originals) if message.id}
    places = [by_id.get(message.id or "") for message in messages]
    if len(set(places) - {None}) == len(originals):
        return places
    # Copies may have lost their ids, and a mask may have changed their text, so they are matched by their order.
    if [message.type for message in messages] == [message.type for message in originals]:
        return range(len(messages))
    taken = set(places)
    lost = [index for index, place in enumerate(places) if place is None and not is_added_note(messages[index])]
    free = [index for index in range(len(originals)) if index not in taken]
    matcher = SequenceMatcher(None, [likeness(messages[n]) for n in lost], [likeness(originals[n]) for n in free])
    for _change, start, stop, free_start, free_stop in matcher.get_opcodes():
        for index, place in zip(reversed(lost[start:stop]), reversed(free[free_start:free_stop]), strict=False):
            if messages[index].type == originals[place].type:
                places[index] = place
    return places


def is_added_note(message: AnyMessage) -> bool:
    """Tell whether a message is marked as a note of middleware's own, and was never stored."""
    return message.id is None and message.type != "tool" and "lc_source" in message.additional_kwargs


def likeness(message: AnyMessage) -> tuple[str, str]:
    """Return what a copy of the message is known by: its role, and the ids of its calls or else its text."""
    call_ids = "".join(call["id"] or "" for call in getattr(message, "tool_calls", ()))
    return message.type, getattr(message, "tool_call_id", "") or call_ids or message.text
