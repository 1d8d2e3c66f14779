from itertools import groupby

import pytest

from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.measure.costing import request_rows, token_split
from memory_core.lab.measure.table_building import build_table
from memory_core.lab.measure.visibility import visibility
from memory_core.lab.report.sizes import panels_of, sizes_figure
from memory_core.lab.strategies.built_in import BUILT_IN
from memory_core.lab.strategies.choice import choose
from memory_core.middleware.tokens import count_tools
from tests.support.builders import (
    LOOK_UP,
    chatter,
    history,
    price,
    pricing,
    rows_of,
    run,
    run_live,
    said,
    script_of,
    speak_the_script,
    tokens_of,
    user_lines,
)
from tests.support.endpoint import Reply

SCRIPT = script_of(
    said("find both", calls=[({"n": 1}, "row " * 20), ({"n": 2}, "行" * 20)]),
    *chatter(2, words=20),
    said("and the third", "Here it is.", calls=[({"n": 3}, "row " * 20)]),
    system="Be brief.",
    greeting="Hello.",
    tools=[LOOK_UP],
)


@pytest.mark.parametrize(
    "strategy", [one for one in BUILT_IN if not one.name.startswith("langchain")], ids=lambda strategy: strategy.name
)
def test_the_table_and_the_chart_show_the_requests_that_the_model_received(endpoint, strategy):
    speak_the_script(endpoint, SCRIPT)
    settings = strategy.at_budget(120) | ({"limit_tokens": 200} if strategy.name == "condense" else {})
    result, requests = run_live(endpoint, SCRIPT, choose(strategy.name, **settings).spec)
    turns = [list(same) for _, same in groupby(requests, lambda request: user_lines(request)[-1])]
    rows = rows_of(result)
    for row, sent in zip(rows, turns, strict=True):
        sizes = [3 + count_tools(request["tools"]) + tokens_of(request["messages"]) for request in sent]
        assert (row.model_calls, row.input_tokens, row.largest_prompt) == (len(sent), sum(sizes), max(sizes))
        assert (row.token_source, row.reported_cached_tokens) == ("counted", None)
    by_request = request_rows(build_table(result.transcript), pricing())
    assert [(row.request, row.sent_tokens) for row in by_request] == [
        (number, tokens_of(history(request))) for number, request in enumerate(requests, 1)
    ]
    assert sum(row.cost_usd for row in by_request) == pytest.approx(sum(row.cost_usd for row in rows))
    assert any(row.action for row in rows) is bool(strategy.middleware)
    assert sum(token_split(result.transcript, result.transcript.turns[-1].sent[-1]).values()) == sizes[-1]

    candidates = Comparison("", {1: [result]}, pricing()).candidates
    for unit, measure in {"tokens": tokens_of, "messages": len}.items():
        bars, line = (list(trace.y) for trace in sizes_figure(panels_of(candidates), 100, [unit]).data[:2])
        received = [measure(history(sent[-1])) for sent in turns]
        assert line == [getattr(row, f"sent_{unit}") for row in rows] == received
        assert bars == [getattr(row, f"stored_{unit}") for row in rows]
        reply = {"role": "assistant", "content": "Here it is."}
        if strategy.removes or not strategy.middleware:
            assert bars[-1] == measure([*(one for one in history(requests[-1]) if one["content"] != "OK."), reply])


def test_reported_usage_is_used_and_its_cache_hits_are_shown_but_not_priced(endpoint):
    usage = {"prompt_tokens": 900, "completion_tokens": 40, "total_tokens": 940}
    endpoint.respond = lambda request: Reply("Fine.", usage=usage | {"prompt_tokens_details": {"cached_tokens": 800}})
    [row] = rows_of(run_live(endpoint, script_of("hello"))[0], pricing(price(cache_read=0)))
    assert (row.token_source, row.input_tokens, row.output_tokens) == ("reported", 900, 40)
    assert (row.cached_tokens, row.reported_cached_tokens, row.cost_usd) == (0, 800, pytest.approx(940e-6))


def test_time_is_given_only_for_a_real_model_s_replies(endpoint):
    script = script_of(said("recorded"), "left to the model")
    assert [row.seconds is None for row in rows_of(run(script, model=endpoint.model()))] == [True, False]
    assert [user_lines(request)[-1] for request in endpoint.requests] == ["left to the model"]
    assert [row.seconds for row in rows_of(run(script))] == [None, None]


@pytest.mark.parametrize(
    ("spec", "first_turn"),
    [
        ("keep-all", "seen"),
        ("trim:max_turns=2", "skipped"),
        ("delete:max_turns=2", "removed"),
        ("summarize:max_turns=2", "summarised"),
        ("clear-tools:max_tokens=50,keep_results=0", "results cleared"),
    ],
)
def test_what_became_of_a_turn(spec, first_turn):
    transcript = run(SCRIPT, spec).transcript
    assert [visibility(transcript, transcript.turns[index]) for index in (0, -1)] == [first_turn, "seen"]


def test_a_request_s_row_holds_what_was_stored_after_its_step():
    rows = request_rows(build_table(run(SCRIPT, "trim:max_turns=1").transcript), pricing())
    assert [(row.turn, row.stored_messages, row.action) for row in rows] == [
        (1, 5, ""),
        (1, 6, ""),
        (2, 8, "cut"),
        (3, 10, "cut"),
        (4, 13, "cut"),
        (4, 14, ""),
    ]
