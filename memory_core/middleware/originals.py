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
    unmatched = sorted(set(range(len(originals))).difference(places))
    roles = {role_of(originals[index]) for index in unmatched} if None in places else set()
    unplaced = [index for index, place in enumerate(places) if place is None and role_of(messages[index]) in roles]
    if not unplaced:
        return places
    matcher = SequenceMatcher(
        None, [likeness(messages[index]) for index in unplaced], [likeness(originals[index]) for index in unmatched]
    )
    for _change, start, stop, match_start, match_stop in matcher.get_opcodes():
        for index, place in zip(
            reversed(unplaced[start:stop]), reversed(unmatched[match_start:match_stop]), strict=False
        ):
            if messages[index].type == originals[place].type:
                places[index] = place
    return places


def role_of(message: AnyMessage) -> str:
    """Return the message's role, or the kind of note that it is if middleware wrote it in another's role."""
    return "tool" if message.type == "tool" else message.additional_kwargs.get("lc_source", message.type)


def likeness(message: AnyMessage) -> tuple[str, str]:
    """Return what a copy of the message is known by: its role, and the ids of its calls or else its text."""
    call_ids = "".join(call["id"] or "" for call in getattr(message, "tool_calls", ()))
    return message.type, getattr(message, "tool_call_id", "") or call_ids or message.text
