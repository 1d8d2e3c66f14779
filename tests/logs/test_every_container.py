"""Times, limits and warnings hold whichever kind of file a log comes in."""

import io
import json
import tracemalloc
from pathlib import Path

import pyarrow
import pytest
from pyarrow import parquet

from memory_core.errors import InputError
from memory_core.logs.columns import parse_columns
from memory_core.logs.reading import MAX_BYTES
from memory_core.logs.source import open_source, read_sources

INPUTS = Path(__file__).with_name("inputs")
CHAT = [{"role": "user", "content": "Where is it?"}, {"role": "assistant", "content": "Here."}]


def as_parquet(rows, **options):
    parquet.write_table(
        rows if isinstance(rows, pyarrow.Table) else pyarrow.Table.from_pylist(rows), file := io.BytesIO(), **options
    )
    return file.getvalue()


WRITERS = {
    "a.jsonl": lambda rows: "\n".join(map(json.dumps, rows)),
    "a.json": lambda rows: json.dumps({"messages": rows}),
    "a.csv": lambda rows: "role;content;timestamp\n" + "\n".join(";".join(row.values()) for row in rows),
    "a.txt": lambda rows: "\n".join("[{timestamp}] {role}: {content}".format(**row) for row in rows),
    "a.parquet": as_parquet,
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize(
    ("times", "pause"),
    [
        (("14/03/2026 10:02:00", "14/03/2026 10:22:00"), 1200),
        (("12.03.26, 23:50", "13.03.26, 00:10"), 1200),
        (("3/12/2026 11:50 PM", "3/13/2026 12:10 AM"), 1200),
        (("02/03/2026 10:02", "02/03/2026 10:22"), 1200),
        (("Sat, 14 Mar 2026 10:02:00 GMT", "Sat, 14 Mar 2026 11:22:00 +0100"), 1200),
        (("2026年3月14日 上午11:50", "2026年3月14日 下午12:10"), 1200),
        (("2026/3/4 10:02 EST", "2026/3/4 10:22 EST"), 1200),
        (("01/02/2026 10:00", "02/01/2026 10:00"), None),
        (("10:02 or so", "10:22 or so"), None),
    ],
)
def test_times_are_read_one_way_or_counted(read, name, times, pause):
    reading = read(WRITERS[name]([message | {"timestamp": time} for time in times for message in CHAT]), name)
    assert reading.conversations[0].script.turns[1].pause == pause
    assert reading.left_out == (() if pause else ("2 times not written like 2026-05-31 14:05",))


def test_day_first_times_in_json_lines():
    assert open_source(INPUTS / "day-first-times.jsonl").pick(1).turns[1].pause == 1200


def test_json_of_any_suffix_is_read_in_a_folder(tmp_path):
    for name in ("one.traj", "one.traj.bak"):
        (tmp_path / name).write_text(json.dumps({"history": CHAT, "info": {}}, indent=2))
    (tmp_path / "run.py").write_text("print(1)")
    source = open_source(tmp_path)
    assert [script.turns[0].user for script in source.scripts.values()] == ["Where is it?"]
    assert "2 other files: 'one.traj.bak', 'run.py'" in source.reading.left_out


@pytest.mark.parametrize(
    "data", [{"a7": CHAT, "b8": CHAT}, {"version": 2, "chats": {"a7": {"log": CHAT}, "b8": {"log": CHAT}}}]
)
def test_conversations_may_be_keyed_by_their_ids(read, data):
    assert [found.script.thread for found in read(data).conversations] == ["a7", "b8"]


def test_a_record_over_the_limit_is_refused_and_the_rest_load(read, refusal):
    large = json.dumps({"messages": [{"role": "user", "content": "a" * MAX_BYTES}]})
    assert "line 1 is over the limit of 50 MB" in refusal(large, "a.jsonl")
    reading = read(f"{large}\n{json.dumps({'messages': CHAT})}", "a.jsonl")
    assert [bool(found.script) for found in reading.conversations] == [False, True]


@pytest.mark.parametrize("is_nested", [False, True])
def test_parquet_that_repeats_a_large_cell_is_refused_without_unpacking_it(refusal, is_nested):
    cells = pyarrow.DictionaryArray.from_arrays([0] * 150, ["a" * 10**7])
    if is_nested:
        cells = pyarrow.ListArray.from_arrays(range(151), pyarrow.StructArray.from_arrays([cells], ["content"]))
    data = as_parquet(
        pyarrow.table({"messages": cells}), compression="zstd", store_schema=False, dictionary_pagesize_limit=2**30
    )
    tracemalloc.start()
    try:
        assert "unpacks to more than" in refusal(data, "a.parquet")
        assert tracemalloc.get_traced_memory()[1] < MAX_BYTES
    finally:
        tracemalloc.stop()


def loaded_again(source):
    return read_sources([("again.yaml", source.to_yaml(source.scripts).encode())])


def caveats(source):
    return dict(source.to_compare(source.scripts, needs_usage=False)[1])


CALL = [
    {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "find", "arguments": "{}"}}]},
    {"role": "tool", "tool_call_id": "1", "content": "Bay nine."},
]
PROMPT = {"role": "system", "content": "Be brief."}


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        (CHAT, {"system"}),
        ([*CHAT, PROMPT, *CHAT], {"system"}),
        ([PROMPT, CHAT[0], *CALL, CHAT[1]], {"tools"}),
        ([CHAT[0], *CALL, CHAT[1]], {"system+tools"}),
        ([PROMPT, {"role": "user", "content": "a (litellm_truncated 9 chars)"}, CHAT[1]], {"truncated"}),
        ([PROMPT, *CHAT], set()),
    ],
)
def test_a_download_keeps_its_warnings(messages, expected):
    source = read_sources([("a.json", json.dumps(messages).encode())])
    twice = loaded_again(loaded_again(source))
    assert caveats(source).keys() == caveats(twice).keys() == expected
    assert twice.scripts == source.scripts


def test_a_warning_ends_when_what_was_lacking_is_added():
    source = loaded_again(read_sources([("a.json", json.dumps(CHAT).encode())]))
    typed = read_sources([("a.yaml", f"system: Be brief.\n{source.to_yaml(source.scripts)}".encode())])
    assert caveats(typed) == caveats(loaded_again(source.supplied("Be brief."))) == {}


def test_mistyped_warnings_are_explained():
    with pytest.raises(InputError, match="warnings: lacks"):
        read_sources([("a.yaml", b"turns: [Hi]\nwarnings: {lacks: [much]}")])


@pytest.mark.parametrize(
    ("names", "earlier", "later", "columns"),
    [
        ("date,time", "2026-03-14,10:00", "2026-03-16,10:05", None),
        ("date,time", "2026-03-14,10:00:00+01:00", "2026-03-16,9:05 AM UTC", None),
        ("date,start_time", "2026-03-14,10:00", "2026-03-16,10:05", None),
        ("日期,时间", "2026-03-14,10:00", "2026-03-16,10:05", None),
        ("date,clock", "2026-03-14,10:00", "2026-03-16,10:05", "time=clock"),
        ("date,time", "2026-03-14,2026-03-14 10:00", "2026-03-16,2026-03-16 10:05", None),
        ("date,time", "2026-03-14,1773482400", "2026-03-16,1773655500", None),
        ("date,time", "14.03.2026,10.00", "16.03.2026,10.05", None),
    ],
)
def test_a_date_in_its_own_column_goes_with_any_time_of_day(names, earlier, later, columns):
    table = f"{names},user,assistant\n{earlier},Hello.,Hi.\n{later},Back again.,Welcome.\n"
    source = read_sources([("chat.csv", table.encode())], columns=parse_columns(columns))
    assert source.scripts[1].turns[1].pause == 2 * 86400 + 300
    assert source.reading.left_out == ()


@pytest.mark.parametrize(
    ("key", "times"), [("timestamp", ("10:00", "10:05")), ("time", ("1773482400", "1773655500"))], ids=str
)
def test_a_date_in_its_own_field_goes_with_any_time_of_day(key, times):
    days = zip(("2026-03-14", "2026-03-16"), times, strict=True)
    messages = [
        {"role": role, "content": "Hello.", "date": date, key: time}
        for date, time in days
        for role in ("user", "assistant")
    ]
    source = read_sources([("chat.json", json.dumps(messages).encode())])
    assert source.scripts[1].turns[1].pause == 2 * 86400 + 300
