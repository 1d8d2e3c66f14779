"""The providers that are known by name, and which one's rules an endpoint follows."""

import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from memory_core.lab.settings import OPENAI_URL


@dataclass(frozen=True)
class Preset:
    base_url: str
    model: str
    public: bool


PRESETS = {
    "OpenAI": Preset(OPENAI_URL, "gpt-6-luna", public=True),
    "DeepSeek": Preset("https://api.deepseek.com/v1", "deepseek-flash", public=True),
    "Gemini": Preset("https://generativelanguage.googleapis.com/v1beta/openai", "gemini-3.5-flash", public=True),
    "Ollama": Preset("http://localhost:11434/v1", "llama3.2", public=False),
}

OPTIONS: dict[str, dict[str, Any]] = {
    "openai": {},
    "openai-responses": {"use_responses_api": True},
    # With thinking on, DeepSeek refuses tool calls that come without their reasoning, as recorded ones do.
    "deepseek": {"use_responses_api": False, "extra_body": {"thinking": {"type": "disabled"}}},
    "gemini": {"use_responses_api": False},
    "ollama": {"use_responses_api": False},
    "compatible": {"use_responses_api": False},
}
"""ChatOpenAI's arguments for each provider, in the product and in exported code."""

_NAMES = {
    "openai": r"gpt-\d.*|o\d.*",
    "deepseek": r"deepseek-(flash|pro|chat|reasoner|v[4-9])[\w.-]*",
    "gemini": r"(models/|google/)?gemini-.*",
}
_learned: dict[tuple[str, str], str] = {}


def provider_of(base_url: str, model: str) -> str:
    """By what the endpoint has demanded, else by its address, else (behind a proxy) by the model's name."""
    by_address = (
        name.lower() for name, preset in PRESETS.items() if urlsplit(preset.base_url)[1] == urlsplit(base_url)[1]
    )
    known = _learned.get((base_url, model)) or next(filter(OPTIONS.__contains__, by_address), None)
    return known or provider_by_name(model) or "compatible"


def provider_by_name(model: str) -> str | None:
    return next((provider for provider, pattern in _NAMES.items() if re.fullmatch(pattern, model)), None)


def demanded_by(error: Exception, provider: str) -> str | None:
    """The provider whose rules a refusal points to, since a proxy may give a model any name."""
    status, text = getattr(error, "status_code", 0), f"{error} {getattr(error, 'body', '')}"
    at_responses = status and error.response.url.path.endswith("/responses")  # type: ignore[attr-defined]
    if at_responses:
        return "compatible" if status in (404, 405, 501) and "model" not in text.lower() else None
    if status not in (400, 404, 422):
        return None
    if "reasoning_content" in text:
        return "deepseek"
    if "thought_signature" in text:
        return "gemini"
    if re.search(r"/responses|Responses API", text):
        return "openai-responses"
    added = {"deepseek": "thinking", "gemini": "extra_content", "openai": "reasoning_effort"}.get(provider)
    return "compatible" if added and added in text else None


def learn(base_url: str, model: str, provider: str) -> None:
    _learned[base_url, model] = provider
