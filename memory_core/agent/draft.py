"""A record being written while its turn or edit runs."""

import time
from collections.abc import Sequence
from operator import attrgetter, is_
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage

from memory_core.agent.messages import said_id, said_index, to_plain
from memory_core.records import Message, Part, Parts, Record, Request, Usage
from memory_core.tokens import MESSAGE_OVERHEAD, REQUEST_OVERHEAD, compact_json, count_tokens
from memory_core.transcript import Transcript


class Draft:
    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._started = time.perf_counter()
        self._last_history = transcript.last_history
        self._other: dict[Message, int] = {}
        self.said: dict[int, Message] = {}
        """By place in the transcript. Parallel tools fill theirs in any order."""
        self.requests: list[Request] = []
        self.summaries: list[Usage] = []

    def say(self, message: BaseMessage, index: int | None = None) -> int:
        index = len(self._transcript.said) + len(self.said) if index is None else index
        message.id = said_id(index)
        self.said[index] = to_plain(message)
        return index

    def keep(self, text: Message) -> int:
        """The index of a text that nobody said. Each is stored once in a thread."""
        index = self._transcript.other_index.get(text)
        if index is None:
            index = self._other.setdefault(text, len(self._transcript.other) + len(self._other))
        return index

    def _opening(self, messages: Sequence[BaseMessage]) -> tuple[int, int]:
        """The range of earlier turns that the messages open with, if they run unaltered up to this turn.

        Most histories do, and tracing a long one message by message would take most of the turn.
        """
        start = self._unaltered(messages[0]) if messages else None
        if start is None or start >= (stop := len(self._transcript.said)):
            return 0, 0
        found: Sequence[Any] = messages[: stop - start]
        if list(map(attrgetter("content"), found)) != self._transcript.texts[start:]:
            return 0, 0
        for index, arguments in reversed(self._transcript.arguments.items()):
            if index < start:
                break
            if arguments != [call["args"] for call in getattr(found[index - start], "tool_calls", ())]:
                return 0, 0
        return start, stop

    def _parts(self, messages: Sequence[BaseMessage], opening: tuple[int, int]) -> Parts:
        parts: list[Part] = []
        start, stop = opening
        for message in messages[stop - start :]:
            index = self._unaltered(message)
            if index == stop:
                stop += 1
                continue
            parts += [(start, stop)] if start < stop else []
            start, stop = (-1, -1) if index is None else (index, index + 1)
            if index is None:
                parts.append(self.keep(to_plain(message)))
        return (*parts, (start, stop)) if start < stop else tuple(parts)

    def _unaltered(self, message: BaseMessage) -> int | None:
        """None unless the message is one that was said, unaltered."""
        index, earlier = said_index(message), self._transcript.said
        if index is None:
            return None
        said = earlier[index] if index < len(earlier) else self.said.get(index)
        if said is None or (said.text != message.content and said.text != message.text):
            return None
        if said.calls:
            args = [compact_json(call["args"]) for call in getattr(message, "tool_calls", ())]
            return index if args == [call.args for call in said.calls] else None
        return index

    def note_request(
        self,
        system: Message | None,
        schemas: Message | None,
        messages: Sequence[BaseMessage],
        reply: AIMessage,
        memory_tokens: int,
    ) -> None:
        start, stop = opening = self._opening(messages)
        history = self._parts(messages, opening)
        shared = zip(history, self._last_history, strict=False)
        reused = next(
            (n for n, (new, old) in enumerate(shared) if new != old),
            min(len(history), len(self._last_history)),
        )
        self._last_history = history
        counted = sum(text.tokens for text in (system, schemas) if text) + self._transcript.tokens([opening])
        self.requests.append(
            Request(
                system=self.keep(system) if system else None,
                schemas=self.keep(schemas) if schemas else None,
                reused=reused,
                parts=history[reused:],
                reply=self.say(reply),
                usage=usage_of(messages[stop - start :], reply, counted) if reply.text or reply.tool_calls else None,
                memory_tokens=memory_tokens,
            )
        )

    def finish(self, stored: Sequence[BaseMessage], stored_before: Sequence[BaseMessage] = (), **fields: Any) -> Record:
        """`stored_before` is what the previous record was given. Those very objects need no second look."""
        match self._transcript.stored:
            case [(start, stop)] if stop - start == len(stored_before) == sum(map(is_, stored, stored_before)):
                parts = self._parts(stored, (start, stop))
            case _:
                parts = self._parts(stored, self._opening(stored))
        return Record(
            format=1,
            sequence=len(self._transcript.records),
            said=tuple(message for _, message in sorted(self.said.items())),
            other=tuple(self._other),
            stored=parts,
            requests=tuple(self.requests),
            summaries=tuple(self.summaries),
            seconds=round(time.perf_counter() - self._started, 3),
            **fields,
        )


def usage_of(messages: Sequence[BaseMessage], reply: AIMessage, other_tokens: int = 0) -> Usage:
    reported = reply.usage_metadata
    if not reported or not reported["input_tokens"]:
        return Usage(
            input_tokens=REQUEST_OVERHEAD + other_tokens + count_tokens(messages),
            output_tokens=count_tokens([reply]) - MESSAGE_OVERHEAD,
        )
    details: dict[str, Any] = dict(reported.get("input_token_details", {}))
    hits = (count for name, count in details.items() if name.endswith("cache_read"))  # A service tier prefixes it.
    deepseek_hits = (reply.response_metadata.get("token_usage") or {}).get("prompt_cache_hit_tokens")
    return Usage(
        input_tokens=reported["input_tokens"],
        output_tokens=reported["output_tokens"],
        reported=True,
        cached_tokens=next(hits, deepseek_hits),
    )
