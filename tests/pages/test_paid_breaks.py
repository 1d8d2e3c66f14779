"""A run with a real model has the breaks that its page is priced with."""

import pytest

from memory_core.lab.ui import replays
from memory_core.logs.script_files import script_to_yaml
from tests.support.builders import locker_script

CHAT = script_to_yaml(locker_script(4, words=60))


@pytest.fixture
def plans(monkeypatch):
    """The plans that the pages ask to have run."""
    asked, run_plan = [], replays.run_plan
    monkeypatch.setattr(replays, "run_plan", lambda plan, *args: asked.append(plan) or run_plan(plan, *args))
    return asked


def test_tune_confirms_with_the_breaks_that_it_tuned_on(open_page, uploaded, endpoint, plans):
    name = uploaded("chat.yaml", CHAT)
    page = open_page("tune", script=name, pauses="0.5").after_jobs().goto(tune_tab="real").use(endpoint)
    assert "a break on 50% of turns" in page.text
    assert plans[-1].paid and plans[-1].pricing.pauses == 0.5


def test_compare_pays_for_the_breaks_in_force_and_does_not_ask_again_for_others(open_page, uploaded, endpoint, plans):
    name = uploaded("chat.yaml", CHAT)
    page = open_page("compare", script=name, strategies="condense", pauses="0.5").use(endpoint)
    page.click("Run with the real model").after_jobs()
    assert [task.breaks.share for task in plans[-1].tasks if task.choice.name == "condense"] == [0.5]
    paid_for = len(endpoint.requests)
    page.goto(pauses="0.2")
    assert "a break on 20% of turns" in page.text and "This run asks" not in page.text
    assert len(endpoint.requests) == paid_for
