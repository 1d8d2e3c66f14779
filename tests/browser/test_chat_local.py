"""From the offer to a real model's reply, with the 135M model on a loopback hub."""

import pytest
from playwright.sync_api import expect

from tests.support.hub import TINY, Hub
from tests.support.server import serving

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def slow_hub(tiny_model):
    hub = Hub()
    hub.models[TINY] = {path.name: path.read_bytes() for path in tiny_model.iterdir()}
    hub.halfway = "hang"
    yield hub
    hub.stop()


@pytest.fixture(scope="module")
def server(browser, slow_hub, tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server"), HF_ENDPOINT=slow_hub.url, MEMORY_LAB_LOCAL_MODEL=TINY) as running:
        yield running


def test_download_cancel_resume_and_chat_with_no_network(visit, slow_hub):
    me = visit().click("What is my name?").sees("Download (272 MB)")
    assert not slow_hub.requests
    me.click("Download (272 MB)").sees("Downloading: 13")
    me.say("What is our hotel budget?").is_answered("180").click("Cancel").sees("Resume (13")
    slow_hub.halfway = ""
    me.click("Resume").sees("Model: On this computer")
    assert slow_hub.ranges[0] is None and slow_hub.ranges[1].startswith("bytes=13")

    slow_hub.stop()
    me.restart_server()
    other = visit().sees("Model: On this computer").new_thread()
    other.say("My locker number is 4821. What is my locker number?", wait=False).is_answered("4821")
    expect(other.page.get_by_role("button", name="Stop")).to_have_count(0, timeout=180_000)
    other.say("Write a very long story about a fox.", wait=False).click("Stop").sees("You stopped this reply")
    visit("compare").sees("Model: Offline stand-in").sees("Keep all")
