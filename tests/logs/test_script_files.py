"""Scripts are read as they were typed, and their mistakes are explained."""

import subprocess
import sys
from datetime import date
from pathlib import Path

import pytest

from memory_core.errors import InputError
from memory_core.logs.script_files import parse_script

SCRIPT = """\
title: Late parcel
turns:
  - user: Where is order 00417?   # a comment
    assistant: |
      In Lyon.
  - no
facts:
  - {ask: "Which order?", expect: 00417}
"""


def with_call(call):
    return f"turns:\n  - user: hi\n    steps:\n      - calls:\n          - {call}\n"


@pytest.mark.parametrize(
    "text",
    [
        SCRIPT,
        "\ufeff" + SCRIPT.replace("\n", "\r\n"),
        f"# Notes\n\n---\n{SCRIPT}---\n",
        f"```yaml\n{SCRIPT}```\n",
        SCRIPT.replace("turns", "Turns").replace("user", "USER"),
        SCRIPT + "system:\ngreeting: null\n",
    ],
)
def test_a_script_reads_the_same_however_it_was_saved(script_of, text):
    assert script_of(text) == parse_script(
        {
            "title": "Late parcel",
            "turns": [{"user": "Where is order 00417?", "assistant": "In Lyon.\n"}, "no"],
            "facts": [{"ask": "Which order?", "expect": ["00417"]}],
        }
    )


@pytest.mark.parametrize("text", ["no", "007", "1.10", "12:30", "2024-05-01", "true", "null", "1e3", "0x1F"])
def test_text_stays_as_typed(script_of, text):
    facts = f"  - {text}\nfacts:\n  - ask: x\n    expect: {text}\n    stale: [{text}]"
    script = script_of(with_call(f"name: f\n            result: {text}") + facts)
    assert script.turns[0].steps[0].calls[0].result == script.turns[1].user == text
    assert script.facts[0].expect == script.facts[0].stale == (text,)


def test_tool_data_has_json_types(script_of):
    args = "{n: 2, x: 1.5, on: true, none: null, id: 007, day: 2024-05-01, say: no, quoted: '2'}"
    [call] = script_of(with_call(f"{{name: f, args: {args}, result: {{n: [1, é]}}}}")).turns[0].steps[0].calls
    typed = {"n": 2, "x": 1.5, "on": True, "none": None}
    assert call.args == typed | {"id": "007", "day": "2024-05-01", "say": "no", "quoted": "2"}
    assert call.result == '{"n": [1, "é"]}'


def test_arguments_that_json_or_a_checkpoint_cannot_hold_become_text():
    args = {"day": date(2024, 5, 1), "wide": 10**20, "x": float("nan"), "\ud800": ["\0"]}
    script = parse_script({"turns": [{"user": "a\ud800\0", "steps": [{"calls": [{"name": "f", "args": args}]}]}]})
    assert script.turns[0].user == "a\ufffd\ufffd"
    expected = {"day": "2024-05-01", "wide": "1" + "0" * 20, "x": "nan", "\ufffd": ["\ufffd"]}
    assert script.turns[0].steps[0].calls[0].args == expected


def test_tools_take_openai_form(script_of):
    script = script_of("tools: [{name: f, parameters: {maxItems: 3}}]\nturns: [hi]")
    function = {"name": "f", "description": "", "parameters": {"maxItems": 3}}
    assert script.tools == ({"type": "function", "function": function},)


def test_aliases_and_merges_work(pairs_of):
    text = "turns:\n  - &first {user: a, assistant: b}\n  - {<<: *first, user: c}"
    assert pairs_of(text) == [("a", "b"), ("c", "b")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("turns: [a, b, {user: ' '}]", "turn 3, user: is empty"),
        ("turns:\n  - user:\n", "turn 1, user: is empty"),
        ("turns:\n  - usr: hi", "turn 1: unknown key 'usr'. Did you mean 'user'?"),
        ("turn:\n  - user: hi", "Did you mean 'turns'?"),
        ("turn:\n  - hi", "Did you mean 'turns'"),
        ("title: x\nturns\n  - hi", "not valid YAML"),
        ("turns:\n  - Note: I moved", "text that holds a colon needs quotes"),
        ("turns:\n  - user: a\n    user: b", "line 3: the key 'user' appears twice"),
        ("turns:\n  - user: a: b", "line 2: not valid YAML"),
        ("turns:\n\t- user: a", "not tabs"),
        ("title:\xa0x\nturns: [a]", "line 1: not valid YAML: replace the no-break"),
        ("turns:\n  - user:hi", "line 2: a key ends with a plain colon and a plain space"),
        ("turns:\n  - café #48213 is late", "line 2: YAML would drop '#48213 is late'"),
        ("turns: [a]\nfacts: [{ask: x, expect: [1,200]}]", "line 2: YAML would split '1,200'"),
        ("turns:\n  - !urgent help", "line 2: '!urgent' is a YAML tag"),
        ("turns:\n  - a\x1b", "line 2: YAML does not allow the character U+001B"),
        ("turns: &a [*a]", "names no earlier anchor"),
        ("format: 2\nturns: [a]", "format: should be 1"),
        ("tools: [{description: x}]\nturns: [a]", "tool 1: needs a 'name'"),
        ("turns: [a]\nfacts: [{ask: x, expect: b}]", "fact 1 expects 'b', which no turn contains"),
        (with_call("{name: f, args: 3}"), "turn 1, step 1, call 1, args: should be keys with values"),
        ('{"turns": ["a",\n]}', "line 2, column 1: not valid JSON: remove the comma"),
        ('{"turns": [\n{"user": "a"}\n]', "ends before its brackets are closed"),
        ('// mine\n{"turns": ["a"]}', "line 1, column 1: not valid JSON: remove the comment"),
        ('{"turns": ["a"], "turns": ["b"]}', "the key 'turns' appears twice"),
    ],
)
def test_a_malformed_script_is_refused_with_place_and_cause(refusal, text, message):
    assert message in refusal(text)


@pytest.mark.parametrize("data", [None, [], "hi", {1: 2}, {"turns": []}, {"turns": [{"user": "a", "User": "b"}]}])
def test_parse_script_refuses_other_data(data):
    with pytest.raises(InputError):
        parse_script(data)


def test_the_file_name_is_the_default_title(read):
    reading = read("turns: [a]\n---\ntitle: Mine\nturns: [b]", "logs/week.yaml")
    assert [conversation.script.title for conversation in reading.conversations] == ["week 1", "Mine"]


def test_reading_a_script_or_a_log_imports_no_heavy_library():
    code = (
        "import sys; from memory_core.logs.source import read_sources;"
        "read_sources([('a', b'turns: [a]'), ('b', b'[[\"user\", \"a\"]]')]); print(*sys.modules)"
    )
    root = Path(__file__).parents[2]
    modules = subprocess.check_output([sys.executable, "-c", code], cwd=root, text=True).split()
    assert not {"langchain", "langchain_core", "pandas", "openpyxl", "psycopg", "memory_core.lab"} & set(modules)
