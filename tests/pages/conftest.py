import html
import re
import threading

import pytest
import streamlit as st
from streamlit.testing.v1 import AppTest

from tests.support.programs import ROOT


class Page:
    """One browser tab, without the browser."""

    def __init__(self, name, **link):
        self.app = AppTest.from_string("import app; app.main()", default_timeout=120)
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
        self.set("text_input", "Base URL", endpoint.url)
        self.set("text_input", "API key", key)
        return self.set("text_input", "Model name", "gpt-6-luna")

    def after_jobs(self):
        for thread in threading.enumerate():
            if thread.name == "job":
                thread.join()
        return self.run()


@pytest.fixture
def open_page(monkeypatch):
    monkeypatch.setattr("memory_core.lab.ui.chat.answering.HOLDS_THE_PAGE_SECONDS", 60)  # AppTest has no timers.
    monkeypatch.setattr("memory_core.lab.ui.waiting.HOLDS_THE_PAGE_SECONDS", 60)
    Page.restart()
    return Page
