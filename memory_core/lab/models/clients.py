"""Builds the clients for an endpoint that speaks one of OpenAI's protocols. A client sends no secret but its own."""

import os
from functools import cache
from http.cookiejar import DefaultCookiePolicy
from typing import Any

import openai
from langchain_openai import ChatOpenAI, OpenAIEmbeddings
from pydantic import SecretStr

from memory_core.lab.failures import NotAReply
from memory_core.lab.models.connection import Connection
from memory_core.lab.models.dialects import ChatGemini, for_endpoint
from memory_core.lab.models.providers import OPTIONS


class _ChatKeepingExtras(ChatOpenAI):
    """Keeps two things that ChatOpenAI drops from a stream: a refusal's words, and DeepSeek's cache hits."""

    def _convert_chunk_to_generation_chunk(self, chunk: Any, *args: Any, **kwargs: Any) -> Any:
        generation = super()._convert_chunk_to_generation_chunk(chunk, *args, **kwargs)
        if generation and chunk.get("usage"):
            generation.message.response_metadata["token_usage"] = chunk["usage"]
        if generation and chunk.get("choices") and (refusal := chunk["choices"][0]["delta"].get("refusal")):
            generation.message.additional_kwargs["refusal"] = refusal
        return generation


class _GeminiKeepingExtras(_ChatKeepingExtras, ChatGemini):
    """Keeps Gemini's thought signatures too."""


def chat_client(connection: Connection, name: str, provider: str) -> ChatOpenAI:
    """Build the client for a model at the connection's endpoint, by the rules of the named provider."""
    client_class = _GeminiKeepingExtras if provider == "gemini" else _ChatKeepingExtras
    model: ChatOpenAI = client_class(
        model=name, stream_usage=True, require_finish_signal=True, **_client_arguments(connection), **OPTIONS[provider]
    )
    model.root_client = _without_foreign_secrets(model.root_client, connection)
    model.client = model.root_client.chat.completions
    if provider == "openai":
        model = for_endpoint(model)
    if model.use_responses_api is not False:
        model.store = False  # The Responses API would keep every conversation.
    return model


def embeddings_client(connection: Connection) -> OpenAIEmbeddings:
    """Build the client for the connection's embedding model."""
    key = _api_key(connection).get_secret_value()
    sdk = openai.OpenAI(
        api_key=key, base_url=connection.base_url, timeout=connection.timeout, http_client=_shared_http_client(None)
    )
    return OpenAIEmbeddings(
        model=connection.embedding_model,
        client=_without_foreign_secrets(sdk, connection).embeddings,
        check_embedding_ctx_length=False,  # It would download a vocabulary, and send numbers that only OpenAI reads.
        chunk_size=100,
        model_kwargs={"encoding_format": "float"},
        **_client_arguments(connection),
    )


def _api_key(connection: Connection) -> SecretStr:
    """Return the connection's key, or a dummy. Given no key, a client would send the environment's to any endpoint."""
    return connection.key or SecretStr("none")


def _client_arguments(connection: Connection) -> dict[str, Any]:
    """Return the arguments that LangChain's chat and embedding clients share."""
    return {
        "base_url": connection.base_url,
        "api_key": _api_key(connection),
        "openai_proxy": None,
        "timeout": connection.timeout,
    }


def _without_foreign_secrets(sdk: openai.OpenAI, connection: Connection) -> openai.OpenAI:
    """Return a client that uses the environment's proxy and headers only if they were set for this endpoint.

    Its own retries are off, since `Calls` does the retrying.
    """
    proxy = os.environ.get("OPENAI_PROXY") if connection.uses_environment else None
    headers = None if connection.uses_environment else _own_headers_only(_api_key(connection))
    return sdk.with_options(default_headers=headers, max_retries=0, http_client=_shared_http_client(proxy or None))


def _own_headers_only(key: SecretStr) -> dict[str, Any]:
    """Return headers that cancel those which the SDK adds from the environment. It has no switch to stop that."""
    custom = [line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()]
    names = ["OpenAI-Organization", "OpenAI-Project", *custom]
    omitted = {name: openai.omit for name in names if name.lower() != "authorization"}
    return {**omitted, "Authorization": f"Bearer {key.get_secret_value()}"}


@cache
def _shared_http_client(proxy: str | None) -> Any:
    """Return the one HTTP client for a proxy. It keeps no cookies."""
    client = openai.DefaultHttpxClient(proxy=proxy, event_hooks={"response": [_expect_a_reply]})
    client.cookies.jar.set_policy(DefaultCookiePolicy(allowed_domains=()))  # Visitors share this client.
    return client


def _expect_a_reply(response: Any) -> None:
    """Raise `NotAReply` for a sign-in page or an error sent with 200, which the SDK would take for an empty stream."""
    if not response.is_success:
        return
    content_type = response.headers.get("content-type", "")
    is_a_stream = "event-stream" in content_type or response.read().lstrip().startswith((b"data:", b"event:"))
    if is_a_stream:
        return
    try:
        body = response.json()
    except ValueError:
        if "json" not in content_type:
            raise NotAReply(response.text) from None
        raise
    if not isinstance(body, dict):
        raise NotAReply(body)
    if body.get("error"):
        raise NotAReply(body["error"] if isinstance(body["error"], dict) else body)
