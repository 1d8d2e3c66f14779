"""Builds a turn's record while the turn runs."""

import time
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage

from memory_core.lab.agent.conversion import SummaryCall, key_of, said_id, said_index, to_plain, usage_of
from memory_core.lab.agent.tracing import Tracer
from memory_core.middleware.scoped_cache import ScopedCache
from memory_core.records.record import RECORDED, Message, Part, Parts, Record, Request
from memory_core.records.transcript import Transcript, count_said


class _TracedHistory(NamedTuple):
    """Holds a list of messages with its parts and tokens, so that the next list need only have its additions traced.

    It is cached for as long as its last message lives. It keeps only that message's id, or it would keep it alive.
    """

    messages: Sequence[BaseMessage]
    last_id: str | None
    parts: Parts
    tokens: int

    def is_extended_by(self, messages: Sequence[BaseMessage]) -> bool:
        """Tell whether `messages` begin with this history, its last message included."""
        length = len(self.messages)
        return len(messages) > length and messages[length].id == self.last_id and messages[:length] == self.messages


_TRACED_REQUESTS, _TRACED_STATES = ScopedCache[_TracedHistory](), ScopedCache[_TracedHistory]()


def _joined(first: Parts, second: Parts) -> Parts:
    """Return one list of parts after the other, merging the two ranges in the middle if they meet."""
    match first[-1:], second[:1]:
        case [(start, middle)], [(following, stop)] if middle == following:
            return (*first[:-1], (start, stop), *second[1:])
    return first + second


def _common_prefix_length(first: Parts, second: Parts) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((index for index, (left, right) in pairs if left != right), min(len(first), len(second)))


class Draft:
    """Collects what a turn or an edit says and sends, until `finish` makes a record of it.

    A turn has steps. A step is one visit to the model, and the results of the calls in its reply. Middleware may send
    several requests in a step, of which one reply goes into the conversation.

    Args:
        transcript: The thread's earlier records.
        may_edit_in_place: Whether middleware may change a message without copying it. Then every message is read again
            for each request.
        fields: Fields of the record that are known from the start.
    """

    def __init__(self, transcript: Transcript, may_edit_in_place: bool = True, **fields: Any) -> None:
        self._transcript = transcript
        self._may_edit_in_place = may_edit_in_place
        self._fields = fields
        self._started = time.perf_counter()
        self._tracer = Tracer(transcript)
        self._said = self._tracer.said
        self._other: dict[Message, int] = {}
        """The new texts that nobody said, each with its index among the thread's."""
        self._history = transcript.last_history
        """The history of the latest request."""
        self._requests: list[Request] = []
        self._replies: list[Message] = []
        """The current step's replies, one for each time that its request was sent."""
        self._results: dict[str, Message] = {}
        """The current step's tool results, by call id."""
        self._step: object = None
        self._has_cut = False
        """Whether any request lacked something that was said."""
        self.steps = 0

    def say(self, message: BaseMessage) -> None:
        """Note a message that no model wrote in this turn, such as the user's, and give it its id."""
        message.id = said_id(len(self._said))
        self._said.append(to_plain(message))

    def enter_step(self, step: object, stored: Sequence[BaseMessage]) -> bool:
        """Move to the step with that id, and tell whether it is new. A request that is sent again keeps its step."""
        if step == self._step:
            return False
        self._end_step(stored)
        self._step, self.steps = step, self.steps + 1
        return True

    def note_request(
        self, preamble: dict[str, Message], messages: Sequence[BaseMessage], reply: AIMessage, **fields: Any
    ) -> Message:
        """Note a request and its reply, give the reply its id, and return the reply as a plain message.

        Args:
            preamble: The system prompt and the tool definitions, under the names of their fields in `Request`.
            messages: The history that was sent.
            reply: What the model answered.
            fields: Other fields of the `Request`.
        """
        history, history_tokens = self._trace(messages, self._history, _TRACED_REQUESTS)
        reused = _common_prefix_length(history, self._history)
        self._history = history
        self._has_cut = self._has_cut or count_said(history) < len(self._said)

        sent_tokens = sum(text.tokens for text in preamble.values()) + history_tokens
        was_billed = reply.text or reply.tool_calls  # An empty reply is played where the log stops.
        usage = usage_of(reply, sent_tokens) if was_billed else None
        reply_index = len(self._said)
        reply.id = said_id(reply_index)
        fields |= {name: self._other_index(text) for name, text in preamble.items()}
        self._requests.append(Request(reused=reused, parts=history[reused:], reply=reply_index, usage=usage, **fields))
        self._replies.append(to_plain(reply))
        return self._replies[-1]

    def _trace(
        self, messages: Sequence[BaseMessage], previous: Parts, cache: ScopedCache[_TracedHistory]
    ) -> tuple[Parts, int]:
        """Return the parts of a request or a stored history, and their tokens.

        It mostly extends the `previous` one, which `cache` holds. Then only its new messages are traced.
        """
        can_skip = not self._may_edit_in_place and messages and said_index(messages[-1]) is not None
        earlier = cache.take_newest(messages) if can_skip else None
        if earlier and earlier.parts == previous and earlier.is_extended_by(messages):
            added = self._to_parts(messages[len(earlier.messages) + 1 :])
            parts, tokens = _joined(earlier.parts, added), earlier.tokens + self._count_tokens(added)
        else:
            parts = self._to_parts(messages)
            tokens = self._count_tokens(parts)
        if can_skip:
            cache.put(messages[-1], _TracedHistory(messages[:-1], messages[-1].id, parts, tokens))
        return parts, tokens

    def note_result(self, result: ToolMessage) -> Message | None:
        """Note a tool's result and return it as a plain message, or return None if middleware made the call up."""
        for reply in reversed(self._replies):
            call_ids = [call.id for call in reply.calls]
            if result.tool_call_id in call_ids:
                # Parallel tools finish in any order, so the id comes from the call's position in the reply.
                result.id = said_id(len(self._said) + 1 + call_ids.index(result.tool_call_id))
                self._results[result.tool_call_id] = to_plain(result)
                return self._results[result.tool_call_id]
        return None

    def _end_step(self, stored: Sequence[BaseMessage]) -> None:
        """Add the step's reply and tool results to what was said, and mark its other requests as discarded."""
        if not self._replies:
            return
        used = self._used_reply(stored)
        for attempt in range(-len(self._replies), 0):
            if attempt != used:
                self._requests[attempt] = self._requests[attempt].model_copy(update={"discarded": True})
        self._said.append(self._replies[used])
        for call in self._replies[used].calls:
            # Middleware that refuses a call answers it itself, or takes it out of the reply.
            refusals = (
                message
                for message in reversed(stored)
                if isinstance(message, ToolMessage) and message.tool_call_id == call.id
            )
            result = self._results.get(call.id)
            self._said.append(result or to_plain(next(refusals, ToolMessage("", tool_call_id=call.id))))
        self._replies, self._results = [], {}

    def _used_reply(self, stored: Sequence[BaseMessage]) -> int:
        """Return which of the step's replies went into the conversation, as a negative index."""
        if len(self._replies) == 1:
            return -1
        kept = [to_plain(message) for message in stored if message.id == said_id(len(self._said))]
        return next((-distance for distance, reply in enumerate(reversed(self._replies), 1) if reply in kept), -1)

    def _other_index(self, text: Message) -> int:
        """Return the index of a text that nobody said, adding the text if the thread does not have it yet."""
        index = self._transcript.other_index.get(text.key)
        if index is None:
            index = self._other.setdefault(text, len(self._transcript.other) + len(self._other))
        return index

    def _to_parts(self, messages: Sequence[BaseMessage]) -> Parts:
        """Write messages as ranges of said messages and indexes of other texts."""
        traced = self._tracer.trace(messages)
        return tuple(part if isinstance(part, tuple) else self._other_index_of(part) for part in traced)

    def _other_index_of(self, message: BaseMessage) -> int:
        """Return `_other_index` for a LangChain message, which is converted and counted only if it is new."""
        index = self._transcript.other_index.get(key_of(message))
        return self._other_index(to_plain(message)) if index is None else index

    def _count_tokens(self, parts: Parts) -> int:
        """Count the tokens of parts that may reach into the current turn, which the transcript does not have yet."""
        transcript, new_other = self._transcript, list(self._other)
        turn_start, other_start = len(transcript.said), len(transcript.other)
        in_this_turn = [0, *accumulate(message.tokens for message in self._said[turn_start:])]

        def tokens_before(index: int) -> int:
            return transcript.tokens_before[min(index, turn_start)] + in_this_turn[max(index - turn_start, 0)]

        def tokens_of(part: Part) -> int:
            if isinstance(part, tuple):
                return tokens_before(part[1]) - tokens_before(part[0])
            return (transcript.other[part] if part < other_start else new_other[part - other_start]).tokens

        return sum(map(tokens_of, parts))

    def _summary_resulted(self, calls: Sequence[SummaryCall], stored: Parts) -> bool:
        """Tell whether something that the summariser wrote took the place of messages."""
        if not (self._has_cut or count_said(stored) < len(self._said)):
            return False
        earlier = self._transcript.other
        sent_again = [earlier[part] for part in self._history if isinstance(part, int) and part < len(earlier)]
        texts = [*self._other, *(text for text in sent_again if text.role == "summary")]
        return any(text.role == "summary" for text in self._other) or any(
            call.reply and call.reply in text.text for call in calls for text in texts
        )

    def finish(self, stored: Sequence[BaseMessage], summary_calls: Sequence[SummaryCall] = (), **fields: Any) -> Record:
        """Return the record.

        Args:
            stored: The messages that the state holds at the end.
            summary_calls: The calls that the strategy made to the summariser.
            fields: Other fields of the record.
        """
        self._end_step(stored)
        parts, _tokens = self._trace(stored, self._transcript.stored, _TRACED_STATES)
        if summary_calls and all(call.recorded for call in summary_calls):
            fields["summariser"] = RECORDED
        return Record(
            format=1,
            sequence=len(self._transcript.records),
            said=tuple(self._said[len(self._transcript.said) :]),
            other=tuple(self._other),
            stored=parts,
            requests=tuple(self._requests),
            summaries=tuple(call.usage for call in summary_calls),
            no_summary=bool(summary_calls) and not self._summary_resulted(summary_calls, parts),
            seconds=round(time.perf_counter() - self._started, 3),
            **self._fields | fields,
        )
