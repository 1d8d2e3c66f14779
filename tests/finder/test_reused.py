"""The finder takes facts from what the agent reused."""

from memory_core.finder import find_facts, with_found_facts
from memory_core.lab.compare.replay import replay
from memory_core.lab.compare.run import Run
from memory_core.lab.compare.task import Task
from memory_core.lab.strategies.choice import parse_choice
from memory_core.logs.script import Script


def step(result="ok", **args):
    return {"calls": [{"name": "run", "args": args, "result": result}]}


def turn(*steps, user="go on", reply="Done."):
    return {"user": user, "steps": steps, "assistant": reply}


LISTING = '{"file": "/srv/app/billing.py", "ticket": "TK-4471", "title": "Refunds fail on Sundays"}'
SCRIPT = Script(
    turns=[
        turn(step(LISTING), user="My account is AC-90210."),
        turn(step(account="AC-90210")),
        turn(step(), step(command="cat /srv/app/billing.py")),
        turn(reply="That was “Refunds fail on Sundays”."),
        turn(step(ticket="TK-4471"), reply="I closed TK-4471."),
    ]
)


def run(spec):
    script = with_found_facts(SCRIPT)
    result = Run(script, replay(Task(script, parse_choice(spec))))
    assert not result.error
    return result


def test_reuse_is_found_at_its_request_and_needed_values_are_not_counted_again():
    facts = find_facts(SCRIPT)
    assert [(fact.expect, fact.source, fact.used_at) for fact in facts] == [
        (("/srv/app/billing.py",), (1,), (3, 2)),
        (("Refunds fail on Sundays",), (1,), (4, 1)),
    ]
    assert all(fact.expect[0] in fact.quote and fact.quote in LISTING for fact in facts)
    assert [value.value for value in run("keep-all").needed] == ["AC-90210", "TK-4471"]


def test_a_reused_value_is_judged_where_it_was_used_and_costs_no_question():
    trimmed = run("trim:max_turns=3")
    assert [fact.kept for fact in trimmed.facts] == [True, False] and not trimmed.data.questions


def test_what_the_agent_made_up_or_had_just_read_needed_no_memory():
    made_up = [turn(step("Wrote #ff00a12 at 100px", css="#ff00a12 100px")), turn(step(css="a #ff00a12 100px"))]
    just_read = [turn(step(LISTING), step(command="cat /srv/app/billing.py"))]
    assert find_facts(Script(turns=made_up)) == find_facts(Script(turns=just_read)) == ()


def test_a_huge_result_gives_a_short_quote():
    result = " ".join(f"/data/part/file{number}.csv" for number in range(10_000))
    [fact] = find_facts(Script(turns=[turn(step(result)), turn(step(command="head /data/part/file9123.csv"))]))
    assert fact.expect == ("/data/part/file9123.csv",) and len(fact.quote) < 130


def test_values_that_can_only_be_lost_together_are_one_check():
    both = {"calls": [*step("TK-4471")["calls"], *step("TK-9902")["calls"]]}
    assert len(find_facts(Script(turns=[turn(both), turn(reply="I closed TK-4471 and TK-9902.")]))) == 1
