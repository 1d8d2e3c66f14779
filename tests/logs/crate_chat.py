"""One invented conversation, as each provider writes it."""

import json
from pathlib import Path

LOGS = Path(__file__).parent / "logs"
START = 1_780_000_000
ASK, MOVE, FOUND = "Where is crate KX-4471?", "Move it to the cold room.", "KX-4471 is in bay nine"
THERE, MOVING, ARGS = "It is in bay nine.", "It is on its way.", {"crate": "KX-4471"}
CRATE_CHAT = [(ASK, [[("find_crate", ARGS, FOUND)]], THERE), (MOVE, [], MOVING)]
TOOL = {"name": "find_crate", "description": "Finds it.", "parameters": {"type": "object", "properties": {}}}
CALL = {"id": "c1", "type": "function", "function": {"name": "find_crate", "arguments": json.dumps(ARGS)}}
USE = {"type": "tool_use", "id": "c1", "name": "find_crate", "input": ARGS}
RESULT = {"type": "tool_result", "tool_use_id": "c1", "content": FOUND}
TIMES = [START, START + 5, START + 605]


def said(script):
    return [
        (turn.user, [[(c.name, c.args, c.result) for c in step.calls] for step in turn.steps], turn.assistant)
        for turn in script.turns
    ]


def user(content):
    return {"role": "user", "content": content}


def assistant(content):
    return {"role": "assistant", "content": content}


def lines(values):
    return "\n".join(map(json.dumps, values))


def requests(chat):
    """The history, the reply and the time of each of a crate chat's three requests."""
    return [(chat[:size], chat[size], time) for size, time in zip((1, 3, 5), TIMES, strict=True)]


def chat_of(make, call, result, reply=None):
    reply = reply or make
    return [make("user", ASK), call, result, reply("assistant", THERE), make("user", MOVE), reply("assistant", MOVING)]


def plain(role, text):
    return {"role": role, "content": text}


SYSTEM = plain("system", "Be brief.")
OPENAI = chat_of(plain, assistant(None) | {"tool_calls": [CALL]}, plain("tool", FOUND) | {"tool_call_id": "c1"})
ANTHROPIC = chat_of(lambda role, text: plain(role, [{"type": "text", "text": text}]), assistant([USE]), user([RESULT]))
RESPONSES = chat_of(
    plain,
    {"type": "function_call", "call_id": "c1", **CALL["function"]},
    {"type": "function_call_output", "call_id": "c1", "output": FOUND},
    lambda role, text: {"type": "message", **plain(role, [{"type": "output_text", "text": text}])},
)
PARTS = chat_of(
    lambda role, text: {"role": role, "parts": [{"type": "text", "content": text}]},
    {"role": "assistant", "parts": [{"type": "tool_call", "id": "c1", "name": "find_crate", "arguments": ARGS}]},
    {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c1", "response": FOUND}]},
)
GEMINI = json.loads((LOGS / "gemini-contents.json").read_text())["contents"]
BEDROCK = json.loads((LOGS / "bedrock-converse.json").read_text())["messages"]
USAGE = {"prompt_tokens": 100, "completion_tokens": 10, "prompt_tokens_details": {"cached_tokens": 60}}
INSIDE = {"input_tokens": 100, "output_tokens": 10, "input_tokens_details": {"cached_tokens": 60}}
BESIDE = {"input_tokens": 30, "output_tokens": 10, "cache_read_input_tokens": 60, "cache_creation_input_tokens": 10}
