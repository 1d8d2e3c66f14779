import pytest

from tests.support.builders import LOOK_UP, rows_of, run_live, said, script_of, speak_the_script

SCRIPT = script_of(
    said("one", calls=[({"n": 1}, "A" + " row" * 40)]),
    said("two", calls=[({"n": 2}, "B" + " row" * 40)]),
    said("three", calls=[({"n": 3}, "C" + " row" * 40), ({"n": 4}, "D" + " row" * 40)]),
    system="rule " * 1000,
    tools=[LOOK_UP],
)


@pytest.mark.parametrize(
    ("options", "results"),
    [
        ("max_tokens=600,keep_results=0", ["A", "B", "C", "D"]),
        ("max_tokens=50,keep_results=0", ["[cleared]", "[cleared]", "C", "D"]),
        ("max_tokens=50,keep_results=3", ["[cleared]", "B", "C", "D"]),
    ],
)
def test_old_results_are_cleared_from_the_request_once_the_history_is_over_budget(endpoint, options, results):
    speak_the_script(endpoint, SCRIPT)
    result, requests = run_live(endpoint, SCRIPT, f"clear-tools:{options}")
    assert [m["content"].split()[0] for m in requests[-1]["messages"] if m["role"] == "tool"] == results
    assert result.transcript.messages(result.transcript.stored) == result.transcript.said
    assert (rows_of(result)[-1].action == "cut") is ("[cleared]" in results)
