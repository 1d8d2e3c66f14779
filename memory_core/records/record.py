"""A turn's record: the plain, versioned data that each turn writes into its own checkpoint.

A thread has two growing lists of messages, and each record holds what its turn added to them:

- `said`: what the user, the model and the tools said, in order.
- `other`: texts that nobody said, such as system prompts, summaries and placeholders.

A request or a stored history is written as `Parts`, which point into those lists, so no text is stored twice.

Users keep this data. A new field needs a default, and a default never changes its meaning.
"""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

OFFLINE = "offline"
"""The model name recorded for the offline stand-in."""
LOCAL = "local"
"""The name of a model that runs on this computer is this, a colon, and its hub name or folder."""
RECORDED = "recorded"
"""The summariser's name in a turn whose summaries a real model wrote beforehand, for a bundled script."""
LOOK_UP = "look_up_shelved"
"""The tool that gives shelved text back."""

Role = Literal["user", "assistant", "tool", "system", "summary", "note", "schemas"]
Ending = Literal["", "length", "content_filter", "refusal"]
Part = tuple[int, int] | int
"""A half-open range over the thread's said messages, or the index of one of its other texts."""
Parts = tuple[Part, ...]


def is_local(model_name: str) -> bool:
    """Tell whether a recorded model name is that of a model on this computer."""
    return model_name.startswith(f"{LOCAL}:")


class Data(BaseModel):
    """A frozen pydantic model, the base of everything that is stored."""

    model_config = ConfigDict(frozen=True)


class ToolCall(Data):
    """A call that the model made to a tool."""

    id: str
    name: str
    args: str
    """The arguments, as compact JSON."""


MessageKey = tuple[str, str, str, str, tuple[ToolCall, ...]]


class Message(Data):
    """A message as plain data, with its size in tokens."""

    role: Role
    text: str
    tokens: int
    calls: tuple[ToolCall, ...] = ()
    call_id: str = ""
    name: str = ""
    recorded: bool = False
    """Whether the reply was played back from a script, and so written by an agent that remembered everything."""
    ending: Ending = ""
    """Why a reply is not a whole answer. Empty when it is."""

    @property
    def key(self) -> MessageKey:
        """Return a value that is equal for messages that a model cannot tell apart."""
        return self.role, self.text, self.call_id, self.name, self.calls

    @property
    def is_source(self) -> bool:
        """Tell whether the message brought the agent something that the agent did not write."""
        return self.role == "user" or (self.role == "tool" and self.name != LOOK_UP)

    @property
    def looks_up(self) -> bool:
        """Tell whether the message calls the look-up tool where the log had no such call."""
        return not self.recorded and any(call.name == LOOK_UP for call in self.calls)

    @property
    def searchable(self) -> str:
        """Return the message's text and its calls' arguments, for searching."""
        return "\n".join([self.text, *(call.args for call in self.calls)])


class Usage(Data):
    """The tokens of one model call."""

    input_tokens: int
    output_tokens: int
    reported: bool = False
    """Whether the provider gave these counts. Otherwise they were counted here."""
    cached_tokens: int | None = None
    """The input tokens that the provider reported reading from its cache."""


class Request(Data):
    """One request to the agent's model."""

    system: int | None = None
    """The index of the system prompt among the thread's other texts."""
    schemas: int | None = None
    """The index of the tool definitions among the thread's other texts."""
    reused: int = 0
    """How many of the previous request's parts come before `parts`."""
    parts: Parts
    reply: int
    """The index of the said message that answered the request."""
    usage: Usage | None = None
    """None when a log stopped before this reply, so that nothing was billed."""
    memory_tokens: int = 0
    """The part of the system prompt that came from long-term memory."""
    pause: float | None = None
    """Seconds since the thread's previous request. None when that is not known."""
    discarded: bool = False
    """Middleware sent the step's request more than once, and used another reply than this one's. It is still billed."""


class Record(Data):
    """What one turn or edit said, sent and left stored."""

    format: Literal[1]
    sequence: int
    """The record's position in its thread, from 0."""
    turn: int | None = None
    """None for an event, such as an edit by hand."""
    event: str = ""
    message_id: str = ""
    """In chat, which message this answered, so that a retry from a second window is not answered twice."""
    said: tuple[Message, ...] = ()
    other: tuple[Message, ...] = ()
    """Texts that nobody said and that no earlier record holds: prompts, summaries, placeholders."""
    stored: Parts = ()
    """The messages in the agent's state when the turn ended."""
    requests: tuple[Request, ...] = ()
    summaries: tuple[Usage, ...] = ()
    """The usage of every call that the strategy made to the summariser."""
    no_summary: bool = False
    """Whether those calls were for something else: nothing that they wrote took the place of messages."""
    summary_error: str = ""
    """Why the summariser failed. The turn went on with no message replaced."""
    shelves: bool = False
    """Whether the strategy lets the model look up whatever the thread stores."""
    strategy: str = ""
    settings: dict[str, Any] = {}
    model: str = ""
    summariser: str = ""
    seconds: float = 0.0
    last_sent: float | None = None
    """In chat, the wall clock at the turn's last request, which the next pause is measured from."""

    @property
    def summarised(self) -> bool:
        """Tell whether a summary took the place of messages in this turn."""
        return bool(self.summaries) and not self.no_summary


def turn_deleted(turn: int) -> str:
    """Return the event that is stored when the user deletes a turn."""
    return f"Turn {turn} deleted"
