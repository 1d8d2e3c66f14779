"""The offer of a model on this computer, and which pages use it. Loading is left out: tests/browser has that."""

import pytest

from memory_core.lab.models.local import engine, files
from memory_core.lab.models.local.download import Download

OFFER = "A real model can run on this computer"


@pytest.fixture
def downloaded(hub, monkeypatch):
    Download(files.full_name()).run()
    monkeypatch.setattr(engine.Engine, "start_loading", lambda self: None)


def provider(page):
    return page.widget("selectbox", "Provider").value


def buttons(page):
    return [button.label for button in page.app.button]


def test_it_is_offered_with_its_size_under_the_first_reply_and_nothing_is_fetched(open_page, hub):
    page = open_page("chat")
    assert OFFER not in page.text
    assert OFFER in page.say("What is my name?").text and "Download (3.4 GB)" in buttons(page)
    page.set("selectbox", "Provider", "On this computer")
    assert "stand-in answers until" in page.text and buttons(page).count("Download (3.4 GB)") == 1
    assert not hub.requests


def test_another_model_s_size_is_shown_before_it_is_fetched(open_page, hub, monkeypatch):
    monkeypatch.setenv("MEMORY_LAB_LOCAL_MODEL", "acme/chat")
    page = open_page("chat").say("Hello.").click("Find its download size").after_jobs()
    assert "Download (3 MB)" in buttons(page) and not hub.ranges


def test_with_no_network_the_stand_in_goes_on(open_page, hub, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", "http://127.0.0.1:9")
    page = open_page("chat").say("Hello.").click("Download").after_jobs()
    assert "hub cannot be reached" in page.text and provider(page) == "Offline stand-in"
    assert "I live in Oslo" in page.say("I live in Oslo.").say("Where do I live?").text.rpartition("Where do I")[2]


def test_a_model_that_will_not_load_leaves_the_stand_in(open_page, hub):
    page = open_page("chat").say("Hello.").click("Download").after_jobs()
    with pytest.raises(Exception, match="cannot be loaded"):
        engine.engine_for(files.full_name()).load()
    assert "cannot be loaded" in page.run().text and provider(page) == "Offline stand-in"


def test_without_the_library_the_page_says_so(open_page, monkeypatch):
    monkeypatch.setattr(files, "find_spec", lambda package: None)
    page = open_page("chat").set("selectbox", "Provider", "On this computer")
    assert "not installed" in page.text and "stand-in" in page.app.chat_input[0].placeholder


def test_chat_starts_with_it_and_compare_does_not(open_page, downloaded):
    page = open_page("chat")
    assert provider(page) == "On this computer"
    page.set("selectbox", "Provider", "Offline stand-in")
    assert provider(open_page("chat", **page.link)) == "Offline stand-in"
    page.set("selectbox", "Provider", "On this computer").app.switch_page(page.path("compare"))
    assert provider(page.run()) == "Offline stand-in"


def test_a_comparison_with_it_waits_for_a_click_and_tells_the_time(open_page, downloaded):
    from memory_core.lab.models.local.speed import Timing, note_timing

    note_timing(files.full_name(), Timing(read=100, read_seconds=1, written=15, written_seconds=1))
    page = open_page("compare", script="support", strategies="trim", llm="local")
    assert "At the speed measured on this computer, it takes about" in page.text and "price is unknown" not in page.text


def test_the_chinese_page_says_that_it_knows_only_english(open_page, downloaded):
    assert "只懂英语" in open_page("chat", lang="zh").text


def test_a_shared_server_has_it_only_if_the_host_names_one(open_page, downloaded, monkeypatch):
    monkeypatch.setenv("MEMORY_LAB_SHARED", "1")
    page = open_page("chat", llm="local").say("Hello.")
    assert "On this computer" not in page.widget("selectbox", "Provider").options and OFFER not in page.text
    assert "stand-in" in page.app.chat_input[0].placeholder
    monkeypatch.setenv("MEMORY_LAB_LOCAL_MODEL", files.DEFAULT)
    page = open_page("chat")
    assert provider(page) == "On this computer" and "Model name" not in [box.label for box in page.app.text_input]
