"""PostgreSQL's restarts and outages are explained, and lose no turn."""

import psycopg
import pytest

from memory_core.errors import InputError, LabError
from memory_core.lab.agent.chats import Chats
from memory_core.lab.failures import explain
from memory_core.lab.settings import environment
from memory_core.lab.storage import in_postgres
from memory_core.lab.storage.checkpointers import close_all, open_storage
from tests.support.endpoint import Reply
from tests.support.programs import free_port
from tests.support.talk import Talk, user_lines


def connect():
    return psycopg.connect(environment().postgres_url.get_secret_value(), autocommit=True)


def restart(postgres):
    postgres.stop()
    postgres.start()


def test_a_restart_between_turns_goes_unnoticed(postgres):
    talk = Talk(Chats(open_storage("postgres")))
    talk.say("one")
    restart(postgres)
    talk.say("two")
    assert talk.asked == ["one", "two"]
    talk.assert_state_matches_records()


def test_a_server_that_goes_down_in_mid_turn_keeps_the_message_waiting(postgres, endpoint, monkeypatch):
    monkeypatch.setattr(in_postgres, "WAIT_SECONDS", 1)
    talk = Talk(Chats(open_storage("postgres")), endpoint.model())
    talk.say("one")
    endpoint.respond = lambda request: postgres.stop() or Reply()
    try:
        for _ in ("in mid-turn", "while it is down"):
            with pytest.raises(psycopg.Error) as caught:
                talk.say("two", message_id="id")
            assert "PostgreSQL cannot be reached" in explain(caught.value)
    finally:
        postgres.start()
    endpoint.respond = lambda request: Reply()
    assert talk.entry.waiting == {"id": "two"}
    talk.say("two", message_id="id")
    assert user_lines(endpoint.requests[-1]) == talk.asked == ["one", "two"]


def test_a_turn_that_lost_its_lock_in_a_restart_writes_nothing(postgres, endpoint):
    talk = Talk(Chats(open_storage("postgres")), endpoint.model())
    rows_after_overtaking = []

    def overtake(request):
        restart(postgres)
        Talk(Chats(talk.chats.storage), id=talk.id).say("quick")
        rows_after_overtaking.extend(talk.chats.storage.tables(talk.id))
        return Reply()

    endpoint.respond = overtake
    with pytest.raises(psycopg.Error) as caught:
        talk.say("slow", message_id="id")
    assert "restarted" in explain(caught.value)
    assert talk.chats.storage.tables(talk.id) == rows_after_overtaking
    endpoint.respond = lambda request: Reply()
    assert (talk.asked, talk.entry.waiting) == (["quick"], {"id": "slow"})
    talk.assert_state_matches_records()
    talk.say("slow", message_id="id")
    assert user_lines(endpoint.requests[-1]) == ["quick", "slow"]


def test_a_turn_overtaken_after_its_checkpoint_does_not_move_the_head(postgres, monkeypatch):
    talk = Talk(Chats(open_storage("postgres")))
    commit = talk.chats._commit

    def overtake(*args, **changes):
        restart(postgres)
        Talk(Chats(talk.chats.storage), id=talk.id).say("quick")
        commit(*args, **changes)

    monkeypatch.setattr(talk.chats, "_commit", overtake)
    with pytest.raises(LabError, match="Another window"):
        talk.say("slow", message_id="id")
    assert (talk.asked, talk.entry.waiting) == (["quick"], {"id": "slow"})
    talk.assert_state_matches_records()


@pytest.mark.parametrize("url", ["postgresql://lab:hunter2@127.0.0.1:{}/db", "host=127.0.0.1 port={} hunter2"])
def test_an_unreachable_or_mistyped_url_is_explained_without_its_password(monkeypatch, url):
    monkeypatch.setenv("MEMORY_LAB_POSTGRES_URL", url.format(free_port()))
    with pytest.raises(psycopg.Error) as caught:
        open_storage("postgres")
    assert "MEMORY_LAB_POSTGRES_URL" in explain(caught.value) and "hunter2" not in explain(caught.value)


def test_without_a_url_the_message_says_how_to_set_one():
    with pytest.raises(InputError, match="set MEMORY_LAB_POSTGRES_URL"):
        open_storage("postgres")


def test_a_newer_format_is_refused_and_another_agents_tables_are_left_alone(postgres):
    with connect() as connection:
        connection.execute("CREATE TABLE checkpoints AS SELECT 'theirs' AS owner")
        talk = Talk(Chats(open_storage("postgres")))
        talk.say("one")
        close_all()
        connection.execute("UPDATE memory_lab.format SET version = 2")
        with pytest.raises(LabError, match="newer Memory Lab"):
            open_storage("postgres")
        assert connection.execute("UPDATE memory_lab.format SET version = 1 WHERE version = 2").rowcount == 1
        assert Talk(Chats(open_storage("postgres")), id=talk.id).asked == ["one"]
        assert connection.execute("SELECT * FROM checkpoints").fetchall() == [("theirs",)]
