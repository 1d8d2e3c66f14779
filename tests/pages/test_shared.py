import pytest

from memory_core.lab.workspace import workspace
from memory_core.logs.source import NAMES
from tests.support.sample_scripts import PARCEL


@pytest.fixture(autouse=True)
def shared(home, monkeypatch):
    monkeypatch.setenv("MEMORY_LAB_SHARED", "1")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-the-hosts-key")
    monkeypatch.setenv("MEMORY_LAB_POSTGRES_URL", "postgresql://host@127.0.0.1:9/hosts")
    yield
    assert not home.exists(), "a shared server wrote to the data folder"


def test_visitors_get_neither_the_hosts_key_nor_its_databases_nor_an_endpoint_of_their_own(open_page):
    page = open_page("chat", saved_in="postgres")
    assert "“saved_in” is not valid" in page.text
    assert "Shared server" in page.text
    assert page.widget("selectbox", "Provider").options == ["Offline stand-in", "OpenAI", "DeepSeek", "Gemini"]
    assert "needs an API key" in page.set("selectbox", "Provider", "OpenAI").text
    assert open_page("compare", script="tutor", replay_on="sqlite").widget("radio", "Save the replays in").options == [
        "Memory"
    ]


def test_a_saved_comparison_stays_with_its_visitor(open_page):
    page = open_page("compare", script="tutor", tab="take").upload("parcel.yaml", PARCEL)
    page.widget("text_input", "Keep it here").set_value("Mine")
    page.click("Save")
    other = open_page("compare", **page.link)
    assert "The saved comparison in this link is not here" in other.text
    assert len(other.widget("selectbox", "Conversation").options) == len(NAMES)


def test_an_idle_visitors_data_expires(open_page, monkeypatch):
    page = open_page("chat").say("The code word is walrus.")
    assert "walrus" in page.run().text
    now = workspace.monotonic
    monkeypatch.setattr(workspace, "monotonic", lambda: now() + 60 * workspace.IDLE_MINUTES + 1)
    assert "This was not sent: Still there?" in page.say("Still there?").text
    assert "has expired" in page.text and "walrus" not in page.text


def test_messages_uploads_and_replays_have_limits(open_page):
    assert open_page("chat").app.chat_input[0].proto.max_chars == workspace.SHARED_LIMITS.message_characters
    page = open_page("your_chats").upload("big.txt", "Hello.\n" * 400_000)
    assert "larger than the limit of 2 MB" in page.text
    page.upload("long.txt", "Hello.\n" * 1000)
    page.app.switch_page(page.path("tune"))
    assert "and the limit is 25,000" in page.run().text
