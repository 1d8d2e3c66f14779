import os
import subprocess
import sys
import threading

from streamlit.testing.v1 import AppTest

from memory_core.lab.ui import startup
from tests.support.programs import ROOT


def test_nothing_before_the_first_paint_imports_langchain():
    code = "import sys, app; print(*{name.partition('.')[0] for name in sys.modules})"
    env = os.environ | {"PYTHONPATH": str(ROOT)}
    loaded = subprocess.run([sys.executable, "-c", code], env=env, check=True, capture_output=True, text=True).stdout
    assert "streamlit" in loaded
    assert "langchain" not in loaded and "langgraph" not in loaded


def test_the_run_that_waits_for_the_libraries_draws_the_page_too(monkeypatch):
    """Between two runs, a tab that has reconnected would offer controls that the new session does not know."""

    def page():
        import streamlit as st

        from memory_core.lab.ui.startup import load_libraries

        st.session_state.runs = st.session_state.get("runs", 0) + 1
        load_libraries()
        st.text("The page")

    monkeypatch.setattr(startup, "_loaded", threading.Event())
    app = AppTest.from_function(page, default_timeout=60).run()
    assert (app.session_state.runs, [text.value for text in app.text]) == (1, ["The page"])
    assert startup._loaded.is_set() and not app.subheader
