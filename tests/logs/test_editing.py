"""Edits to an upload's turns and facts are applied, merged and kept consistent."""

from pathlib import Path

import pytest

from memory_core.errors import InputError
from memory_core.lab.compare.plan import script_to_replay
from memory_core.lab.workspace.editing import Edit, FactRow, file_name, retyped_turn
from memory_core.logs.script_files import script_to_yaml
from memory_core.logs.source import NAMES, bundled, open_source, read_sources
from tests.support.sample_scripts import PARCEL

START = Edit(script=read_sources([("parcel.yaml", PARCEL.encode())]).pick(1))
TURNS = START.script.turns


def typed(ask, expect="", source=""):
    return FactRow().retyped({"ask": ask, "expect": expect, "source": source})


def adding(edit, *rows):
    """From a tab that was opened at the start."""
    return edit.with_facts(TURNS, START.rows, [*START.rows, *rows])


def asked(edit):
    return {fact.ask: edit.script.source_turns(fact) for fact in edit.script.facts[2:]}


@pytest.mark.parametrize("name", NAMES)
def test_applying_no_change_changes_nothing(name):
    edit = Edit(script=bundled(name).model_copy(update={"reviewed": True}))
    rows, turns = [row.retyped(row.cells) for row in edit.rows], edit.script.turns
    retyped = [retyped_turn(turn, {}) for turn in turns]
    assert edit.with_facts(turns, edit.rows, rows).with_turns(turns, retyped).script == edit.script


def test_tool_calls_and_facts_follow_their_turn_when_another_is_removed():
    edit = adding(START, typed("Where?", "Lyon | depot", "4"), typed("Order?", source="1"))
    edit = edit.with_turns(TURNS, [None, *TURNS[1:], retyped_turn(None, {"user": "007"})])
    assert edit.script.turns[2] == TURNS[3]
    assert (edit.script.turns[3].user, edit.script.turns[3].assistant) == ("007", None)
    assert asked(edit) == {"Where?": (3,)}
    assert [row.problem(edit.script) for row in edit.unfinished] == ["The turn that it was said in has been deleted."]


def test_retyping_a_turn_keeps_its_pause_and_its_calls():
    turn = TURNS[3].model_copy(update={"pause": 90.0})
    assert retyped_turn(turn, {"user": "Well?"}) == turn.model_copy(update={"user": "Well?"})


@pytest.mark.parametrize(
    "bad, cause",
    [
        (typed("City?", "Paris"), "No turn contains “Paris”."),
        (typed("Order?", "48231", "1"), "Turn 1 does not contain “48231”."),
        (typed("City?", source="9"), "No turn has the number 9."),
        (typed("City?", source="two"), "No turn has the number two."),
        (typed("City?"), "It needs a right answer."),
        (typed(" ", "Lyon"), "It needs a question."),
    ],
)
def test_a_bad_fact_is_kept_apart_and_holds_up_no_other(bad, cause):
    edit = adding(START, bad, typed("Order?", "48213"))
    assert asked(edit) == {"Order?": (1,)}
    assert [row.problem(edit.script) for row in edit.unfinished] == [cause]


def test_a_fact_waits_while_its_words_are_gone_from_the_turns():
    changed = [TURNS[0], retyped_turn(TURNS[1], {"user": "It was for me."}), *TURNS[2:]]
    edit = START.with_turns(TURNS, changed)
    assert [row.expect for row in edit.unfinished] == [("aunt",)]
    assert {*edit.with_turns(changed, TURNS).script.facts} == {*START.script.facts}


@pytest.mark.parametrize(
    "fact, is_checked",
    [
        ("expect: FH-1, quote: It is FH-1.", False),
        ("expect: FH-3, quote: It is FH-2., origin: found", False),
        ("expect: the second, quote: It is FH-2.", True),
        ("expect: the second", True),
    ],
)
def test_a_files_fact_is_left_out_when_its_words_have_changed_but_may_be_reworded(fact, is_checked):
    text = f"turns: [It is FH-2., Bye.]\nfacts: [{{ask: Which, source: 1, {fact}}}]"
    source = read_sources([("a.yaml", text.encode())])
    script, [note] = source.pick(1), source.notes()
    assert ("checked whole" if is_checked else "left out") in note
    edited = Edit(script=script).with_turns(script.turns, [script.turns[0]]).script
    assert script_to_replay(script, True).facts == edited.facts == (script.facts if is_checked else ())


def test_a_second_tabs_edits_are_laid_over_the_firsts():
    first = adding(START, typed("Order?", "48213")).with_turns(TURNS, [*TURNS[:2], None, TURNS[3]])
    first = first.with_turns(first.script.turns, [*TURNS[:2], retyped_turn(TURNS[3], {"user": "Well?"})])
    both = adding(first, typed("Gift?", source="2"))
    both = both.with_turns(TURNS, [retyped_turn(TURNS[0], {"assistant": "Oh."}), *TURNS[1:]])
    assert asked(both) == {"Order?": (1,), "Gift?": (2,)}
    assert [(turn.user, turn.assistant) for turn in both.script.turns] == [
        (TURNS[0].user, "Oh."),
        (TURNS[1].user, TURNS[1].assistant),
        ("Well?", TURNS[3].assistant),
    ]


def test_a_stale_tab_changes_the_turn_that_it_shows_and_no_other():
    first = START.with_turns(TURNS, [*TURNS[:2], None, TURNS[3]])
    first = first.with_turns(first.script.turns, [*TURNS[:2], retyped_turn(TURNS[3], {"user": "Well?"})])
    both = first.with_turns(TURNS, [*TURNS[:3], retyped_turn(TURNS[3], {"assistant": "In Lyon."})])
    assert [(turn.user, turn.assistant) for turn in both.script.turns[2:]] == [("Well?", "In Lyon.")]


def test_a_found_fact_becomes_the_users_own_only_when_changed():
    found = FactRow(ask="Order?", expect=("48213",), source=(1,), origin="found", quote="48213", used_at=(4, 1))
    assert found.retyped(found.cells) == found
    assert found.retyped({"ask": "Which order?"}) == typed("Which order?", "48213", "1")


def test_the_last_turn_cannot_be_deleted():
    with pytest.raises(InputError, match="at least one turn"):
        START.with_turns(TURNS, [None] * 4)


@pytest.mark.parametrize("title, name", [("../Q3: refunds", "q3-refunds"), ("订单", "订单"), ("?!", "script")])
def test_a_download_is_named_after_its_script(title, name):
    assert file_name(title) == f"{name}.yaml"


def edited(edit, row, text):
    turns = list(edit.script.turns)
    turns[row] = retyped_turn(turns[row], {"user": text})
    return edit.with_turns(edit.script.turns, turns)


@pytest.mark.parametrize("is_accepted", [False, True])
@pytest.mark.parametrize(
    ("said", "detail", "kept"),
    [
        ("My order for Oda Brenn is FH-20931.", "for Oda Brenn ", "FH-20931"),
        ("王小明的订单号是FH-20931。", "王小明的", "FH-20931"),
        ("My order is FH-20931 and my locker code is 7315.", " and my locker code is 7315", "FH-20931"),
    ],
)
def test_text_that_is_edited_out_leaves_the_facts_too(said, detail, kept, is_accepted):
    script = script_to_replay(
        read_sources([("", f"User: {said}\nAI: Noted.\nUser: Bye.\nAI: Bye.".encode())]).pick(1), True
    )
    edit = Edit(script=script)
    edit = edit.with_facts(script.turns, edit.rows, [row.retyped({"accept": is_accepted}) for row in edit.rows])
    secret = detail.strip("的 ").split()[-1]
    assert any(secret in row.quote for row in edit.rows)
    edit = edited(edit, 0, said.replace(detail, ""))
    assert secret not in script_to_yaml(edit.script)
    assert not any(secret in row.quote + row.ask for row in edit.rows)
    assert (kept,) in [fact.expect for fact in edit.script.facts]


def test_text_that_is_edited_out_leaves_a_logged_summary_too():
    edit = Edit(script=open_source(Path(__file__).with_name("inputs") / "pi-compacted.jsonl").pick(1))
    script = edited(edit, 0, "Read stock sheet 0.").script
    assert "48213" in edit.script.as_ran.texts[0].text
    assert "48213" not in script_to_yaml(script)
    assert script.as_ran.texts[0].text.startswith("Work so far: stock sheets were read")
