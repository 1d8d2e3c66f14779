"""Double-clicks, and a server that restarts under an open tab."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow


def threads(me):
    me.page.keyboard.press("Escape")
    me.page.get_by_role("combobox", name="Conversation").click()
    expect(me.page.get_by_role("option").first).to_be_visible()
    titles = me.page.get_by_role("option").all_inner_texts()
    me.page.keyboard.press("Escape")
    return titles


@pytest.mark.parametrize("slowly", [False, True])
def test_a_double_click_makes_sends_and_deletes_one_thing(visit, slowly):
    me = visit()
    before = threads(me)
    me.double_click("New", slowly=slowly).sees("Nothing said yet").double_click("What is my name?", slowly=slowly)
    expect(me.page.locator(".st-key-transcript .ml-user")).to_have_count(1)
    me.new_thread().say("The newest.").choose("Conversation", "What is my name?")
    me.double_click("Manage").double_click("Delete this thread").double_click("Delete for good", slowly=slowly)
    assert len(threads(me)) == len(before) + 1
    assert "What is my name?" not in threads(me)
    expect(me.page.get_by_role("button", name="Delete for good")).to_have_count(0)


def test_the_first_use_of_a_control_acts_after_a_restart(visit):
    me = visit().new_thread().say("I'm allergic to sesame.")
    uploader, chooser, in_memory = visit("your_chats"), visit(), visit("?saved_in=memory").say("Keep this.")
    me.restart_server(wait=False).say("What am I allergic to?").is_answered("sesame")
    in_memory.sees("last only until the app stops").never_sees("Keep this.")
    in_memory.click("What am I allergic to?").is_answered("peanuts")
    assert "memory=keep-all" in chooser.redrawn().tick("reads everything").page.url
    uploader.redrawn().upload("narwhal.txt", "User: I keep a narwhal.").sees("narwhal")
