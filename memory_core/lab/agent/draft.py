"""A record being written while its turn or edit runs, with each message traced back to what was said."""

import json
import time
from collections.abc import Sequence
from itertools import chain, compress, count, takewhile
from operator import attrgetter, ne
from typing import Any, NamedTuple

from langchain_core.messages import AIMessage, AnyMessage, BaseMessage, ToolMessage

from memory_core.lab.agent.conversion import ROLES, HelperCall, key_of, said_id, said_index, to_plain, usage_of
from memory_core.middleware.scoped_cache import ScopedCache
from memory_core.records.record import RECORDED, Message, Parts, Record, Request
from memory_core.records.transcript import Transcript, count_said

_Traced = list[tuple[int, int] | BaseMessage]


class _TracedRequest(NamedTuple):
    """A request that has been traced. It is attached to its last message, which `messages` leaves out."""

    messages: Sequence[BaseMessage]
    last_id: str | None
    parts: Parts
    tokens: int

    def is_extended_by(self, messages: Sequence[BaseMessage]) -> bool:
        """Tell whether `messages` begin with this request, its last message included."""
        length = len(self.messages)
        return messages[:length] == self.messages and [one.id for one in messages[length : length + 1]] == [
            self.last_id
        ]


_TRACED = ScopedCache[_TracedRequest]()


def _joined(first: Parts, second: Parts) -> Parts:
    """Return one list of parts after the other, with ranges that meet made one."""
    match first[-1:], second[:1]:
        case [(start, middle)], [(following, stop)] if middle == following:
            return (*first[:-1], (start, stop), *second[1:])
    return first + second


class _Tracer:
    """Knows what a thread's earlier turns said, and what this one has so far."""

    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self.said = list(transcript.said)

    def trace(self, messages: Sequence[BaseMessage]) -> _Traced:
        """Ranges of said messages that are there unaltered, and between them the messages that nobody said."""
        opening, length = self._opening(messages)
        found: _Traced = []
        start = stop = len(self.said)
        for message in reversed(messages[length:]):
            index = self._place(message, start)
            if index != start - 1:
                found += [(start, stop)] if start < stop else []
                stop = start if index is None else index + 1
            if index is None:
                found.append(message)
            else:
                start = index
        if opening and isinstance(last := opening[-1], tuple) and last[1] == start:
            start = last[0]
            opening.pop()
        return [*opening, *([(start, stop)] if start < stop else []), *reversed(found)]

    def _opening(self, messages: Sequence[Any]) -> tuple[_Traced, int]:
        """The messages up to this turn and their number, if each is in its place, altered or not.

        In most histories they are. Tracing them one by one makes 1,000 turns over twice as slow.
        """
        texts, arguments = self._transcript.texts, self._transcript.arguments
        first = said_index(messages[0]) if messages else None
        if first is None or not 0 < (length := len(texts) - first) <= len(messages):
            return [], 0
        if said_index(messages[length - 1]) != len(texts) - 1:
            return [], 0
        altered = set(compress(count(first), map(ne, map(attrgetter("content"), messages), texts[first:])))
        for index in takewhile(first.__le__, reversed(arguments)):
            if arguments[index] != [call["args"] for call in getattr(messages[index - first], "tool_calls", ())]:
                altered.add(index)
        found: _Traced = []
        start = first
        for index in sorted(altered):
            message = messages[index - first]
            if message.id != said_id(index) or type(message.content) is not str:
                return [], 0
            found += [(start, index), message] if start < index else [message]
            start = index + 1
        return found + ([(start, len(texts))] if start < len(texts) else []), length

    def _place(self, message: BaseMessage, following: int) -> int | None:
        index = said_index(message)
        if index is not None:
            return index if index < len(self.said) and self._same(message, index) else None
        if "lc_source" in message.additional_kwargs:
            return None
        # A copy has lost its id. Of words that were said twice, it is the nearest before the message that follows it.
        nearest_first = chain(reversed(range(following)), range(following, len(self.said)))
        text, call_id, said = message.text, getattr(message, "tool_call_id", ""), self.said
        alike = (n for n in nearest_first if said[n].text == text and said[n].call_id == call_id)
        return next((n for n in alike if self._same(message, n)), None)

    def _same(self, message: Any, index: int) -> bool:
        said, content = self.said[index], message.content
        if said.role != ROLES.get(message.type) or said.text != (content if type(content) is str else message.text):
            return False
        if not said.calls:
            return True
        arguments = self._transcript.arguments.get(index) or [json.loads(call.args) for call in said.calls]
        return arguments == [call["args"] for call in message.tool_calls]


def of_turn(stored: Sequence[AnyMessage], transcript: Transcript, said: range) -> list[AnyMessage]:
    """A turn's stored messages: as said, altered or copied, and whatever else answers its calls."""
    places = [n for part in transcript.stored for n in ([None] if isinstance(part, int) else range(*part))]
    found, calls = [], set()
    for message, place in zip(stored, places, strict=True):
        own = place in said or said_index(message) in said
        if own or (isinstance(message, ToolMessage) and message.tool_call_id in calls):
            found.append(message)
        if isinstance(message, AIMessage):
            calls = {call["id"] for call in message.tool_calls} if own else set()
    return found


class Draft:
    """A step is one visit to the model, and the results of the calls in its reply.

    Middleware may send several requests in a step, of which one reply goes into the conversation.
    """

    def __init__(self, transcript: Transcript, **fields: Any) -> None:
        self._transcript = transcript
        self._fields = fields
        self._started = time.perf_counter()
        self._tracer = _Tracer(transcript)
        self._said = self._tracer.said
        self._other: dict[Message, int] = {}
        self._history = transcript.last_history
        self._requests: list[Request] = []
        self._replies: list[Message] = []
        self._results: dict[str, Message] = {}
        self._step: object = None
        self._cut = False
        self.steps = 0

    def say(self, message: BaseMessage) -> None:
        message.id = said_id(len(self._said))
        self._said.append(to_plain(message))

    def enter(self, step: object, stored: Sequence[BaseMessage]) -> bool:
        """Whether this begins a step. A request that is sent again belongs to the same one."""
        if step == self._step:
            return False
        self._end_step(stored)
        self._step, self.steps = step, self.steps + 1
        return True

    def note_request(
        self, preamble: dict[str, Message], messages: Sequence[BaseMessage], reply: AIMessage, **fields: Any
    ) -> Message:
        """`preamble` holds the system prompt and the tool schemas, under their fields' names. Gives the reply."""
        history, tokens = self._traced_request(messages)
        shared = zip(history, self._history, strict=False)
        reused = next((n for n, (new, old) in enumerate(shared) if new != old), min(len(history), len(self._history)))
        self._history = history
        self._cut = self._cut or count_said(history) < len(self._said)
        counted = sum(text.tokens for text in preamble.values()) + tokens
        billed = reply.text or reply.tool_calls
        reply.id = said_id(len(self._said))
        fields |= {name: self._keep(text) for name, text in preamble.items()}
        usage = usage_of(reply, counted) if billed else None
        self._requests.append(
            Request(reused=reused, parts=history[reused:], reply=len(self._said), usage=usage, **fields)
        )
        self._replies.append(to_plain(reply))
        return self._replies[-1]

    def _traced_request(self, messages: Sequence[BaseMessage]) -> tuple[Parts, int]:
        """Return a request's parts and their tokens.

        Under a strategy that shelves, a request has hundreds of stubs and mostly extends the one before. Then only its
        new messages are traced.
        """
        shelves = self._fields.get("shelves") and messages
        earlier = _TRACED.take_newest(messages) if shelves else None
        if earlier and earlier.parts == self._history and earlier.is_extended_by(messages):
            added = self._parts(messages[len(earlier.messages) + 1 :])
            parts, tokens = _joined(earlier.parts, added), earlier.tokens + self._tokens(added)
        else:
            parts = self._parts(messages)
            tokens = self._tokens(parts)
        if shelves and said_index(messages[-1]) is not None:
            _TRACED.put(messages[-1], _TracedRequest(messages[:-1], messages[-1].id, parts, tokens))
        return parts, tokens

    def note_result(self, result: ToolMessage) -> Message | None:
        """None for a call that middleware made up. Parallel tools come in any order."""
        for reply in reversed(self._replies):
            if result.tool_call_id in (ids := [call.id for call in reply.calls]):
                result.id = said_id(len(self._said) + 1 + ids.index(result.tool_call_id))
                self._results[result.tool_call_id] = to_plain(result)
                return self._results[result.tool_call_id]
        return None

    def _end_step(self, stored: Sequence[BaseMessage]) -> None:
        if not self._replies:
            return
        used = self._used_reply(stored)
        for attempt in range(-len(self._replies), 0):
            if attempt != used:
                self._requests[attempt] = self._requests[attempt].model_copy(update={"discarded": True})
        self._said.append(self._replies[used])
        for call in self._replies[used].calls:
            # Middleware that refuses a call answers it itself, or takes it out of the reply.
            refusals = (m for m in reversed(stored) if isinstance(m, ToolMessage) and m.tool_call_id == call.id)
            result = self._results.get(call.id)
            self._said.append(result or to_plain(next(refusals, ToolMessage("", tool_call_id=call.id))))
        self._replies, self._results = [], {}

    def _used_reply(self, stored: Sequence[BaseMessage]) -> int:
        """Counted from the end of the step's replies."""
        if len(self._replies) == 1:
            return -1
        kept = [to_plain(message) for message in stored if message.id == said_id(len(self._said))]
        return next((-n for n, reply in enumerate(reversed(self._replies), 1) if reply in kept), -1)

    def _keep(self, text: Message) -> int:
        """The index of a text that nobody said. Each is stored once in a thread."""
        index = self._transcript.other_index.get(text.key)
        if index is None:
            index = self._other.setdefault(text, len(self._transcript.other) + len(self._other))
        return index

    def _parts(self, messages: Sequence[BaseMessage]) -> Parts:
        return tuple(part if isinstance(part, tuple) else self._unsaid(part) for part in self._tracer.trace(messages))

    def _unsaid(self, message: BaseMessage) -> int:
        index = self._transcript.other_index.get(key_of(message))
        return self._keep(to_plain(message)) if index is None else index

    def _tokens(self, parts: Parts) -> int:
        earlier, other, total = len(self._transcript.said), [*self._transcript.other, *self._other], 0
        for part in parts:
            if isinstance(part, int):
                total += other[part].tokens
            else:
                start, stop = part
                total += self._transcript.tokens([(min(start, earlier), min(stop, earlier))])
                total += sum(message.tokens for message in self._said[max(start, earlier) : stop])
        return total

    def _summary_resulted(self, calls: Sequence[HelperCall], stored: Parts) -> bool:
        """Whether what a helper wrote took the place of messages."""
        if not (self._cut or count_said(stored) < len(self._said)):
            return False
        earlier = self._transcript.other
        sent_again = [earlier[part] for part in self._history if isinstance(part, int) and part < len(earlier)]
        texts = [*self._other, *(text for text in sent_again if text.role == "summary")]
        return any(text.role == "summary" for text in self._other) or any(
            call.reply and call.reply in text.text for call in calls for text in texts
        )

    def finish(self, stored: Sequence[BaseMessage], helper_calls: Sequence[HelperCall] = (), **fields: Any) -> Record:
        self._end_step(stored)
        parts = self._parts(stored)
        if helper_calls and all(call.recorded for call in helper_calls):
            fields["summariser"] = RECORDED
        return Record(
            format=1,
            sequence=len(self._transcript.records),
            said=tuple(self._said[len(self._transcript.said) :]),
            other=tuple(self._other),
            stored=parts,
            requests=tuple(self._requests),
            summaries=tuple(call.usage for call in helper_calls),
            no_summary=bool(helper_calls) and not self._summary_resulted(helper_calls, parts),
            seconds=round(time.perf_counter() - self._started, 3),
            **self._fields | fields,
        )
