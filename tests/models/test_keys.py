import logging

import pytest

from memory_core.errors import InputError, LabError
from memory_core.lab.failures import explain
from memory_core.lab.models.model_choice import check_connection, real_model
from memory_core.lab.models.providers import PRESETS, Preset
from tests.support.endpoint import Endpoint, Reply
from tests.support.talk import Talk, files_holding

KEY = "private-0123456789"


def test_the_environments_settings_go_only_to_its_own_endpoint(endpoint, monkeypatch):
    variables = {
        "OPENAI_BASE_URL": endpoint.url + "/",
        "OPENAI_API_KEY": KEY + "\n",
        "OPENAI_ADMIN_KEY": "private-admin",
        "OPENAI_ORG_ID": "private-organisation",
        "OPENAI_PROJECT_ID": "private-project",
        "OPENAI_CUSTOM_HEADERS": "X-Team: private-team",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    check_connection(real_model("m"))
    assert {f"Bearer {KEY}", "private-organisation", "private-project", "private-team"} <= {
        *endpoint.headers[0].values()
    }

    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: private-team\nauthorization: Bearer private-token")
    monkeypatch.setenv("OPENAI_API_BASE", endpoint.url)
    monkeypatch.setenv("OPENAI_PROXY", endpoint.url)
    other = Endpoint()
    try:
        for model in (other.model(embedding_model="e"), other.model(key="typed", embedding_model="e")):
            check_connection(model)
            model.build("m").invoke("hello")
    finally:
        other.stop()
    assert other.keys == ["none"] * 3 + ["typed"] * 3
    assert "private" not in str(other.headers) and len(endpoint.requests) == 1


def test_a_key_is_never_stored_logged_or_shown(chats, endpoint, home, caplog):
    caplog.set_level(logging.DEBUG)
    model = endpoint.model(key=KEY)
    talk = Talk(chats, model, "summarize:max_turns=1")
    talk.say("I like tea.", "two", long_term=True)
    endpoint.respond = lambda request: Reply(f"Bad request for {KEY}", status=400)
    with pytest.raises(Exception, match="Bad request") as caught:
        talk.say("three")
    assert set(endpoint.keys) == {KEY}
    assert explain(caught.value, model).endswith("“Bad request for [key]”")
    stored = repr([list(chats.storage.saver.list(None)), chats.storage.store.search((), limit=100)])
    assert "I like tea." in stored
    assert KEY not in stored + repr(model) + repr(model.build("m")) + caplog.text
    assert files_holding(home, KEY) == []


def test_a_placeholder_key_does_not_garble_messages(endpoint):
    endpoint.queue.append(Reply(status=401))
    with pytest.raises(LabError, match="The provider rejected the API key"):
        check_connection(endpoint.model(key="e"))


@pytest.mark.parametrize(
    ("name", "url", "key", "expected"),
    [
        (" ", "http://127.0.0.1:9/v1", "", "Name the model"),
        ("m", "127.0.0.1:9/v1", "", "must look like"),
        ("m", "http://127.0.0.1:port/v1", "", "must look like"),
        ("m", "http://me:hunter2@127.0.0.1:9/v1", "", "must not hold a password"),
        ("m", "http://127.0.0.1:9/v1?key=hunter2", "", "must not hold a password"),
        ("m", "http://127.0.0.1:9/v1", "hunter2…", "characters that no key has"),
    ],
)
def test_a_bad_choice_is_refused_without_quoting_a_secret(name, url, key, expected):
    with pytest.raises(InputError, match=expected) as caught:
        real_model(name, url, key=key)
    assert "hunter2" not in str(caught.value)


def test_a_shared_server_lends_no_key_and_reaches_only_presets(monkeypatch):
    monkeypatch.setenv("MEMORY_LAB_SHARED", "1")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with pytest.raises(InputError, match="only connects to its preset"):
        real_model("m", key="mine")
    monkeypatch.setitem(PRESETS, "Loopback", Preset("http://127.0.0.1:9/v1", "m", public=True))
    with pytest.raises(InputError, match="needs an API key"):
        real_model("m")
    assert not real_model("m", key="mine").uses_environment


def test_a_model_named_for_the_responses_api_still_uses_chat_completions(endpoint):
    check_connection(endpoint.model("gpt-5-pro"))
    assert "messages" in endpoint.requests[0]
