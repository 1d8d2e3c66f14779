"""A reply that hangs or breaks off, and a thread that goes from under its user."""

import pytest
from playwright.sync_api import expect

from tests.support.endpoint import Reply, text_of

pytestmark = pytest.mark.slow


def test_messages_behind_a_hanging_reply_outlast_a_restart(visit, endpoint):
    endpoint.respond = lambda request: Reply(hang=True)
    me = visit().new_thread().use(endpoint).say("Q1", wait=False).say("Q2", wait=False).click("Stop")
    expect(me.page.get_by_text("Your message is kept")).to_have_count(2)
    me.restart_server().sees("This message got no reply")
    expect(me.page.locator(".st-key-transcript .ml-user")).to_have_text(["Q1", "Q2"], timeout=10_000)


def test_the_page_works_while_a_reply_hangs_and_says_what_it_waits_for(visit, endpoint):
    endpoint.queue += [Reply(status=400), Reply(hang=True), Reply(status=429, retry_after=100), Reply("At last.")]
    me = visit().new_thread().say("Hello.").use(endpoint).say("Refused.").sees("Your message is kept")
    me.say("Q1", wait=False).is_answered("…").page.reload()
    expect(me.page.get_by_test_id("stChatInputTextArea")).to_be_visible(timeout=20_000)
    expect(me.page.get_by_role("textbox", name="Base URL")).to_be_editable()
    me.sees("Waiting for gpt-6-luna").click("Discard").never_sees("Refused.")
    me.page.locator(".st-key-menu-1 button").first.click()
    me.click("Delete this turn", "menuitem").sees("A reply is still being written").sees("Waiting for gpt-6-luna")
    me.click("Manage").click("Clear the conversation").sees("Conversation cleared").sees("You stopped this reply")
    me.click("Retry").sees("rate limit").click("Stop").click("Retry").is_answered("At last.")
    assert "Hello." not in text_of(endpoint.requests[-1])


def test_a_stream_that_ends_in_an_error_is_no_reply(visit, endpoint):
    endpoint.queue += [Reply("It is 48", finish="error"), Reply("It is 48213.")]
    me = visit().new_thread().use(endpoint).say("Which order?")
    expect(me.page.get_by_role("alert").last).to_contain_text("had an error of its own", timeout=20_000)
    me.never_sees("It is 48").click("Retry").is_answered("48213")
    assert endpoint.requests[0]["messages"] == endpoint.requests[1]["messages"]


def test_deleting_a_thread_leaves_its_user_signed_in(visit):
    me = visit("?panel=long-term&long_term=True").new_thread().say("I'm allergic to sesame.")
    me.choose("Sign in as", "user-2").sees("Remembered about user-2")
    me.click("Manage").click("Delete this thread").click("Delete for good").new_thread()
    expect(me.page.get_by_text("Remembered about user-2")).to_be_visible(timeout=10_000)
    me.never_sees("sesame").choose("Sign in as", "user-1").sees("sesame")
