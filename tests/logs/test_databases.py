"""LangGraph's SQLite and PostgreSQL databases are read whole, and are never changed."""

import itertools
import pickle
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Annotated

import ormsgpack
import psycopg
import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import AgentState, SummarizationMiddleware
from langchain_core.language_models import BaseChatModel, GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage, messages_to_dict
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from langgraph.channels import DeltaChannel
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph, add_messages

from memory_core.errors import InputError
from memory_core.lab.agent.chats import Chats
from memory_core.lab.settings import environment
from memory_core.lab.storage.checkpointers import open_storage
from memory_core.logs.reading import MAX_BYTES
from memory_core.logs.source import open_source, read_sources
from tests.support.talk import Talk

TURNS = 6
WHOLE = [(f"Where is KX-{n}?", [f"KX-{n} is in bay nine"], f"Found: KX-{n} is in bay nine") for n in range(TURNS)]


class Clerk(BaseChatModel):
    _llm_type = "clerk"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **options):
        last, usage = messages[-1], {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
        call = {"name": "find_crate", "args": {"crate": last.text[9:-1]}, "id": f"call-{last.text}"}
        fields = {"content": f"Found: {last.text}"} if last.type == "tool" else {"content": "", "tool_calls": [call]}
        return ChatResult(generations=[ChatGeneration(message=AIMessage(**fields, usage_metadata=usage))])


def find_crate(crate: str) -> str:
    """Finds a crate."""
    return f"{crate} is in bay nine"


def apply_writes(messages, writes):
    for write in writes:
        messages = add_messages(messages, write)
    return messages


class DeltaState(AgentState):
    messages: Annotated[list, DeltaChannel(apply_writes, snapshot_frequency=7)]


def summarising_agent(saver, keep=4, **options):
    summariser = GenericFakeChatModel(messages=itertools.repeat("Some crates were found."))
    summarise = SummarizationMiddleware(summariser, trigger=("messages", 7), keep=("messages", keep))
    return create_agent(Clerk(), [find_crate], middleware=[summarise], checkpointer=saver, **options)


def talk(agent, thread, turns=TURNS, **options):
    config = {"configurable": {"thread_id": thread}}
    for n in range(turns):
        state = agent.invoke({"messages": [{"role": "user", "content": f"Where is KX-{n}?"}]}, config, **options)
    return state


def fill(saver):
    state = talk(summarising_agent(saver), "stock")
    assert "Where is KX-0?" not in [message.text for message in state["messages"]]
    talk(summarising_agent(saver), "at-exit", durability="exit")
    talk(summarising_agent(saver, state_schema=DeltaState), "delta")
    talk(summarising_agent(saver, state_schema=DeltaState), "delta-at-exit", durability="exit")


def said(script):
    return [(t.user, [call.result for step in t.steps for call in step.calls], t.assistant) for t in script.turns]


def assert_whole(source):
    scripts = list(source.scripts.values())
    assert [script.thread for script in scripts] == ["stock", "at-exit", "delta", "delta-at-exit"]
    for script in scripts:
        assert said(script) == WHOLE
        assert (script.billed.input_tokens, script.billed.output_tokens) == (TURNS * 200, TURNS * 20)
        assert all(0 < turn.pause < 600 for turn in script.turns[1:])
    assert not any(found.warnings for found in source.reading.conversations)


def files_in(folder):
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.iterdir()}


@pytest.fixture
def path(tmp_path):
    (tmp_path / "agent #1").mkdir()
    return tmp_path / "agent #1" / "threads.db"


def test_sqlite_gives_every_message_back_and_is_unchanged(path):
    with SqliteSaver.from_conn_string(str(path)) as saver:
        fill(saver)
        live = files_in(path.parent)
        assert live["threads.db-wal"][0]
        assert_whole(open_source(path))
        assert_whole(read_sources([(name, data) for name, (data, _) in live.items()]))
        assert files_in(path.parent) == live
    closed = files_in(path.parent)
    assert_whole(open_source(path.parent))
    assert files_in(path.parent) == closed
    with path.open("ab") as file:
        file.truncate(5 * MAX_BYTES)
    assert_whole(open_source(path))


def test_postgres_gives_every_message_back_and_is_unchanged(postgres):
    url = environment().postgres_url.get_secret_value()

    def contents():
        with psycopg.connect(url) as connection:
            tables = connection.execute("SELECT schemaname, relname FROM pg_stat_user_tables ORDER BY 1, 2").fetchall()
            return [connection.execute(f"SELECT xmin::text, * FROM {s}.{t}").fetchall() for s, t in tables]

    with pytest.raises(InputError, match="no LangGraph checkpoints"):
        open_source(url)
    assert contents() == []
    with PostgresSaver.from_conn_string(url) as saver:
        saver.setup()
        fill(saver)
    before = contents()
    source = open_source(url + ("&" if "?" in url else "?") + "sslpassword=hunter2")
    assert_whole(source)
    assert contents() == before
    assert "hunter2" not in repr(source)


@pytest.mark.parametrize("password", ["hunter2", "hun@ter2", "hun/ter2", "hun%ter2", "12/hunter2", "hun ter2"])
def test_a_password_is_never_repeated(tmp_path, password):
    with pytest.raises(InputError) as caught:
        open_source(f"postgresql://ana:{password}@127.0.0.1:9/chats?hostaddr=127.0.0.1")
    assert not any(part in str(caught.value) for part in ("hun", "ter2"))


def test_a_shared_server_connects_to_nothing():
    with pytest.raises(InputError, match="shared server"):
        open_source("postgresql://127.0.0.1:9/chats", databases=False)


@pytest.mark.parametrize("checkpointer", ["sqlite", "postgres"], indirect=True)
def test_this_apps_own_threads_and_forks_come_back_whole(checkpointer, home):
    texts = [f"My locker number {n} is {7000 + n}." for n in range(5)]
    chat = Talk(Chats(open_storage(checkpointer)), strategy="summarize:max_turns=2,keep_turns=1")
    chat.say(*texts)
    assert texts[0] not in chat.stored
    chat.fork(4)
    place = home / "threads.sqlite" if checkpointer == "sqlite" else environment().postgres_url.get_secret_value()
    fork, whole = sorted(open_source(place).scripts.values(), key=lambda script: len(script.turns))
    assert ([turn.user for turn in whole.turns], [turn.user for turn in fork.turns]) == (texts, texts[:4])
    assert (whole.thread, whole.system) == (chat.entry.id, chat.entry.system)


def test_after_a_fork_only_the_last_branch_is_read(path, read):
    with SqliteSaver.from_conn_string(str(path)) as saver:
        agent, config = summarising_agent(saver), {"configurable": {"thread_id": "t"}}
        talk(agent, "t", turns=3)
        ends = [state for state in agent.get_state_history(config) if not state.next]
        agent.invoke({"messages": [("user", "Where is KX-5?")]}, ends[1].config)
        history = [
            state._asdict() | {"values": {"messages": messages_to_dict(state.values["messages"])}, "tasks": []}
            for state in agent.get_state_history(config)
        ]
    assert said(open_source(path).pick(1)) == said(read(history).conversations[0].script) == [*WHOLE[:2], WHOLE[5]]
    assert said(read([list(state.values()) for state in history]).conversations[0].script)[2] == WHOLE[5]
    [last] = read(history[0]).conversations
    assert "starts with a summary" in last.warnings[0]
    # The summary is what the agent was sent, and is nothing that anybody said.
    assert "Some crates" not in last.script.model_dump_json(exclude={"as_ran"})
    assert [text.role for text in last.script.as_ran.texts if "Some crates" in text.text] == ["summary"]


def test_messages_that_were_summarised_before_they_were_saved_are_warned_of(path):
    with SqliteSaver.from_conn_string(str(path)) as saver:
        talk(summarising_agent(saver, keep=2), "t", turns=3, durability="exit")
    assert any("some messages may be missing" in note for note in open_source(path).notes())


def graph_of(node, saver=None):
    return StateGraph(MessagesState).add_node("inner", node).add_edge(START, "inner").compile(saver)


def supervisor(saver, passed_on=lambda message: message, **options):
    inner = create_agent(Clerk(), [find_crate], **options)
    return graph_of(lambda state: {"messages": [passed_on(inner.invoke(state)["messages"][-1])]}, saver)


def supervise(saver):
    talk(supervisor(saver), "last message", 2)
    talk(supervisor(saver, state_schema=DeltaState), "delta", 2)
    talk(supervisor(saver, lambda message: HumanMessage(message.text, name="clerk")), "reworded", 2)
    talk(graph_of(supervisor(None), saver), "nested", 2)
    talk(graph_of(create_agent(Clerk(), [find_crate]), saver), "whole history", 2)


def assert_supervised(source):
    assert len(source.scripts) == 5
    for script in source.scripts.values():
        assert (said(script), script.billed.input_tokens) == (WHOLE[:2], 400), script.thread
        assert [request.sent for request in script.as_ran.requests] == [None] * 4


def test_an_inner_agents_calls_and_usage(path):
    with SqliteSaver.from_conn_string(str(path)) as saver:
        supervise(saver)
    assert_supervised(open_source(path))


def test_an_inner_agents_calls_and_usage_on_postgres(postgres):
    url = environment().postgres_url.get_secret_value()
    with PostgresSaver.from_conn_string(url) as saver:
        saver.setup()
        supervise(saver)
    assert_supervised(open_source(url))


def test_an_agent_inside_a_tool_is_counted_and_is_not_the_conversation(path):
    inner = create_agent(Clerk(), [find_crate])

    def delegate(crate: str) -> str:
        """Finds a crate."""
        return inner.invoke({"messages": [("user", f"Look for {crate}.")]})["messages"][-2].text

    with SqliteSaver.from_conn_string(str(path)) as saver:
        talk(create_agent(Clerk(), [tool("find_crate")(delegate)], checkpointer=saver), "t", 2)
    [found] = open_source(path).reading.conversations
    assert (said(found.script), found.left_out) == (WHOLE[:2], ("8 messages of sub-agents",))


@pytest.mark.parametrize("options", [{}, {"state_schema": DeltaState}])
def test_a_damaged_checkpoint_or_write_costs_only_itself(path, options):
    with SqliteSaver.from_conn_string(str(path)) as saver:
        talk(create_agent(Clerk(), [find_crate], checkpointer=saver, **options), "t", 2)

    def damaged(change):
        with closing(sqlite3.connect(":memory:")) as copy, closing(sqlite3.connect(path)) as connection:
            connection.backup(copy)
            copy.execute(change)
            copy.commit()
            [found] = read_sources([("copy.db", copy.serialize())]).reading.conversations
        assert found.left_out[-1] == "1 checkpoint, write or message that cannot be read"
        return said(found.script)

    for row in range(1, 11):
        assert damaged(f"UPDATE checkpoints SET checkpoint = x'c1' WHERE rowid = {row}") == WHOLE[:2], row
    if options:
        last = "SELECT rowid FROM writes WHERE channel = 'messages' ORDER BY checkpoint_id DESC LIMIT 1"
        assert damaged(f"UPDATE writes SET value = x'c1' WHERE rowid = ({last})") == [WHOLE[0], (*WHOLE[1][:2], "")]


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("sprung"),)


def test_no_code_is_run_from_a_database(path):
    with SqliteSaver.from_conn_string(str(path)) as saver:
        talk(summarising_agent(saver), "good", turns=1)
    call = ormsgpack.Ext(0, ormsgpack.packb(["os", "mkdir", "sprung"]))
    state = {"channel_values": {"messages": [{"type": "human", "content": "Hi"}], "extra": call}}
    with closing(sqlite3.connect(path)) as connection, connection:
        rows = [("pickled", "pickle", pickle.dumps(Trap())), ("object", "msgpack", ormsgpack.packb(state))]
        connection.executemany("INSERT INTO checkpoints VALUES (?, '', 'z', NULL, ?, ?, '{}')", rows)
    source = open_source(path)
    assert {script.thread for script in source.scripts.values()} == {"good", "object"}
    assert any("thread 'pickled': it is stored as 'pickle'" in note for note in source.notes())
    assert not Path("sprung").exists()


def test_another_kind_of_database_is_named(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE orders (id)")
        connection.execute("CREATE VIEW checkpoints AS SELECT 1 AS checkpoint_ns")
    with pytest.raises(InputError, match=r"no LangGraph checkpoints\. Its tables are 'orders'"):
        open_source(path)
    with pytest.raises(InputError, match="cannot be read"):
        read_sources([("cut.db", path.read_bytes()[:200])])
