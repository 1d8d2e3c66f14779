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

from memory_core.lab.models.calls import Calls
from memory_core.lab.models.connection import Attempt, Connection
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
        """Return the model's reply, without any thinking in its text."""
        reply = super().invoke(*args, **kwargs)
        # Thinking that has no opening tag is recognised only at its closing tag, after a stream has passed it on.
        reply.content = without_thinking(str(reply.text))
        return reply

    def _generate(self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **options: Any) -> Any:
        [reply] = self._ask(messages, streaming=False, options={**options, "stop": stop})
        return ChatResult(generations=[ChatGeneration(message=reply)])

    def _stream(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **options: Any
    ) -> Iterator[ChatGenerationChunk]:
        shown = ""
        for piece in self._ask(messages, streaming=True, options={**options, "stop": stop}):
            if isinstance(piece, AIMessage):
                yield ChatGenerationChunk(message=_last_chunk(piece, _remaining_text(piece, shown)))
            elif piece:
                shown += piece
                yield ChatGenerationChunk(message=AIMessageChunk(content=piece))

    def _ask(self, messages: list[BaseMessage], streaming: bool, options: dict[str, Any]) -> Iterator[Any]:
        """Yield the answer that an earlier attempt kept. Without one, send the request and keep its answer."""
        attempt = self.connection.attempt or Attempt(Calls())
        options.pop("stream", None)
        digest = _digest(self.connection.base_url, self.model, messages, options)
        if kept := _parse_kept_answer(attempt.kept_answer(digest)):
            attempt.note_answered(digest)
            yield kept
            return
        for piece in self._send(attempt.calls, messages, streaming, options):
            if isinstance(piece, AIMessage):
                answer_to_keep = json.dumps(piece.model_dump()).encode() if _is_complete(piece) else None
                attempt.note_answered(digest, answer_to_keep)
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


def _parse_kept_answer(kept: bytes | None) -> AIMessage | None:
    """Parse a kept answer. Return None if there is none, or it cannot be read."""
    with suppress(ValueError):  # A power cut can leave a file empty.
        return AIMessage.model_validate(json.loads(kept)) if kept else None
    return None


def _remaining_text(reply: AIMessage, shown: str) -> str:
    """Return the text that a stream must still add to what it has shown. A late refusal becomes a new paragraph."""
    was_refused = reply.response_metadata["finish_reason"] == "refusal"
    if was_refused and shown and reply.text != shown:
        return f"\n\n{reply.text}"
    return reply.text.removeprefix(shown) if reply.text.startswith(shown) else ""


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
