"""condense in an ordinary agent, and in the lab's replays. The assertions are on what the model received."""

import asyncio
import json
import random
import re
from itertools import accumulate, pairwise
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage, SystemMessage, convert_to_openai_messages
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from memory_core.lab.measure.costing import turn_rows
from memory_core.lab.measure.prices import list_pricing
from memory_core.lab.report.code import export_code
from memory_core.lab.report.json_csv import comparison_data
from memory_core.lab.strategies.choice import parse_choice
from memory_core.logs.source import open_source
from memory_core.middleware import Condense, CondenseByModel, stubs
from memory_core.middleware.shelf import number_messages
from memory_core.middleware.tokens import count_tokens
from memory_core.records.record import LOOK_UP
from tests.support.builders import compare, run, said, script_of
from tests.support.provider_rules import history_problem

HOUR = 3600


def filler(sentences):
    return "Nothing much is said in this sentence at all. " * sentences


class Model(BaseChatModel):
    replies: list = []
    requests: list = []
    offered: list = []
    _llm_type = "scripted"

    def bind_tools(self, tools, **options):
        self.offered = [one.name for one in tools]
        return self

    def _generate(self, messages, stop=None, run_manager=None, **options):
        self.requests.append(messages)
        return ChatResult(generations=[ChatGeneration(message=self.replies.pop(0))])


class Chat:
    """Each turn has a new agent, as after a restart."""

    def __init__(self, asynchronous=False, build=Condense, others=(), **options):
        self.model, self.saver, self.now, self.results = Model(), InMemorySaver(), 0, {}
        self.options, self.asynchronous, self.requests = options, asynchronous, self.model.requests
        self.build, self.others, self.config = build, others, {"configurable": {"thread_id": "one"}}

    def agent(self):
        read = tool("read", description="Reads.")(lambda key: self.results[key])
        middleware = [self.build(clock=lambda: self.now, **self.options), *self.others]
        return create_agent(self.model, [read], middleware=middleware, checkpointer=self.saver)

    def say(self, text, reply="Fine.", steps=(), pause=0):
        self.now += pause
        for results in steps:
            keys = [f"p{len(self.results) + n}" for n in range(len(results))]
            self.results.update(zip(keys, results, strict=True))
            self.model.replies.append(
                AIMessage("", tool_calls=[{"name": "read", "args": {"key": k}, "id": k} for k in keys])
            )
        self.model.replies.append(AIMessage(reply))
        return self.send({"messages": [HumanMessage(text) if isinstance(text, str) else text]})

    def send(self, update):
        config, self.config = self.config, {"configurable": {"thread_id": self.config["configurable"]["thread_id"]}}
        if self.asynchronous:
            return asyncio.run(self.agent().ainvoke(update, config, durability="exit"))
        return self.agent().invoke(update, config, durability="exit")

    def look_up(self, *arguments):
        """The results, as the model then received them."""
        calls = [{"name": LOOK_UP, "args": args, "id": f"look{n}"} for n, args in enumerate(arguments)]
        self.model.replies.append(AIMessage("", tool_calls=calls))
        self.say("Look.")
        return [one.text for one in self.requests[-1][-len(calls) :]]

    @property
    def sent(self):
        return "\n".join(one.text for one in self.requests[-1])


def two_long_turns(**options):
    chat = Chat(**options)
    chat.say("Hello.", filler(80))
    chat.say("My locker code is 7315.", filler(40) + "Your parcel KX-4471 is in bay 9. " + filler(40))
    chat.say("Go on.", filler(110))
    return chat


@pytest.mark.parametrize("asynchronous", [False, True])
@pytest.mark.parametrize(("pause", "folds"), [(60, False), (HOUR, True)])
def test_a_small_fold_waits_until_a_pause_has_emptied_the_cache(pause, folds, asynchronous):
    chat = two_long_turns(asynchronous=asynchronous)
    state = chat.say("And now?", pause=pause)
    assert ("[Shelved reply, ref 3. It begins: Nothing much" in chat.sent) is folds
    assert ("KX-4471" in chat.sent) is not folds
    assert (LOOK_UP in chat.model.offered) is folds and LOOK_UP == stubs.LOOK_UP
    assert "My locker code is 7315." in chat.sent and chat.requests[-1][-2].text == filler(110)
    assert len(state["messages"]) == 8 and list(state) == ["messages"]


@pytest.mark.parametrize(("pause", "folds"), [(301, False), (901, True)])
def test_a_cache_that_has_only_just_expired_may_still_be_warm(pause, folds):
    chat = Chat(cache_seconds=300)
    chat.say(filler(150), filler(110))  # The user's message stays whole, so a fold would have it cached again.
    chat.say("Go on.", filler(110))
    chat.say("And now?", pause=pause)
    assert ("[Shelved" in chat.sent) is folds


@pytest.mark.parametrize("seed", range(4))
def test_wherever_a_run_ends_it_has_cost_little_more_than_keeping_everything(seed):
    rng = random.Random(seed)
    turns = [
        said(f"Step {n}. {filler(rng.randrange(25))}", calls=[({"n": n}, filler(rng.choice([5, 40, 300])))])
        for n in range(60)
    ]
    script, prices = script_of(*turns, system=filler(600)), list_pricing("claude-sonnet-4-5")
    condensed, whole = (
        list(accumulate(row.cost_usd for row in turn_rows(run(script, spec).requests, prices)))
        for spec in ("condense", "keep-all")
    )
    # Folds may risk 5%, and the look-up's definition takes under 1%.
    assert max(ours / theirs for ours, theirs in zip(condensed, whole, strict=True)) <= 1.06
    assert condensed[-1] < 0.9 * whole[-1]


def test_a_long_run_folds_rarely_within_its_turn_and_results_stay_in_tool_messages():
    chat = Chat()
    chat.say("Find the fault.", steps=[[f"Shelf SH-{n:04} is full. " + filler(80)] for n in range(45)])
    rewrites = [after for before, after in pairwise(chat.requests) if after[: len(before)] != before]
    assert 2 <= len(rewrites) <= 6
    assert max(map(count_tokens, chat.requests)) < 0.4 * 45 * count_tokens(chat.requests[1][-2:])
    assert {one.text for request in chat.requests for one in request if one.type == "human"} == {"Find the fault."}


@pytest.mark.parametrize(
    ("text", "words"),
    [("The boiler's warranty ends in March 2031.", "warranties boiler"), ("锅炉保修到三月。", "锅炉的保修期")],
)
def test_a_search_gives_back_the_passage_word_for_word(text, words):
    chat = Chat()
    chat.say("Read these.", steps=[[filler(300) + text + filler(300)], [filler(600)], [filler(200)]])
    chat.say("And now?", pause=HOUR)
    assert text not in chat.sent
    found, nothing, beyond = chat.look_up({"words": words}, {"words": "zebra"}, {"ref": 99})
    assert found.count(text) == 1 and len(found) < 4000
    assert (nothing, beyond) == ("Nothing matches among the shelved text.", "There is no ref 99.")


def test_one_result_over_the_limit_is_shelved_at_once():
    chat = Chat(limit_tokens=1000)
    chat.say("Read it.", steps=[[filler(500) + "The end."]])
    assert count_tokens(chat.requests[-1]) < 100
    assert chat.look_up({"ref": 2, "start": len(filler(500))})[0].endswith("]\nThe end.")


@pytest.mark.parametrize(
    ("options", "kept"), [({}, []), ({"keep_tools": ["read"]}, ["Rule"]), ({"keep_replies": True}, ["Promise"])]
)
def test_settings_exempt_a_tool_or_all_replies(options, kept):
    chat = Chat(**options)
    chat.say("Load the rules.", filler(150) + "Promise", steps=[[filler(150) + "Rule"]])
    chat.say("Go on.", filler(110))
    chat.say("And now?", pause=HOUR)
    assert [word for word in ("Rule", "Promise") if word in chat.sent] == kept


def test_a_reason_for_rejecting_a_call_stays():
    chat, reason = Chat(others=[HumanInTheLoopMiddleware({"read": True})]), filler(30) + "Never touch that file."
    chat.say("Read it.", filler(150), steps=[["unread"]])
    chat.send(Command(resume={"decisions": [{"type": "reject", "message": reason}]}))
    chat.say("Go on.", filler(110))
    chat.say("And now?", pause=HOUR)
    assert "[Shelved reply" in chat.sent and reason in chat.sent


def test_pictures_and_instructions_are_sent_as_they_are():
    picture = HumanMessage([{"type": "image", "base64": "AAAA", "mime_type": "image/png"}])
    chat = Chat()
    for message in ("Hello.", picture, SystemMessage("Answer in French."), "Go on."):
        chat.say(message, filler(110))
    chat.say("And now?", pause=HOUR)
    assert "[Shelved reply" in chat.sent
    assert [one.content for one in chat.requests[-1][2:5:2]] == [picture.content, "Answer in French."]


def test_past_the_limit_stubs_merge_first_and_the_users_words_last():
    chat = Chat(limit_tokens=3000, fold_tokens=200)
    for n in range(40):
        chat.say(f"Box BX-{n:03}.", "Done.", [[filler(10) + f"It went on van VN-{n:03}. " + filler(5)]] * 2)
    assert max(map(count_tokens, chat.requests)) <= 3000
    assert "BX-000" in chat.sent and "Shelved here" in chat.sent and "VN-000" not in chat.sent
    assert "It went on van VN-000." in chat.look_up({"words": "VN-000"})[0]


@pytest.mark.parametrize("asynchronous", [False, True])
@pytest.mark.parametrize(("written", "shown"), [("Where the parcel is.",) * 2, ("", "It begins: Nothing much")])
def test_the_summariser_can_describe_what_is_shelved_and_an_empty_line_loses_nothing(asynchronous, written, shown):
    writer = Model(replies=[AIMessage(written) for _ in range(9)])
    chat = two_long_turns(build=CondenseByModel, model=writer, asynchronous=asynchronous)
    for _ in range(8):
        if "[Shelved" not in chat.sent:
            chat.say("And now?", filler(110), pause=HOUR)
    assert f"[Shelved reply, ref 3. {shown}" in chat.sent
    assert sum("KX-4471" in asked[-1].text for asked in writer.requests) == bool(written)


def test_the_exported_class_works_alone_and_builds_no_model_unless_it_calls_one():
    code = export_code(parse_choice("condense:cache_seconds=0"), middleware_only=True)
    assert "write_summary" in export_code(parse_choice("condense:by_model=true"), middleware_only=True)
    assert "write_summary" not in code and "memory_core" not in code
    exec(code, exported := {"__name__": "exported"})
    chat = Chat()
    chat.agent = lambda: create_agent(chat.model, middleware=exported["middleware"], checkpointer=chat.saver)
    for number in range(3):
        chat.say("Go on.", filler(110) + f"Your parcel is KX-{number}.")
    assert "KX-0" not in chat.sent and chat.look_up({"ref": 1, "start": 4000})[0].endswith("Your parcel is KX-0.")


TEXTS = st.one_of(
    st.integers(0, 130).map(filler),
    st.text(max_size=40),
    st.integers(0, 9999).map(lambda n: f"订单 YX{n} 改到十一月十五号。" * 9),
    st.integers(0, 40).map(lambda n: json.dumps([{"id": f"R-{k}", "tags": [[k], {}]} for k in range(n)])),
)
TURNS = st.tuples(
    TEXTS,
    st.lists(st.lists(TEXTS, min_size=1, max_size=3), max_size=3),
    st.sampled_from([0, HOUR]),
    st.sampled_from(["", "", "fork", "delete", "edit"]),
)


@settings(max_examples=25)
@given(st.lists(TURNS, min_size=2, max_size=6), st.integers(1, 400), st.sampled_from([300, 1500, 64_000]))
def test_all_that_is_stored_is_sent_or_comes_back_exactly_and_nothing_else_does(turns, fold_tokens, limit):
    chat = Chat(fold_tokens=fold_tokens, limit_tokens=limit)
    chat.say("Elsewhere.", "<other> " + filler(50))
    chat.config, gone, before = {"configurable": {"thread_id": "two"}}, ["<other>"], None
    for number, (reply, steps, pause, change) in enumerate(turns):
        start, mark = len(chat.requests), f"<{number}>"
        stored = chat.say(f"Question {mark}?", f"{mark} {reply}", [[mark + r for r in s] for s in steps], pause)
        for request in chat.requests[start:]:
            assert history_problem(convert_to_openai_messages(request)) is None
            assert f"Question {mark}?" in {one.text for one in request}
            asked = next(n for n, one in enumerate(request) if one.text == f"Question {mark}?")
            newest = max((n for n, one in enumerate(request) if n > asked and one.type == "ai"), default=len(request))
            in_hand = count_tokens([*request[max(asked - 1, 0) : asked + 1], *request[newest:]])
            assert count_tokens(request) <= max(limit, in_hand + limit / 5)
        own = [one for one in stored["messages"] if mark in one.text or one.type == "ai"][-1:]
        if change == "fork" and before:
            chat.config = before
            gone.append(mark)
            continue
        if change == "delete":
            first = next(n for n, one in enumerate(stored["messages"]) if mark in one.text)
            removals = [RemoveMessage(id=one.id) for one in stored["messages"][first:]]
            chat.agent().update_state(chat.config, {"messages": removals})
            gone.append(mark)
        if change == "edit":
            chat.agent().update_state(chat.config, {"messages": [AIMessage("Edited. " + filler(40), id=own[0].id)]})
        before = chat.agent().get_state(chat.config).config
    stored, sent = chat.say("Well?")["messages"][:-1], [one.text for one in chat.requests[-1]]
    for ref, message in zip(number_messages(stored), stored, strict=True):
        if message.text and message.text not in sent:
            assert chat.look_up({"ref": ref})[0].partition("]\n")[2].startswith(message.text)
    chat.look_up(*({"words": mark} for mark in gone))
    assert not [mark for mark in gone if mark in chat.sent]


def test_a_deleted_message_does_not_come_back_through_an_earlier_look_up():
    chat = two_long_turns()
    stored = chat.say("And now?", pause=HOUR)["messages"]
    assert "KX-4471" in chat.look_up({"ref": 3})[0]
    chat.agent().update_state(chat.config, {"messages": [RemoveMessage(id=one.id) for one in stored[2:4]]})
    assert "KX-4471" not in chat.look_up({"words": "parcel bay"})[0]


def requests_of(name, spec="condense"):
    result = run(open_source(str(next((Path(__file__).parent / "inputs/memory").glob(f"{name}.*")))).pick(1), spec)
    transcript = result.transcript
    texts = ["\n".join(m.searchable for m in transcript.request_messages(sent)) for sent in transcript.requests]
    assert "[Shelved" in texts[-1]
    return result, texts


def test_a_fee_is_not_shown_without_its_exception():
    last = requests_of("fee-and-its-exception")[1][-1]
    assert "I will waive it for you" in last and "not approved yet" in last
    assert "restocking fee of 15% applies" not in last


def test_the_options_are_sent_while_the_agent_works_on_the_answer():
    result, texts = requests_of("approved-plan")
    working = [text for text, sent in zip(texts, result.transcript.requests, strict=True) if sent.turn == 3]
    assert working and all("put a thin wrapper in front of it" in text for text in working)


def test_a_finished_task_is_sent_with_its_reply():
    for text in requests_of("finished-first-task")[1][1:]:
        assert ("Send the price rise letter" in text) == ("That is done." in text)


def test_rules_are_one_look_up_away_or_exempt():
    rule = "Never delete a migration"
    last = requests_of("rules-loaded-by-a-tool")[1][-1]
    assert rule not in last and re.search(
        r"\[Shelved result of \d+ tokens, ref \d+. It begins: Release procedure", last
    )
    assert rule in requests_of("rules-loaded-by-a-tool", "condense:keep_tools=load_skill")[1][-1]


def test_the_file_that_the_agent_is_about_to_edit_stays():
    result, _ = requests_of("edit-needs-the-file")
    assert result.quotes and (result.checks.quotes_missing, result.look_ups) == (0, 0)


@pytest.mark.parametrize("source", ["a result", "the agent's own call"])
def test_a_quote_of_shelved_text_pays_for_a_look_up_of_the_whole_message(source):
    line = "total = price_of(basket) + delivery_for(address)"
    text = f"{filler(200)}\n{line}\n{filler(200)}"
    first = ({}, text) if source == "a result" else ({"lines": [{"text": text}]}, "Saved.")
    edit = said("Edit it.", calls=[({"old": line}, "Edited.")]) | {"pause": "2h"}
    script = script_of(said("Start.", calls=[first]), said("Go on.", filler(110)), edit)
    result = run(script, "condense")
    [fetched] = [one.text for one in result.transcript.said if one.name == LOOK_UP]
    assert text in fetched
    assert run(script, "trim:max_turns=1").checks.quotes_missing == 1
    rows = turn_rows(result.requests, list_pricing())
    assert result.quotes and result.checks.quotes_missing == 0
    assert [row.look_ups for row in rows] == [0, 0, 1]
    assert rows[2].model_calls == 3


def test_a_rule_outlives_pasted_logs():
    texts = requests_of("rule-then-pasted-logs")[1]
    assert all("Never push to the main branch without asking me." in text for text in texts[1:])


def test_a_long_paste_is_shelved_and_short_messages_stay():
    last = requests_of("long-paste")[1][-1]
    assert "My account number is 48213977. Never email my ex." in last and "[Shelved message of" in last


def test_a_fact_found_by_its_questions_words_is_shown_apart_and_the_verdict_says_what_is_shelved():
    shelved = [
        said(f"Read page {n}.", calls=[({}, filler(40) + f"Door {n} opens with code 7{n}15. " * (n < 2) + filler(200))])
        for n in range(14)
    ]
    facts = [{"ask": "Which code opens door 0?", "expect": "7015"}, {"ask": "And the other?", "expect": "7115"}]
    data = comparison_data(
        compare(script_of(*shelved, facts=facts), "keep-all", "condense", prices=list_pricing(), keep=0.5)
    )
    assert [fact["status"] for fact in data["runs"][1]["facts"]] == ["looked-up", "shelved"]
    assert (data["strategies"][1]["kept"], data["strategies"][1]["looked_up"]) == (1, 1)
    assert "for the agent to look up" in data["verdict"]["text"]
