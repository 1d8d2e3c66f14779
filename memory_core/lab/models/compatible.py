"""Clients for an endpoint that speaks one of OpenAI's protocols, and one form for their replies.

A client sends no secret but its own.
"""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cache
from http.cookiejar import DefaultCookiePolicy
from typing import Any

import openai
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_openai import ChatOpenAI, OpenAIEmbeddings
from pydantic import SecretStr

from memory_core.lab.failures import NotAReply
from memory_core.lab.models.calls import Connection
from memory_core.lab.models.dialects import ChatGemini, for_endpoint
from memory_core.lab.models.providers import OPTIONS
from memory_core.middleware.summary import without_thinking
from memory_core.text.cleaning import well_formed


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

    pass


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
    content_type = response.headers.get("content-type", "")
    if (
        not response.is_success
        or "event-stream" in content_type
        or response.read().lstrip().startswith((b"data:", b"event:"))
    ):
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


CUT = ("length", "content_filter")
_THINKING_TAG = "<think>"


def plain(reply: AIMessage) -> AIMessage:
    """Return a reply in one form for all providers: text without thinking, whole calls, usage and a finish reason."""
    blocks = [block for block in reply.content if isinstance(block, dict)]
    refusal = reply.additional_kwargs.get("refusal") or "".join(block.get("refusal") or "" for block in blocks)
    early_ending = _early_ending(reply.response_metadata, bool(refusal))
    usage: Any = reply.usage_metadata
    deepseek_cache_hits = (reply.response_metadata.get("token_usage") or {}).get("prompt_cache_hit_tokens")
    if usage and deepseek_cache_hits is not None:
        usage = {**usage, "input_token_details": {"cache_read": deepseek_cache_hits}}
    signatures = reply.additional_kwargs.get("thought_signatures")
    return AIMessage(
        well_formed(refusal or without_thinking(str(reply.text))),
        # Half of a call's arguments would be completed by guesswork, and run.
        tool_calls=[] if early_ending else reply.tool_calls,
        invalid_tool_calls=[] if early_ending else reply.invalid_tool_calls,
        usage_metadata=usage,
        additional_kwargs={"thought_signatures": signatures} if signatures else {},
        response_metadata={"finish_reason": early_ending or ("tool_calls" if reply.tool_calls else "stop")},
    )


def _early_ending(metadata: dict[str, Any], was_refused: bool) -> str | None:
    """Return why a reply is not whole, or None if it is. Raise `NotAReply` if its finish reason is an error."""
    finish_reason = metadata.get("finish_reason")
    if re.search("error|fail|malformed", str(finish_reason), re.IGNORECASE):
        raise NotAReply({"code": 500, "message": f"finish_reason: {finish_reason}"})
    if was_refused:
        return "refusal"
    for reason in (finish_reason, metadata.get("normalized_finish_reason")):
        if reason in (*CUT, "refusal"):
            return str(reason)
    return "length" if finish_reason in ("incomplete", "insufficient_system_resource", "abort") else None


def words_then_reply(chunks: Iterable[AIMessageChunk]) -> Iterator[str | AIMessage]:
    """Yield a stream's text as it arrives, with any thinking left out, and then the whole reply."""
    parts: list[AIMessageChunk] = []
    held_back: str | None = ""  # The text so far, while it may all be thinking. None once the answer has begun.
    usage = None
    metadata: dict[str, Any] = {}
    for chunk in chunks:
        # Some servers repeat a running total, or the finish reason, which adding the chunks would pile up.
        usage, metadata = chunk.usage_metadata or usage, metadata | chunk.response_metadata
        parts.append(chunk.model_copy(update={"usage_metadata": None, "response_metadata": {}}))
        text = well_formed(str(chunk.text))
        if held_back is not None:
            held_back += text
            text = "" if _THINKING_TAG.startswith(held_back.lstrip()) else without_thinking(held_back)
            held_back = None if text else held_back
        yield text
    whole = AIMessageChunk(content="") + parts
    yield plain(whole.model_copy(update={"usage_metadata": usage, "response_metadata": metadata}))
