"""A user can say what a table's columns hold and which speaker is the user, and is asked when nothing else says."""

import io
import json
import sys
from pathlib import Path

import pytest
from openpyxl import Workbook

from memory_core.api import compare
from memory_core.cli import run
from memory_core.errors import InputError
from memory_core.logs.columns import NeedsColumns, parse_columns
from memory_core.logs.source import open_source, read_sources

INPUTS = Path(__file__).with_name("inputs")
CHATS = [
    [("Where is order 5512?", "On its way."), ("Thanks, really", "Welcome.")],
    [("Any lamp oil?", "We have some.")],
]
TURNS = [(f"s{number}", *turn) for number, chat in enumerate(CHATS) for turn in chat]
MESSAGES = [(id, who, text) for id, *turn in TURNS for who, text in zip((f"Guest {id}", "Bo"), turn, strict=True)]


def chats(data, name="", columns=None):
    data = data if isinstance(data, bytes) else data.encode()
    source = read_sources([(name, data)], columns=parse_columns(columns))
    return [[(turn.user, turn.assistant) for turn in script.turns] for script in source.scripts.values()]


def delimited(rows, mark=","):
    return "\n".join(mark.join(f'"{cell}"' if "," in cell else cell for cell in row) for row in rows)


def workbook(rows):
    book = Workbook()
    for row in [["March"], [], *rows]:
        book.active.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


CONTAINERS = {
    "a.csv": delimited,
    "b.csv": lambda rows: "March export\n\n" + delimited(rows, ";"),
    "a.txt": lambda rows: delimited(rows, "\t"),
    "": delimited,
    "b.txt": lambda rows: delimited(rows, "|"),
    "a.xlsx": workbook,
}
RECORDS = {"a.jsonl": lambda rows: "\n".join(json.dumps(dict(zip(rows[0], row, strict=True))) for row in rows[1:])}


@pytest.mark.parametrize("name", CONTAINERS | RECORDS)
@pytest.mark.parametrize(
    ("rows", "columns"),
    [
        ([("编号", "用户提问", "机器人的话"), *TURNS], "user=用户提问,assistant=机器人的话,id=编号"),
        ([("Session ID", "Asked", "Told"), *TURNS], "user=asked, assistant=TOLD"),
        ([("case", "who", "said"), *MESSAGES], "speaker=who,text=said,assistant=Bo,id=case"),
        ([("case", "who", "said"), *MESSAGES], "speaker=2,text=3,user=Guest s0,user=Guest s1,id=1,header=yes"),
    ],
)
def test_a_table_is_refused_with_its_columns_until_they_are_chosen(name, rows, columns):
    data = (CONTAINERS | RECORDS)[name](rows)
    with pytest.raises(NeedsColumns, match=f"2 '{rows[0][1]}'.*--columns"):
        chats(data, name)
    assert chats(data, name, columns) == CHATS


@pytest.mark.parametrize("name", CONTAINERS)
@pytest.mark.parametrize(
    ("rows", "columns"), [(TURNS, "id=1,user=2,assistant=3"), (MESSAGES, "id=1,speaker=2,text=3,assistant=bo")]
)
def test_a_table_with_no_header_is_refused_until_its_columns_are_numbered(name, rows, columns):
    with pytest.raises(NeedsColumns, match="Its first row is 1 's0'"):
        chats(CONTAINERS[name](rows), name)
    assert chats(CONTAINERS[name](rows), name, columns) == CHATS


@pytest.mark.parametrize(
    "text",
    [
        "session_id,message\n1,Where is it?\n1,On its way.",
        "user,query,response\nu17,Where is my order?,On its way.\nu18,Do you sell oil?,We do.",
        "1, user one, Where is it?\n1, shop, On its way.\n2, user two, Any oil?",
        "1\tWhere is it?\tOn its way.\n0\tAny oil?\tYes.\tGood.",
        "c1   ana   Where is it?\nc1   bo    On its way.",
        "L1 +++$+++ u0 +++$+++ Any oil?\nL2 +++$+++ u1 +++$+++ Yes.",
        "| Asked | Told |\n|---|---|\n| Any oil? | Yes. |",
        '{"data": [{"q1": "Any oil?", "r1": "Yes.", "tags": ["a"]}, {"q1": "Wicks?", "r1": "No."}]}',
        "speaker,text\nCustomer,Where is it?\nClient,On its way.",
    ],
)
def test_a_table_is_never_read_as_one_persons_messages(text):
    with pytest.raises(NeedsColumns):
        chats(text)


@pytest.mark.parametrize(
    "text",
    ["Hi, I am Ana.\nWell, I moved.\nSo, where to?", "It was 1,200 then.\nNow it is 3,400.", "Step 1: a\nStep 2: b"],
)
def test_typed_lines_are_still_messages(text):
    assert chats(text) == [[(line, None) for line in text.split("\n")]]


@pytest.mark.parametrize(
    "names",
    [
        ("Ana", "Bo"),
        ("Speaker 1", "Speaker 2"),
        ("#Person1#", "#Person2#"),
        ("Dr. Ana Ruiz", "bo_77"),
        ("张三", "李四"),
    ],
)
@pytest.mark.parametrize(
    "write",
    [
        lambda said: "\n".join(f"{who}: {text}" for who, text in said),
        lambda said: "Call of 3 May\n" + "\n\n".join(f"[10:02] {who}：{text}" for who, text in said),
        lambda said: "\n".join(f"14/03/2026, 10:02 - {who}: {text}" for who, text in said),
        lambda said: "\n".join(f"[10:02] <{who}> {text}" for who, text in said),
        lambda said: delimited([("speaker", "text"), *said]),
        lambda said: json.dumps({"messages": [{"role": who, "content": text} for who, text in said]}),
        lambda said: "\n".join(json.dumps({"speaker": who, "text": text}) for who, text in said),
    ],
)
def test_people_are_refused_until_one_side_is_named(names, write):
    data = write([pair for turn in CHATS[0] for pair in zip(names, turn, strict=True)])
    with pytest.raises(NeedsColumns, match=f"'{names[0]}', '{names[1]}'.*--columns user="):
        chats(data)
    assert chats(data, columns=f"user={names[0]}") == chats(data, columns={"assistant": names[1]}) == CHATS[:1]
    with pytest.raises(NeedsColumns):
        chats(data, columns="user=Nobody")


def test_numbers_as_speakers_may_be_written_in_any_way():
    text = "1\t0.0\tAny oil?\n１\t1\tYes.\n1\t０\tGood.\n1\t1.0\tBye."
    assert chats(text, columns="id=1,speaker=2,text=3,user=0") == [[("Any oil?", "Yes."), ("Good.", "Bye.")]]


def test_a_table_of_one_column_says_that_it_is_all_the_users():
    notes = read_sources([("a.csv", b"text\nHello.\nHow can I help?")]).notes()
    assert any("every row was read as the user's message" in note for note in notes)


def test_a_name_and_a_time_may_stand_above_each_message():
    said = [pair for turn in CHATS[0] for pair in zip(("张三", "小李"), turn, strict=True)]
    text = "\n\n".join(f"{who} 2026-03-14 10:02:00\n{words}" for who, words in said)
    assert chats(text, columns="user=张三") == CHATS[:1]


def test_rows_whose_dates_run_backwards_are_turned_round():
    text = "timestamp,user,assistant\n2026-03-14 10:22,Second?,Yes.\n2026-03-14 10:02,First?,No."
    assert chats(text) == [[("First?", "No."), ("Second?", "Yes.")]]


def test_a_header_that_was_only_guessed_is_named():
    source = read_sources([("a.csv", b"Hello,Hi\nAny oil?,Yes.")], columns=parse_columns("user=1,assistant=2"))
    assert any("'Hello', 'Hi' was read as the header" in note for note in source.notes())
    assert len(chats("Hello,Hi\nAny oil?,Yes.", "a.csv", "user=1,assistant=2,header=no")[0]) == 2


@pytest.mark.parametrize("columns", ["usr=1", "Ana", "user=1,header=maybe"])
def test_a_mistyped_choice_is_explained(columns):
    with pytest.raises(InputError, match="KEY=VALUE"):
        parse_columns(columns)


def test_a_column_that_is_not_there_is_not_ignored():
    with pytest.raises(NeedsColumns, match="does not have the columns that were chosen"):
        chats("user,assistant\na,b", "a.csv", "user=asked")


@pytest.mark.parametrize("name", ["named-columns.csv", "keyed-by-id.json"])
def test_named_columns_and_keyed_records_need_no_choice(name):
    assert [len(script.turns) for script in open_source(INPUTS / name).scripts.values()] == [2, 1]


def test_columns_can_be_chosen_on_the_command_line_and_in_python(monkeypatch, capsys):
    table = INPUTS / "headless-table.txt"
    monkeypatch.setattr(sys, "argv", ["memory-lab", "convert", str(table)])
    assert (run(), "--columns" in capsys.readouterr().err) == (2, True)
    sys.argv += ["--columns", "id=1,speaker=3,text=5,user=0"]
    assert (run(), capsys.readouterr().out.count("- user:")) == (0, 3)
    columns = {"id": 1, "speaker": 3, "text": 5, "user": 0}
    runs = compare(table, strategies=["keep-all"], conversation="all", columns=columns).to_dict()["runs"]
    assert [len(one["turns"]) for one in runs] == [2, 1]


def test_a_column_with_exactly_the_chosen_name_wins_over_a_similar_one():
    table = "Asked?,Asked,Said\nyes,Any lamp oil?,We have some.\n"
    assert chats(table, "a.csv", "user=Asked,assistant=Said") == CHATS[1:]


JSON_LINES = [json.dumps({"asked": asked, "said": said}) for asked, said in CHATS[0]]


def test_the_fields_of_records_can_be_chosen_by_the_numbers_that_the_refusal_gives():
    with pytest.raises(NeedsColumns, match="1 'asked', 2 'said'"):
        chats("\n".join(JSON_LINES), "a.jsonl")
    assert chats("\n".join(JSON_LINES), "a.jsonl", "user=1,assistant=2") == CHATS[:1]


@pytest.mark.parametrize("columns", [None, "user=asked,assistant=said"])
def test_a_broken_line_in_a_table_of_records_is_named(columns):
    with pytest.raises(InputError, match=r"line 2, .* not valid JSON"):
        chats('\n{"asked": "cut\n'.join(JSON_LINES), "a.jsonl", columns)
