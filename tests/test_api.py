import json
import os
import runpy
import shutil
import sys
from functools import partial
from pathlib import Path

import pytest
from langchain.agents.middleware import SummarizationMiddleware

from memory_core import cli
from memory_core.api import compare, tune
from memory_core.errors import InputError
from tests.support.builders import locker_script
from tests.support.programs import ROOT

PLUGIN = ROOT / "examples" / "keep_numbers.py"


@pytest.fixture(autouse=True)
def scripts():
    Path("short.json").write_text(locker_script(2).model_dump_json())
    Path("one.json").write_text(locker_script(6, words=80, title="<b>Mine</b>").model_dump_json())


@pytest.mark.parametrize("function", [compare, tune])
def test_to_dict_is_what_the_command_prints(function, monkeypatch, capsys):
    monkeypatch.setattr(
        sys, "argv", ["memory-lab", function.__name__, "short.json", "--volume", "7", "--format", "json"]
    )
    with pytest.raises(SystemExit):
        cli.main()
    printed, result = json.loads(capsys.readouterr().out), function(Path("short.json"), volume=7)
    assert result.to_dict() == printed
    assert (result.verdict.strategy, result.verdict.settings, result.verdict) == tuple(printed["verdict"].values())
    assert capsys.readouterr() == ("", "")


def test_own_middleware_is_compared_and_can_be_the_baseline():
    def ours(model):
        return [SummarizationMiddleware(model, trigger=("tokens", 200), keep=("messages", 2))]

    result = compare(
        "one.json", strategies=["keep-all"], middleware={"<i>ours": ours}, baseline="<i>ours", require="<i>ours"
    )
    assert list(result.table.strategy) == ["keep-all", "<i>ours"]
    assert (list(result.table.kept), result.unmet) == ([1, 1], ["<i>ours"])  # The stand-in wrote its summaries.
    assert any(turn["action"] == "summarised" for turn in result.to_dict()["runs"][1]["turns"])
    assert "Against today" in repr(result)
    assert "&lt;i&gt;ours" in result._repr_html_() and "<i>ours" not in result._repr_html_()


def test_a_stack_is_compared_like_any_strategy():
    result = compare("one.json", strategies=["clear-tools+summarize:max_tokens=200"])
    assert "A real model is needed to judge Clear tools + Summarize" in result.verdict
    assert result.to_dict()["strategies"][0]["cost_usd"] > 0


@pytest.mark.parametrize("keyword", ["format", "replies", "checkpointer", "facts", "lang"])
def test_a_wrong_keyword_is_named(keyword):
    with pytest.raises(InputError, match=f"--{keyword} takes one of"):
        compare("one.json", **{keyword: "nope"})


def test_the_example_compares_a_stack_of_one_s_own(capsys):
    runpy.run_path(str(ROOT / "examples" / "compare_your_own.py"))
    printed = capsys.readouterr().out
    assert "ours" in printed and "a month" in printed


@pytest.mark.parametrize("function", [partial(compare, strategies=["keep-numbers"]), tune], ids=["compare", "tune"])
def test_a_plugin_ends_with_the_call_that_named_it(function):
    before, result = dict(os.environ), function("short.json", plugins=[PLUGIN])
    assert "keep-numbers" in list(result.table.strategy)
    assert dict(os.environ) == before
    with pytest.raises(InputError, match="no strategy 'keep-numbers'"):
        compare("short.json", strategies=["keep-numbers"])


def test_a_result_keeps_its_plugin_s_label_even_once_the_file_is_gone(tmp_path):
    result = compare("short.json", strategies=["keep-numbers"], plugins=[shutil.copy(PLUGIN, tmp_path / "mine.py")])
    (tmp_path / "mine.py").unlink()
    texts = [result.verdict, repr(result), result._repr_html_(), result.to_dict()["verdict"]["text"]]
    assert all("Keep numbers is the cheapest" in text for text in texts)


def test_a_shared_server_connects_to_no_database(monkeypatch):
    monkeypatch.setenv("MEMORY_LAB_SHARED", "1")
    with pytest.raises(InputError, match="does not connect to databases"):
        compare("postgresql://127.0.0.1:9/chats")


def test_only_the_chosen_conversation_s_lack_of_a_prompt_is_noted(tmp_path):
    chat = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi"}]
    other = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Bye"}, chat[1]]
    (tmp_path / "two.jsonl").write_text("\n".join(json.dumps({"messages": one}) for one in (other, chat)))
    notes = [" ".join(compare("two.jsonl", strategies=["keep-all"], conversation=n).notes) for n in (1, 2)]
    assert ["--system" in note for note in notes] == [False, True]


def test_an_unknown_format_is_refused_and_not_shown_as_a_table():
    with pytest.raises(InputError, match="--format takes one of: table"):
        compare("one.json", strategies=["keep-all"]).render("xml")
