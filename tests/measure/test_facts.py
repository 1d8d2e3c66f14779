import json
import re

import pytest

from memory_core.lab.compare.saved import is_consistent
from memory_core.lab.strategies.registry import DEFAULT_NAMES
from memory_core.logs.script import Script
from memory_core.logs.source import bundled
from tests.support.builders import LOCKER, chatter, locker_script, rows_of, run, run_live, said, script_of, user_lines
from tests.support.endpoint import Reply

CODE = said("My locker code is 7315.")


def followed(spec, *turns, **fact):
    """The status at each turn, and then at the question."""
    [found] = run(script_of(*turns, facts=[LOCKER | fact]), spec).facts
    return " ".join([*found.by_turn, found.status]), found.lost_at


def test_a_fact_is_unsaid_then_sent_then_lost():
    assert followed("trim:max_turns=2", *chatter(1), CODE, *chatter(2)) == ("unsaid sent sent lost lost", 4)


def test_a_fact_can_be_lost_by_its_own_question():
    assert followed("trim:max_turns=2", CODE, *chatter(1)) == ("sent sent lost", 3)


def test_a_fact_in_a_reply_is_unsaid_until_the_next_request():
    assert followed("keep-all", said("Pick a code.", "Use 7315."), *chatter(1)) == ("unsaid sent sent", None)


def test_a_summary_or_a_later_message_carries_it():
    assert followed("summarize:max_turns=2", CODE, *chatter(2)) == ("sent sent carried carried", None)
    assert followed("trim:max_turns=2", CODE, *chatter(2), said("Again: 7315.")) == (
        "sent sent lost carried carried",
        None,
    )


def test_a_recorded_reply_carries_it_only_if_it_was_still_kept_then():
    echo = said("Which was it?", "It was 7315.")
    assert followed("trim:max_turns=2", CODE, echo, said("Once more?", "7315.")) == ("sent sent carried carried", None)
    assert followed("trim:max_turns=2", CODE, *chatter(1), echo) == ("sent sent lost lost", 3)


def test_a_recorded_call_carries_it_only_if_it_was_still_kept_then():
    call = said("Open it.", calls=[({"code": "7315"}, "opened")])
    assert followed("trim:max_turns=2", CODE, call)[0] == "sent sent carried"
    assert followed("trim:max_turns=2", CODE, *chatter(1), call)[0] == "sent sent lost lost"


@pytest.mark.parametrize(("args", "status"), [({"code": "7315"}, "lost"), ({"owner": "me"}, "carried")])
def test_a_result_brings_a_lost_fact_back_unless_it_only_echoes_the_recorded_call(args, status):
    call = said("Open it.", "Locker 7315 is open.", calls=[(args, "opened 7315")])
    assert followed("trim:max_turns=2", CODE, *chatter(1), call)[0] == f"sent sent {status} {status}"


@pytest.mark.parametrize(
    ("repeat", "status"), [(said("Which?", "It was 7315."), "lost"), (said("It is 7315.", "Yes, 7315."), "carried")]
)
def test_a_summary_of_a_recorded_reply_counts_only_if_that_reply_did(endpoint, repeat, status):
    endpoint.queue = [Reply("Nothing yet.")] * 2
    endpoint.respond = lambda request: Reply(f"The code is 7315, as of request {len(endpoint.requests)}.")
    script = script_of(CODE, *chatter(1), repeat, *chatter(1), facts=[LOCKER])
    [fact] = run(script, "summarize:max_turns=1", endpoint.model()).facts
    assert "7315" in user_lines(endpoint.requests[-1])[0]
    assert (*fact.by_turn, fact.status) == ("sent", "lost", status, status, status)


def test_only_the_outdated_value_is_stale():
    turns = (said("My locker code is 1111."), CODE, *chatter(2))
    assert followed("trim:max_turns=3,keep_first=true", *turns, stale="1111") == ("unsaid sent sent stale stale", 4)


@pytest.mark.parametrize(("name", "status"), [("summarize", "unknown"), ("trim", "lost")])
def test_without_expected_text_a_summarised_source_is_unknown(name, status):
    assert followed(f"{name}:max_turns=2", CODE, *chatter(2), expect=[], source=1)[0] == f"sent sent {status} {status}"


def test_every_source_turn_must_be_sent():
    assert followed("trim:max_turns=3", *chatter(3), expect=[], source=[1, 3])[0] == "unsaid unsaid sent lost"


def test_a_cleared_result_is_no_longer_sent():
    turns = (said("Look.", calls=[({}, "code 7315")]), *chatter(1))
    assert followed("clear-tools:max_tokens=1,keep_results=0", *turns)[0] == "sent lost lost"


@pytest.mark.parametrize(("later", "status"), [("那是2012年的事", "lost"), ("对，１２楼", "carried")])
def test_matching_respects_word_boundaries_in_chinese(later, status):
    assert followed("trim:max_turns=2", said("我住12楼"), said(later), expect="12")[0] == f"sent sent {status}"


def test_a_question_that_names_the_answer_does_not_carry_it():
    assert followed("trim:max_turns=1", CODE, ask="Is my code 7315?")[0] == "sent lost"


def test_what_a_live_model_never_said_is_not_counted_as_forgotten(endpoint):
    result, _ = run_live(endpoint, script_of(said("Pick a code.", "Use 7315."), facts=[LOCKER]))
    assert (result.facts[0].status, result.checks.facts, result.checks.losses) == ("unsaid", 0, 0)


@pytest.mark.parametrize(
    ("reply", "answered", "outdated"),
    [("7315.", True, False), ("Was 1111, now 7315.", True, False), ("1111.", False, True), ("73150", False, False)],
)
def test_the_answer_is_judged_apart_from_the_status(endpoint, reply, answered, outdated):
    endpoint.respond = lambda request: Reply(reply)
    script = script_of(CODE, facts=[LOCKER | {"stale": "1111"}, {"ask": "Anything?", "source": 1}])
    judged, open_ended = run(script, model=endpoint.model()).facts
    assert (judged.status, judged.answered, judged.outdated) == ("sent", answered, outdated)
    assert open_ended.answered is None


def test_the_stand_in_s_answers_are_not_judged():
    assert run(locker_script(1)).facts[0].answered is None


@pytest.mark.parametrize("name", ["delete", "summarize"])
def test_questions_do_not_see_each_other_move_the_thread_or_cost(endpoint, name):
    facts = [LOCKER, {"ask": "And the first topic?", "source": 2}]
    asked = run(locker_script(3, facts=facts), f"{name}:max_turns=2", endpoint.model())
    first, second = map(user_lines, endpoint.agent_requests)
    assert (first[-1], second[-1]) == (facts[0]["ask"], facts[1]["ask"])
    assert first[:-1] == second[:-1]
    assert first[-2] == asked.script.turns[-1].user
    assert rows_of(asked) == rows_of(run(locker_script(3, facts=[]), f"{name}:max_turns=2", endpoint.model()))


def test_statuses_do_not_depend_on_which_names_and_numbers_a_script_holds():
    details = ["Maria", "Porto", "48213", "7315", "Lucas", "9042"]
    lines = ["My name is {}.", "I live in {}.", "The order is {}.", "My code is {}.", "Ask for {}.", "It cost {}."]
    turns = [said(line.format(detail) + " And so on." * 3) for line, detail in zip(lines, details, strict=True)]
    script = script_of(*turns, *chatter(2), facts=[{"ask": "Which?", "expect": detail} for detail in details])
    text = script.model_dump_json()
    for old, new in zip(details, ["Elena", "Paris", "90577", "2684", "Peter", "1358"], strict=True):
        text = text.replace(old, new)
    renamed = Script.model_validate(json.loads(text))
    seen = set()
    for name in DEFAULT_NAMES[1:]:
        spec = f"{name}:max_turns=5" + (",summary_tokens=30" if name == "summarize" else "")
        before, after = ([(*f.by_turn, f.status) for f in run(one, spec).facts] for one in (script, renamed))
        assert before == after
        seen |= {statuses[-1] for statuses in before}
    assert seen == {"sent", "carried", "lost"}


@pytest.mark.parametrize("name", ["support", "trip-zh"])
def test_renaming_a_bundled_script_leaves_every_status_as_it_was(name):
    # Of as many tokens, or a budget could be reached a turn sooner.
    names = {"Marta": "Petra", "Okafor": "Adeyemi", "Doncaster": "Hartwell", "Pemberton": "Wetherby", "大理": "丽江"}
    digits = str.maketrans("123456789", "369258147")

    def renamed(value):
        if isinstance(value, dict):
            return {key: renamed(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [renamed(item) for item in value]
        if isinstance(value, str):
            return re.sub("|".join(names), lambda found: names[found[0]], value).translate(digits)
        return value

    scripts = bundled(name), Script.model_validate(renamed(bundled(name).model_dump()))
    assert scripts[0].facts != scripts[1].facts
    for strategy in ("trim", "summarize:summary_tokens=399"):  # The default's summaries are recorded ones.
        before, after = ([(*fact.by_turn, fact.status) for fact in run(one, strategy).facts] for one in scripts)
        assert before == after


def test_a_fact_that_was_used_is_checked_at_that_request_and_gets_no_question(endpoint):
    use = said("Open it.", calls=[({"key": "the blue one"}, "opened")])
    facts = [{"ask": "Which key?", "expect": "blue", "used_at": (3, 1)}, LOCKER]
    script = script_of(said("Take the blue key."), CODE, use, *chatter(2), facts=facts)
    for spec, status, lost_at in [("trim:max_turns=3", "sent", None), ("trim:max_turns=2", "lost", 3)]:
        result = run(script, spec, endpoint.model())
        used, asked = result.facts
        assert (used.status, used.lost_at, used.question, used.request, asked.question) == (status, lost_at, None, 2, 0)
        assert used.by_request == ("sent", "sent")
        assert is_consistent(script, result.data)
    assert [user_lines(request)[-1] for request in endpoint.requests] == [LOCKER["ask"]] * 2


def test_an_echo_in_the_source_s_own_turn_does_not_count():
    calls = [({}, "code 7315"), ({}, "nothing"), ({}, "nothing"), ({"code": "7315"}, "opened")]
    steps = [{"calls": [{"name": "look_up", "args": args, "result": result}]} for args, result in calls]
    script = script_of({"user": "Open it.", "steps": steps, "assistant": "Done."}, facts=[LOCKER])
    [fact] = run(script, "langchain-clear:trigger=1,keep=1").facts
    assert (fact.by_request, fact.status, fact.only_echo) == (("unsaid", "sent", "lost", "lost", "lost"), "lost", True)


def test_one_loss_has_one_turn_as_a_fact_and_as_a_needed_value():
    use = said("Open it.", calls=[({"code": "7315"}, "opened")])
    result = run(script_of(CODE, *chatter(1), use, *chatter(2), use, facts=[LOCKER]), "trim:max_turns=2")
    assert [result.facts[0].lost_at, *(value.dropped_at for value in result.needed)] == [3, 3, 3]
    assert result.facts[0].only_echo


@pytest.mark.parametrize(
    ("spec", "at_risk"),
    [("keep-all", [False, False]), ("trim:max_turns=9", [False, False]), ("trim:max_turns=1", [True, False])],
)
def test_only_a_check_that_a_cut_could_have_failed_is_at_risk(spec, at_risk):
    use = said("Open locker A100.", calls=[({"code": "7315", "locker": "A100"}, "opened")])
    facts = [{"ask": "Which?", "expect": value, "used_at": (2, 1)} for value in ("7315", "A100")]
    result = run(script_of(CODE, use, facts=facts), spec)
    assert [fact.at_risk for fact in result.facts] == [value.at_risk for value in result.needed] == at_risk


def test_the_stand_in_s_quotes_carry_nothing():
    result = run(script_of(CODE["user"], LOCKER["ask"], facts=[LOCKER]), "trim:max_turns=2")
    assert ("7315" in result.transcript.said[-1].text, result.facts[0].status) == (True, "lost")
