"""The providers that are known by name, and which one's rules an endpoint follows."""

import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from memory_core.lab.settings import OPENAI_URL


@dataclass(frozen=True)
class Preset:
    """A provider's endpoint and suggested model. A public one is on the internet, and needs a key."""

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

_MODEL_NAME_PATTERNS = {
    "openai": r"gpt-\d.*|o\d.*",
    "deepseek": r"deepseek-(flash|pro|chat|reasoner|v[4-9])[\w.-]*",
    "gemini": r"(models/|google/)?gemini-.*",
}
_learned: dict[tuple[str, str], str] = {}
"""The provider whose rules each base URL and model turned out to follow."""


def provider_of(base_url: str, model: str) -> str:
    """Return whose rules an endpoint follows, as a key of `OPTIONS`.

    What its earlier refusals showed decides first, then its address, and then the model's name.
    """
    if learned := _learned.get((base_url, model)):
        return learned
    for name, preset in PRESETS.items():
        if urlsplit(preset.base_url).netloc == urlsplit(base_url).netloc and name.lower() in OPTIONS:
            return name.lower()
    return provider_by_name(model) or "compatible"


def provider_by_name(model: str) -> str | None:
    """Return the provider that names its models like this, or None."""
    return next((provider for provider, pattern in _MODEL_NAME_PATTERNS.items() if re.fullmatch(pattern, model)), None)


def provider_implied_by(error: Exception, provider: str) -> str | None:
    """Return the provider whose rules an endpoint's refusal points to, since a proxy may give a model any name.

    Args:
        error: The refusal.
        provider: Whose rules the refused request followed.
    """
    status = getattr(error, "status_code", 0)
    text = f"{error} {getattr(error, 'body', '')}"
    used_responses_api = status and error.response.url.path.endswith("/responses")  # type: ignore[attr-defined]
    if used_responses_api:
        lacks_responses_api = status in (404, 405, 501) and "model" not in text.lower()
        return "compatible" if lacks_responses_api else None
    if status not in (400, 404, 422):
        return None
    if "reasoning_content" in text:
        return "deepseek"
    if "thought_signature" in text:
        return "gemini"
    if re.search(r"/responses|Responses API", text):
        return "openai-responses"
    # An endpoint that complains of a field which only this provider knows is not this provider.
    extra_field = {"deepseek": "thinking", "gemini": "extra_content", "openai": "reasoning_effort"}.get(provider)
    return "compatible" if extra_field and extra_field in text else None


def remember_provider(base_url: str, model: str, provider: str) -> None:
    """Remember, for the life of the process, whose rules a model at an endpoint turned out to follow."""
    _learned[base_url, model] = provider
