import ast
import json
import re
import sys
from pathlib import Path
from string import Formatter
from typing import Literal

import pytest
from pydantic import TypeAdapter, ValidationError
from rich.cells import cell_len

from memory_core.cli import COMMANDS, main
from memory_core.errors import first_problem
from memory_core.text import catalogue as messages
from memory_core.text.language import CATALOGUES, _, ngettext, speaking
from tests.support.builders import locker_script
from tests.support.endpoint import refusing_summarised_histories

CATALOGUE = messages.read(CATALOGUES / "zh.po")


def forms(text):
    return [text] if isinstance(text, str) else list(text)


def places(text):
    return {(name, spec) for _text, name, spec, _conversion in Formatter().parse(text) if name is not None}


def test_the_catalogue_holds_exactly_the_texts_in_the_source():
    in_source, translated = ({m.id for m in found if m.id} for found in (messages.extracted(), CATALOGUE))
    assert in_source == translated, "Run `make messages`."
    assert not CATALOGUE.obsolete


def test_every_text_is_translated_with_the_places_of_its_source():
    texts = [message for message in CATALOGUE if message.id]
    assert [m.id for m in texts if m.fuzzy or not all(forms(m.string))] == []
    assert [m.id for m in texts if places(forms(m.string)[0]) != places(forms(m.id)[-1])] == []


def test_no_text_is_put_together_before_it_is_translated():
    glued = [
        f"{file.name}:{call.lineno}"
        for file in messages.sources()
        if file.suffix == ".py"
        for call in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(call, ast.Call) and getattr(call.func, "id", "") in ("_", "N_", "ngettext")
        if any(isinstance(text, ast.JoinedStr | ast.BinOp) for text in call.args[:2])
    ]
    assert glued == []


def test_the_language_lasts_only_as_long_as_it_is_asked_for():
    with speaking("zh"):
        assert [_("Trim"), *(ngettext("{n} turn", "{n} turns", n) for n in (1, 1200))] == ["裁剪", "1 轮", "1,200 轮"]
    assert _("Trim") == "Trim"


@pytest.fixture
def cli(monkeypatch, capsys):
    Path("one.json").write_text(locker_script(3).model_dump_json())

    def run(command):
        monkeypatch.setattr(sys, "argv", ["memory-lab", *command.split()])
        with pytest.raises(SystemExit):
            main()
        return capsys.readouterr()

    return run


@pytest.mark.parametrize(
    "command", ["compare one.json --format json", "compare one.json --format csv", "tune one.json --format json"]
)
def test_data_does_not_change_with_the_language(cli, command):
    chinese = cli(f"{command} --lang zh").out
    assert "keep-all" in chinese
    assert chinese == cli(command).out


@pytest.mark.parametrize("flags", ["--turns", "--format html"])
def test_the_table_and_the_report_are_in_chinese(cli, flags):
    out = cli(f"compare one.json --lang zh {flags}").out
    text = re.sub(r"<(script|style)\b.*?</\1>|<[^>]+>", " ", out, flags=re.S)
    assert all(words in text for words in ("胜出", "全部保留", "是否达标", "提示词缓存"))
    assert [m.id for m in CATALOGUE if isinstance(m.id, str) and " " in m.id and m.id in text] == []


@pytest.mark.parametrize(
    ("command", "error"),
    [
        ("compare one.json --lang zh --keep 2", "错误：--keep 是 0 到 1 之间的比例，例如 0.9。"),
        ("--lang=zh convert one.json --system gone", "错误：--system：gone：没有这个文件或文件夹。"),
        ("export --lang zh --strategy trim:max_tokens=many", "错误：trim：max_tokens：应为整数。"),
    ],
)
def test_errors_are_in_chinese(cli, command, error):
    assert cli(command).err.strip() == error


@pytest.mark.parametrize(
    "command",
    [
        "compare",
        "export",
        "comp",
        "zzz",
        "compare x --form",
        "compare x --zzz",
        "compare x --turns=1",
        "compare x --keep z",
        "compare x --volume z",
        "compare x --window 0",
        "compare x --format z",
        "compare x --out .",
        "export --strategy a b",
    ],
)
def test_typers_usage_errors_are_in_chinese(cli, command):
    said = cli(f"{command} --lang zh").err
    assert "错误：" in said
    assert not re.search("[A-Za-z]+ [a-z]+", said.splitlines()[-1])


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_is_in_chinese_and_fits_the_terminal(cli, monkeypatch, command):
    monkeypatch.setenv("COLUMNS", "80")
    chinese, english = (cli(f"{command} --help --lang {lang}").out for lang in ("zh", "en"))
    assert chinese.startswith("用法：")
    assert re.findall(r"(?m)^  (\S+)", chinese) == re.findall(r"(?m)^  (\S+)", english)
    assert not re.search(r"[a-z]\.(\s|$)", chinese)
    assert max(map(cell_len, chinese.splitlines())) <= 80


@pytest.mark.parametrize(
    ("kind", "value", "cause"),
    [
        (bool, "maybe", "应为 true 或 false"),
        (Literal["a", "b"], "c", "应为 'a', 'b' 之一"),
        (list[int], 1, "此值无效（Input should be a valid list）"),
    ],
)
def test_pydantics_messages_are_in_chinese(kind, value, cause):
    with pytest.raises(ValidationError) as raised:
        TypeAdapter(dict[str, kind]).validate_python({"x": value})
    with speaking("zh"):
        assert first_problem(raised.value) == f"x：{cause}"


def test_a_fault_in_a_script_is_placed_in_chinese(cli):
    Path("bad.json").write_text(json.dumps({"turns": [{"user": "hi"}, {"user": "x", "steps": [{"calls": [{}]}]}]}))
    assert "第 2 轮、第 1 步、第 1 次调用、" in cli("convert bad.json --lang zh").err


def test_a_failed_runs_error_in_json_does_not_change_with_the_language(cli, endpoint):
    endpoint.respond = refusing_summarised_histories
    flags = f"--strategy summarize:max_turns=2 --model big --summariser small --base-url {endpoint.url} --replies live"
    out, err = cli(f"compare one.json {flags} --format json --lang zh")
    assert json.loads(out)["runs"][0]["error"] == "The provider refused the request: “no credit”"
    assert "错误：" in err
