import threading

import pytest
from playwright.sync_api import expect

from memory_core.lab.stand_in.phrases import SEES_NOTHING
from tests.support.endpoint import Reply

pytestmark = pytest.mark.slow


def test_forget_then_fork_with_a_strategy_that_remembers(visit):
    me = visit().sees("The model cannot see anything above this line")
    me.click("What is my name?").is_answered("I was sent only turns 3 to 5")
    me.page.locator(".st-key-menu-4 button").first.click()
    me.click("Fork from here", "menuitem").choose("Strategy from there on", "Keep all").click("Fork")
    me.never_sees("I was sent only").click("What is my name?").is_answered("Sam")
    me.page.reload()
    me.is_answered("Sam").sees("with Keep all")


def test_an_allergy_crosses_threads_only_with_long_term_memory_and_never_users(visit):
    me = visit("?panel=long-term").new_thread().tick("Remember across threads")
    me.say("I'm allergic to sesame.").sees("1 item.")
    me.tick("Remember across threads").new_thread().say("What am I allergic to?").is_answered(SEES_NOTHING[0])
    me.tick("Remember across threads").new_thread().say("What am I allergic to?").is_answered("sesame")
    me.choose("Sign in as", "user-2").new_thread().sees("Remembered about user-2")
    me.say("What am I allergic to?").is_answered(SEES_NOTHING[0]).never_sees("sesame")


def test_a_click_a_page_switch_and_a_reload_in_mid_reply_lose_nothing(visit, endpoint):
    go_on = threading.Event()
    endpoint.queue.append(Reply("Slowly does it.", hold=go_on))
    me = visit().new_thread().use(endpoint).say("Take your time.", wait=False).is_answered("Slowly")
    me.click("State", "tab", wait=False).sees("Preferences")
    me.click("Your chats", "link").sees("Or paste one")
    me.page.get_by_role("link", name="Chat", exact=True).click()
    me.is_answered("Slowly").page.reload()
    me.is_answered("Slowly").never_sees("does it")
    go_on.set()
    me.is_answered("Slowly does it.").settled().sees("turns: 1")
    assert len(endpoint.requests) == 1


def test_the_kettle_is_in_every_answer_under_keep_all_and_gone_under_trim(visit):
    me = visit("?memory=keep-all").new_thread()
    me.say("I'm Priya from product. I ordered a blue kettle last Tuesday and it arrived broken.")
    for question, fact in {
        "What did I buy?": "kettle",
        "What was wrong with it?": "broken",
        "Who am I?": "Priya",
    }.items():
        me.say(question).is_answered(fact)
    me.never_sees("above this line").tick("skips old turns").say("What did I buy?").is_answered("I was sent only")
    expect(me.sees("cannot see anything above").page.locator(".ml-assistant").last).not_to_contain_text("kettle")


def test_the_line_and_a_fork_follow_what_was_really_sent_and_deleted(visit):
    me = visit().new_thread().tick("reads a recap")
    for number in range(5):
        me.say(f"Locker {number} has the code 48{number}.")
    me.sees("sees only this summary").tick("skips old turns").say("One more.").never_sees("only this summary")
    me.page.locator(".st-key-menu-5 button").first.click()
    me.click("Delete this turn", "menuitem").page.locator(".st-key-menu-6 button").first.click()
    me.click("Fork from here", "menuitem").click("Fork").sees("5 · deleted")
    assert "Fork at turn 6" in me.page.get_by_role("combobox", name="Conversation").input_value()


def test_a_hanging_reply_is_stopped_and_a_cut_one_is_tried_again(visit, endpoint):
    endpoint.queue += [
        Reply(hang=True),
        Reply("It is 48", finish="length"),
        Reply("**48213** ![x](http://127.0.0.1:9/a)"),
    ]
    me = visit().new_thread().use(endpoint).say("__Which__ order?", wait=False).is_answered("…")
    me.never_sees("Nothing said yet").click("Stop").sees("You stopped this reply. Your message is kept.")
    me.click("Retry").sees("cut off").double_click("Retry").is_answered("48213 ![x]").never_sees("cut off")
    expect(me.page.locator(".st-key-transcript strong")).to_have_text(["48213"])
    expect(me.page.locator(".st-key-transcript .ml-reply small")).to_have_text(["gpt-6-luna"])
    assert len(endpoint.requests) == 3


def test_a_small_screen_holds_every_tab_and_a_huge_message(visit):
    me = visit(viewport={"width": 1024, "height": 768}).new_thread().say("A long log line. " * 3000 + "End.")
    expect(me.page.get_by_role("tab", name="Long-term")).to_be_in_viewport(ratio=1)
    assert me.page.locator(".st-key-transcript .ml-user").bounding_box()["height"] < 200


def test_the_browsers_language_opens_its_own_sample_and_a_switch_keeps_what_is_typed(visit):
    me = (
        visit("?saved_in=memory&panel=state", locale="zh-CN")
        .sees("我叫小林")
        .click("我对什么过敏？")
        .is_answered("花生")
    )
    link, box = me.page.url, me.page.get_by_test_id("stChatInputTextArea")
    me.page.locator(".st-key-window textarea").first.fill("seat: aisle")
    box.fill("Half a thought")
    me.click("English").sees("What is my name?").is_answered("花生")
    expect(box).to_have_value("Half a thought")
    expect(me.page.locator(".st-key-window textarea").first).to_have_value("seat: aisle")
    assert me.page.url == f"{link}&lang=en"
