from functools import cache

import pytest

from memory_core.errors import InputError
from memory_core.lab.agent.agent import Listener
from memory_core.lab.agent.chats import Chats
from memory_core.lab.compare.asking import ask, mark_answer, questions_at
from memory_core.lab.compare.plan import first_turns
from memory_core.lab.compare.replay import continue_in_chat
from memory_core.lab.compare.saved import dump_comparison, load_comparison
from memory_core.lab.models.model_choice import ModelChoice
from memory_core.lab.storage.in_memory import MemoryStorage
from memory_core.lab.strategies.choice import parse_choice
from memory_core.lab.workspace.jobs import OWN_LIMITS
from memory_core.lab.workspace.questions import ask_all
from memory_core.logs.source import bundled
from tests.support.builders import LOCKER, LOOK_UP, chatter, compare, history, locker_script, run, said, script_of
from tests.support.endpoint import Reply, is_summary
from tests.support.programs import ROOT

STAND_IN = ModelChoice()
QUESTION = "What is my locker code?"
CALLS = [({"key": "lockers"}, "Row B is by the door. " * 40)]
SCRIPT = script_of(
    said("My locker code is 7315.", calls=CALLS), *chatter(7, words=60), tools=[LOOK_UP], facts=[LOCKER], greeting="Hi."
)
SPECS = [
    "keep-all",
    "trim:max_tokens=250",
    "delete:max_tokens=250,cut_to=0.5",
    "summarize:max_tokens=300,summary_tokens=40",
    "retrieve:max_tokens=450",
    "clear-tools:max_tokens=100,keep_results=0",
    "condense:fold_tokens=100,limit_tokens=400,cache_seconds=0",
]


@cache
def replayed(spec):
    return run(SCRIPT, spec)


def asked(result, turn, model=STAND_IN, text=QUESTION):
    return ask(result, turn, text, model, Listener())


@pytest.mark.parametrize("turn", [1, 5, 8])
@pytest.mark.parametrize("spec", SPECS)
def test_a_column_sends_what_its_strategy_would_send_in_chat(endpoint, spec, turn):
    endpoint.respond = lambda request: Reply("A summary." if is_summary(request) else "Noted.")
    asked(replayed(spec), turn, endpoint.model())
    from_the_column, endpoint.requests[:] = [history(request) for request in endpoint.requests], []

    so_far, chats = first_turns(SCRIPT, turn), Chats(MemoryStorage())
    entry = continue_in_chat(chats, so_far, run(so_far, spec).data, "Test")
    chats.send(entry.id, QUESTION, parse_choice(spec), endpoint.model())
    assert from_the_column == [history(request) for request in endpoint.requests]
    assert from_the_column[-1][-1]["content"] == QUESTION


@pytest.mark.parametrize("spec", SPECS)
def test_asking_the_next_message_at_any_turn_sends_what_the_run_sent(spec):
    result = replayed(spec)
    for turn in range(1, len(SCRIPT.turns)):
        answer = asked(result, turn, text=SCRIPT.turns[turn].user)
        assert answer.requests[0].usage.input_tokens == result.transcript.turns[turn].sent[0].request.usage.input_tokens


def test_a_run_with_a_real_models_replies_and_summaries_is_asked_without_paying_for_them_again(endpoint):
    endpoint.respond = lambda request: Reply("The code was 7315." if is_summary(request) else "Live reply.")
    specs = ("summarize:max_turns=3", SPECS[-1])
    saved = dump_comparison(compare(SCRIPT, *specs, model=endpoint.model(), replies="live"))
    endpoint.requests.clear()
    for candidate in load_comparison(saved.encode()).candidates:
        asked(candidate.run, 4, endpoint.model())
    summarised, condensed = (str(history(request)) for request in endpoint.requests)
    assert "The code was 7315." in summarised and "Live reply." in summarised and "Live reply." in condensed
    assert "topic d" not in summarised + condensed  # Turn 5 has not been said yet.


def test_a_comparison_saved_by_the_first_release_can_be_asked():
    [saved] = (ROOT / "tests/released/format-1/comparisons").iterdir()
    for candidate in load_comparison(saved.read_bytes()).candidates:
        assert asked(candidate.run, 1).said[-1].text


def test_asking_changes_nothing_in_the_comparison():
    comparison = compare(SCRIPT, *SPECS)
    before = dump_comparison(comparison)
    first, again = ([asked(one.run, 6).said[-1].text for one in comparison.candidates] for _time in range(2))
    assert first == again and dump_comparison(comparison) == before


def test_only_questions_whose_answers_have_been_said_are_offered_and_marked():
    script = script_of(*chatter(2), said("My locker code is 7315."), facts=[LOCKER])
    result = run(script)
    assert (questions_at(script, 2), questions_at(script, 3)) == ([], list(script.facts))
    assert mark_answer(result, 2, asked(result, 2)) is None
    assert mark_answer(result, 3, asked(result, 3, text="Something else?")) is None
    assert mark_answer(result, 3, asked(result, 3, text="what is my locker code?")).right


def test_an_answer_is_wrong_once_the_fact_is_cut_and_a_recorded_repeat_is_pointed_out():
    script = locker_script(5)
    repeated = script_of(*script.turns, said("Thanks.", "Your locker code is 7315."), facts=[LOCKER])
    result = run(repeated, "trim:max_turns=2")
    early, lost, echoed = (mark_answer(result, turn, asked(result, turn)) for turn in (1, 5, 6))
    assert (early.right, early.was_sent, early.only_repeated) == (True, True, False)
    assert (lost.right, lost.was_sent, lost.only_repeated) == (False, False, False)
    assert (echoed.right, echoed.was_sent, echoed.only_repeated) == (True, False, True)


def test_one_column_fails_without_the_others(endpoint):
    endpoint.respond = lambda request: Reply("no", status=400) if "7315" in str(request) else Reply("I do not know.")
    runs = [run(SCRIPT, spec) for spec in SPECS[:2]]
    job = ask_all(runs, 8, QUESTION, endpoint.model(), True, OWN_LIMITS, [])
    job.finished.wait()
    whole, trimmed = job.work.answers.values()
    assert whole.record is None and "refused" in whole.error
    assert (trimmed.record.said[-1].text, trimmed.error) == ("I do not know.", "")


@pytest.mark.parametrize("text", ["  ", "x" * (OWN_LIMITS.message_characters + 1)])
def test_an_empty_or_overlong_question_is_refused(text):
    with pytest.raises(InputError):
        ask_all([run(bundled("tutor"))], 1, text, STAND_IN, True, OWN_LIMITS, [])
