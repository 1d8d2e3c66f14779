import pytest

from tests.pages.conftest import Page
from tests.support.endpoint import Reply

LOST = "made with a real model that is not set up here"


@pytest.fixture
def page():
    Page.restart()
    return Page("chat")


@pytest.fixture
def other(serve):
    return serve()


def test_a_key_typed_first_is_kept_and_never_follows_to_another_endpoint(page, endpoint, other):
    page.set("selectbox", "Provider", "Other endpoint").set("text_input", "Model name", "m")
    page.set("text_input", "API key", "first").set("text_input", "Base URL", endpoint.url.removeprefix("http://"))
    for url in (endpoint.url, other.url, endpoint.url):
        page.set("text_input", "Base URL", url).click("Check connection")
    assert (endpoint.keys, other.keys) == (["first", "first"], ["none"])
    assert page.app.success[0].value == "The model answered."
    assert page.set("selectbox", "Provider", "DeepSeek").widget("text_input", "API key").value == ""


def test_a_key_that_went_to_the_default_endpoint_stays_there(endpoint, other, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url)
    page = Page("chat").set("selectbox", "Provider", "Other endpoint").set("text_input", "Model name", "m")
    page.set("text_input", "API key", "mine").click("Check connection")
    page.set("text_input", "Base URL", other.url).click("Check connection")
    assert (endpoint.keys, other.keys) == (["mine"], ["none"])


def test_a_link_shows_the_model_that_its_sender_saw_or_says_why_not(page, endpoint):
    offline = dict(page.link)
    real = dict(page.use(endpoint, key="private").link)
    page.set("text_input", "Model name", "another")
    assert "127.0.0.1" not in str(real) and "private" not in str(real)
    assert Page("chat", **offline).widget("selectbox", "Provider").value == "Offline stand-in"
    reloaded = Page("chat", **real)
    assert reloaded.widget("text_input", "Model name").value == "gpt-6-luna"
    assert reloaded.widget("text_input", "API key").value == ""
    Page.restart()
    restarted = Page("chat", **real)
    assert LOST in restarted.text and LOST not in restarted.click("Keep the stand-in").text
    assert endpoint.requests == []


def test_the_check_covers_the_embedding_model(page, endpoint):
    endpoint.embed = lambda text: Reply("model not found", status=404)
    page.use(endpoint, key="private").set("text_input", "Embedding model", "vectors").click("Check connection")
    assert "vectors: The endpoint does not know this model" in page.text
    assert endpoint.keys == ["private", "private"]
