import threading

from tests.support.endpoint import Reply


def test_forget_then_fork_with_a_strategy_that_remembers(visit):
    me = visit().sees("The model cannot see anything above this line")
    me.click("What is my name?").is_answered("I can't find that")
    me.page.locator(".st-key-menu-4 button").first.click()
    me.click("Fork from here", "menuitem").choose("Strategy from there on", "Keep all").click("Fork")
    me.never_sees("I can't find that").click("What is my name?").is_answered("Sam")
    me.page.reload()
    me.is_answered("Sam").sees("with Keep all")


def test_an_allergy_crosses_threads_only_with_long_term_memory_and_never_users(visit):
    me = visit("?panel=long-term").new_thread().tick("Remember across threads")
    me.say("I'm allergic to sesame.").sees("1 item,")
    me.tick("Remember across threads").new_thread().say("What am I allergic to?").is_answered("I can't find that")
    me.tick("Remember across threads").new_thread().say("What am I allergic to?").is_answered("sesame")
    me.choose("Sign in as", "user-2").click("New thread").sees("Remembered about user-2")
    me.say("What am I allergic to?").is_answered("I can't find that").never_sees("sesame")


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
