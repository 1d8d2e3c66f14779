import json
from statistics import median

import pytest
from langchain_core.messages import convert_to_messages

from memory_core.middleware.tokens import REQUEST_OVERHEAD, count_text, count_tokens, count_tools
from tests.support.programs import SAMPLES

BILLED = SAMPLES / "billed-prompt-tokens.jsonl"
needs_billed_requests = pytest.mark.skipif(not BILLED.exists(), reason="the billed requests are not here")


def counted_and_billed(with_tools):
    for request in map(json.loads, BILLED.read_text(encoding="utf-8").splitlines()):
        if bool(request["tools"]) == with_tools:
            messages = convert_to_messages([{"content": "", **message} for message in request["messages"]])
            counted = REQUEST_OVERHEAD + count_tokens(messages) + count_tools(request["tools"] or [])
            yield counted, request["prompt_tokens"]


@needs_billed_requests
def test_requests_without_tools_are_within_one_token_of_the_bill():
    errors = [abs(counted - billed) for counted, billed in counted_and_billed(with_tools=False)]
    print(f"{len(errors)} requests without tools: largest error {max(errors)} tokens")
    assert max(errors) <= 1


@needs_billed_requests
def test_requests_with_tools_have_a_median_error_of_five_percent_or_less():
    errors = [abs(counted - billed) / billed for counted, billed in counted_and_billed(with_tools=True)]
    print(f"{len(errors)} requests with tools: median error {median(errors):.1%}, largest {max(errors):.1%}")
    assert median(errors) <= 0.05


def test_chinese_is_not_counted_as_four_characters_a_token():
    text = "我们下周三去成都出差，请帮我订一间安静的房间。"
    assert len(text) / 2 < count_text(text) <= len(text)


@pytest.mark.parametrize("text", ["\ud83d", "\0", "<|endoftext|>"])
def test_odd_text_is_counted(text):
    assert count_text(text) > count_text("") == 0


@pytest.mark.parametrize("schema", [True, {"type": ["string", "null"]}, {"type": "array"}, {"$ref": "#/a"}])
def test_unusual_schemas_are_counted(schema):
    with_field = {"function": {"name": "f", "parameters": {"properties": {"a": schema}, "required": True}}}
    assert count_tools([with_field]) > count_tools([{"function": {"name": "f"}}]) > count_tools([]) == 0
