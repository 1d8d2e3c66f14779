"""A client for any endpoint that speaks OpenAI's chat protocol."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import openai
from langchain_openai import ChatOpenAI
from pydantic import SecretStr


def connect(name: str, base_url: str, key: SecretStr | None, timeout: float, uses_environment: bool) -> ChatOpenAI:
    key = key or SecretStr("none")  # Given no key, the client would send the environment's to any endpoint.
    model = ChatOpenAI(
        model=name,
        base_url=base_url,
        api_key=key,
        openai_proxy=os.environ.get("OPENAI_PROXY") if uses_environment else None,
        timeout=timeout,
        max_retries=1,
        stream_usage=True,
        use_responses_api=False,
        require_finish_signal=True,
    )
    if not uses_environment:
        model.root_client = model.root_client.with_options(default_headers=_own_headers_only(key))
    model.client = _Completions(model.root_client.chat.completions)
    return model


def _own_headers_only(key: SecretStr) -> dict[str, Any]:
    """The SDK adds these from the environment whatever the endpoint, and has no switch to stop it."""
    custom = [line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()]
    names = ["OpenAI-Organization", "OpenAI-Project", *custom]
    omitted = {name: openai.omit for name in names if name.lower() != "authorization"}
    return {**omitted, "Authorization": f"Bearer {key.get_secret_value()}"}


class _Completions:
    """The SDK's client, with streamed usage in the one form that LangChain reads correctly."""

    def __init__(self, completions: Any) -> None:
        self._completions = completions
        self.with_raw_response = completions.with_raw_response

    @contextmanager
    def create(self, **payload: Any) -> Iterator[Iterator[dict[str, Any]]]:
        with self._completions.create(**payload) as stream:
            yield _usage_last(chunk.model_dump() for chunk in stream)


def _usage_last(chunks: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    usage = None
    for chunk in chunks:
        usage = chunk.pop("usage", None) or usage  # Some servers repeat a running total, which LangChain adds up.
        yield chunk
    if usage:
        if "prompt_cache_hit_tokens" in usage:  # DeepSeek's name for it, which LangChain drops from a stream.
            usage["prompt_tokens_details"] = {"cached_tokens": usage["prompt_cache_hit_tokens"]}
        yield {"choices": [], "usage": usage}
