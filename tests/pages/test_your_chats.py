import json

from memory_core.lab.agent.chats import Chats
from memory_core.lab.settings import environment
from memory_core.lab.storage.checkpointers import close_all, open_storage
from memory_core.lab.ui import show
from memory_core.logs.source import NAMES
from tests.support.endpoint import Reply
from tests.support.sample_scripts import LOGS, PARCEL
from tests.support.talk import Talk, files_holding

TRIP = "User: My booking code is QX7731.\nAgent: Noted.\nUser: I am allergic to sesame.\nAgent: Noted.\nUser: Thanks."


def upload_all(page, **files):
    page.app.file_uploader[0].set_value([(f"{name}.json", text.encode(), "text/plain") for name, text in files.items()])
    return page.run()


def test_several_files_are_one_set_listed_by_title_or_else_by_first_message(open_page):
    titled = json.dumps({"title": "Trip to Lyon", "greeting": "Welcome aboard.", "turns": ["Hi."]})
    page = upload_all(open_page("your_chats"), a=titled, b=LOGS)
    assert page.widget("selectbox", "Which").options[:3] == [
        "1. Trip to Lyon",
        "2. Order A1001 came broken.",
        "3. Hello.",
    ]
    assert "The agent opens with: Welcome aboard." in page.text


def test_a_large_set_is_searched_rather_than_listed_whole(open_page):
    logs = "\n".join(json.dumps({"messages": [{"role": "user", "content": f"Order X{n}"}]}) for n in range(1, 1001))
    page = open_page("your_chats").upload("logs.jsonl", logs)
    assert len(page.widget("selectbox", "Which conversation (the first 300 of 1,000)").options) == 300
    for asked, first in [("x987 order", "987. Order X987"), ("50", "50. Order X50")]:
        assert page.set("text_input", "Search", asked).widget("selectbox", "Which").options[0] == first
    assert "conversation 50" in page.set("selectbox", "Which", 50).text


def test_a_chatgpt_export_is_listed_by_title(open_page):
    message = {"author": {"role": "user"}, "content": {"content_type": "text", "parts": ["Hi."]}}
    tree = {"current_node": "a", "mapping": {"a": {"id": "a", "parent": None, "children": [], "message": message}}}
    export = json.dumps([{"title": title, **tree} for title in ("Sourdough", "Tax return 2025")])
    page = open_page("your_chats").upload("conversations.json", export)
    assert page.widget("selectbox", "Which").options == ["1. Sourdough", "2. Tax return 2025"]


def test_a_database_is_read_from_a_file_or_a_url_that_is_not_kept(open_page, postgres, home):
    for name in ("sqlite", "postgres"):
        Talk(Chats(open_storage(name))).say(f"Kept in {name}.")
    close_all()
    page = open_page("your_chats")
    page.app.file_uploader[0].set_value(("threads.sqlite", (home / "threads.sqlite").read_bytes(), "application/x"))
    assert page.run().app.data_editor[0].value.user[0] == "Kept in sqlite."
    url = environment().postgres_url.get_secret_value().replace("lab@", "lab:hunter2@")
    page.widget("text_area", "Or paste").set_value(url)
    assert page.click("Read it").app.data_editor[0].value.user[0] == "Kept in postgres."
    assert "127.0.0.1" not in page.text
    assert files_holding(home, "hunter2") == files_holding(home, "127.0.0.1") == []


def test_what_a_log_lacks_is_supplied_once_for_the_set(open_page):
    page = open_page("your_chats").upload("logs.jsonl", LOGS)
    assert "no system prompt and does not define its tools" in page.text
    page.widget("text_area", "Your agent's").set_value("Be brief.")
    page.widget("text_area", "Its tool").set_value('{"name": "refund"}')
    assert "costs will be too low" not in page.click("Use for every").text
    assert page.goto(conversation="5").widget("text_area", "System prompt").value == "Be brief."


def test_rejected_facts_are_not_found_again_even_after_a_restart(open_page):
    page = open_page("your_chats").upload("trip.txt", TRIP)
    assert "2 found facts" in page.text and "Turn 2 I am allergic to sesame. Found: “sesame”" in page.text
    next(button for button in page.app.button if button.key and button.key.startswith("reject-found")).click()
    assert "0 facts" in page.run().text
    page.restart()
    assert "0 facts" in open_page("your_chats", **page.link).text


def test_accepted_facts_are_no_longer_marked_as_found(open_page):
    page = open_page("your_chats").upload("trip.txt", TRIP).click("Accept all")
    assert "2 facts" in page.text and "Found" not in page.text


def test_a_whole_set_is_downloaded_with_its_edits_and_rejections(open_page, monkeypatch):
    offered = {}
    monkeypatch.setattr(show, "download", lambda label, make, *args, **options: offered.update({label: make}))
    page = upload_all(
        open_page("your_chats"), **{n: json.dumps({"turns": [f"My order is {n}1001.", "Bye."]}) for n in "AB"}
    )
    page.set("text_input", "Title", "Vase").goto(conversation="2")
    next(button for button in page.app.button if button.key and button.key.startswith("reject-found")).click()
    page.run().upload("all.yaml", offered["Download all 2"]())
    assert page.widget("selectbox", "Which").options[0] == "1. Vase" and "1 found fact" in page.text
    assert "0 facts" in page.goto(conversation="2").text


def test_a_model_proposes_facts_only_after_an_estimate(open_page, endpoint):
    fact = {"turn": 2, "quote": "I am allergic to sesame.", "expect": "sesame", "ask": "What must I avoid?"}
    endpoint.respond = lambda request: Reply(json.dumps({"facts": [fact]}))
    page = open_page("your_chats").upload("trip.txt", TRIP).use(endpoint)
    assert "This sends gpt-6-luna 1 request," in page.text and not endpoint.requests
    assert "1 found fact" in page.click("Propose facts").text
    assert page.app.data_editor[1].value.ask[0] == "What must I avoid?"
    endpoint.respond = lambda request: Reply("No.")
    assert "did not reply with a list of facts" in page.click("Propose facts").text and "1 found fact" in page.text


def test_a_link_to_what_is_gone_says_so(open_page):
    assert "The upload in this link is not here" in open_page("your_chats", script="upload-0badf00d").text
    assert "The saved comparison in this link is not here" in open_page("your_chats", script="saved:Demo").text


def test_in_chinese_a_chinese_script_opens_unless_the_link_names_another(open_page):
    page = open_page("your_chats")
    assert page.link["script"] == NAMES[0]
    assert page.goto(lang="zh").link["script"].endswith("-zh")
    assert open_page("your_chats", lang="zh", script=NAMES[0]).link["script"] == NAMES[0]


def test_a_pasted_address_leaves_the_box_but_a_mistyped_script_stays(open_page):
    page = open_page("your_chats")
    for text, left in [("postgresql://lab:hunter2@127.0.0.1:9/db", ""), ("turns:\n  - usr: Hi",) * 2]:
        page.widget("text_area", "Or paste").set_value(text)
        assert "hunter2" not in page.click("Read it").text
        assert page.widget("text_area", "Or paste").value == left


def test_an_upload_that_will_not_open_can_be_removed(open_page, home):
    page = open_page("your_chats").upload("parcel.yaml", PARCEL)
    next(home.rglob("source.json")).write_text("{")
    page.restart()
    assert "damaged" in page.run().text
    page.click("Delete for good")
    assert list((home / "uploads").iterdir()) == []
