"""Exported code against servers that enforce each provider's rules, and what they bill for it."""

import asyncio
import json
import shlex
import time
from pathlib import Path

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware
from langchain_anthropic import ChatAnthropic
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from typer.testing import CliRunner

from memory_core import api, middleware
from memory_core.cli.commands import app
from memory_core.lab.report.code import export_code
from memory_core.lab.strategies.choice import parse_choice
from memory_core.logs.script_files import script_to_yaml
from memory_core.logs.source import bundled
from memory_core.middleware.steps import tool_names
from memory_core.middleware.tokens import count_tokens
from tests.report.test_code import executed
from tests.support.anthropic_api import blocks_in
from tests.support.endpoint import Endpoint, Reply

OURS = [
    "trim:max_tokens=700",
    "delete:max_tokens=700",
    "summarize:max_tokens=700,summary_tokens=50",
    "clear-tools:max_tokens=700,keep_results=0",
    "retrieve:max_tokens=1000",
    "condense:fold_tokens=100,limit_tokens=600,cache_seconds=0",
]
LANGCHAINS = ["langchain-summarize:trigger=700,keep=4", "langchain-clear:trigger=300,keep=1"]
PICTURE = {"type": "image", "base64": "AAAA", "mime_type": "image/png"}
LINES = ["My locker is 4821.", "Look up bay A.", "Thanks.", "Look up bay B.", "Go on.", "Which locker is mine?"]
RESULT = "The bay is open, and the floor was swept. " * 14
LOOK_UP = tool("look_up", description="Looks it up.")(lambda: RESULT)
THREAD = {"configurable": {"thread_id": "1"}}


def respond(request):
    """Two rounds of parallel calls when asked to look something up."""
    body = json.dumps(request["messages"][-1])
    if "<conversation>" in body or not request.get("tools"):
        return Reply("The locker is 4821.")
    if "Look up" in body:
        respond.rounds = 2
    respond.rounds = max(getattr(respond, "rounds", 0) - 1, -1)
    return Reply(calls=[("look_up", {})] * 2) if respond.rounds >= 0 else Reply("Fine.")


def talk(agent, way, pictures=True, opening=()):
    for number, line in enumerate(LINES):
        content = [{"type": "text", "text": line}, PICTURE] if pictures and number == 2 else line
        update = {"messages": [*(opening if number == 0 else ()), HumanMessage(content)]}
        state = agent.invoke(update, THREAD) if way == "sync" else asyncio.run(agent.ainvoke(update, THREAD))
    return state


def exported_agent(spec, model):
    return executed(export_code(parse_choice(spec), "memory", "Be brief.", model))["build_agent"](
        InMemorySaver(), [LOOK_UP]
    )


@pytest.fixture
def serve(monkeypatch):
    servers = []

    def start(profile="compatible"):
        servers.append(server := Endpoint(profile))
        server.respond = respond
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "test-key")
        return server

    yield start
    for server in servers:
        server.stop()


@pytest.mark.parametrize("way", ["sync", "async"])
@pytest.mark.parametrize("spec", OURS + LANGCHAINS)
def test_a_claude_that_binds_its_thinking_accepts_every_strategy(anthropic, spec, way):
    anthropic.respond = respond
    assert talk(exported_agent(spec, "claude-sonnet-5-5"), way)["messages"][-1].text == "Fine."
    assert json.dumps(anthropic.requests[-1]).count("The bay is open") < 8 * 14


def test_that_server_refuses_a_changed_history_without_the_exports_help(anthropic):
    anthropic.respond, model = respond, ChatAnthropic(model="claude-sonnet-5-5")
    stock = SummarizationMiddleware(model, trigger=("tokens", 700), keep=("messages", 4))
    with pytest.raises(Exception, match="bound to a different conversation"):
        talk(create_agent(model, [LOOK_UP], middleware=[stock], checkpointer=InMemorySaver()), "sync")


@pytest.mark.parametrize("model", ["claude-sonnet-5-5", "claude-sonnet-4-5"])
@pytest.mark.parametrize("spec", OURS)
def test_the_pasted_middleware_keeps_the_turns_thinking_and_a_leading_prompt(anthropic, spec, model):
    anthropic.respond = respond
    pasted = executed(export_code(parse_choice(spec), model=model, middleware_only=True))["middleware"]
    thinking = {"type": "enabled", "budget_tokens": 1024} if model.endswith("4-5") else None
    agent = create_agent(
        ChatAnthropic(model=model, thinking=thinking), [LOOK_UP], middleware=pasted, checkpointer=InMemorySaver()
    )
    state = talk(agent, "sync", opening=[SystemMessage("Be brief.")])
    assert state["messages"][0].text == "Be brief."
    asked = [request for request in anthropic.requests if request.get("tools")]
    assert all(blocks_in(request["system"])[0]["text"] == "Be brief." and request["cache_control"] for request in asked)


@pytest.mark.parametrize("way", ["sync", "async"])
@pytest.mark.parametrize(
    ("profile", "model"),
    [
        ("openai", "gpt-6-luna"),
        ("deepseek", "deepseek-flash"),
        ("gemini", "gemini-3.5-flash"),
        ("alternating", "open-model"),
    ],
)
@pytest.mark.parametrize("spec", OURS)
def test_the_other_providers_accept_every_strategy(serve, spec, profile, model, way):
    server = serve(profile)
    talk(exported_agent(spec, model), way, pictures=profile != "deepseek")
    assert not server.refused and json.dumps(server.requests[-1]).count("The bay is open") < 8 * 14


def test_langchains_summary_is_refused_where_roles_must_alternate(serve):
    serve("alternating")
    with pytest.raises(Exception, match="roles must alternate"):
        talk(exported_agent("langchain-summarize:trigger=100,keep=1", "open-model"), "sync")


@pytest.mark.parametrize(
    ("block", "least"),
    [
        (PICTURE, 1000),
        ({"type": "image_url", "image_url": {"url": "data:image/png;base64," + "A" * 400_000}}, 1000),
        ({"type": "thinking", "thinking": RESULT * 10, "signature": "c2ln"}, 1000),
        ({"type": "redacted_thinking", "data": "A" * 8000}, 1000),
        ({"type": "search_result", "title": "Bays", "content": [{"type": "text", "text": RESULT * 10}]}, 1400),
        ({"type": "json", "json": {"rows": [RESULT] * 10}}, 1400),
    ],
)
def test_blocks_that_are_not_text_count(block, least):
    assert least < count_tokens([HumanMessage([block])]) < 2 * least


def test_a_shelved_picture_or_search_result_comes_back(anthropic):
    found = {
        "type": "search_result",
        "source": "a",
        "title": "Bays",
        "content": [{"type": "text", "text": RESULT + "Bay 9."}],
    }
    calls = [{"name": "look_up", "args": {}, "id": id} for id in ("one", "two")]
    results = [ToolMessage([PICTURE], tool_call_id="one"), ToolMessage([found], tool_call_id="two")]
    history = [("user", "Look."), AIMessage("", tool_calls=calls), *results, ("ai", "Done."), ("user", "Again.")]
    replies = iter(
        [Reply(calls=[("look_up_shelved", {"ref": 2}), ("look_up_shelved", {"words": "bay 9"})]), Reply("Fine.")]
    )
    anthropic.respond = lambda request: next(replies)
    create_agent(ChatAnthropic(model="claude-sonnet-4-6"), middleware=[middleware.Condense()]).invoke(
        {"messages": history}
    )
    before, after = map(json.dumps, anthropic.requests)
    assert [("AAAA" in sent, "Bay 9." in sent) for sent in (before, after)] == [(False, False), (True, True)]


@pytest.mark.parametrize("ids", [("a", "a"), ("", "")])
def test_parallel_calls_with_one_id_or_none_are_paired_in_order(ids):
    calls = [{"name": name, "args": {}, "id": id} for name, id in zip(("rules", "read"), ids, strict=True)]
    assert tool_names([AIMessage("", tool_calls=calls), *(ToolMessage("x", tool_call_id=id) for id in ids)]) == [
        "rules",
        "read",
    ]


@pytest.mark.parametrize("way", ["sync", "async"])
@pytest.mark.parametrize("failure", [Reply(status=408), Reply("The locker is", finish="length")])
def test_a_summariser_that_always_fails_is_tried_once_a_turn_and_logged(serve, caplog, failure, way):
    server = serve()
    server.respond = lambda request: failure if request["model"] == "small" else respond(request)
    big, small = (ChatOpenAI(model=name, max_retries=0) for name in ("big", "small"))
    summarize = middleware.Summarize(small, max_turns=2)
    state = talk(create_agent(big, [LOOK_UP], middleware=[summarize], checkpointer=InMemorySaver()), way)
    assert state["messages"][0].text == LINES[0]
    assert (
        sum(request["model"] == "small" for request in server.requests) == caplog.text.count("summariser failed") == 4
    )


@pytest.mark.parametrize("name", ["Trim", "Delete", "ClearTools", "Retrieve", "Condense", "Summarize"])
def test_under_ainvoke_nothing_is_counted_on_the_event_loop(serve, name):
    loops = []

    def counting(messages):
        loops.append(asyncio._get_running_loop())
        return count_tokens(messages)

    serve()
    model = ChatOpenAI(model="big")
    strategy = getattr(middleware, name)(*[model][: name == "Summarize"], count_tokens=counting)
    assert loops == [None], "the tokenizer is loaded before any request"
    talk(create_agent(model, [LOOK_UP], middleware=[strategy], checkpointer=InMemorySaver()), "async")
    assert len(loops) > 6 and not any(loops)


def test_a_server_that_holds_the_history_gets_one_warning(serve):
    serve("openai")
    model = ChatOpenAI(model="gpt-6-luna", use_previous_response_id=True)
    agent = create_agent(model, middleware=[middleware.Trim()], checkpointer=InMemorySaver())
    with pytest.warns(UserWarning, match="use_previous_response_id") as caught:
        talk(agent, "sync", pictures=False)
    assert len(caught) == 1


@pytest.mark.parametrize("spec", ["keep-all", "condense"])
def test_the_exported_agents_database_grows_in_proportion(serve, spec):
    serve()
    with SqliteSaver.from_conn_string("agent.sqlite") as saver:
        agent, sizes = executed(export_code(parse_choice(spec), model="big"))["build_agent"](saver), []
        for turns in (10, 30):
            for _ in range(turns):
                state = agent.invoke({"messages": [("user", RESULT)]}, THREAD, durability="exit")
            sizes.append(saver.conn.execute("select sum(length(checkpoint)) from checkpoints").fetchone()[0])
    assert len({message.id for message in state["messages"]}) == 80
    assert sizes[1] < 4.5 * sizes[0]


@pytest.mark.parametrize(
    "name", ["anthropic/claude-sonnet-4.6", "us.anthropic.claude-sonnet-4-6-v1:0", "anthropic.claude-sonnet-4-6"]
)
def test_a_routers_name_for_claude_becomes_anthropics_own(anthropic, name):
    exported_agent("trim", name).invoke({"messages": [("user", "Hello.")]}, THREAD)
    assert anthropic.requests[0]["model"] == "claude-sonnet-4-6"


def run_export(command):
    done = CliRunner().invoke(app, [*shlex.split(command)[1:], "--out", "agent.py"])
    assert done.exit_code == 0, done.output
    return Path("agent.py").read_text("utf-8")


def test_openai_is_asked_for_the_long_cache_and_a_breakpoint_after_the_prompt(serve):
    server = serve("openai")
    code = run_export("memory-lab export --strategy condense --cache-lifetime 12h --middleware-only")
    pasted = executed(code)["middleware"]

    def ask(**options):
        model = ChatOpenAI(model="gpt-6-luna", base_url=server.url, **options)
        create_agent(model, system_prompt=RESULT * 9, middleware=pasted).invoke({"messages": [("user", "Hi.")]})

    ask(use_responses_api=True)
    with pytest.warns(UserWarning, match="only 30 minutes"):
        ask()
    assert "prompt_cache_options" not in server.requests[1]
    assert pasted[0].timing.cache_seconds == 43200 and server.requests[0]["prompt_cache_options"] == {"ttl": "12h"}
    assert '"prompt_cache_breakpoint": {"mode": "explicit"}' in json.dumps(server.requests[0])


@pytest.mark.parametrize(
    ("spec", "terms", "seconds"),
    [
        ("condense", {}, 300),
        ("condense", {"cache_lifetime": "1h"}, 3600),
        ("condense", {"no_cache": True}, 0),
        ("keep-all", {}, None),
    ],
)
def test_the_verdicts_command_gives_code_whose_bill_is_the_labs_figure(
    anthropic, tmp_path, monkeypatch, spec, terms, seconds
):
    script = bundled("renovation")
    script = script.model_copy(update={"turns": script.turns[:45], "facts": (), "tools": ()})
    (tmp_path / "chat.yaml").write_text(script_to_yaml(script), "utf-8")
    data = api.compare("chat.yaml", strategies=[spec], price_as="claude-sonnet-4-6", keep=0, **terms).to_dict()
    assert data["runs"][0]["all_settings"].get("cache_seconds") == seconds
    assert any(turn["action"] for turn in data["runs"][0]["turns"]) == (spec == "condense")
    (tmp_path / "prompt.txt").write_text(script.system, "utf-8")
    code = run_export(f"{data['export']} --system prompt.txt")
    steps, results = [], []
    anthropic.respond, anthropic.ratio = lambda request: steps.pop(0), 1.2  # The stated ratio for this Claude.
    names = {call.name for turn in script.turns for step in turn.steps for call in step.calls}
    tools = [
        tool(name, description=".", args_schema={"type": "object", "properties": {}})(
            lambda **args: next(c.result for c in results if c.args == args)
        )
        for name in sorted(names)
    ]
    monkeypatch.setattr(time, "time", lambda: 1e9 + anthropic.now)
    agent = executed(code)["build_agent"](InMemorySaver(), tools)
    for turn in script.turns:
        anthropic.now += turn.pause or 0
        steps[:] = [
            *(Reply(step.say, [(c.name, c.args) for c in step.calls]) for step in turn.steps),
            Reply(turn.assistant),
        ]
        results[:] = [call for step in turn.steps for call in step.calls]
        agent.invoke({"messages": [("user", turn.user)]}, THREAD, durability="exit")
    print(f"The bill is {anthropic.bill / data['strategies'][0]['cost_usd']:.1%} of the lab's figure.")
    assert anthropic.bill == pytest.approx(data["strategies"][0]["cost_usd"], rel=0.05)
