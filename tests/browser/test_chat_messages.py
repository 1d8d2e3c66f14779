"""Using Chat while a model is slow, and copying code."""

import random
import threading

import pytest
from playwright.sync_api import expect

from tests.support.endpoint import Reply

pytestmark = pytest.mark.slow

# On a busy page, Enter is handled first, then a timer that came due meanwhile, and only then is the message sent.
BE_BUSY = "setTimeout(() => { for (const end = performance.now() + 500; performance.now() < end; ); })"


def test_each_message_typed_during_a_reply_is_sent_once_and_may_be_repeated(visit, endpoint):
    hold, pauses = threading.Event(), random.Random(0)
    endpoint.respond = lambda request: Reply("Slowly now.", hold=hold)
    me = visit("?memory=keep-all").new_thread().use(endpoint)
    typed = [*(f"Message {number}" for number in range(16)), "Again", "Again", "Again"]
    bubbles = me.page.locator(".st-key-transcript .ml-user")
    for count, text in enumerate(typed, 1):
        me.page.get_by_test_id("stChatInputTextArea").fill(text)
        me.page.evaluate(BE_BUSY)
        me.page.keyboard.press("Enter")
        expect(bubbles.nth(count - 1)).to_be_attached()
        me.page.wait_for_timeout(pauses.randrange(100, 600))
    hold.set()
    expect(me.page.get_by_role("button", name="Stop")).to_have_count(0)
    me.settled()
    assert [request["messages"][-1]["content"] for request in endpoint.requests] == typed


def test_code_can_be_copied_from_the_code_view_and_from_a_reply(visit, endpoint):
    endpoint.queue.append(Reply("Try:\n```\nprint('$1')\n```"))
    me = visit("?panel=code", permissions=["clipboard-read", "clipboard-write"]).use(endpoint).say("How?")
    for block, text in [(".st-key-code", f'base_url="{endpoint.url}"'), (".st-key-transcript pre", "print('$1')")]:
        me.page.locator(block).get_by_role("button", name="Copy").click()
        expect(me.page.locator(block).get_by_role("button")).to_have_text("Copied")
        copied = me.page.evaluate("navigator.clipboard.readText()")
        assert text in copied and "Copy" not in copied


def test_a_table_still_has_no_download_of_its_own(visit):
    me = visit("your_chats").upload("chat.txt", "User: =1+1\nAssistant: Two.")
    table = me.page.get_by_test_id("stDataFrame").first
    table.hover()
    expect(table.get_by_role("button", name="Fullscreen")).to_be_visible()
    expect(me.page.get_by_role("button", name="Download as CSV")).to_have_count(0)


def test_the_page_works_while_a_conversation_is_remembered_and_then_lists_it(visit, endpoint):
    answer = threading.Event()
    endpoint.queue.append(Reply(hang=True))
    endpoint.respond = lambda request: Reply("Keeps a narwhal.") if answer.wait(120) else None
    me = visit("?panel=long-term&long_term=True").new_thread().say("Hello.").use(endpoint)
    me.click("Remember this conversation").sees("summarising this conversation").click("Stop").sees("nothing was saved")
    me.click("Remember this conversation").sees("summarising this conversation").tick("Removes old turns")
    me.sees("From your next message, Delete")
    answer.set()
    me.sees("Keeps a narwhal.").never_sees("summarising this conversation")
