import json

from memory_core.lab.agent.chats import Chats
from memory_core.lab.storage.checkpointers import open_storage
from tests.support.endpoint import Reply, is_summary, text_of


def test_opens_on_a_sample_that_has_already_forgotten_something(open_page):
    page = open_page("chat")
    assert "1 · not sent Hi! My name is Sam." in page.text
    assert "Where to? The model cannot see anything above this line" in page.text
    assert page.text.count("model-written sample") == 1
    assert "peanuts.”" in page.click("What am I allergic to?").text
    reply = page.click("What is my name?").text.rpartition("What is my name?")[2]
    assert reply.startswith(" I can't find that. I was sent only turns 4 to 6.") and "Sam" not in reply
    page.set("radio", "Memory strategy", "keep-all").click("What is my name?")
    assert "My name is Sam.”" in page.text
    assert "above this line" not in page.text


def test_warns_before_a_strategy_that_removes_stored_messages(open_page):
    page = open_page("chat")
    assert "removes old messages" not in page.text
    assert "Summarize removes old messages" in page.set("radio", "Memory strategy", "summarize").text
    page.say("And we like museums.")
    assert "removes old messages" not in page.text
    assert "the model sees only this summary" in page.text
    assert "1 · summarised" in page.text


def test_threads_are_made_renamed_and_deleted_on_every_checkpointer(open_page, checkpointer, endpoint):
    page = open_page("chat", saved_in=checkpointer).use(endpoint)
    page.click("New").say("The code word is walrus.")
    assert "Sam" not in text_of(endpoint.requests[-1])
    page.set("text_input", "Rename", "Secrets")
    assert page.widget("selectbox", "Conversation").options == ["Secrets", "Sample: a weekend away"]
    page.click("Delete for good").say("What is the code word?")
    assert page.widget("selectbox", "Conversation").options == ["Sample: a weekend away"]
    assert "walrus" not in text_of(endpoint.requests[-1])


def test_switching_checkpointer_says_why_the_list_changed(open_page):
    page = open_page("chat").click("New")
    assert "keeps its own threads" in page.set("radio", "Saved in", "memory").text
    assert len(page.widget("selectbox", "Conversation").options) == 1
    assert "set MEMORY_LAB_POSTGRES_URL" in page.goto(panel="checkpoints").text


def test_a_failed_reply_keeps_the_message_for_a_retry_even_in_another_tab(open_page, endpoint, home):
    page = open_page("chat").use(endpoint, key="sk-very-secret")
    endpoint.queue.append(Reply("Incorrect API key provided: sk-very-secret", status=401))
    page.say("Please keep this.")
    assert "Please keep this. The provider rejected the API key." in page.text
    assert "provided: [key]” Enter a valid key in the sidebar's “API key” box, under Model. Your" in page.text
    assert "very-secret" not in page.text + json.dumps(page.link)
    assert not any(b"very-secret" in path.read_bytes() for path in home.rglob("*") if path.is_file())
    again = open_page("chat").click("Ask the stand-in instead")
    assert "5 Please keep this." in again.text
    assert "rejected" not in again.text
    assert endpoint.keys == ["sk-very-secret"]


def test_a_failed_summary_is_shown_and_the_turn_goes_on(open_page, endpoint):
    endpoint.respond = lambda request: Reply("") if is_summary(request) else Reply("Carrying on.")
    page = open_page("chat").set("radio", "Memory strategy", "summarize").use(endpoint).say("And now?")
    assert "No summary was written, so no message was replaced. The summariser returned an empty" in page.text
    assert "Carrying on." in page.text and "My name is Sam" in json.dumps(endpoint.agent_requests[-1])


def test_a_damaged_database_gives_a_message_and_a_way_out(open_page, home):
    home.mkdir()
    (home / "threads.sqlite").write_bytes(b"not a database" * 100)
    page = open_page("chat")
    assert "is damaged" in page.text
    assert "My name is Sam" in page.set("radio", "Saved in", "memory").text
    assert (home / "threads.sqlite").read_bytes() == b"not a database" * 100


def test_the_panel_shows_the_request_that_the_model_received(open_page, endpoint):
    page = open_page("chat").use(endpoint).say("Look up my user details.")
    page.app.session_state["request"] = True
    page.run()
    page.app.session_state["request"] = True
    shown = json.loads(page.set("toggle", "As JSON", True).app.code[0].value)
    received = endpoint.requests[-1]
    assert [m["content"] or "" for m in shown["messages"]] == [m["content"] or "" for m in received["messages"]]
    assert shown["tools"] == received["tools"]


def test_edited_state_reaches_the_prompt_and_a_bad_line_is_named(open_page, endpoint):
    page = open_page("chat", panel="state").use(endpoint)
    page.widget("text_area", "Preferences").set_value("just some words")
    assert "This line is not: just some words" in page.click("Save state").text
    page.widget("text_area", "Preferences").set_value("language： French")
    page.click("Save state").say("Hello.")
    assert "language: French" in endpoint.requests[-1]["messages"][0]["content"]


def test_deleting_by_hand_tells_the_truth_about_checkpoints(open_page, endpoint):
    page = open_page("chat", panel="checkpoints").use(endpoint)
    page.app.menu_button(key="menu-4").click("delete")
    assert "Turn 4 deleted. Earlier checkpoints still hold" in page.run().text
    page.say("Hello.")
    assert "180 euros" not in text_of(endpoint.requests[-1])
    page.say("/clear").say("Anyone there?")
    assert [message["role"] for message in endpoint.requests[-1]["messages"]] == ["system", "user"]
    assert "Checkpoint 5 of 9: After turn 4 8 messages stored" in page.set("slider", "Step back", 5).text


def test_long_term_memories_are_listed_and_forgotten(open_page):
    page = open_page("chat", panel="long-term", long_term="True").say("I'm allergic to sesame.")
    assert "2 items" in page.click("Remember this conversation").text
    assert "1 item." in page.click("Delete for good").text


def test_a_long_thread_shows_its_end_and_the_rest_on_request(open_page):
    page = open_page("chat")
    for number in range(8):
        page.say(f"Line {number}.")
    assert "Sam" not in page.text
    assert "Sam" in page.click("Show earlier turns (2)").text


def test_a_thread_goes_to_compare_and_a_run_comes_back_as_a_thread(open_page):
    page = open_page("chat").say("Look up my user details.").click("Compare this conversation")
    assert "Keep all of the conversation" in page.text
    page = open_page("compare", **page.link, tab="turn")
    assert "Delete Sends 7 messages" in page.text and "4 deleted" in page.text
    page.app.button(key="continue-2-0").click()
    page.run()
    chats = Chats(open_storage("sqlite"))
    entry = chats.catalogue.get(page.link["thread"])
    assert entry.strategy == "delete:max_turns=3"
    assert chats.thread(entry).messages()[0].text == "I'm allergic to peanuts."


def test_a_run_that_goes_on_in_chat_stays_with_the_signed_in_user(open_page, endpoint):
    page = open_page("chat", user="user-2").say("My locker is 4821.").click("Compare this conversation")
    page = open_page("compare", **page.link, tab="turn")
    page.app.button(key="continue-0-0").click()
    before = page.link["thread"]
    page = open_page("chat", **page.run().link).use(endpoint).say("Look up my user details.")
    assert page.link["thread"] != before and page.link["user"] == "user-2" and "now signed in" not in page.text
    assert "4821" in text_of(endpoint.requests[-1]) and "Account user-2" in text_of(endpoint.requests[-1])


def test_the_code_follows_the_sidebar(open_page):
    page = open_page("chat", panel="code")
    assert all(name in page.text for name in ("SqliteSaver", "trim_messages", page.link["thread"], "same history"))
    page.set("radio", "Saved in", "memory").set("radio", "Memory strategy", "delete")
    assert all(name in page.text for name in ("InMemorySaver", "@before_model", "RemoveMessage", page.link["thread"]))
    page.set("radio", "Memory strategy", "summarize")
    assert "SummarizationMiddleware" in page.text and "“OK.”" in page.text
    assert "no short form" in page.goto(memory="clear-tools+trim").text


def test_a_message_to_a_thread_deleted_in_another_tab_is_given_back(open_page):
    one = open_page("chat").click("New")
    two = open_page("chat", **one.link)
    one.click("Delete for good")
    assert "This thread has been deleted. This was not sent: Still there?" in two.say("Still there?").text


def test_each_strategy_keeps_its_settings_and_a_token_budget_starts_small(open_page):
    page = open_page("chat").set("toggle", "Pin the first", True).set("radio", "Memory strategy", "keep-all")
    assert "Keep all, as now set, applies from your next message" in page.text
    page.set("radio", "Memory strategy", "trim").set("toggle", "Count turns", False)
    assert page.link["memory"] == "trim:max_tokens=150,keep_first=true"
