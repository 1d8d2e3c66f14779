import ast
import io
import json
import os
import re
import runpy
import shlex
import subprocess
import sys

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from langchain.agents import create_agent

from memory_core.errors import InputError
from memory_core.lab.compare.replay import replay
from memory_core.lab.compare.task import Task
from memory_core.lab.report.code import export_code
from memory_core.lab.strategies.choice import choose, parse_choice
from memory_core.lab.strategies.registry import strategies
from memory_core.lab.ui.open_thread import choice_for_chat
from memory_core.logs.script import Script
from tests.strategies.test_conformance import EXAMPLE_PLUGINS
from tests.support.endpoint import Reply
from tests.support.programs import ROOT

OUTER_ENVIRONMENT = dict(os.environ)  # With the real home folder, where pip keeps its settings.
HOSTILE = "\"\"\"'''\\\n{system} {0} %s \\N{DASH} 中文\r\u2028\"); open('escaped', 'w') #" * 3
LINES = [
    "My locker is 4821.",
    "Look up the weather.",
    "我女儿对花生过敏。",
    "The train leaves at noon from the northern station.",
    "Look up the timetable.",
    "Please keep it brief.",
    "Which locker is mine?",
    "谁对花生过敏？",
]
RESULT = "Cloudy at first, and on time all day. " * 3
TOOL = {"name": "look_up", "description": "Looks it up.", "parameters": {"type": "object", "properties": {}}}
SPECS = [
    "keep-all",
    "trim:max_turns=2",
    "trim:max_tokens=120,keep_first=true,cut_to=0.5",
    "delete:max_tokens=90",
    "delete:max_turns=4,cut_to=0.5",
    "summarize:max_turns=3,keep_turns=1",
    f"summarize:max_tokens=110,summary_tokens=30,prompt={json.dumps(HOSTILE)}",
    "clear-tools:max_tokens=50,keep_results=0",
    "retrieve:max_tokens=110",
    "retrieve:max_tokens=170,recent_share=0.5",
    "langchain-summarize:trigger=100,keep=4",
    "langchain-clear:trigger=50,keep=0,exclude_tools=other",
    "clear-tools:max_tokens=50,keep_results=0+summarize:max_tokens=170,summary_tokens=30",
    "keep-numbers:recent=2",
    "private-notes",
    "prompt-notes",
]
# Starting Python with LangChain takes seconds, so one process runs every file.
DRIVER = f"""
import asyncio, runpy, sys
sys.modules["memory_core"] = None
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver

@tool
def look_up():
    "Looks it up."
    return {RESULT!r}

async def main():
    for path in sys.argv[1:]:
        agent = runpy.run_path(path)["build_agent"](InMemorySaver(), [look_up])
        for line in {LINES!r}:
            agent.invoke({{"messages": [("user", line)]}}, {{"configurable": {{"thread_id": "1"}}}})
        for line in {LINES!r} if "keep-numbers" not in path else ():  # It has no async hook.
            await agent.ainvoke({{"messages": [("user", line)]}}, {{"configurable": {{"thread_id": "2"}}}})

asyncio.run(main())
"""
PLUGIN = """{}
from memory_core.plugin import Strategy
from langchain.agents.middleware import AgentMiddleware

class Mine(AgentMiddleware):
    def before_model(self, state, runtime):
        return helper()

STRATEGY = Strategy(name="mine", label="Mine", gist="Mine", middleware=Mine)
"""


def load(monkeypatch, path):
    monkeypatch.setenv("MEMORY_LAB_PLUGINS", str(path))
    strategies.cache_clear()


def export_plugin(tmp_path, monkeypatch, source):
    (tmp_path / "mine.py").write_text(source)
    load(monkeypatch, tmp_path / "mine.py")
    return export_code(choose("mine"), "memory", "")


def respond(request):
    last = request["messages"][-1]
    calling = last["role"] == "user" and last["content"].startswith("Look up") and "tools" in request
    return Reply(calls=[("look_up", {})]) if calling else Reply()


def taken(endpoint):
    requests = [(request["model"], request["messages"]) for request in endpoint.requests]
    endpoint.requests.clear()
    return requests


def python(endpoint, *args, lines=(), program=sys.executable):
    env = os.environ | {"OPENAI_BASE_URL": endpoint.url, "OPENAI_API_KEY": "test-key"}
    command = [program, "-I", "-X", "utf8", *args]
    done = subprocess.run(command, input="\n".join(lines), capture_output=True, encoding="utf-8", env=env)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_every_exported_strategy_sends_what_the_app_sent(tmp_path, monkeypatch, endpoint):
    load(monkeypatch, EXAMPLE_PLUGINS)
    choices = [parse_choice(spec) for spec in SPECS]
    covered = {choice.name for choice in choices}
    choices += [choice_for_chat(name) for name in strategies() if name not in covered]
    endpoint.respond = respond
    steps = [{"calls": [{"name": "look_up", "result": RESULT}]}]
    script = Script(system=HOSTILE, tools=[TOOL], turns=[{"user": line, "steps": steps} for line in LINES])
    model = endpoint.model(f"big{HOSTILE}", summariser=f"small{HOSTILE}")
    expected, paths = [], [f"{choice.name}{number}.py" for number, choice in enumerate(choices)]
    for choice, path in zip(choices, paths, strict=True):
        assert not replay(Task(script, choice, model, "live")).error
        assert any(request["model"] == model.summariser for request in endpoint.requests) == ("summ" in choice.name)
        expected.append(taken(endpoint))
        (tmp_path / path).write_text(export_code(choice, "memory", HOSTILE, model.name, model.summariser), "utf-8")
    assert len(set(map(repr, expected[: len(SPECS)]))) == len(SPECS), "each setting should change what is sent"
    python(endpoint, "-c", DRIVER, *paths)
    sent = iter(taken(endpoint))
    for choice, requests in zip(choices, expected, strict=True):
        for way in ["invoke"] if choice.name == "keep-numbers" else ["invoke", "ainvoke"]:
            assert [next(sent) for _ in requests] == requests, (choice.spec, way)
    assert not list(sent)
    assert not (tmp_path / "escaped").exists()


@pytest.fixture
def run_here(endpoint, monkeypatch, capsys):
    """Runs agent.py as a script in this process, which is much quicker, and closes its database as an exit would."""

    def run(lines):
        monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url)
        monkeypatch.setenv("OPENAI_API_KEY", "test-key")
        monkeypatch.setattr(sys, "argv", ["agent.py"])
        monkeypatch.setattr(sys, "stdin", io.StringIO("\n".join(lines)))
        capsys.readouterr()
        saver = runpy.run_path("agent.py", run_name="__main__")["checkpointer"]
        if hasattr(saver, "conn"):
            saver.conn.close()
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize("checkpointer", ["memory", "sqlite", "postgres"], indirect=True)
def test_the_script_chats_and_its_database_outlives_the_process(
    tmp_path, monkeypatch, endpoint, run_here, checkpointer
):
    choice = choose("delete", max_turns=3)
    run = replay(Task(Script(turns=LINES), choice, endpoint.model()))
    expected = taken(endpoint)
    code = export_code(choice, checkpointer, "", "big")
    (tmp_path / "agent.py").write_text(code, "utf-8")
    monkeypatch.setenv("DATABASE_URL", os.environ.get("MEMORY_LAB_POSTGRES_URL", ""))
    if checkpointer == "memory":
        printed = run_here(LINES)
    else:  # One case has a process of its own, since starting one takes seconds.
        printed = python(endpoint, "agent.py", lines=LINES[:4]) if checkpointer == "sqlite" else run_here(LINES[:4])
        printed += run_here(["", *LINES[4:]])
    assert taken(endpoint) == expected
    assert printed == "".join(f"{record.said[-1].text}\n" for record in run.records if record.turn)
    assert endpoint.keys[-1] == "test-key"
    assert not [private for private in ("127.0.0.1", str(tmp_path), str(ROOT)) if private in code]


@given(st.text(st.characters(), min_size=1) | st.text("a '\"\\\n", min_size=70, max_size=300))
@example("\ud800\0" + "x" * 200)
def test_any_system_prompt_stays_that_string(text):
    tree = ast.parse(export_code(choose("keep-all"), "memory", text).encode())
    [value] = [node.value for node in ast.walk(tree) if isinstance(node, ast.keyword) and node.arg == "system_prompt"]
    assert ast.literal_eval(value) == text


def test_the_file_holds_what_the_strategy_needs_and_no_more():
    code = export_code(choose("retrieve"), "sqlite", "")
    assert "# Recalled turns come after newer ones" in code
    assert not [name for name in ("memory_core", "STRATEGY", "Settings", "def count_tools") if name in code]
    install = ast.get_docstring(ast.parse(code)).lower()
    assert all(f'"{name}==' in install for name in ("langgraph-checkpoint-sqlite", "pystemmer", "toktok-rs"))


def test_constants_keep_their_explanations_and_a_budget_in_turns_needs_no_tokenizer():
    assert '"""Returns what other middleware would send' in export_code(choose("delete"))
    assert "toktok" not in export_code(choose("trim", max_turns=3))
    assert "toktok" in export_code(parse_choice("trim:max_turns=3+clear-tools"))


def test_a_plugins_top_level_statements_come_along(tmp_path, monkeypatch):
    source = """from __future__ import annotations
import random
random.seed(1)
import os.path, functools as tools
try:
    from math import tau
except ImportError:
    tau = 6
UNUSED = 1; TABLE = {}
TABLE["a"] = os.path.basename("x/y")
for key in "bc":
    TABLE.update({key: int(tau)})

# Said once.
@tools.cache
def helper():
    random.random()
    return TABLE
"""
    code = export_plugin(tmp_path, monkeypatch, PLUGIN.format(source))
    namespace = {"__name__": "exported"}
    exec(code, namespace)
    assert namespace["Mine"]().before_model({}, None) == {"a": "y", "b": 6, "c": 6}
    assert "# Said once.\n@tools.cache" in code
    assert "UNUSED" not in code


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (PLUGIN.format("def chat(): ...\nhelper = chat"), "needs the name 'chat'"),
        (PLUGIN.format("from math import *"), r"import \*"),
        (PLUGIN.format("from memory_core.plugin import split_turns as helper"), "without as"),
        (PLUGIN.format("from memory_core import plugin\nhelper = plugin.split_turns"), "import NAME"),
        (PLUGIN.format("def helper():\n    import memory_core.plugin"), "only at the top level"),
        (PLUGIN.format("").replace("middleware=Mine", "middleware=lambda: Mine()"), "must be a class"),
    ],
)
def test_a_plugin_that_cannot_stand_alone_is_told_why(tmp_path, monkeypatch, source, cause):
    with pytest.raises(InputError, match=f"mine cannot be exported: .*{cause}"):
        export_plugin(tmp_path, monkeypatch, source)


def executed(code):
    namespace = {"__name__": "exported"}
    exec(code, namespace)
    return namespace


def test_a_plugin_may_be_a_function_that_gives_several_middleware(tmp_path, monkeypatch):
    source = PLUGIN.format("def both(clock):\n    return [Mine(), AgentMiddleware()]")
    export_plugin(tmp_path, monkeypatch, source.replace("=Mine)", "=both)"))
    middleware = executed(export_code(parse_choice("mine+trim"), model="big", middleware_only=True))["middleware"]
    assert [one.name for one in middleware] == ["Mine", "AgentMiddleware", "Trim"]


def test_all_the_strategies_fit_in_one_file_that_has_nothing_of_the_lab(monkeypatch):
    load(monkeypatch, EXAMPLE_PLUGINS)
    monkeypatch.setenv("OPENAI_API_KEY", "test-key")
    code = export_code(choose("+".join(strategies())), model="big", middleware_only=True)
    assert len(executed(code)["middleware"]) == len(strategies()) - 1
    assert not re.findall(r"memory_core|gettext|\b(?:N?_|Field)\(|LabError|STRATEGY|def build_agent", code)


def test_the_middleware_alone_works_in_a_users_agent_with_the_chosen_summariser(monkeypatch, endpoint, caplog):
    monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url)
    monkeypatch.setenv("OPENAI_API_KEY", "test-key")
    code = export_code(choose("summarize", max_turns=1), model="big", summariser="small", middleware_only=True)
    pasted = executed(code)
    agent = create_agent(pasted["ChatOpenAI"](model="theirs"), middleware=pasted["middleware"])
    history = {"messages": [("user", "Order 48213."), ("ai", "Fine."), ("user", "Which order?")]}
    endpoint.queue = [Reply("<think>Let me see.</think>The order is 48213."), Reply("48213")]
    agent.invoke(history)
    assert [request["model"] for request in endpoint.requests] == ["small", "theirs"]
    assert endpoint.requests[1]["messages"][0]["content"].endswith("date:\n\nThe order is 48213.")
    endpoint.queue = [Reply("The order is 48", finish="length")]
    assert len(agent.invoke(history)["messages"]) == 4
    assert "The summariser failed" in caplog.text


@pytest.mark.parametrize(
    ("model", "host"), [("gemini-3.5-flash", "googleapis.com"), ("deepseek-flash", "deepseek.com")]
)
def test_a_models_name_alone_gets_its_makers_address(model, host):
    assert re.search(f"base_url=.*{host}", export_code(choose("trim"), model=model))


@pytest.mark.slow
def test_the_file_runs_in_a_fresh_environment_made_from_its_own_pip_line(tmp_path, endpoint):
    choice = parse_choice("summarize:max_turns=5+retrieve:max_tokens=110")
    replay(Task(Script(turns=LINES), choice, endpoint.model()))
    expected = taken(endpoint)
    code = export_code(choice, model="big")
    (tmp_path / "agent.py").write_text(code, "utf-8")
    subprocess.run([sys.executable, "-m", "venv", "fresh"], check=True)
    program = str(tmp_path / "fresh" / "bin" / "python")
    install = shlex.split(re.search("pip install .*", code)[0])
    subprocess.run([program, "-I", "-m", *install, "--quiet", "--no-compile"], check=True, env=OUTER_ENVIRONMENT)
    python(endpoint, "agent.py", lines=LINES, program=program)
    assert taken(endpoint) == expected
