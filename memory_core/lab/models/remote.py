"""A real model as the rest of the product uses it: every request goes through a job's Calls."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from hashlib import sha256
from typing import Any

from langchain_core.embeddings import Embeddings
from langchain_core.exceptions import IncompleteStreamError
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import Field, InstanceOf

from memory_core.lab.failures import Problem, diagnose
from memory_core.lab.models.calls import Attempt, Calls, Connection
from memory_core.lab.models.compatible import (
    chat_client,
    embeddings_client,
    is_complete,
    plain,
    words_then_reply,
)
from memory_core.lab.models.providers import demanded_by, learn, provider_of
from memory_core.middleware.summary import without_thinking


class RemoteModel(BaseChatModel):
    model: str
    connection: InstanceOf[Connection] = Field(exclude=True, repr=False)
    clients: dict[str, Any] = Field(default_factory=dict, exclude=True, repr=False)

    @property
    def _llm_type(self) -> str:
        return "openai-compatible"

    def bind_tools(self, tools: Sequence[Any], *, tool_choice: Any = None, **options: Any) -> Runnable[Any, AIMessage]:
        options |= {"tool_choice": tool_choice} if tool_choice else {}
        return self.bind(tools=[convert_to_openai_tool(tool) for tool in tools], **options)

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
        attempt = self.connection.attempt or Attempt(Calls())
        options.pop("stream", None)
        request = _digest(self.connection.base_url, self.model, messages, options)
        if kept := _read(attempt.find(request)):
            attempt.answered(request)
            yield kept
            return
        for piece in self._send(attempt.calls, messages, streaming, options):
            if isinstance(piece, AIMessage):
                attempt.answered(request, json.dumps(piece.model_dump()).encode() if is_complete(piece) else None)
            yield piece

    def _send(
        self, calls: Calls, messages: list[BaseMessage], streaming: bool, options: dict[str, Any]
    ) -> Iterator[str | AIMessage]:
        url = self.connection.base_url
        tried = [provider_of(url, self.model)]

        def request() -> Iterator[str | AIMessage]:
            if tried[-1] not in self.clients:
                self.clients[tried[-1]] = chat_client(self.connection, self.model, tried[-1])
            client, rest = self.clients[tried[-1]], dict(options)
            stop = rest.pop("stop")
            client = client.bind_tools(rest.pop("tools"), **rest) if rest.get("tools") else client.bind(**rest)
            calls.check()
            if streaming:
                yield from words_then_reply(_not_empty(client.stream(messages, stop=stop)))
            else:
                yield plain(client.invoke(messages, stop=stop))

        def judge(error: Exception) -> Problem:
            problem = diagnose(error, self.connection)
            if (demanded := demanded_by(error, tried[-1])) and demanded not in tried:
                tried.append(demanded)
                problem.mended = True
            return problem

        yield from calls.send(self.model, request, judge)
        if len(tried) > 1:
            learn(url, self.model, tried[-1])


class RemoteEmbeddings(Embeddings):
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._client = embeddings_client(connection)

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        connection, size = self._connection, self._client.chunk_size
        calls = connection.attempt.calls if connection.attempt else Calls()
        vectors: list[list[float]] = []
        for start in range(0, len(texts), size):
            request = partial(self._client.embed_documents, texts[start : start + size])
            vectors += calls.send(connection.embedding_model, request, partial(diagnose, model=connection))
        return vectors

    def embed_query(self, text: str) -> list[float]:
        return self.embed_documents([text])[0]


def _not_empty(chunks: Iterator[AIMessageChunk]) -> Iterator[AIMessageChunk]:
    try:
        yield from chunks
    except ValueError as error:
        if "No generation" in str(error):  # LangChain's words for a stream that ended before its first chunk.
            raise IncompleteStreamError from None
        raise


def _digest(base_url: str, model: str, messages: list[BaseMessage], options: dict[str, Any]) -> str:
    """Without ids, which may be random."""
    said = [
        (message.type, message.content, [(call["name"], call["args"]) for call in getattr(message, "tool_calls", ())])
        for message in messages
    ]
    return sha256(json.dumps([base_url, model, said, options], sort_keys=True, default=str).encode()).hexdigest()


def _read(kept: bytes | None) -> AIMessage | None:
    with suppress(ValueError):  # A power cut can leave a file empty.
        return AIMessage.model_validate(json.loads(kept)) if kept else None
    return None


def _last_chunk(reply: AIMessage, text: str) -> AIMessageChunk:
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
