"""LangChain's clients for an endpoint that speaks one of OpenAI's protocols, sending no secret but its own."""

import os
from functools import cache
from http.cookiejar import DefaultCookiePolicy
from typing import TYPE_CHECKING, Any

import openai
from langchain_openai import ChatOpenAI, OpenAIEmbeddings
from pydantic import SecretStr

from memory_core.lab.models.dialects import ChatGemini, for_endpoint
from memory_core.lab.models.problems import NotAReply
from memory_core.lab.models.providers import OPTIONS

if TYPE_CHECKING:
    from memory_core.lab.models.choice import ModelChoice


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


def chat_client(choice: "ModelChoice", name: str, provider: str) -> ChatOpenAI:
    kind = _Gemini if provider == "gemini" else _Chat
    model: ChatOpenAI = kind(
        model=name, stream_usage=True, require_finish_signal=True, **_connection(choice), **OPTIONS[provider]
    )
    model.root_client = _guarded(model.root_client, choice)
    model.client = model.root_client.chat.completions
    if provider == "openai":
        model = for_endpoint(model)
    if model.use_responses_api is not False:
        model.store = False  # The Responses API would keep every conversation.
    return model


def embeddings_client(choice: "ModelChoice") -> OpenAIEmbeddings:
    key = _key(choice).get_secret_value()
    sdk = openai.OpenAI(api_key=key, base_url=choice.base_url, timeout=choice.timeout, http_client=_http(None))
    return OpenAIEmbeddings(
        model=choice.embedding_model,
        client=_guarded(sdk, choice).embeddings,
        check_embedding_ctx_length=False,  # It would download a vocabulary, and send numbers that only OpenAI reads.
        chunk_size=100,
        model_kwargs={"encoding_format": "float"},
        **_connection(choice),
    )


def _key(choice: "ModelChoice") -> SecretStr:
    return choice.key or SecretStr("none")  # Given no key, a client would send the environment's to any endpoint.


def _connection(choice: "ModelChoice") -> dict[str, Any]:
    return {"base_url": choice.base_url, "api_key": _key(choice), "openai_proxy": None, "timeout": choice.timeout}


def _guarded(sdk: openai.OpenAI, choice: "ModelChoice") -> openai.OpenAI:
    proxy = os.environ.get("OPENAI_PROXY") if choice.uses_environment else None
    headers = None if choice.uses_environment else _own_headers_only(_key(choice))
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
