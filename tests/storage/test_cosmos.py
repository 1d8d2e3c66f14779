"""What is special to Cosmos DB. Every test that takes `chats` runs on it too."""

import pytest

from memory_core.errors import InputError, LabError
from memory_core.lab.agent.chats import Chats
from memory_core.lab.failures import explain
from memory_core.lab.storage import checkpointers
from memory_core.lab.storage.checkpointers import close_all, offered_checkpointers, open_storage
from tests.support.programs import cosmos_serving
from tests.support.talk import Talk, files_holding

SECRET = "zanzibar-7391"


def test_it_is_offered_only_with_an_address_and_a_key_and_never_when_shared(monkeypatch):
    monkeypatch.setenv("COSMOSDB_ENDPOINT", "http://127.0.0.1:9")
    assert offered_checkpointers() == ["memory", "sqlite"]
    with pytest.raises(InputError, match="set COSMOSDB_ENDPOINT and COSMOSDB_KEY"):
        checkpointers.check_available("cosmos")
    monkeypatch.setenv("COSMOSDB_KEY", "aHVudGVyMg==")
    assert offered_checkpointers() == ["memory", "sqlite", "cosmos"]
    monkeypatch.setattr(checkpointers, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"memory-lab\[cosmos\]"):
        checkpointers.check_available("cosmos")
    monkeypatch.setenv("MEMORY_LAB_SHARED", "1")
    assert offered_checkpointers() == ["memory"]


def test_a_thread_outlives_the_process_and_deleting_it_leaves_no_document(cosmos, home):
    chats = Chats(open_storage("cosmos"))
    secret, other = Talk(chats), Talk(chats)
    secret.say(f"{SECRET} is my code", "Only Cosmos holds this.")
    other.say("Hello.")
    close_all()
    chats = Chats(open_storage("cosmos"))
    assert Talk(chats, id=secret.id).asked[1] == "Only Cosmos holds this."
    assert Chats(open_storage("sqlite")).catalogue.entries() == []
    chats.delete(secret.id)
    left = {document["thread_id"] for document in chats.storage.saver.container.read_all_items()}
    assert other.id in left and secret.id not in left
    assert files_holding(home, SECRET) == []


def test_a_delete_that_did_not_take_says_so_and_keeps_the_thread_listed(cosmos, monkeypatch):
    talk = Talk(Chats(open_storage("cosmos")))
    monkeypatch.setattr(talk.chats.storage.saver.container, "delete_item", lambda *document: None)
    with pytest.raises(LabError, match="still holds"):
        talk.chats.delete(talk.id)
    assert talk.entry.id == talk.id


def test_a_server_that_is_down_is_explained_and_the_message_waits(cosmos, monkeypatch):
    with cosmos_serving() as url:
        monkeypatch.setenv("COSMOSDB_ENDPOINT", url)
        talk = Talk(Chats(open_storage("cosmos")))
    with pytest.raises(Exception) as caught:
        talk.say("one", message_id="id")
    assert "Cosmos DB cannot be reached" in explain(caught.value)
    assert talk.entry.waiting == {"id": "one"}
    close_all()
    with pytest.raises(LabError, match="Cosmos DB cannot be reached"):
        open_storage("cosmos")
