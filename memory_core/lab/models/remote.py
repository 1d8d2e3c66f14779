"""Chat and embedding models at an endpoint that speaks the OpenAI protocol."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from langchain_core.embeddings import Embeddings
from langchain_core.exceptions import IncompleteStreamError
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.runnables import Runnable
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import Field

from memory_core.lab.failures import Problem, diagnose
from memory_core.lab.models.calls import Calls
from memory_core.lab.models.clients import chat_client, embeddings_client
from memory_core.lab.models.connection import Connection
from memory_core.lab.models.providers import provider_implied_by, provider_of, remember_provider
from memory_core.lab.models.replies import normalise_reply, text_then_reply
from memory_core.lab.models.streaming import StreamingModel


class RemoteModel(StreamingModel):
    """A chat model behind the OpenAI protocol."""

    clients: dict[str, Any] = Field(default_factory=dict, exclude=True, repr=False)
    """The clients that have been built, by the provider whose rules they follow."""

    @property
    def _llm_type(self) -> str:
        return "openai-compatible"

    def bind_tools(self, tools: Sequence[Any], *, tool_choice: Any = None, **options: Any) -> Runnable[Any, AIMessage]:
        options |= {"tool_choice": tool_choice} if tool_choice else {}
        return self.bind(tools=[convert_to_openai_tool(tool) for tool in tools], **options)

    def _send(
        self, calls: Calls, messages: list[BaseMessage], streaming: bool, options: dict[str, Any]
    ) -> Iterator[str | AIMessage]:
        """Send a request. If the endpoint's refusal points to another provider's rules, send it again by those."""
        url = self.connection.base_url
        providers_tried = [provider_of(url, self.model)]

        def request() -> Iterator[str | AIMessage]:
            other_options = dict(options)
            stop = other_options.pop("stop")
            client = self._bound_client(providers_tried[-1], **other_options)
            calls.check()
            if streaming:
                yield from text_then_reply(_failing_if_empty(client.stream(messages, stop=stop)))
            else:
                yield normalise_reply(client.invoke(messages, stop=stop))

        def diagnose_and_adapt(error: Exception) -> Problem:
            problem = diagnose(error, self.connection)
            implied_provider = provider_implied_by(error, providers_tried[-1])
            if implied_provider and implied_provider not in providers_tried:
                providers_tried.append(implied_provider)
                problem.can_resend = True
            return problem

        yield from calls.send(self.model, request, diagnose_and_adapt)
        if len(providers_tried) > 1:
            remember_provider(url, self.model, providers_tried[-1])

    def _bound_client(self, provider: str, /, **options: Any) -> Any:
        """Return the client that follows a provider's rules, with a request's tools and other options bound to it."""
        if provider not in self.clients:
            self.clients[provider] = chat_client(self.connection, self.model, provider)
        client = self.clients[provider]
        if options.get("tools"):
            return client.bind_tools(options.pop("tools"), **options)
        return client.bind(**options)


class RemoteEmbeddings(Embeddings):
    """An embedding model behind the OpenAI protocol, whose requests can be stopped and wait out rate limits."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._client = embeddings_client(connection)

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        connection, batch_size = self._connection, self._client.chunk_size
        calls = connection.attempt.calls if connection.attempt else Calls()
        vectors: list[list[float]] = []
        for start in range(0, len(texts), batch_size):
            request = partial(self._client.embed_documents, texts[start : start + batch_size])
            vectors += calls.send(connection.embedding_model, request, partial(diagnose, model=connection))
        return vectors

    def embed_query(self, text: str) -> list[float]:
        return self.embed_documents([text])[0]


def _failing_if_empty(chunks: Iterator[AIMessageChunk]) -> Iterator[AIMessageChunk]:
    """Pass a stream on, and raise `IncompleteStreamError` if it ends before its first chunk."""
    try:
        yield from chunks
    except ValueError as error:
        if "No generation" in str(error):  # LangChain's words for a stream that ended before its first chunk.
            raise IncompleteStreamError from None
        raise
