"""Users can load a script for the finder, without waiting for heavy imports."""

import subprocess
import sys

import pytest

from memory_core.errors import InputError
from memory_core.finder import find_facts, load_script

TABLE = "ticket,asked,said\n1,Hello.,Hi.\n2,Where is order FH-20931?,On its way.\n2,Thanks.,Bye.\n"


def test_a_conversation_of_a_log_is_loaded_for_the_finder(tmp_path):
    path = tmp_path / "tickets.csv"
    path.write_text(TABLE)
    script = load_script(path, conversation=2, columns="user=asked,assistant=said")
    assert [fact.expect for fact in find_facts(script)] == [("FH-20931",)]
    with pytest.raises(InputError, match="no conversation 3"):
        load_script(path, conversation=3, columns="user=asked,assistant=said")


def test_loading_a_script_and_finding_its_facts_imports_no_heavy_library():
    program = "import sys; from memory_core.finder import *; find_facts(load_script('tutor')); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert "memory_core.logs.reader" in loaded
    heavy = {"langchain_core", "langgraph", "pandas", "pyarrow", "openpyxl", "psycopg", "genai_prices", "dateutil"}
    assert heavy.isdisjoint(loaded)
