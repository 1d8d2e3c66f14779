"""Public logs are read rightly, when the folder of samples is there."""

import json
from pathlib import Path

import pytest

SAMPLES = Path(__file__).parents[3] / "shared" / "samples"

pytestmark = pytest.mark.skipif(not SAMPLES.is_dir(), reason="the folder of public samples is absent")


@pytest.mark.parametrize(
    ("name", "format_name", "readable"),
    [
        ("anthropic-parallel.json", "Anthropic messages", 1),
        ("anthropic-thinking.json", "Anthropic messages", 1),
        ("billed-prompt-tokens.jsonl", "OpenAI messages", 26),
        ("chatgpt-branches.json", "ChatGPT export", 1),
        ("chatgpt-browsing.json", "ChatGPT export", 2),
        ("claude-export.json", "Claude export", 2),
        ("langchain-messages.json", "LangChain messages", 1),
        ("openai-fine-tuning.jsonl", "OpenAI messages", 4),
        ("openai-parallel.jsonl", "OpenAI messages", 5),
        ("sharegpt-tools-zh.json", "ShareGPT", 30),
        ("tau-airline-50.json", "OpenAI messages", 50),
    ],
)
def test_public_files_load(read, name, format_name, readable):
    reading = read((SAMPLES / name).read_bytes())
    assert (reading.format, sum(bool(one.script) for one in reading.conversations)) == (format_name, readable)


def test_two_formats_of_one_conversation_agree(read, script_of):
    original = read((SAMPLES / "tau-airline-50.json").read_bytes()).conversations[0].script
    assert script_of((SAMPLES / "langchain-messages.json").read_bytes()) == original


def shape(script):
    return len(script.turns), sum(len(step.calls) for turn in script.turns for step in turn.steps)


@pytest.mark.parametrize(
    ("name", "shapes", "tools", "billed_input"),
    [
        ("langgraph-agent-runs.jsonl", [(2, 27), (2, 13), (2, 17)], 0, None),
        ("langsmith-trace.jsonl", [(1, 3)], 2, 3145),
        ("langfuse-langgraph.json", [(1, 1)], 1, 60 + 108),
        ("langfuse-otel.json", [(2, 3)], 5, 1184),
    ],
)
def test_traces_give_their_turns_calls_tools_and_bill(read, name, shapes, tools, billed_input):
    scripts = [one.script for one in read((SAMPLES / name).read_bytes()).conversations]
    assert list(map(shape, scripts)) == shapes
    assert (len(scripts[0].tools), scripts[0].billed and scripts[0].billed.input_tokens) == (tools, billed_input)


def test_instructions_sent_in_the_users_name_are_not_the_users(script_of):
    script = script_of((SAMPLES / "langfuse-langgraph.json").read_bytes())
    assert (script.system, script.turns[0].user) == ("Be helpful!", "Search the web for 'example' and summarize.")


def test_locomo_keeps_every_message_and_its_sessions_dates(read):
    samples = json.loads((SAMPLES / "locomo-3.json").read_bytes())
    talks = [sample["conversation"] for sample in samples]
    for talk, found in zip(talks, read([{"conversation": talk} for talk in talks]).conversations, strict=True):
        messages = [message for session in talk.values() if isinstance(session, list) for message in session]
        texts = [text for turn in found.script.turns for text in turn.texts() if text]
        assert all(f"{m['speaker']}: {m['text']}" in text for m, text in zip(messages, texts, strict=True))
    pauses = [turn.pause for turn in read(samples).conversations[0].script.turns if turn.pause]
    assert (len(pauses), pauses[0]) == (18, 17 * 86400 - 42 * 60)
