import os
import subprocess
import sys

from tests.support.programs import ROOT


def test_nothing_before_the_first_paint_imports_langchain():
    code = "import sys, app; print(*{name.partition('.')[0] for name in sys.modules})"
    env = os.environ | {"PYTHONPATH": str(ROOT)}
    loaded = subprocess.run([sys.executable, "-c", code], env=env, check=True, capture_output=True, text=True).stdout
    assert "streamlit" in loaded
    assert "langchain" not in loaded and "langgraph" not in loaded
