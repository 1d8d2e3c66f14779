from tests.support.builders import LOOK_UP, history, run_live, said, script_of, speak_the_script, tokens_of
from tests.support.endpoint import is_summary, text_of

CLEAR = "clear-tools:max_tokens=50,keep_results=0"
SCRIPT = script_of(*(said(f"Find item {n}.", calls=[({"n": n}, "row " * 100)]) for n in range(12)), tools=[LOOK_UP])


def sent(endpoint, spec):
    speak_the_script(endpoint, SCRIPT)
    return run_live(endpoint, SCRIPT, spec)[1]


def test_a_summary_waits_until_the_cleared_history_is_over_budget(endpoint):
    sent(endpoint, "summarize:max_tokens=300,summary_tokens=30")
    alone = sum(map(is_summary, endpoint.requests))
    requests = sent(endpoint, f"{CLEAR}+summarize:max_tokens=300,summary_tokens=30")
    summaries = [text_of(request) for request in endpoint.requests if is_summary(request)]
    assert 0 < len(summaries) < alone / 2
    assert "[cleared]" in text_of(requests[-1])
    assert "summary of the conversation" in text_of(requests[-1])
    assert max(tokens_of(history(request)) for request in requests) <= 300
    assert not any("[cleared]" in summary for summary in summaries), "the summariser reads the real results"


def test_delete_counts_a_cleared_result_as_its_placeholder(endpoint):
    alone, stacked = (sent(endpoint, f"{first}delete:max_tokens=300")[-1] for first in ("", f"{CLEAR}+"))
    assert len(history(stacked)) > 2 * len(history(alone))
    assert 250 < tokens_of(history(stacked)) <= 300
