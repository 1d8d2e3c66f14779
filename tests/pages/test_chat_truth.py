"""What the Chat page says about memory, models and replies is what happened."""

import shutil

import pytest
from langchain.agents.middleware import wrap_model_call
from langchain_core.messages import HumanMessage

from memory_core.lab.agent.chats import Chats
from memory_core.lab.models.model_choice import ModelChoice
from memory_core.lab.storage.checkpointers import open_storage
from memory_core.lab.strategies.choice import own_choice
from memory_core.text import language
from tests.support.endpoint import Reply, text_of
from tests.support.programs import ROOT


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
    assert "Looked up: name look_up_shelved" in page.say("What is my name?").text
    assert "From what I looked up: “My name is Sam.”" in page.text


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
    page = open_page("chat")
    page.app.menu_button(key="menu-2").click("read")
    assert "At turn 2," in page.run().text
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


@pytest.mark.parametrize("source", ["note", "summarization"])
def test_what_a_plugin_made_of_a_deleted_turn_is_not_shown_as_what_the_model_sees(open_page, source):
    @wrap_model_call
    def quotes_the_first(request, handler):
        note = HumanMessage(request.messages[0].text, additional_kwargs={"lc_source": source})
        return handler(request.override(messages=[note, request.messages[-1]]))

    chats, choice = Chats(open_storage("sqlite")), own_choice("ours", lambda helper: [quotes_the_first])
    entry = chats.create(choice, "Lockers")
    for text in ("My code is 7315.", "Hello.", "Thanks."):
        chats.send(entry.id, text, choice, ModelChoice())
    page = open_page("chat", panel="state")
    assert "7315" in page.text.partition("the model sees only this")[2]
    page.app.menu_button(key="menu-1").click("delete")
    assert "Your next message will show" in page.run().text and page.text.count("7315") == 1


def test_a_turn_deleted_from_a_released_thread_with_notes_shows_only_as_removed(open_page, home):
    shutil.copytree(ROOT / "tests" / "released" / "format-1-notes", home)
    page = open_page("chat", panel="state")
    page.app.menu_button(key="menu-1").click("delete")
    assert "1 · deleted My locker code is 7315." in page.run().text and page.text.count("7315") == 1


def test_a_stored_summary_is_still_shown_after_another_turn_is_deleted(open_page):
    page = open_page("chat").set("radio", "Memory strategy", "summarize").say("And we like museums.")
    page.app.menu_button(key="menu-5").click("delete")
    assert "Turn 5 deleted" in page.run().text and "only this summary" in page.text


def test_topics_are_in_the_pages_language_and_show_no_hash(open_page):
    page = open_page("chat", panel="long-term", long_term="True").say("My name is Ada. I'm allergic to sesame.")
    listed = page.click("Remember this conversation").click("中文").text.rpartition("user-1")[2]
    assert "名字 My name is Ada." in listed and "之前的对话" in listed
    assert "消息。 I'm allergic to sesame." in listed


def test_the_user_stays_when_threads_go_and_a_link_to_anothers_thread_says_so(open_page):
    page = open_page("chat", panel="long-term").set("selectbox", "Sign in as", "user-2")
    theirs = page.link["thread"]
    assert page.widget("selectbox", "Conversation").options == ["New thread · user-2"]
    assert "now signed in" not in page.text and "belongs to user-2" in open_page("chat", thread=theirs).text
    assert "Remembered about user-2" in page.set("radio", "Saved in", "memory").text
    assert "Remembered about user-1" in open_page("chat", panel="long-term", thread="gone").text
