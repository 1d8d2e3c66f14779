"""The model client in an exported file, which asks the provider in the way that the product does."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from memory_core.lab.models.providers import OPTIONS, PRESETS, provider_by_name


@dataclass(frozen=True)
class ExportedClient:
    """The source that builds a model's client, with the packages and environment variables that it needs."""

    imports: str
    helpers: tuple[Callable[..., Any], ...]
    """Functions and classes whose source the file must carry. They use nothing but `imports`."""
    expression: str
    packages: tuple[str, ...] = ("langchain-openai",)
    variables: tuple[str, ...] = ("OPENAI_API_KEY", "OPENAI_BASE_URL")


def exported_client(provider: str, model: str) -> ExportedClient:
    """Return the source of a model's client. With no provider, as for the stand-in, the model's name decides."""
    from memory_core.lab.models.dialects import ChatGemini, for_endpoint  # A second of imports.

    # OpenAI's address is the client's default, so only the other presets need theirs written out.
    preset = {name.lower(): preset for name, preset in PRESETS.items() if name != "OpenAI"}.get(provider)
    if provider not in OPTIONS:
        provider = provider_by_name(model) or "compatible"
    imports = ["from langchain_openai import ChatOpenAI"]
    arguments = [
        f"model={_literal(model)}",
        *(f"{option}={_literal(value)}" for option, value in OPTIONS[provider].items()),
        "timeout=60",
    ]
    if preset:
        imports.append("import os")
        arguments.append(f'base_url=os.environ.get("OPENAI_BASE_URL") or "{preset.base_url}"')
        arguments += [] if preset.public else ['api_key=os.environ.get("OPENAI_API_KEY") or "none"']
    listed = ", ".join(arguments)
    if len(listed) > 70:
        listed = "".join(f"\n    {argument}," for argument in arguments) + "\n"
    if provider == "gemini":
        return ExportedClient("\n".join([*imports, "from typing import Any"]), (ChatGemini,), f"ChatGemini({listed})")
    if provider == "openai":
        return ExportedClient("\n".join(imports), (for_endpoint,), f"for_endpoint(ChatOpenAI({listed}))")
    return ExportedClient("\n".join(imports), (), f"ChatOpenAI({listed})")


def _literal(value: Any) -> str:
    """Write a value as Python source. What a user typed goes through repr, so it stays data."""
    if isinstance(value, dict):
        return json.dumps(value)
    return f'"{repr(value)[1:-1]}"' if isinstance(value, str) and '"' not in value else repr(value)
