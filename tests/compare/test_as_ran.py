"""From a real agent's database to advice, to the exported code, and to the check a week later."""

import json
import random
import re
from pathlib import Path

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware
from langchain_anthropic import ChatAnthropic
from langchain_core.tools import tool
from langgraph.checkpoint.sqlite import SqliteSaver

from memory_core import api
from memory_core.lab.compare.saved import dump_comparison, load_comparison
from memory_core.lab.report.verdict_text import describe_verdict
from memory_core.logs.source import open_source
from tests.report.test_code import executed
from tests.report.test_production import run_export
from tests.support.anthropic_api import DOLLARS, flattened, text_in
from tests.support.endpoint import Reply

MODEL = "claude-sonnet-4-6"
PROMPT = "You run a shop's support desk. " + "Follow the returns policy to the letter. " * 200
INPUTS = Path(__file__).parents[1] / "logs" / "inputs"
TRACK = tool("track", description="Tracks an order.")(
    lambda order: "It is on the van. " + "Nothing else is known. " * 30
)
AS_RAN = {"baseline": "as-ran", "price_as": "log", "conversation": "all", "volume": 10_000}


def respond(request):
    """The summariser keeps the first order that it is shown, and no other."""
    last = text_in(flattened(request)[-1][1])
    if not request.get("tools"):
        return Reply("The customer has order " + "".join(re.findall(r"FH-\d+", last)[:1]))
    if last.startswith("Track"):
        return Reply(calls=[("track", {"order": respond.orders[int(last[-2])]})])
    return Reply("Thank you, that is noted. " * 12)


def fill(path, build, seed, threads=5):
    """Each customer names two orders, talks, and then asks after both. Gives the orders."""
    lots, named = random.Random(seed), []
    with SqliteSaver.from_conn_string(path) as saver:
        agent = build(saver)
        for thread in range(threads):
            named.append(orders := [f"FH-{lots.randrange(10_000, 99_999)}" for _ in range(2)])
            respond.orders = orders
            talk = [f"Point {n}: " + "the parcel was left in the rain again. " * lots.randint(8, 14) for n in range(5)]
            for line in [*(f"I have order {order}." for order in orders), *talk, "Track order 0.", "Track order 1."]:
                agent.invoke({"messages": [("user", line)]}, {"configurable": {"thread_id": f"t{thread}"}})
    return named


def summarising(saver):
    model = ChatAnthropic(model=MODEL)
    middleware = [SummarizationMiddleware(model, trigger=("messages", 12), keep=("messages", 4))]
    return create_agent(model, [TRACK], system_prompt=PROMPT, middleware=middleware, checkpointer=saver)


@pytest.fixture
def shop(anthropic):
    anthropic.respond, anthropic.ratio = respond, 1.3
    return anthropic


def test_the_log_is_read_as_it_ran_and_the_advice_comes_true(shop):
    orders = fill("before.sqlite", summarising, seed=1)
    asked = [
        (request, usage) for request, usage in zip(shop.requests, shop.usages, strict=True) if request.get("tools")
    ]
    result = api.compare("before.sqlite", format="json", out="earlier.json", **AS_RAN)
    data = result.to_dict()
    ran = [run for run in data["runs"] if run["strategy"] == "as-ran"]
    turns = [turn for run in ran for turn in run["turns"]]

    for kind in ("input", "output"):
        assert sum(turn[f"{kind}_tokens"] for turn in turns) == sum(usage[f"{kind}_tokens"] for _, usage in asked)
    bill = sum(usage[f"{kind}_tokens"] * DOLLARS[kind] for _, usage in asked for kind in ("input", "output")) / 1e6
    assert sum(turn["cost_usd"] for turn in turns) == pytest.approx(bill)
    assert sum(turn["cached_tokens"] for turn in turns) == 0
    assert [turn["sent_messages"] for turn in turns[:6]] == [1, 3, 5, 7, 9, 11] and turns[6]["sent_messages"] < 7
    assert all(run["calibration"]["fixed_tokens"] > 1500 for run in ran)

    tracking = [json.dumps(request) for request, _ in asked if text_in(flattened(request)[-1][1]).startswith("Track")]
    missed = [order not in sent for order, sent in zip([one for pair in orders for one in pair], tracking, strict=True)]
    assert [value["missing"] for run in ran for value in run["needed_values"]] == missed == [False, True] * 5

    assert result.verdict.startswith("Turn on prompt caching, then switch to Keep all. It saves $")
    assert "too low" not in result.verdict and "does not hold what its summaries cost" in result.verdict
    low, high = data["strategies"][0]["saving_interval_usd"]
    assert low < high

    Path("prompt.txt").write_text(PROMPT)
    build = executed(run_export(f"{data['export']} --system prompt.txt"))["build_agent"]
    fill("after.sqlite", lambda saver: build(saver, [TRACK]), seed=2)
    later = api.compare("after.sqlite", against="earlier.json", strategies=["keep-all"], price_as="log")
    assert later.verdict.startswith("The saving came true. Over 5 chats of like length")
    against = later.to_dict()["against"]
    assert against["billed_usd"] == pytest.approx(against["predicted_usd"], rel=0.1)

    same = api.compare("before.sqlite", against="earlier.json", strategies=["keep-all"], price_as="log")
    assert same.verdict.startswith("There is nothing to confirm. These are the very chats")
    fill("unchanged.sqlite", summarising, seed=3)
    unchanged = api.compare("unchanged.sqlite", against="earlier.json", strategies=["keep-all"], price_as="log")
    assert unchanged.verdict == "There is nothing to confirm. This log shows no sign that the advised change was made."


def request_log(sizes, window=99, name="log.jsonl", marker=""):
    """Each request sends its newest `window` messages, and is billed that size."""
    messages, lines = [], []
    for number, size in enumerate(sizes):
        messages.append(
            {"role": "user", "content": f"{marker} Order FH-{marker}{7000 + number} is late. " + "Truly. " * 100}
        )
        call = {
            "id": f"c{number}",
            "function": {"name": f"{marker}track", "arguments": json.dumps({f"{marker}id": f"FH-{marker}7000"})},
        }
        for reply in ({"content": None, "tool_calls": [call]}, {"content": f"{marker} Reply {number} is here."}):
            reply = {"role": "assistant", **reply}
            usage = {"prompt_tokens": size, "completion_tokens": 9}
            sent = [{"role": "system", "content": f"{marker} Be brief."}, *messages[-window:]]
            record = {
                "model": "gpt-6-luna",
                "messages": sent,
                "thread_id": f"{marker}thread",
                "title": f"{marker}title",
                f"{marker}field": 1,
            }
            lines.append(json.dumps(record | {"response": {"choices": [{"message": reply}], "usage": usage}}))
            messages += [
                reply,
                *(
                    [{"role": "tool", "tool_call_id": f"c{number}", "content": f"{marker} Found {number}."}]
                    * ("tool_calls" in reply)
                ),
            ]
    Path(name).write_text("\n".join(lines))
    return name


def test_a_request_log_shows_what_its_window_forgot():
    data = api.compare(request_log([900] * 6, window=7), strategies=["keep-all"], **AS_RAN).to_dict()
    whole, ran = data["runs"]
    assert [turn["sent_messages"] for turn in ran["turns"]] == [3, 7, 7, 7, 7, 7]
    assert {fact["status"] for fact in whole["facts"]} == {"sent"} and "lost" in {
        fact["status"] for fact in ran["facts"]
    }


def test_todays_agent_is_not_blamed_for_the_stand_ins_summary():
    result = api.compare("support", strategies=["keep-all"], baseline="summarize:summary_tokens=300")
    assert "A real model is needed to judge Summarize" in result.verdict
    for format in ("table", "html"):
        assert not re.search(
            r"lost at turn|no longer answer|Summarize dropped|Lost \d", result.render(format, turns=True)
        )


def test_a_log_without_usage_falls_back_to_keep_all_and_its_caveat_travels(tmp_path):
    turns = [{"role": role, "content": f"My locker is 7315. {n}"} for n in range(4) for role in ("user", "assistant")]
    Path("plain.json").write_text(json.dumps(turns))
    asked = api.compare("plain.json", strategies=["condense"], baseline="as-ran", price_as="log")
    assert "does not record what was billed, so savings are measured against Keep all" in asked.verdict
    assert list(asked.table.strategy) == ["condense", "keep-all"] and "Priced as gpt-6-luna" in asked.verdict
    result = api.compare("plain.json")
    reopened = load_comparison(dump_comparison(result._comparison).encode())
    assert all(
        "costs will be too low" in text
        for text in (result.verdict, result.render("html"), describe_verdict(reopened).text)
    )


def test_without_usage_claudes_tokens_are_taken_as_smaller():
    sent = {}
    for model in ("gpt-6-luna", MODEL, "claude-sonnet-5-5"):
        result = api.compare("support", strategies=["keep-all"], price_as=model)
        sent[model] = sum(turn["input_tokens"] for turn in result.to_dict()["runs"][0]["turns"])
    assert [count / sent["gpt-6-luna"] for count in sent.values()] == pytest.approx([1, 1.2, 1.56], abs=0.001)
    assert "1.56 times" in result.verdict


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("langchain-claude-usage.json", (2000, 40, 1200, 780)),
        ("langfuse-claude-usage.json", (1000, 20, 600, 390)),
        ("anthropic-compaction.jsonl", (420, 60, None, None)),
    ],
)
def test_usage_is_read_whole(name, expected):
    billed = open_source(INPUTS / name).pick(1).billed
    assert (billed.input_tokens, billed.output_tokens, billed.cached_tokens, billed.cache_write_tokens) == expected


def test_the_caches_lifetime_comes_from_the_log():
    data = api.compare(INPUTS / "claude-code-1h-cache.jsonl", strategies=["keep-all"], **AS_RAN).to_dict()
    assert data["pricing"]["agent"]["cache"]["lifetime"] == 3600
    assert data["strategies"][0]["cost_usd"] == pytest.approx(data["billed"]["billed_usd"])


def test_a_verdict_to_stay_confirms_nothing_and_the_check_stands_alone():
    log, options = INPUTS / "claude-code-1h-cache.jsonl", AS_RAN | {"strategies": ["keep-all"], "volume": None}
    assert re.search("Keep all .* the same", api.compare(log, **options).render())
    api.compare(log, format="json", out="earlier.json", **options)
    later = api.compare(log, against="earlier.json", **options)
    assert later.render() == "There is nothing to confirm.\nThe earlier comparison advised no change.\n"
    assert later.to_dict()["against"]["came_true"] is None
    assert describe_verdict(load_comparison(dump_comparison(later._comparison).encode())).text == later.verdict


@pytest.mark.parametrize("conversations", [1, 2])
def test_figures_only_holds_no_word_of_the_log(capsys, conversations):
    logs = [
        request_log([300 + 260 * n for n in range(5)], 11, f"ZEBRA{n}.jsonl", f"ZEBRA{n}") for n in range(conversations)
    ]
    options = AS_RAN | {"strategies": ["keep-all", "trim:max_turns=2", "condense:fold_tokens=50,limit_tokens=600"]}
    bare = api.compare(logs, figures_only=True, progress=True, format="html", out="report.html", **options)
    outputs = [bare.render(format, turns=True) for format in ("table", "json", "csv")]
    outputs += [Path("report.html").read_text(), bare._repr_html_(), *bare.notes, capsys.readouterr().err]
    tuned = api.tune(logs, figures_only=True)
    assert not [text for text in (*outputs, tuned.render(), tuned.render("json")) if "zebra" in text.lower()]
    worded = api.compare(logs, **options)
    assert worded.to_dict()["strategies"] == bare.to_dict()["strategies"]
    assert all("ZEBRA" in worded.render(format) for format in ("json", "csv", "html"))
    assert all("This quotes the conversations" in worded.render(format) for format in ("table", "html"))
