"""Data written by each released format must open, whole, for ever. Never regenerate tests/released."""

import shutil

import pytest

from memory_core.lab.agent.agent import Listener
from memory_core.lab.agent.chats import Chats
from memory_core.lab.compare.asking import ask
from memory_core.lab.compare.plan import script_to_replay
from memory_core.lab.compare.replay import continue_in_chat
from memory_core.lab.compare.saved import SavedFolder, load_comparison
from memory_core.lab.measure.costing import turn_rows
from memory_core.lab.measure.prices import list_pricing
from memory_core.lab.models.model_choice import ModelChoice
from memory_core.lab.storage.checkpointers import open_storage
from memory_core.lab.workspace.jobs import OWN_LIMITS
from memory_core.lab.workspace.uploads import Uploads
from memory_core.logs.source import open_source
from tests.support.endpoint import text_of
from tests.support.programs import ROOT
from tests.support.talk import Talk, system_of, user_lines


def restore(name, home):
    shutil.copytree(ROOT / "tests" / "released" / name, home)


def test_a_thread_opens_whole_and_goes_on(home, endpoint):
    restore("format-1", home)
    chats = Chats(open_storage("sqlite"))
    (entry,) = chats.catalogue.entries()
    talk = Talk(chats, endpoint.model(), id=entry.id)
    assert (entry.title, entry.strategy) == ("Format 1", "summarize:max_turns=3")
    assert list(entry.waiting.values()) == ["Are you there?"]
    assert talk.asked[2:] == ["我的订单号是00123。", "We land on 14 March.", "The hotel is by the river."]
    assert talk.state.preferences == {"seat": "window", "tone": "brief"}
    rows = turn_rows(talk.thread.transcript, list_pricing())
    assert [(row.stored_messages, row.sent_tokens, row.input_tokens) for row in rows] == [
        (4, 47, 521),
        (9, 150, 589),
        (11, 175, 369),
        (5, 155, 349),
        (7, 173, 367),
    ]
    talk.assert_state_matches_records()

    talk.say("Hello again.", long_term=True)
    summary, *lines = user_lines(endpoint.requests[0])
    assert "Set my seat to window" in summary
    assert lines == ["我的订单号是00123。", "We land on 14 March.", "Hello again."]
    assert "I'm allergic to sesame." in system_of(endpoint.requests[0])


def test_a_saved_comparison_and_its_script_open_whole(home):
    restore("format-1", home)
    comparison = load_comparison(SavedFolder(home)["Format 1"].encode())
    assert [(s.label, s.memory.tally[0], s.memory.missing_values) for s in comparison.candidates] == [
        ("Keep all", 2, 0),
        ("Trim", 1, 1),
        ("Summarize", 2, 0),
    ]
    assert [s.cost for s in comparison.candidates] == pytest.approx([5.41e-05, 4.31e-05, 1.029e-04])
    assert comparison.verdict.winner.label == "Keep all"
    assert open_source(str(home / "script.yaml")).pick(1) == comparison.results[1][0].script


def test_a_thread_and_a_comparison_with_notes_open_and_go_on(home, endpoint):
    restore("format-1-notes", home)
    comparison = load_comparison(SavedFolder(home)["Notes"].encode())
    assert [s.cost for s in comparison.candidates] == pytest.approx([0.0004277, 0.0002405], abs=1e-7)
    chats, condensed = Chats(open_storage("sqlite")), comparison.candidates[1].run
    assert any(message.role == "note" for message in condensed.transcript.other)
    continue_in_chat(chats, condensed.script, condensed.data, "Continued")
    for entry in chats.catalogue.entries():
        Talk(chats, endpoint.model(), id=entry.id).say("Hello again.")
        sent = text_of(endpoint.requests[-1])
        assert "7315" in sent and "hangs behind the door" in sent
    assert len(endpoint.requests) == 2


def test_a_condensed_thread_goes_on_and_its_comparison_can_be_asked(home, endpoint):
    restore("format-1-condense", home)
    chats = Chats(open_storage("sqlite"))
    [entry] = chats.catalogue.entries()
    Talk(chats, endpoint.model(), entry.strategy, entry.id).say("What is the gate code of bay A?")
    asked, looked_up = map(text_of, endpoint.requests)
    assert "[Shelved reply" in asked and "7315" not in asked and "The gate code of bay A is 7315." in looked_up

    comparison = load_comparison(SavedFolder(home)["Bays"].encode())
    whole, summarised, condensed = comparison.candidates
    assert [one.cost for one in comparison.candidates] == pytest.approx([0.000689, 0.0008009, 0.0006339])
    assert summarised.memory.unmeasured
    for candidate in (whole, condensed):
        answer = ask(candidate.run, 4, "What is the gate code of bay B?", ModelChoice(), Listener())
        assert "bay B is 2048" in answer.said[-1].text.partition("\n\n")[0]


def test_an_upload_opens_with_its_edits_and_its_outdated_fact_is_not_scored(home):
    restore("format-1-uploads", home)
    uploads = Uploads(home, OWN_LIMITS)
    [name] = uploads.titles()
    edit, scripts = uploads[name].edit(1), uploads[name].source.scripts
    assert (edit.script.system, edit.script.turns[0].user) == ("Be brief.", "My order is FH-20932.")
    assert [row.expect for row in edit.rows] == [("sesame",), ("FH-20931",), ()]
    assert "FH-20931" not in uploads[name].source.to_yaml({1: scripts[1]})
    checked = [[fact.expect[0] for fact in script_to_replay(script, True).facts] for script in scripts.values()]
    assert checked == [["sesame"], [], ["FH-40777", "sesame"]]
    uploads.change(name, 2, lambda edit: edit.with_texts(title="Rejected"))
    assert Uploads(home, OWN_LIMITS)[name].source.pick(2).reviewed
