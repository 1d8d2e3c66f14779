"""LangChain's own middleware, which unlike ours acts within a turn."""

from pathlib import Path

import pytest

from memory_core.logs.reader import read_conversations
from tests.support.builders import rows_of, run


def script(name):
    return read_conversations((Path(__file__).parent / "inputs" / name).read_bytes(), name).conversations[0].script


@pytest.mark.parametrize(
    ("spec", "tokens", "largest"), [("keep-all", 235_422, None), ("langchain-clear:trigger=2000,keep=2", 44_322, 1_582)]
)
def test_results_are_cleared_within_one_long_turn(spec, tokens, largest):
    [row] = rows_of(run(script("one-turn-40-calls.json"), spec))
    assert row.input_tokens == tokens
    assert largest in (None, row.largest_prompt)


def test_one_long_turn_is_summarised_as_it_goes():
    [row] = rows_of(run(script("one-turn-40-calls.json"), "langchain-summarize:trigger=2000,keep=4"))
    assert row.action == "summarised"
    assert row.largest_prompt < 2000


@pytest.mark.parametrize(("more", "status"), [("", "lost"), (",exclude_tools=load_rules", "sent")])
def test_an_exempt_tools_result_is_kept(more, status):
    assert run(script("keep-one-tool.json"), f"langchain-clear:trigger=500,keep=2{more}").facts[0].status == status
