"""Deleting a thread erases it from the database's files, and touches no other."""

import sqlite3
from contextlib import closing

import psycopg
import pytest

from memory_core.errors import LabError
from memory_core.lab.agent.chats import Chats
from memory_core.lab.settings import environment
from memory_core.lab.storage import in_sqlite
from memory_core.lab.storage.checkpointers import open_storage
from tests.support.talk import Talk, files_holding

SECRET, KEPT = "zanzibar-7391", "kilimanjaro-2208"


def secret_and_other_thread(chats):
    """Start two threads. One has the secret in a message, a tool call, its state, a summary and its title."""
    secret, other = Talk(chats, strategy="summarize:max_turns=1"), Talk(chats)
    secret.say(f"{SECRET} is my code", f"Set my code to {SECRET}", "three")
    other.say(f"My code is {KEPT}")
    return secret, other


def test_deleting_a_thread_erases_it_from_the_sqlite_files(home):
    chats = Chats(open_storage("sqlite"))
    secret, other = secret_and_other_thread(chats)
    chats.clear(secret.id)
    chats.storage.scrub()
    assert files_holding(home, SECRET)
    secret.say(f"Once more: {SECRET}")
    chats.delete(secret.id)
    assert files_holding(home, SECRET) == []
    assert files_holding(home, KEPT) and KEPT in other.say("What is my code?")


def test_a_reader_that_holds_up_the_erasing_is_reported(home, monkeypatch):
    monkeypatch.setattr(in_sqlite, "WAIT_SECONDS", 0.05)
    chats = Chats(open_storage("sqlite"))
    secret, _ = secret_and_other_thread(chats)
    with closing(sqlite3.connect(chats.storage.path)) as reader:
        reader.execute("BEGIN").execute("SELECT count(*) FROM checkpoints").fetchall()
        with pytest.raises(LabError, match="Deleted, but another program"):
            chats.delete(secret.id)


def test_deleting_a_thread_erases_it_from_postgresqls_table_files(postgres):
    chats = Chats(open_storage("postgres"))
    secret, other = secret_and_other_thread(chats)
    with psycopg.connect(environment().postgres_url.get_secret_value(), autocommit=True) as connection:
        [oid] = connection.execute("SELECT oid FROM pg_database WHERE datname = current_database()").fetchone()
        tables = postgres.data / "base" / str(oid)
        connection.execute("CHECKPOINT")
        assert files_holding(tables, SECRET)
        chats.delete(secret.id)
        connection.execute("CHECKPOINT")
    assert files_holding(tables, SECRET) == []
    assert files_holding(tables, KEPT) and KEPT in other.say("What is my code?")


def test_tables_count_one_threads_rows(chats):
    talk, other = Talk(chats), Talk(chats)
    talk.say("hello")
    before, others = chats.storage.tables(talk.id), chats.storage.tables(other.id)
    talk.say("word " * 400)
    after = chats.storage.tables(talk.id)
    assert after[0].rows == len(list(chats.storage.saver.list({"configurable": {"thread_id": talk.id}})))
    assert sum(table.size for table in after) - sum(table.size for table in before) > 2000
    chats.delete(talk.id)
    assert {(table.rows, table.size) for table in chats.storage.tables(talk.id)} == {(0, 0)}
    assert chats.storage.tables(other.id) == others


def test_a_thread_grows_in_step_with_its_turns(chats):
    talk, sizes = Talk(chats), []
    for _ in range(4):
        talk.say(*["A sentence of quite ordinary length. " * 8] * 6)
        sizes.append(sum(table.size for table in chats.storage.tables(talk.id)))
    assert 0 < sizes[3] - sizes[2] < 1.1 * (sizes[1] - sizes[0])
