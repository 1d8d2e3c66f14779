"""Makes errors that name the place and say what a file looks like, so that one bad record costs only itself."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from memory_core.errors import InputError
from memory_core.logs.columns import NeedsColumns
from memory_core.logs.reading import Conversation, quoted
from memory_core.logs.script import MAX_TURNS
from memory_core.logs.script_data import too_deep
from memory_core.text.cleaning import well_formed
from memory_core.text.language import N_, _, labelled

# What reading a bad record can raise. Logs have no schema, so any field can hold the wrong type.
BAD_DATA_ERRORS = (InputError, RecursionError, ArithmeticError, AttributeError, LookupError, TypeError, ValueError)

_Read = TypeVar("_Read")

# The keys that give away each kind of file that is often mistaken for a log.
_UNREADABLE_KINDS = {
    ("cells", "nbformat"): N_("a Jupyter notebook"),
    ("instruction", "output"): N_("a set of single instructions, without conversations"),
    ("prompt", "completion"): N_("a set of single prompts, without conversations"),
    ("kind", "parts"): N_("Pydantic AI's own message history"),
    ("ts", "user", "text"): N_("a Slack export"),
    ("participants", "messages"): N_("a chat between people"),
    ("author", "invocation_id"): N_("the events of a Google ADK session"),
    ("schemaType", "modelId"): N_("a Bedrock invocation whose messages are missing, or are stored apart in S3"),
    ("choices",): N_("a model's response, without its request"),
    ("custom_id", "response"): N_("a batch's responses, without their requests"),
    ("display", "project"): N_("a coding agent's list of prompts, not one of its transcripts"),
    ("sessionId", "messageId", "message"): N_("a coding agent's list of prompts, not one of its transcripts"),
    ("session_id", "ts", "text"): N_("a coding agent's list of prompts, not one of its transcripts"),
    ("leafUuid",): N_("a coding agent's transcript with no messages in it"),
    ("header", "products"): N_("Google's activity export"),
}


def error_at(place: str, error: Exception) -> InputError:
    """Return any fault as an InputError whose message starts with the place, such as "row 3"."""
    if isinstance(error, InputError):
        cause = str(error)
    elif isinstance(error, RecursionError):
        cause = too_deep()
    else:
        cause = _("a field is missing or holds the wrong kind of value ({error})", error=error)
    message = well_formed(labelled(place, cause) if place else cause)
    return NeedsColumns(message, error.preview) if isinstance(error, NeedsColumns) else InputError(message)


@contextmanager
def locating_errors(place: str) -> Iterator[None]:
    """Turn any fault inside a `with` block into an InputError whose message starts with the place."""
    try:
        yield
    except BAD_DATA_ERRORS as error:
        raise error_at(place, error) from None


def attempt(read: Callable[..., _Read], *arguments: Any, place: str = "") -> _Read | Conversation:
    """Call `read`. If it fails, return a Conversation that holds only the error, so that other records still load."""
    try:
        return read(*arguments)
    except BAD_DATA_ERRORS as error:
        return Conversation(0, None, str(error_at(place, error)))


def require_all(records: list[Any]) -> None:
    """Raise the first error among records that make one conversation, which a bad record would silently shorten."""
    for record in records:
        if isinstance(record, InputError):
            raise record


def require_one(conversations: list[Conversation]) -> None:
    """Raise InputError unless at least one of the conversations could be read."""
    if not conversations:
        raise InputError(_("there is no conversation in it"))
    if not any(conversation.script for conversation in conversations):
        if len(conversations) == 1:
            raise InputError(conversations[0].error)
        count, cause = f"{len(conversations):,}", conversations[0].error
        raise InputError(_("none of its {count} records can be read. Record 1: {cause}", count=count, cause=cause))


def too_many_turns() -> str:
    """Return the cause to report when a conversation is past the limit of turns."""
    return _("there are more than {limit} turns, the limit for one conversation", limit=f"{MAX_TURNS:,}")


def is_list_of_messages(value: Any) -> bool:
    """Return whether a value is a list in which some item has a "role"."""
    return isinstance(value, list) and any(isinstance(item, dict) and "role" in item for item in value)


def unreadable_kind(record: Any) -> str | None:
    """Return what a record is, when its keys show it to be something that is not read."""
    keys = record.keys() if isinstance(record, dict) else set()
    return next((kind for marks, kind in _UNREADABLE_KINDS.items() if keys >= {*marks}), None)


def unknown_record(record: Any) -> InputError:
    """Return the refusal of a record that no format claims, saying what it looks like and what is expected."""
    expected = _(
        "Expected a script's 'turns', or a list of messages between a user and an assistant, "
        "each with a 'role' and 'content'. To turn any log into that, see 'Any other log' in docs/logs.md."
    )
    if not isinstance(record, dict) or not record:
        return InputError(_("found no conversation. {expected}", expected=expected))
    kind = unreadable_kind(record)
    if any(isinstance(value, list) and any(map(is_list_of_messages, value)) for value in record.values()):
        kind = kind or N_("several lists of messages, which may be turns or whole conversations")
    if kind:
        return InputError(_("this looks like {kind}. {expected}", kind=_(kind), expected=expected))
    return InputError(
        _("found no conversation among the keys {keys}. {expected}", keys=quoted(*record), expected=expected)
    )


def nothing_recorded(format: str) -> InputError:
    """Return the refusal of a trace in this format that was exported without its messages."""
    return InputError(
        _(
            "this looks like {format}, but no messages were recorded in it. Export inputs and outputs too.",
            format=format,
        )
    )


def only_a_sub_agent() -> InputError:
    """Return the refusal of a transcript that holds only a sub-agent's messages."""
    return InputError(_("it holds only a sub-agent's messages. Use the transcript of the session that started it."))
