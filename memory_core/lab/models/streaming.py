"""What remote and local models share: replies stream, can be stopped, and are kept for an unfinished run."""

import json
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from pydantic import Field, InstanceOf

from memory_core.lab.models.calls import Attempt, Calls, Connection
from memory_core.middleware.summary import without_thinking


class StreamingModel(BaseChatModel):
    """A real model whose every request goes through the `Calls` of its connection's job."""

    model: str
    connection: InstanceOf[Connection] = Field(exclude=True, repr=False)

    @abstractmethod
    def _send(
        self, calls: Calls, messages: list[BaseMessage], streaming: bool, options: dict[str, Any]
    ) -> Iterator[str | AIMessage]:
        """Yield the reply's text as it arrives, if `streaming`, and then the whole reply."""

    def invoke(self, *args: Any, **kwargs: Any) -> AIMessage:
        reply = super().invoke(*args, **kwargs)
        reply.content = without_thinking(str(reply.text))  # With no opening tag, a stream shows it only afterwards.
        return reply

    def _generate(self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **options: Any) -> Any:
        [reply] = self._ask(messages, False, {**options, "stop": stop})
        return ChatResult(generations=[ChatGeneration(message=reply)])

    def _stream(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **options: Any
    ) -> Iterator[ChatGenerationChunk]:
        shown = ""
        for piece in self._ask(messages, True, {**options, "stop": stop}):
            if isinstance(piece, AIMessage):
                rest = piece.text.removeprefix(shown) if piece.text.startswith(shown) else ""
                refused = shown and piece.response_metadata["finish_reason"] == "refusal" and piece.text != shown
                yield ChatGenerationChunk(message=_last_chunk(piece, f"\n\n{piece.text}" if refused else rest))
            elif piece:
                shown += piece
                yield ChatGenerationChunk(message=AIMessageChunk(content=piece))

    def _ask(self, messages: list[BaseMessage], streaming: bool, options: dict[str, Any]) -> Iterator[Any]:
        """Yield the answer that an earlier attempt kept. Without one, send the request and keep its answer."""
        attempt = self.connection.attempt or Attempt(Calls())
        options.pop("stream", None)
        request = _digest(self.connection.base_url, self.model, messages, options)
        if kept := _read(attempt.find(request)):
            attempt.answered(request)
            yield kept
            return
        for piece in self._send(attempt.calls, messages, streaming, options):
            if isinstance(piece, AIMessage):
                attempt.answered(request, json.dumps(piece.model_dump()).encode() if _is_complete(piece) else None)
            yield piece


def _is_complete(reply: AIMessage) -> bool:
    """Tell whether a reply is whole and usable, and so worth keeping."""
    finished = reply.response_metadata["finish_reason"] in ("stop", "tool_calls")
    return finished and not reply.invalid_tool_calls and bool(reply.text.strip() or reply.tool_calls)


def _digest(base_url: str, model: str, messages: list[BaseMessage], options: dict[str, Any]) -> str:
    """Identify a request by its content, leaving out ids, which may be random."""
    contents = [
        (message.type, message.content, [(call["name"], call["args"]) for call in getattr(message, "tool_calls", ())])
        for message in messages
    ]
    return sha256(json.dumps([base_url, model, contents, options], sort_keys=True, default=str).encode()).hexdigest()


def _read(kept: bytes | None) -> AIMessage | None:
    """Parse a kept answer. Return None if there is none, or it cannot be read."""
    with suppress(ValueError):  # A power cut can leave a file empty.
        return AIMessage.model_validate(json.loads(kept)) if kept else None
    return None


def _last_chunk(reply: AIMessage, text: str) -> AIMessageChunk:
    """Return the chunk that ends a stream, with the remaining text and the reply's calls, usage and metadata."""
    calls: list[Any] = [{**call, "args": json.dumps(call["args"])} for call in reply.tool_calls]
    return AIMessageChunk(
        content=text,
        tool_call_chunks=[
            {"id": call["id"], "name": call["name"], "args": call["args"], "index": index}
            for index, call in enumerate([*calls, *reply.invalid_tool_calls])
        ],
        usage_metadata=reply.usage_metadata,
        additional_kwargs=reply.additional_kwargs,
        response_metadata=reply.response_metadata,
        chunk_position="last",
    )
