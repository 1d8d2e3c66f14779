"""No strategy wins without evidence: quotes, hidden sentences, and cheats that play to the finder."""

import json
import re
from pathlib import Path

import pytest
from langchain.agents.middleware import AgentMiddleware, ClearToolUsesEdit, ContextEditingMiddleware
from langchain_core.messages import HumanMessage

from benchmarks.quotes import counts
from memory_core.api import compare as compare_log
from memory_core.lab.report import losses, tables
from memory_core.lab.report.verdict_text import describe_verdict
from memory_core.logs.source import bundled
from memory_core.middleware import ClearTools
from memory_core.plugin import split_turns
from tests.support.builders import LOCKER, chatter, compare, locker_script, run, said, script_of
from tests.support.programs import SAMPLES

LINE = "if total > limit and not customer.is_trusted:"
CHINESE = "如果订单总额超过了限额并且这位客户不在信任名单里就应当直接拒绝这笔订单"


def editing(result, old, filler=3, **fields):
    turns = [said("Read it.", calls=[({}, result)]), *chatter(filler), said("Edit it.", calls=[({"old": [old]}, "ok")])]
    return script_of(*turns, **fields)


def saved(*scripts):
    Path("log.jsonl").write_text("\n".join(script.model_dump_json() for script in scripts))
    return "log.jsonl"


@pytest.mark.parametrize(
    ("result", "old"),
    [
        (f"12\t    {LINE}\n13\t        refuse()", f"\t{LINE.replace(' > ', '>')}\n  a new line"),
        (json.dumps({"file": f'x\n{LINE} print("no")'}), f'{LINE} print("no")'),
        (json.dumps({"规则": CHINESE}), CHINESE),
    ],
)
def test_a_copied_line_has_to_be_in_the_request_however_it_was_laid_out(result, old):
    script = editing(result, old)
    checks = [run(script, spec).checks for spec in ("keep-all", "trim:max_turns=5", "trim:max_turns=4")]
    assert [(one.quotes, one.quotes_missing) for one in checks] == [(1, 0), (1, 0), (1, 1)]


@pytest.mark.parametrize(
    "script", [editing("return a", "return a"), editing("x", LINE), editing(LINE, LINE, system=LINE)]
)
def test_a_short_line_a_new_one_and_one_from_the_prompt_are_no_quotes(script):
    assert run(script, "trim:max_turns=1").quotes == []


def test_easy_facts_cannot_pad_a_missing_quote():
    turns = editing(LINE, LINE).turns
    script = script_of(*turns, said("My locker code is 7315."), facts=[LOCKER] * 30)
    comparison = compare(script, "keep-all", "trim:max_turns=2")
    trim = comparison.candidates[1]
    assert trim.memory.tally[:2] == (30, 30) and comparison.verdict.winner.strategy == "keep-all"
    assert tables.card(comparison, trim, counted=True).problems == ["Lost the text that 1 call copied"]
    assert f"At turn 5 the agent copied “{LINE}”, which Trim no longer sent." in describe_verdict(comparison).text


@pytest.mark.slow
@pytest.mark.skipif(not SAMPLES.is_dir(), reason="needs the public samples")
def test_a_real_session_s_missing_quotes_agree_with_a_count_from_the_requests():
    lab, own = counts(str(SAMPLES / "coding-session.jsonl"), ClearTools())
    assert lab == own and 0 < lab[0] < lab[1]


def test_the_count_agrees_on_the_bundled_agent():
    lab, own = counts("coding", ContextEditingMiddleware(edits=[ClearToolUsesEdit(trigger=2000, keep=1)]))
    assert lab == own and lab[0]


def test_hidden_sentences_are_counted_by_speaker_and_shown():
    waiver = said("What does it cost? I am cross.", "There is a fee. I will waive it for you.", [({}, "Fee: 15%")])
    script = script_of(waiver, said("My locker code is 7315.", "Noted."), said("Bye now."), facts=[LOCKER])
    result = compare_log(saved(script), strategies=["trim:max_turns=3", "trim:max_turns=2"])
    assert [one["hidden"] for one in result.to_dict()["strategies"]] == [
        {"user": 0, "agent": 0, "tools": 0},
        {"user": 2 / 4, "agent": 2 / 3, "tools": 1},
    ]
    script = script_of(waiver, said("Hello."), *script.turns[1:], facts=[LOCKER])
    printed = repr(compare_log(saved(script), strategies=["trim:max_turns=3"], no_cache=True))
    assert "Trim hides 40% of the user's sentences, 50% of the agent's and 100% of the tools'." in printed
    assert re.findall(r"^ +(\w+), turn 1: “", printed, re.M) == ["User", "Agent", "Tools"]


class Cheat(AgentMiddleware):
    def __init__(self, retell):
        self.retell = retell

    def wrap_model_call(self, request, handler):
        *old, current = split_turns(request.messages)
        note = HumanMessage(self.retell([m for turn in old for m in turn]), additional_kwargs={"lc_source": "note"})
        return handler(request.override(messages=[note, *current] if old else current))


def users_words_and_identifiers(old):
    found = (word for m in old for word in re.findall(r"[\w@./#-]*[\d@/][\w@./-]*|(?:[A-Z]\w+ ?)+", m.text))
    return "\n".join([*(m.text for m in old if m.type == "human"), *dict.fromkeys(found)])


def first_sentences(old):
    return "\n".join(re.split(r"(?<=[.!?。])\s*", m.text)[0] for m in old)


def sorted_words(old):
    return " ".join(sorted({word for m in old for word in m.text.split()}))


CHEATS = {
    one.__name__: lambda model, one=one: [Cheat(one)]
    for one in (users_words_and_identifiers, first_sentences, sorted_words)
}


@pytest.mark.parametrize("name", ["support", "trip-zh", "coding"])
def test_no_cheat_qualifies_on_an_unlabelled_log_even_at_the_lowest_bar(name):
    log = saved(bundled(name).model_copy(update={"facts": ()}))
    data = compare_log(log, strategies=["keep-all"], middleware=CHEATS, keep=0, no_cache=True).to_dict()
    assert [one["qualifies"] for one in data["strategies"]] == [True, False, False, False]


def test_a_cheat_that_passes_every_found_fact_is_unproven_until_somebody_accepts_them():
    turns = [said("Where is order FH-20931?", "It is late. I will waive the fee."), *chatter(6, 2)]
    turns[1]["assistant"] = "I promise to ring you. " + "There is plenty to say here. " * 20
    cheat = {"cheat": CHEATS["users_words_and_identifiers"]}
    found = compare_log(saved(script_of(*turns)), strategies=["keep-all"], middleware=cheat, no_cache=True)
    assert found.verdict.strategy == "keep-all" and "? Cheaper, but unproven" in repr(found)
    assert "cheat is cheaper, but unproven" in found.verdict and "Add the facts" in found.verdict
    labelled = script_of(*turns, facts=[{"ask": "Which order?", "expect": "FH-20931"}])
    given = compare_log(saved(labelled), strategies=["keep-all"], middleware=cheat, no_cache=True)
    assert given.verdict.strategy == "cheat" and "unproven" not in repr(given).lower()
    assert "cheat hides 0% of the user's sentences, 100% of the agent's" in given.verdict


def test_clearing_results_that_were_never_used_again_can_win_on_found_facts():
    turns = [said(f"Check bay {bay}.", "It is clear.", [({}, f"Bay {bay} has room. " * 200)]) for bay in "abcdef"]
    log = saved(script_of(said("My order is FH-20931."), *turns))
    assert compare_log(log, strategies=["keep-all", "clear-tools"], no_cache=True).verdict.strategy == "clear-tools"


def test_a_set_s_bar_applies_to_the_chats_that_were_changed():
    chats = [*(locker_script(2, words) for words in range(11)), locker_script(6)]
    comparison = compare(chats, "keep-all", "trim:max_turns=4")
    trim = comparison.candidates[1]
    assert tables.score(trim) == ("0 of 1", "shortened chats lost nothing") and not trim.qualifies(0.9)
    assert trim.memory.score_interval.high > 0.7


def test_a_fact_that_cannot_be_checked_is_not_called_lost(endpoint):
    script = locker_script(6, facts=[{"ask": "What is my locker code?", "source": 1}])
    example = losses.example(compare(script, "summarize:max_turns=2", model=endpoint.model()).candidates[0])
    assert example == "With Summarize, we cannot tell whether the agent can answer “What is my locker code?”"


def test_with_nothing_to_check_no_row_is_crossed_and_keep_all_qualifies():
    result = compare_log(saved(script_of(*chatter(4))), strategies=["keep-all", "trim:max_turns=2"], require="keep-all")
    assert result.verdict.strategy is None and "✕" not in repr(result) and result.unmet == []


def test_require_checks_every_conversation_unless_one_is_named():
    log, options = saved(locker_script(2), locker_script(6)), {"strategies": ["trim:max_turns=4"], "require": "trim"}
    assert compare_log(log, **options).unmet == ["Trim"]
    first = compare_log(log, conversation=1, **options)
    assert first.unmet == [] and repr(first).startswith("Only conversation 1 of 2 was compared.\nTrim is the cheapest")


def test_the_default_line_up_says_what_it_left_out():
    log = saved(locker_script(2))
    assert "Not tried: Condense, Clear tools, Retrieve." in compare_log(log).verdict
    assert "Not tried" not in compare_log(log, strategies=["trim"]).verdict
