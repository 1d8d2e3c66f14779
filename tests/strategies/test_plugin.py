import json
import os
import re
import subprocess
import sys

import pytest

from memory_core.errors import InputError
from memory_core.lab.compare.replay import replay
from memory_core.lab.compare.task import Task
from memory_core.lab.strategies.choice import choose
from memory_core.lab.strategies.registry import strategies
from memory_core.logs.script import Script
from tests.support.programs import ROOT

EXAMPLE = ROOT / "examples" / "keep_numbers.py"
SCRIPT = {
    "greeting": "Hello.",
    "turns": [{"user": user, "assistant": "Fine."} for user in ["Order 48213.", *["Nice weather."] * 7]],
    "facts": [{"ask": "Which order?", "expect": "48213"}],
}
HEAD = "from memory_core.plugin import Settings, Strategy\n"


def load(monkeypatch, path):
    monkeypatch.setenv("MEMORY_LAB_PLUGINS", str(path))
    strategies.cache_clear()
    return strategies()


def command(tmp_path, name, *args):
    (tmp_path / "script.json").write_text(json.dumps(SCRIPT))
    line = [sys.executable, "-m", "memory_core", name, "script.json", "--format", "json", *args]
    return subprocess.run(line, capture_output=True, text=True, env=os.environ | {"PYTHONPATH": str(ROOT)})


def test_the_example_decides_what_the_model_receives(monkeypatch, endpoint):
    load(monkeypatch, EXAMPLE)
    replay(Task(Script(**SCRIPT), choose("keep-numbers", recent=2), endpoint.model()))
    texts = [message["content"] for message in endpoint.requests[-1]["messages"]]
    assert texts == ["Hello.", "Order 48213.", "Fine.", "Nice weather.", "Fine.", "Which order?"]


def test_its_settings_are_validated(monkeypatch):
    load(monkeypatch, EXAMPLE)
    with pytest.raises(InputError, match=r"keep-numbers: recent: .* greater than or equal to 1"):
        choose("keep-numbers", recent=0)


def test_compare_runs_it(tmp_path):
    done = command(tmp_path, "compare", "--plugin", EXAMPLE, "--strategy", "keep-numbers:recent=1")
    assert done.returncode == 0, done.stderr
    [run] = [run for run in json.loads(done.stdout)["runs"] if run["strategy"] == "keep-numbers"]
    assert (run["turns"][-1]["stored_messages"], run["turns"][-1]["sent_messages"]) == (17, 4)
    assert run["facts"][0]["status"] == "sent"


def test_tune_tries_its_sweep(tmp_path):
    done = command(tmp_path, "tune", "--plugin", EXAMPLE)
    assert done.returncode == 0, done.stderr
    tried = [point["settings"] for point in json.loads(done.stdout)["points"] if point["strategy"] == "keep-numbers"]
    assert sorted(settings["recent"] for settings in tried) == [2, 6]


def test_the_manual_lists_the_example():
    listings = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "plugins.md").read_text(), re.DOTALL)
    assert listings[0] == EXAMPLE.read_text()


def defining(name="mine", more=""):
    return f"STRATEGY = Strategy(name={name!r}, label='Mine', gist='Mine', middleware=None, {more})"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (None, "no such Python file"),
        ("def broken(:", "failed to load: SyntaxError"),
        ("import not_installed_anywhere", "failed to load: ModuleNotFoundError"),
        ("STRATEGY = 'mine'", "must define STRATEGY"),
        (HEAD + defining("trim"), "already a strategy named 'trim'"),
        (HEAD + defining(more="settings=dict"), "subclass of Settings"),
        (HEAD + defining().replace("None", "object()"), "must be a class"),
        (HEAD + defining().replace("None", "lambda size: None"), "takes each setting"),
        (HEAD + defining("My: plan"), "lower-case letters"),
        (HEAD + "class Mine(Settings):\n    size: int\n" + defining(more="settings=Mine"), "'size' needs a default"),
    ],
)
def test_a_bad_plugin_is_refused_by_name_and_cause(tmp_path, monkeypatch, source, cause):
    path = tmp_path / "mine.py"
    if source:
        path.write_text(source)
    with pytest.raises(InputError, match=rf"mine\.py.*{cause}"):
        load(monkeypatch, path)


def test_a_bad_plugin_exits_2_without_a_traceback(tmp_path):
    done = command(tmp_path, "compare", "--plugin", "absent.py")
    assert (done.returncode, done.stdout) == (2, "")
    assert re.fullmatch(r"Error: Plugin .*absent\.py: there is no such Python file\.\n", done.stderr)
