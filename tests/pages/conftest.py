import html
import re
import threading
from unittest.mock import patch

import pytest
import streamlit as st
from streamlit.runtime.scriptrunner.script_cache import ScriptCache
from streamlit.testing.v1 import AppTest, app_test, local_script_runner

from memory_core.lab.workspace import studies, workspace
from memory_core.lab.workspace.jobs import OWN_LIMITS
from memory_core.lab.workspace.uploads import Uploads
from tests.support.programs import ROOT

SCRIPT = "import app, streamlit\nif 'is_open' in streamlit.session_state: app.main()"
FREE_RUNS = studies.RunCache(100_000)
COMPILED_PAGES = ScriptCache()


class Page:
    """One browser tab, without the browser."""

    def __init__(self, name, **link):
        self.app = AppTest.from_string(SCRIPT, default_timeout=120)
        # On its first run, an AppTest searches all installed packages for components, of which the app uses none.
        with patch("importlib.metadata.distributions", list):
            self.app.run()
        self.app.session_state["is_open"] = True
        self.app.query_params.update(link)
        if name != "chat":  # AppTest can switch page only after a run, so the app does, before it draws Chat.
            self.app.session_state["link"] = link
            self.app.session_state["next_page"] = name
        self.run()
        if name != "chat":
            self.app.switch_page(self.path(name))

    @staticmethod
    def path(name):
        return str(ROOT / "pages" / f"{name}.py")

    @staticmethod
    def restart():
        """Forgets all that the server held in memory."""
        st.cache_resource.clear()

    def run(self):
        self.app.run()
        assert not self.app.exception
        assert "Something unexpected" not in self.text
        return self

    @property
    def text(self):
        drawn = [
            re.sub(r"<style>.*</style>|<script>.*</script>|<[^>]+>", " ", e.proto.body, flags=re.S)
            for e in self.app.get("html")
        ]
        written = [element.value for kind in ("markdown", "caption", "toast", "code") for element in self.app.get(kind)]
        return " ".join(html.unescape(" ".join(drawn + written)).split())

    @property
    def link(self):
        return self.app.session_state["link"]

    def open_figures(self):
        """The table behind Compare's charts."""
        self.app.session_state["figures"] = True
        return self.app.run().dataframe[0].value

    def widget(self, kind, label, place=0):
        return [widget for widget in getattr(self.app, kind) if widget.label.startswith(label)][place]

    def set(self, kind, label, value):
        self.widget(kind, label).set_value(value)
        return self.run()

    def click(self, label, place=0):
        self.widget("button", label, place).click()
        return self.run()

    def goto(self, **link):
        self.link.update(link)
        return self.run()

    def say(self, text):
        self.app.chat_input[0].set_value(text)
        return self.run()

    def upload(self, name, text):
        self.app.file_uploader[0].set_value((name, text.encode(), "text/plain"))
        return self.run()

    def use(self, endpoint, key=""):
        self.set("selectbox", "Provider", "Other endpoint")
        self.widget("text_input", "Base URL").set_value(endpoint.url)
        self.widget("text_input", "API key").set_value(key)
        return self.set("text_input", "Model name", "gpt-6-luna")

    def after_jobs(self):
        for thread in threading.enumerate():
            if thread.name == "job":
                thread.join()
        return self.run()


@pytest.fixture
def quick_app_test(monkeypatch):
    """By itself, AppTest compiles the page again for every run, and asks every millisecond whether it has ended."""
    poll = local_script_runner.require_widgets_deltas

    def wait(runner, timeout):
        runner._script_thread.join(timeout)
        poll(runner, timeout)

    monkeypatch.setattr(local_script_runner, "require_widgets_deltas", wait)
    for module in (app_test, local_script_runner):
        monkeypatch.setattr(module, "ScriptCache", lambda: COMPILED_PAGES)


@pytest.fixture
def open_page(monkeypatch, quick_app_test):
    monkeypatch.setattr("memory_core.lab.ui.chat.answering.HOLDS_THE_PAGE_SECONDS", 60)  # AppTest has no timers.
    monkeypatch.setattr("memory_core.lab.ui.waiting.HOLDS_THE_PAGE_SECONDS", 60)
    # All the tests share their offline replays, as a server's visitors share those of the bundled scripts.
    monkeypatch.setattr(workspace, "RunCache", lambda max_turns: FREE_RUNS)
    monkeypatch.setattr(studies, "is_bundled", lambda script: True)
    Page.restart()
    return Page


@pytest.fixture
def uploaded(home):
    """Puts a file into the data folder as an upload, and gives its name for the link's `script`."""
    return lambda name, text: Uploads(home, OWN_LIMITS).read([(name, text.encode())])
