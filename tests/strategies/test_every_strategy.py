import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory_core.strategies.choice import choose
from memory_core.strategies.registry import BUILT_IN
from tests.support.builders import history, locker_script, run_live, scripts_with_calls, speak_the_script
from tests.support.endpoint import history_problem, text_of

every_strategy = pytest.mark.parametrize("strategy", BUILT_IN[:6], ids=lambda strategy: strategy.name)


def at_budget(strategy, budget, variant=0):
    variants = list(strategy.sweep(budget))
    sized = {"max_tokens": budget} if "max_tokens" in strategy.settings.model_fields else {}
    return choose(strategy.name, **sized, **variants[variant % len(variants)]).spec


def current_turns(script):
    """For each request, the texts of its turn so far."""
    for turn in script.turns:
        texts = [turn.user]
        yield texts
        for step in turn.steps:
            texts = [*texts, "", *(call.result for call in step.calls)]
            yield texts


@every_strategy
@settings(max_examples=6)
@given(scripts_with_calls(4), st.integers(1, 250), st.integers(0, 3))
def test_calls_stay_with_their_results_and_the_current_turn_is_whole(endpoint, strategy, script, budget, variant):
    speak_the_script(endpoint, script)
    _, requests = run_live(endpoint, script, at_budget(strategy, budget, variant))
    for request, texts in zip(requests, current_turns(script), strict=True):
        assert history_problem(request["messages"]) is None
        assert [message["content"] or "" for message in history(request)[-len(texts) :]] == texts


@every_strategy
def test_facts_change_nothing_that_a_strategy_or_a_model_sees(endpoint, strategy):
    fact = {"ask": "Which one?", "source": 1, "expect": "unspoken answer", "stale": "unspoken mistake"}
    run_live(endpoint, locker_script(4, facts=[]), at_budget(strategy, 50))
    without_facts = list(endpoint.requests)
    run_live(endpoint, locker_script(4, facts=[fact]), at_budget(strategy, 50))
    assert endpoint.requests[: len(without_facts)] == without_facts
    assert history(endpoint.requests[-1])[-1]["content"] == "Which one?"
    assert not any("unspoken" in text_of(request) for request in endpoint.requests)
