"""Tool definitions that a user supplies for a log that has none."""

from typing import Any

from memory_core.errors import InputError
from memory_core.logs.readers.fields import unquoted
from memory_core.logs.readers.json_text import load_json
from memory_core.logs.readers.reading import at, text_of
from memory_core.logs.readers.yaml_text import load_yaml
from memory_core.logs.script import tool_schema
from memory_core.text.language import _


def read_tools(given: bytes | str) -> tuple[dict[str, Any], ...]:
    """From JSON or YAML: one tool, a list of them, or a request that holds them."""
    if not given.strip():
        return ()
    with at(_("The tools")):
        text = text_of(given) if isinstance(given, bytes) else given
        documents = load_json(text) if text.lstrip().startswith(("{", "[")) else load_yaml(text, "tools")
        tools = []
        for number, tool in enumerate(listed_tools(documents), 1):
            if isinstance(tool, InputError):
                raise tool
            try:
                tools.append(tool_schema(tool if isinstance(tool, dict) else {}))
            except ValueError as error:
                raise InputError(_("tool {number}: {cause}", number=number, cause=error)) from None
        if not tools:
            raise InputError(_("the list is empty"))
    return tuple(tools)


def listed_tools(value: Any) -> list[Any]:
    """The tools, out of the wrappers that requests, Gemini and Bedrock put around them."""
    value = unquoted(value)
    if isinstance(value, list):
        return [tool for item in value for tool in listed_tools(item)]
    if not isinstance(value, dict):
        return [value] if value else []
    for key in ("tools", "functions", "functionDeclarations", "function_declarations", "toolConfig", "toolSpec"):
        if value.get(key) is not None:
            return listed_tools(value[key])
    for key in ("inputSchema", "parameters_json_schema", "parametersJsonSchema"):
        if isinstance(schema := value.get(key), dict):
            return [value | {"parameters": schema.get("json", schema)}]
    return [] if "cachePoint" in value else [value]
