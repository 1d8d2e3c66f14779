import pytest

from memory_core.errors import InputError
from memory_core.scripts.bundled import NAMES, bundled
from memory_core.scripts.editing import edited, fact_rows, turn_rows
from memory_core.scripts.source import read_source
from tests.support.sample_scripts import PARCEL

SCRIPT = read_source(PARCEL.encode(), "parcel.yaml").pick(1)
NAN = float("nan")


@pytest.mark.parametrize("name", NAMES)
def test_applying_no_change_changes_nothing(name):
    script = bundled(name)
    assert edited(script, script.title, script.system, turn_rows(script), fact_rows(script)) == script


def test_tool_calls_and_facts_follow_their_turn_when_another_is_removed():
    added = {"turn": NAN, "user": "007", "assistant": None, "tools": None}
    fact = {"ask": "Where?", "expect": "Lyon | depot", "stale": NAN, "source": "4"}
    script = edited(SCRIPT, "T", "", [*turn_rows(SCRIPT)[1:], added], [fact, dict.fromkeys(fact)])
    assert script.turns[2] == SCRIPT.turns[3]
    assert (script.turns[3].user, script.turns[3].assistant) == ("007", None)
    assert [(fact.expect, fact.source) for fact in script.facts] == [(("Lyon", "depot"), (3,))]


@pytest.mark.parametrize("expect, source, cause", [("Paris", "", "no turn contains"), ("", "1", "no turn has")])
def test_a_fact_that_points_nowhere_is_refused(expect, source, cause):
    with pytest.raises(InputError, match=cause):
        edited(SCRIPT, "T", "", turn_rows(SCRIPT)[1:], [{"ask": "?", "expect": expect, "stale": "", "source": source}])
