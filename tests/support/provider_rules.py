"""What each provider documents that it refuses. A rule takes a request in the chat protocol's form."""

import re
from itertools import pairwise

SIGNED = "c2lnbmVk"
UNSIGNED = ("skip_thought_signature_validator", "context_engineering_is_the_way_to_go")
NO_TOOLS = "no-tools"


def history_problem(messages):
    unanswered = set()
    for message in messages:
        if message["role"] == "tool":
            if message["tool_call_id"] not in unanswered:
                return "messages with role 'tool' must be a response to a preceding message with 'tool_calls'"
            unanswered.remove(message["tool_call_id"])
        elif unanswered:
            break
        else:
            unanswered = {call["id"] for call in message.get("tool_calls") or ()}
    return "an assistant message with 'tool_calls' must be followed by tool messages" if unanswered else None


def compatible(request):
    return history_problem(request["messages"])


def openai(request):
    effort, calls = request.get("reasoning_effort"), [c for m in request["messages"] for c in m.get("tool_calls", ())]
    if "input" not in request and request["model"].startswith("gpt-6"):
        if effort == "none" and "astra" in request["model"]:
            return "Unsupported value: 'reasoning_effort' does not support 'none' with this model."
        if request.get("tools") and effort != "none":
            return (
                f"Function tools with reasoning_effort are not supported for {request['model']} in "
                "/v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'."
            )
    if "thinking" in request or any("extra_content" in call for call in calls):
        return "Unknown parameter: 'thinking'." if "thinking" in request else "Unknown parameter: 'extra_content'."
    if "input" in request and (problem := _items_problem(request)):
        return problem
    if not all(re.fullmatch(r"[\w-]{1,64}", tool["function"]["name"], re.ASCII) for tool in request.get("tools", ())):
        return "Invalid 'tools[0].name': string does not match pattern."
    return compatible(request)


def _items_problem(request):
    if "stream_options" in request and "include_usage" in request["stream_options"]:
        return "Unknown parameter: 'stream_options.include_usage'."
    for before, item in zip([{}, *request["input"]], request["input"], strict=False):
        if "id" in item and not item["id"].startswith(("msg_", "fc_", "rs_")):
            return f"Invalid 'input.id': '{item['id']}'."
        if item.get("type") == "reasoning" and request.get("store") is False and not item.get("encrypted_content"):
            return f"Item with id '{item['id']}' not found. Items are not persisted when `store` is set to false."
        if "id" in item and item["type"] != "reasoning" and "id" not in before:
            return f"Item '{item['id']}' was provided without its required 'reasoning' item."
    return None


def thinks(request):
    return request.get("thinking") != {"type": "disabled"}


def deepseek(request):
    if thinks(request) and any(m.get("tool_calls") and "reasoning_content" not in m for m in request["messages"]):
        return "The `reasoning_content` in the thinking mode must be passed back to the API."
    if any(not isinstance(message["content"], str | None) for message in request["messages"]):
        return "Failed to deserialize the JSON body into the target type: invalid type: sequence, expected a string"
    return compatible(request)


def gemini(request):
    for name in {"store", "thinking"} & request.keys():
        return f'Invalid JSON payload received. Unknown name "{name}": Cannot find field.'
    for message in reversed(request["messages"]):  # Only the current turn is checked, and each step's first call.
        if message["role"] == "user":
            break
        for call in message.get("tool_calls", [])[:1]:
            signature = call.get("extra_content", {}).get("google", {}).get("thought_signature")
            if signature is None:
                return "Function call is missing a thought_signature in functionCall parts."
            if signature not in (SIGNED, *UNSIGNED):
                return "Corrupted thought signature."
    return compatible(request)


def ollama(request):
    if request.get("tools") and request["model"] == NO_TOOLS:
        return f"registry.ollama.ai/library/{NO_TOOLS}:latest does not support tools"
    return compatible(request)


def alternating(request):
    """As the chat templates of some open models."""
    roles = [message["role"] for message in request["messages"] if message["role"] != "system"]
    if roles[0] != "user" or {("user", "user"), ("tool", "user"), ("assistant", "assistant")} & set(pairwise(roles)):
        return "Conversation roles must alternate user/assistant/user/assistant/..."
    return compatible(request)


RULES = {rule.__name__: rule for rule in (compatible, openai, deepseek, gemini, ollama, alternating)}
MODELS = {"openai": "gpt-6-luna", "deepseek": "deepseek-flash", "gemini": "gemini-3.5-flash", "ollama": "llama3.2"}
