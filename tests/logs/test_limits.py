"""Input past a limit, or damaged input, gets a message and never a crash."""

import io
import json
import random
import re
from contextlib import suppress
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory_core.errors import InputError
from memory_core.logs.containers import sheets, workbooks
from memory_core.logs.script import MAX_TURNS


def archive(name, content):
    with ZipFile(file := io.BytesIO(), "w", ZIP_DEFLATED) as zipped:
        zipped.writestr(name, content)
    return file.getvalue()


@pytest.mark.parametrize(
    ("head", "turn"),
    [("", "hi\n"), ("", "User: a\nAI: b\n"), ("turns:\n", "- hi\n"), ("user,assistant\n", "a,b\n")],
)
def test_too_many_turns_are_refused(script_of, refusal, head, turn):
    assert len(script_of(head + turn * MAX_TURNS).turns) == MAX_TURNS
    assert "more than 5,000 turns" in refusal(head + turn * (MAX_TURNS + 1))


@pytest.mark.parametrize("depth", [60, 100_000])
@pytest.mark.parametrize("name", ["deep.json", "deep.yaml"])
def test_deep_nesting_is_refused(refusal, depth, name):
    args = '{"a": ' * depth + "1" + "}" * depth
    script = '{"turns": [{"user": "a", "steps": [{"calls": [{"name": "f", "args": ' + args + "}]}]}]}"
    assert "more than 50 levels" in refusal(script, name)


def test_aliases_that_expand_too_far_are_refused(refusal):
    levels = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
    assert "aliases expand past the limit" in refusal(f"turns: &a0 [a]\n{levels}")
    assert "aliases expand past the limit" in refusal(f"turns: [&a {'a' * 100_000}{', *a' * 1000}]")


def test_too_many_rows_are_refused(refusal, monkeypatch):
    monkeypatch.setattr(sheets, "MAX_ROWS", 3)
    assert "limit of 3 rows" in refusal("chat_id,user,assistant\n" + "1,a,b\n" * 3)


def test_a_workbook_that_unpacks_too_far_is_refused(refusal, monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_UNPACKED_BYTES", 2**20)
    assert "unpacks to more than the limit" in refusal(archive("xl/workbook.xml", bytes(2**20 + 1)))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b" \r\n", "there is no text"),
        ("User: hi\nAI: café".encode("cp1252"), "line 2 is not UTF-8"),
        ("User: hi".encode("utf-16"), "as UTF-8"),
        ("User: hi".encode("utf-16-le"), "as UTF-8"),
        (b"<!DOCTYPE html><p>hi", "formatted document"),
        (archive("conversations.json", "[]"), "there is no conversation"),
    ],
    ids=range(6),
)
def test_files_that_are_not_text(refusal, data, message):
    assert message in refusal(data)


KEYS = "role content messages turns user type data tool_calls function name tools mapping chat_messages text"
WORDS = ["user", "assistant", "tool", "text", "tool_use", "tool_result", "function_call", "\ud800\0", ""]
junk = st.recursive(
    st.sampled_from([None, 1, *WORDS]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from([*KEYS.split(), "\ud800"]), inner, max_size=3)
    ),
    max_leaves=8,
)
messages = st.fixed_dictionaries({"role": st.sampled_from(WORDS), "content": junk}, optional={"tool_calls": junk})
logs = st.lists(messages, max_size=3).map(lambda rest: [{"role": "user", "content": "a"}, *rest])


def spoilt(value, chance):
    """The data with a few of its values replaced."""
    if chance.random() < 0.03:
        return chance.choice([None, 1, 1e400, "", "\ud800", [], {}, [[]], [None], {"type": []}, True])
    if isinstance(value, dict):
        return {key: spoilt(item, chance) for key, item in value.items()}
    return [spoilt(item, chance) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("path", sorted((Path(__file__).parent / "logs").glob("*.json*")), ids=lambda path: path.stem)
def test_a_spoilt_log_gives_conversations_or_a_message(read, path):
    texts = path.read_text().splitlines() if path.suffix == ".jsonl" else [path.read_text()]
    chance, documents, readable = random.Random(0), list(map(json.loads, texts)), 0
    for _ in range(40):
        with suppress(InputError):
            readable += bool(read("\n".join(json.dumps(spoilt(one, chance)) for one in documents)).conversations)
    assert readable


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(junk | logs)
def test_any_json_gives_well_formed_text_or_a_message(read, data):
    try:
        shown = repr(read(json.dumps(data), "\udc80.json"))
    except InputError as error:
        shown = repr(error)
    # repr shows the real character with one backslash, and text that spells it out with two.
    assert not re.search(r"(?<!\\)\\(ud[89a-f]|x00)", shown)
