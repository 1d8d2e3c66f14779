"""Things that Chat once did without a word."""

import threading

from tests.support.endpoint import Reply


def test_deleting_the_only_thread_opens_a_new_one_and_not_the_sample(open_page):
    page = open_page("chat").click("Delete for good")
    assert "It was your only one" in page.text and "Nothing said yet" in page.text
    assert "Lisbon" not in open_page("chat").text


def test_the_code_names_another_endpoint_and_never_holds_its_key(open_page, endpoint):
    code = open_page("chat", panel="code").use(endpoint, key="private").app.code[0].value
    assert f'base_url="{endpoint.url}"' in code and 'os.environ["API_KEY"]' in code and "private" not in code


def test_under_retrieve_the_line_shows_no_bare_labels(open_page):
    page = open_page("chat", memory="retrieve:max_tokens=150").say("It rains here. " * 60).say("What is my name?")
    assert "the model cannot see the greyed-out messages" in page.text and "Back to the present" not in page.text
    page.app.session_state["request"] = True
    assert "Back to the present" in page.run().text


def remembering_slowly(open_page, endpoint, monkeypatch):
    answer = threading.Event()
    endpoint.respond = lambda request: Reply("Sam is off to Lisbon.") if answer.wait(60) else None
    page = open_page("chat", panel="long-term", long_term="True").use(endpoint)
    monkeypatch.setattr("memory_core.lab.ui.waiting.HOLDS_THE_PAGE_SECONDS", 0)
    assert "summarising this conversation" in page.click("Remember this conversation").text
    return page, answer


def test_remembering_says_what_it_waits_for_and_then_lists_the_summary(open_page, endpoint, monkeypatch):
    page, answer = remembering_slowly(open_page, endpoint, monkeypatch)
    answer.set()
    assert "1 item." in page.after_jobs().text and "Sam is off to Lisbon." in page.text


def test_remembering_can_be_stopped(open_page, endpoint, monkeypatch):
    page, answer = remembering_slowly(open_page, endpoint, monkeypatch)
    text = page.click("Stop").text + page.after_jobs().text
    answer.set()
    assert "nothing was saved" in text and "0 items." in page.text


def test_what_is_cleared_while_it_is_summarised_is_not_remembered(open_page, endpoint, monkeypatch):
    page, answer = remembering_slowly(open_page, endpoint, monkeypatch)
    page.click("Clear the conversation")
    answer.set()
    assert "Messages were removed" in page.after_jobs().text and "0 items." in page.text
