"""What the Chat page says about memory, models and replies is what happened."""

import pytest

from memory_core.text import language
from tests.support.endpoint import Reply, text_of


@pytest.mark.parametrize("pinned", ["false", "true"])
def test_the_line_shows_a_summary_only_when_it_was_sent(open_page, endpoint, pinned):
    page = open_page("chat").set("radio", "Memory strategy", "summarize").say("And we like museums.")
    assert "only this summary" in page.text
    page.goto(memory=f"trim:max_turns=2,keep_first={pinned}").use(endpoint).say("One.").say("Two.")
    sent = "Sam" in text_of(endpoint.requests[-1])
    assert ("only this summary" in page.text, "cannot see" in page.text) == (sent, not sent)


def test_the_line_allows_for_a_pinned_first_turn(open_page):
    page = open_page("chat", memory="trim:max_turns=2,keep_first=true").say("One.")
    assert "Above this line, the model cannot see the greyed-out messages" in page.text
    assert "1 Hi! My name" in page.text and "2 · not sent" in page.text


def test_the_stand_in_looks_shelved_text_up_where_all_can_see(open_page):
    page = open_page("chat").set("radio", "Memory strategy", "condense")
    for number in range(4):
        page.say(f"Locker {number} is ours, and it holds the towels, the spare keys and a map of the old town.")
    assert "only if it looks them up" in page.text and "1 · shelved" in page.text
    assert "Uses the tool look_up_shelved" in page.say("What is my name?").text
    assert "I found this: “My name is Sam.”" in page.text


def test_a_new_thread_is_the_signed_in_users(open_page, endpoint):
    page = open_page("chat", panel="long-term", long_term="True").say("I'm allergic to sesame.")
    page.set("selectbox", "Sign in as", "user-2").click("New", -1).use(endpoint).say("What am I allergic to?")
    assert page.widget("selectbox", "Sign in as").value == "user-2"
    assert "user-2" in text_of(endpoint.requests[-1]) and "sesame" not in text_of(endpoint.requests[-1])
    assert "sesame" in page.set("selectbox", "Sign in as", "user-1").text


def test_a_fork_from_before_a_deletion_says_what_comes_back(open_page):
    page = open_page("chat")
    page.app.menu_button(key="menu-2").click("delete")
    page.run().app.menu_button(key="menu-4").click("fork")
    assert "own copy" in page.run().text and "comes back" not in page.text
    page.app.menu_button(key="menu-3").click("fork")
    assert "Turn 2, which you deleted after this point, comes back" in page.run().text


def test_the_inspector_moves_on_when_a_new_turn_arrives(open_page):
    page = open_page("chat").set("number_input", "Turn", 2)
    assert "At turn 2," in page.text
    assert "At turn 5," in page.say("Hello.").text


@pytest.mark.parametrize(
    ("reply", "mark"),
    [(Reply("It is", finish="content_filter"), "content filter"), (Reply(refusal="I cannot help."), "refused")],
)
def test_a_reply_that_is_not_whole_is_marked_and_a_retry_replaces_it(open_page, endpoint, reply, mark):
    endpoint.queue += [reply, Reply("It is 48213.")]
    page = open_page("chat").use(endpoint).say("Which order?")
    assert mark in page.text
    assert "5 Which order? It is 48213. gpt-6-luna" in page.click("Retry").text
    assert mark not in page.text
    assert endpoint.requests[0]["messages"] == endpoint.requests[1]["messages"]


def test_after_a_restart_a_real_models_message_goes_to_the_stand_in_only_when_asked(open_page, endpoint):
    endpoint.queue.append(Reply(status=401))
    page = open_page("chat").use(endpoint).say("Please keep this.")
    page.restart()
    page = open_page("chat", **page.link)
    assert "It went to gpt-6-luna." in page.text
    assert not [button for button in page.app.button if "Retry" in button.label]
    assert "5 Please keep this." in page.click("Ask the stand-in").text


def test_a_server_that_drops_history_is_named_with_the_remedy(open_page, endpoint):
    endpoint.context = 512
    page = open_page("chat", memory="keep-all").use(endpoint).say("Hello.")
    assert "OLLAMA_CONTEXT_LENGTH" not in page.text
    assert "OLLAMA_CONTEXT_LENGTH" in page.say("A long log line. " * 300).say("And now?").text


def test_an_untouched_sample_follows_the_language_and_a_used_one_stays(open_page):
    page = open_page("chat").click("中文")
    assert "我叫小林" in page.text and "Sam" not in page.text
    assert "花生过敏。”" in page.click("我对什么过敏？").text
    assert "我叫小林" in page.click("English").text


def test_the_page_its_callbacks_and_its_jobs_speak_the_tabs_language(open_page, endpoint, monkeypatch):
    class Marking:
        def __init__(self, code):
            self.gettext = lambda text: f"{text}<{code}>"
            self.ngettext = lambda one, many, n: many

    monkeypatch.setattr(language, "_translations", Marking)
    page = open_page("chat", lang="zh")
    page.set("text_input", "Rename", " ")
    assert "A thread needs a name.<zh>" in page.text
    assert "The message is empty.<zh>" in page.say(" ").text
    assert "<en>" not in page.text
