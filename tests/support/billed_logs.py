"""Scripts with usage, written by plain arithmetic, so that tests know each message's real size."""

from memory_core.lab.compare.as_ran import following_logs, logged_model
from memory_core.lab.measure.prices import list_pricing
from memory_core.logs.script import Script
from tests.support.builders import LOCKER

CLAUDE, GPT = "claude-sonnet-4-6", "gpt-5.4"
HEAD = 6000


def billed_script(turns=8, words=1000, thinking=0, model=CLAUDE, pauses=None, changes=None, facts=(LOCKER,), seed=0):
    """A chat that kept everything, with a warm cache. Each reply is 5 tokens, and its thinking stays.

    `pauses` and `changes` are by turn, from 1. A change replaces fields of that turn's usage, and its `grows` adds
    tokens to that request and all later ones.
    """
    said, requests, size, read = [], [], HEAD, HEAD
    for turn in range(1, turns + 1):
        change, pause = dict((changes or {}).get(turn, {})), (pauses or {}).get(turn, 30)
        opening = "My locker code is 7315." if turn == 1 else f"Point {turn} of {seed}."
        said.append({"user": opening + " more" * words, "assistant": "Noted.", "pause": pause})
        size += words + 12 + change.pop("grows", 0)
        usage = {"input_tokens": size, "output_tokens": 2 + thinking, "cached_tokens": HEAD if pause > 300 else read}
        usage |= change
        usage["cached_tokens"] = min(usage["cached_tokens"], size)
        if "claude" in usage.get("model", model):
            usage.setdefault("cache_write_tokens", size - usage["cached_tokens"])
        requests.append(usage)
        read, size = size - 3, size + 6 + thinking
    return Script.model_validate({"turns": said, "facts": facts, "as_ran": {"model": model, "requests": requests}})


def as_logged(*scripts):
    """The terms that the scripts were billed on."""
    return following_logs(list_pricing(logged_model(scripts)), scripts)
