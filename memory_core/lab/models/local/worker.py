"""The process that holds a loaded model. `engine.py` starts it, and they exchange lines of JSON.

It is a process of its own because mistralrs holds Python's global lock while it loads, which would freeze every page,
and so that running out of memory ends only the model. It imports nothing of Memory Lab's.

| It receives | It sends |
|---|---|
| Nothing, at the start | `{"loaded": true}` or `{"error": ...}` |
| `{"messages": ..., "max_tokens": ...}` | `{"text": ...}` for each token, then `{"finish": ...}` or `{"error": ...}` |
| After each token, `true` to go on or `false` to stop | |
"""

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import mistralrs

Send = Callable[[dict[str, Any]], None]


def control_tokens(folder: Path) -> list[str]:
    """Return the texts that the tokenizer reads as control tokens, such as the end of a message."""
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    return [token["content"] for token in tokenizer.get("added_tokens", ()) if token["special"]]


def as_plain_text(text: str, controls: list[str]) -> str:
    """Break up control tokens with a space, so that a message cannot end itself or pose as another speaker."""
    for token in controls:
        text = text.replace(token, f"{token[0]} {token[1:]}")
    return text


def answer(runner: Any, request: dict[str, Any], send: Send) -> None:
    """Stream one reply. The most likely token is always taken, so that a replay can be repeated."""
    chunks = runner.send_chat_completion_request(
        mistralrs.ChatCompletionRequest(**request, model="default", stream=True, temperature=0, enable_thinking=False)
    )
    for chunk in chunks:
        [choice] = chunk.choices
        send({"text": choice.delta.content or ""})
        parent_wants_more = json.loads(input())
        if not parent_wants_more:
            break  # Dropping the stream makes mistralrs stop writing.
        if choice.finish_reason:
            send({"finish": choice.finish_reason, "timing": timing_of(chunk.usage)})
            return
    send({"finish": "length", "timing": {}})


def timing_of(usage: Any) -> dict[str, float]:
    """Return the tokens read and written and the seconds that each took, as the fields of a `speed.Timing`."""
    cached = usage.prompt_tokens_details.cached_tokens if usage.prompt_tokens_details else 0
    return {
        "read": usage.prompt_tokens - cached,
        "read_seconds": usage.total_prompt_time_sec,
        "written": usage.completion_tokens,
        "written_seconds": usage.total_completion_time_sec,
    }


def main(folder: Path, cached_requests: int) -> None:
    """Load the model, and answer requests until the parent process closes the pipe."""
    to_parent = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # The library logs to standard output.

    def send(event: dict[str, Any]) -> None:
        print(json.dumps(event), file=to_parent, flush=True)

    try:
        controls = control_tokens(folder)
        model: Any = mistralrs.Which.Plain(model_id=str(folder))
        runner = mistralrs.Runner(model, in_situ_quant="Q8_0", token_source="none", prefix_cache_n=cached_requests)
    except BaseException as error:  # A panic in Rust is no Exception.
        send({"error": str(error)})
        return
    send({"loaded": True})
    for line in sys.stdin:
        request = json.loads(line)
        for message in request["messages"]:
            message["content"] = as_plain_text(message["content"], controls)
        try:
            answer(runner, request, send)
        except ValueError as error:
            send({"error": str(error)})


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
