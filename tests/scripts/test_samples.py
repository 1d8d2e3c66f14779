from pathlib import Path

import pytest

SAMPLES = Path(__file__).parents[3] / "shared" / "samples"

pytestmark = pytest.mark.skipif(not SAMPLES.is_dir(), reason="the folder of public samples is absent")


@pytest.mark.parametrize(
    ("name", "format_name", "readable"),
    [
        ("anthropic-parallel.json", "Anthropic messages", 1),
        ("anthropic-thinking.json", "Anthropic messages", 1),
        ("billed-prompt-tokens.jsonl", "OpenAI messages", 35),
        ("chatgpt-branches.json", "ChatGPT export", 1),
        ("chatgpt-browsing.json", "ChatGPT export", 2),
        ("claude-export.json", "Claude export", 2),
        ("langchain-messages.json", "LangChain messages", 1),
        ("openai-fine-tuning.jsonl", "OpenAI messages", 4),
        ("openai-parallel.jsonl", "OpenAI messages", 6),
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


def test_a_talk_between_two_people_is_refused(refusal):
    assert "between a user and an assistant" in refusal((SAMPLES / "locomo-3.json").read_bytes())
