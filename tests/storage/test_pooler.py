"""A transaction pooler in front of PostgreSQL is refused, and a session pooler works."""

from contextlib import ExitStack, contextmanager

import psycopg
import pytest

from memory_core.errors import LabError
from memory_core.lab.agent.chats import Chats
from memory_core.lab.settings import environment
from memory_core.lab.storage.checkpointers import close_all, open_storage
from tests.support.talk import Talk

SCHEMAS = "SELECT DISTINCT schemaname FROM pg_tables WHERE schemaname NOT IN ('pg_catalog', 'information_schema')"


@pytest.fixture
def through_pooler(postgres, monkeypatch):
    @contextmanager
    def start(**settings):
        with postgres.pooler(**settings) as port:
            url = environment().postgres_url.get_secret_value().replace(f":{postgres.port}/", f":{port}/")
            monkeypatch.setenv("MEMORY_LAB_POSTGRES_URL", url)
            yield url
            close_all()

    return start


@pytest.mark.parametrize(
    "mode, in_turn, servers", [("transaction", 0, 1), ("transaction", 0, 3), ("transaction", 1, 2), ("statement", 0, 0)]
)
def test_a_transaction_pooler_is_refused_by_name_and_left_as_it_was(through_pooler, mode, in_turn, servers):
    with through_pooler(pool_mode=mode, server_round_robin=in_turn) as url:
        with ExitStack() as others:
            for _ in range(servers):
                others.enter_context(psycopg.connect(url)).execute("SELECT 1")
        with pytest.raises(LabError, match=r"transaction pooler.*direct URL"):
            open_storage("postgres")
        with psycopg.connect(url, autocommit=True) as connection:
            assert connection.execute(SCHEMAS).fetchall() == []
            assert connection.execute("SELECT * FROM pg_locks WHERE locktype = 'advisory'").fetchall() == []
            assert "memory_lab" not in connection.execute("SHOW search_path").fetchone()[0]


def test_a_session_pooler_works(through_pooler):
    with through_pooler(pool_mode="session") as url:
        talk = Talk(Chats(open_storage("postgres")))
        assert "c42" in talk.say("My code is c42.", "What is my code?")
        talk.assert_state_matches_records()
        talk.chats.delete(talk.id)
        with psycopg.connect(url) as connection:
            assert connection.execute(SCHEMAS).fetchall() == [("memory_lab",)]
