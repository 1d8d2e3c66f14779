"""OpenAI's Responses protocol, to and from the chat protocol's form."""

import re
from uuid import uuid4


def as_chat_request(request):
    messages = []
    for item in request["input"]:
        kind = item.get("type", "message")
        if kind == "message":
            content = item["content"]
            text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
            messages.append({"role": item["role"], "content": text})
        elif kind == "function_call":
            if not messages or messages[-1]["role"] != "assistant":
                messages.append({"role": "assistant", "content": None})
            call = {"id": item["call_id"], "type": "function", "function": {k: item[k] for k in ("name", "arguments")}}
            messages[-1].setdefault("tool_calls", []).append(call)
        elif kind == "function_call_output":
            messages.append({"role": "tool", "tool_call_id": item["call_id"], "content": item["output"]})
    tools = [{"type": "function", "function": tool} for tool in request.get("tools", ())]
    return {**request, "messages": messages, **({"tools": tools} if tools else {})}


def as_response(model, message, finish, usage):
    output = [{"type": "reasoning", "id": "rs_1", "summary": []}]
    if message.get("refusal"):
        parts = [{"type": "refusal", "refusal": message["refusal"]}]
    else:
        parts = [{"type": "output_text", "text": message["content"], "annotations": []}] if message["content"] else []
    if parts:
        output.append({"type": "message", "id": f"msg_{uuid4().hex}", "role": "assistant", "content": parts})
    for call in message.get("tool_calls", ()):
        output.append({"type": "function_call", "id": f"fc_{call['id']}", "call_id": call["id"], **call["function"]})
    reason = {"length": "max_output_tokens", "content_filter": "content_filter"}.get(finish)
    return {
        "id": f"resp_{uuid4().hex}",
        "object": "response",
        "created_at": 0,
        "model": model,
        "status": "incomplete" if reason else "completed",
        "incomplete_details": reason and {"reason": reason},
        "output": output,
        "usage": usage
        and {
            "input_tokens": usage["prompt_tokens"],
            "output_tokens": usage["completion_tokens"],
            "total_tokens": usage["prompt_tokens"] + usage["completion_tokens"],
            "input_tokens_details": usage.get("prompt_tokens_details", {}),
        },
    }


def response_events(response):
    yield {"type": "response.created", "response": {**response, "status": "in_progress", "output": [], "usage": None}}
    for index, item in enumerate(response["output"]):
        place = {"output_index": index, "item_id": item["id"]}
        empty = {"message": {"content": []}, "function_call": {"arguments": ""}}.get(item["type"], {})
        yield {"type": "response.output_item.added", "output_index": index, "item": item | empty}
        if item["type"] == "function_call":
            yield {"type": "response.function_call_arguments.delta", **place, "delta": item["arguments"]}
        for part in item.get("content", ()):
            if part["type"] == "refusal":
                yield {"type": "response.refusal.done", **place, "content_index": 0, "refusal": part["refusal"]}
            for word in re.findall(r"\S+\s*|\s+", part.get("text", "")):
                yield {"type": "response.output_text.delta", **place, "content_index": 0, "delta": word}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": f"response.{response['status']}", "response": response}
