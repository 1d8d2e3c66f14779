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


class _Chat(ChatOpenAI):
    """Keeps two things that ChatOpenAI drops from a stream: a refusal's words, and DeepSeek's cache hits."""

    def _convert_chunk_to_generation_chunk(self, chunk: Any, *args: Any, **kwargs: Any) -> Any:
        generation = super()._convert_chunk_to_generation_chunk(chunk, *args, **kwargs)
        if generation and chunk.get("usage"):
            generation.message.response_metadata["token_usage"] = chunk["usage"]
        if generation and chunk.get("choices") and (refusal := chunk["choices"][0]["delta"].get("refusal")):
            generation.message.additional_kwargs["refusal"] = refusal
        return generation


class _Gemini(_Chat, ChatGemini):
    pass


def chat_client(connection: Connection, name: str, provider: str) -> ChatOpenAI:
    kind = _Gemini if provider == "gemini" else _Chat
    model: ChatOpenAI = kind(
        model=name, stream_usage=True, require_finish_signal=True, **_arguments(connection), **OPTIONS[provider]
    )
    model.root_client = _guarded(model.root_client, connection)
    model.client = model.root_client.chat.completions
    if provider == "openai":
        model = for_endpoint(model)
    if model.use_responses_api is not False:
        model.store = False  # The Responses API would keep every conversation.
    return model


def embeddings_client(connection: Connection) -> OpenAIEmbeddings:
    key = _key(connection).get_secret_value()
    sdk = openai.OpenAI(api_key=key, base_url=connection.base_url, timeout=connection.timeout, http_client=_http(None))
    return OpenAIEmbeddings(
        model=connection.embedding_model,
        client=_guarded(sdk, connection).embeddings,
        check_embedding_ctx_length=False,  # It would download a vocabulary, and send numbers that only OpenAI reads.
        chunk_size=100,
        model_kwargs={"encoding_format": "float"},
        **_arguments(connection),
    )


def _key(connection: Connection) -> SecretStr:
    return connection.key or SecretStr("none")  # Given no key, a client would send the environment's to any endpoint.


def _arguments(connection: Connection) -> dict[str, Any]:
    return {
        "base_url": connection.base_url,
        "api_key": _key(connection),
        "openai_proxy": None,
        "timeout": connection.timeout,
    }


def _guarded(sdk: openai.OpenAI, connection: Connection) -> openai.OpenAI:
    proxy = os.environ.get("OPENAI_PROXY") if connection.uses_environment else None
    headers = None if connection.uses_environment else _own_headers_only(_key(connection))
    return sdk.with_options(default_headers=headers, max_retries=0, http_client=_http(proxy or None))


def _own_headers_only(key: SecretStr) -> dict[str, Any]:
    """The SDK adds these from the environment whatever the endpoint, and has no switch to stop it."""
    custom = [line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()]
    names = ["OpenAI-Organization", "OpenAI-Project", *custom]
    omitted = {name: openai.omit for name in names if name.lower() != "authorization"}
    return {**omitted, "Authorization": f"Bearer {key.get_secret_value()}"}


@cache
def _http(proxy: str | None) -> Any:
    client = openai.DefaultHttpxClient(proxy=proxy, event_hooks={"response": [_expect_a_reply]})
    client.cookies.jar.set_policy(DefaultCookiePolicy(allowed_domains=()))  # Visitors share this client.
    return client


def _expect_a_reply(response: Any) -> None:
    """The SDK would take a sign-in page, or an error sent with 200, for an empty stream."""
    kind = response.headers.get("content-type", "")
    if not response.is_success or "event-stream" in kind or response.read().lstrip().startswith((b"data:", b"event:")):
        return
    try:
        body = response.json()
    except ValueError:
        if "json" not in kind:
            raise NotAReply(response.text) from None
        raise
    if not isinstance(body, dict):
        raise NotAReply(body)
    if body.get("error"):
        raise NotAReply(body["error"] if isinstance(body["error"], dict) else body)


CUT = ("length", "content_filter")
_OPENING = "<think>"


def plain(reply: AIMessage) -> AIMessage:
    blocks = [block for block in reply.content if isinstance(block, dict)]
    refusal = reply.additional_kwargs.get("refusal") or "".join(block.get("refusal") or "" for block in blocks)
    metadata = reply.response_metadata
    reasons = (metadata.get("finish_reason"), metadata.get("normalized_finish_reason"))
    if re.search("error|fail|malformed", str(reasons[0]), re.IGNORECASE):
        raise NotAReply({"code": 500, "message": f"finish_reason: {reasons[0]}"})
    finish = "refusal" if refusal else next((reason for reason in reasons if reason in (*CUT, "refusal")), None)
    if not finish and metadata.get("finish_reason") in ("incomplete", "insufficient_system_resource", "abort"):
        finish = "length"
    usage: Any = reply.usage_metadata
    if usage and (hits := (metadata.get("token_usage") or {}).get("prompt_cache_hit_tokens")) is not None:
        usage = {**usage, "input_token_details": {"cache_read": hits}}
    signatures = reply.additional_kwargs.get("thought_signatures")
    return AIMessage(
        well_formed(refusal or without_thinking(str(reply.text))),
        # Half of a call's arguments would be completed by guesswork, and run.
        tool_calls=[] if finish else reply.tool_calls,
        invalid_tool_calls=[] if finish else reply.invalid_tool_calls,
        usage_metadata=usage,
        additional_kwargs={"thought_signatures": signatures} if signatures else {},
        response_metadata={"finish_reason": finish or ("tool_calls" if reply.tool_calls else "stop")},
    )


def words_then_reply(chunks: Iterable[AIMessageChunk]) -> Iterator[str | AIMessage]:
    """The text as it arrives, thinking left out, and at last the whole reply."""
    parts: list[AIMessageChunk] = []
    held: str | None = ""
    usage = None
    metadata: dict[str, Any] = {}
    for chunk in chunks:
        # Some servers repeat a running total, or the finish reason, which adding the chunks would pile up.
        usage, metadata = chunk.usage_metadata or usage, metadata | chunk.response_metadata
        parts.append(chunk.model_copy(update={"usage_metadata": None, "response_metadata": {}}))
        text = well_formed(str(chunk.text))
        if held is not None:
            held += text
            text = "" if _OPENING.startswith(held.lstrip()) else without_thinking(held)
            held = None if text else held
        yield text
    whole = AIMessageChunk(content="") + parts
    yield plain(whole.model_copy(update={"usage_metadata": usage, "response_metadata": metadata}))
