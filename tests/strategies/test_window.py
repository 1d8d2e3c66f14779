from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

from memory_core.middleware.trim import Window
from tests.support.builders import (
    chatter,
    history,
    rows_of,
    run,
    run_live,
    said,
    script_of,
    scripts_with_calls,
    speak_the_script,
    tokens_of,
    user_lines,
)

SCRIPT = script_of(*chatter(6))
USERS = [turn.user for turn in SCRIPT.turns]


def turns_sent(requests):
    return [[USERS.index(line) + 1 for line in user_lines(request)] for request in requests]


@pytest.mark.parametrize(("name", "stored"), [("trim", [2, 4, 6, 8, 10, 12]), ("delete", [2, 4, 4, 4, 4, 4])])
def test_trim_leaves_the_state_whole_and_delete_shrinks_it(endpoint, name, stored):
    result, requests = run_live(endpoint, SCRIPT, f"{name}:max_turns=2")
    assert turns_sent(requests) == [[1], [1, 2], [2, 3], [3, 4], [4, 5], [5, 6]]
    assert [row.stored_messages for row in rows_of(result)] == stored
    assert [row.action for row in rows_of(result)] == ["", "", "cut", "cut", "cut", "cut"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("max_turns=3,keep_first=true", [[1], [1, 2], [1, 2, 3], [1, 3, 4], [1, 4, 5], [1, 5, 6]]),
        ("max_turns=4,cut_to=0.5", [[1], [1, 2], [1, 2, 3], [1, 2, 3, 4], [4, 5], [4, 5, 6]]),
        ("max_turns=2,cut_to=0", [[1], [1, 2], [3], [3, 4], [5], [5, 6]]),
        ("max_turns=2,max_tokens=1", [[1], [1, 2], [2, 3], [3, 4], [4, 5], [5, 6]]),
    ],
)
def test_settings_place_the_cut(endpoint, options, expected):
    assert turns_sent(run_live(endpoint, SCRIPT, f"trim:{options}")[1]) == expected


def test_the_budget_is_filled_to_the_token_and_excludes_the_system_prompt(endpoint):
    script = script_of(*chatter(3), system="rule " * 500)
    speak_the_script(endpoint, script)
    whole = tokens_of(history(run_live(endpoint, script)[1][-1]))
    assert turns_sent(run_live(endpoint, script, f"trim:max_tokens={whole}")[1])[-1] == [1, 2, 3]
    requests = run_live(endpoint, script, f"trim:max_tokens={whole - 1}")[1]
    assert turns_sent(requests)[-1] == [2, 3]
    assert all(request["messages"][0]["content"] == script.system for request in requests)


@pytest.mark.parametrize(
    ("spec", "flags"),
    [
        ("trim:max_tokens=50", [False, True, False]),
        ("summarize:max_tokens=50", [False, True, False]),
        ("trim:max_tokens=50,max_turns=1", [False, False, False]),
        ("keep-all", [False, False, False]),
    ],
)
def test_a_turn_that_alone_exceeds_the_budget_is_flagged(spec, flags):
    script = script_of(said("short"), said("long " * 80), said("short", "long reply " * 80))
    assert [row.over_budget for row in rows_of(run(script, spec))] == flags


@settings(max_examples=6)
@given(scripts_with_calls(), st.integers(40, 300), st.booleans(), st.sampled_from([1, 0.6, 0]))
def test_trim_and_delete_send_the_same_requests(endpoint, script, budget, keep_first, cut_to):
    speak_the_script(endpoint, script)
    options = f"max_tokens={budget},keep_first={keep_first},cut_to={cut_to}"
    assert run_live(endpoint, script, f"trim:{options}")[1] == run_live(endpoint, script, f"delete:{options}")[1]


@settings(max_examples=300)
@given(
    st.lists(st.lists(st.integers(1, 20), min_size=1, max_size=3), min_size=2, max_size=12),
    st.integers(1, 90),
    st.none() | st.integers(1, 6),
    st.booleans(),
    st.just(1) | st.floats(0, 1),
)
def test_the_cut_is_the_same_whether_or_not_earlier_cuts_were_deleted(turns, budget, max_turns, keep_first, cut_to):
    window = Window(
        max_tokens=budget,
        max_turns=max_turns,
        keep_first=keep_first,
        cut_to=cut_to,
        count_tokens=lambda messages: sum(len(m.text) for m in messages),
    )
    whole, stored = [], []
    for sizes in turns:
        for place, (size, following) in enumerate(pairwise([*sizes, 1])):
            id = str(len(whole))
            arrived = ToolMessage("x" * size, tool_call_id=id, id=id) if place else HumanMessage("x" * size, id=id)
            stored = window.fit([*stored, arrived])
            assert stored == window.fit([*whole, arrived])
            reply = AIMessage("x" * following, id=f"reply {id}")
            whole, stored = [*whole, arrived, reply], [*stored, reply]
