"""Parquet, gzip, and logs that are too large to read whole."""

import gzip
import io
import json
import random
from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from memory_core.errors import InputError
from memory_core.logs import sampling
from memory_core.logs.source import open_source, read_sources

EXPORT = Path(__file__).parent / "inputs" / "langfuse-observations.parquet"


def parquet(table):
    pq.write_table(table, file := io.BytesIO())
    return file.getvalue()


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def history(chat, turns):
    roles = ("user", "assistant")
    return [{"role": role, "content": f"{role} of {chat}, turn {n}. " * 4} for n in range(turns) for role in roles]


def test_a_parquet_export_gives_its_turns_times_and_bill():
    table = pq.read_table(EXPORT)
    rows = table.to_pylist()
    usage = [{key: float(count) for key, count in row["usage_details"].items()} for row in rows]
    typed = table.drop_columns(["usage_details", "start_time"])
    typed = typed.append_column("usage_details", pa.array(usage, pa.map_(pa.string(), pa.float64())))
    typed = typed.append_column("start_time", pa.array([datetime(2026, 10, 5, 9, n, tzinfo=UTC) for n in range(3)]))
    for data in (EXPORT.read_bytes(), parquet(typed), gzip.compress(lines(rows))):
        [script] = read_sources([("export", data)]).scripts.values()
        bill = script.billed
        assert [turn.pause for turn in script.turns] == [None, 60, 60]
        assert (bill.input_tokens, bill.cached_tokens, bill.output_tokens) == (300, 120, 15)


def test_a_damaged_file_in_a_folder_costs_only_itself(tmp_path):
    data = gzip.compress(lines([{"messages": history(1, 2)}]))
    for name, content in [("a.json.gz", data), ("b.json.gz", data[:-20]), ("c.parquet", EXPORT.read_bytes()[:-20])]:
        (tmp_path / name).write_bytes(content)
    found = open_source(tmp_path)
    assert len(found.scripts) == 1
    assert sum("damaged" in note for note in found.notes()) == 2


@pytest.mark.parametrize(
    "data", [gzip.compress(bytes(2**21)), parquet(pa.table({"a": ["x" * 2**12] * 2**9}))], ids="gp"
)
def test_an_uploads_limit_counts_unpacked_bytes(data):
    with pytest.raises(InputError, match="limit of 1 MB"):
        read_sources([("log", data)], limit=2**20)


@pytest.fixture
def small_limits(monkeypatch):
    for name, size in [("WHOLE_BYTES", 50_000), ("SAMPLE_BYTES", 50_000), ("MAX_TOTAL_BYTES", 60_000)]:
        monkeypatch.setattr(sampling, name, size)


def requests(chat, turns, window=100):
    for n in range(1, turns + 1):
        *asked, reply = history(chat, n)
        yield {"messages": asked[-window:], "response": reply, "timestamp": 1.8e9 + n}


def traces(chat, turns):
    """Only a trace's root names the session."""
    for n, request in enumerate(requests(chat, turns)):
        shared = {"traceId": f"{chat}-{n}", "timestamp": request["timestamp"]}
        yield shared | {"type": "SPAN", "sessionId": f"s{chat}"}
        yield shared | {"type": "GENERATION", "input": request["messages"], "output": request["response"]}


GREETING = [{"role": "assistant", "content": "Welcome to the depot. " * 6}, {"role": "user", "content": "Hi"}]
SHAPES = {
    "chats": lambda chat, turns: [{"messages": history(chat, turns)}],
    "greeted chats": lambda chat, turns: [{"messages": GREETING + history(chat, turns)}],
    "requests": requests,
    "trimmed requests": lambda chat, turns: requests(chat, turns, window=3),
    "traces": traces,
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_sample_keeps_conversations_whole_across_files_and_says_so(tmp_path, small_limits, shape):
    records = [record for chat in range(200) for record in SHAPES[shape](chat, 1 + 5 * (chat % 2))]
    random.Random(0).shuffle(records)
    (tmp_path / "a.jsonl").write_bytes(lines(records[::2]))
    (tmp_path / "b.json.gz").write_bytes(gzip.compress(lines(records[1::2])))
    found = open_source(tmp_path)
    lengths = {int(s.turns[0].assistant.split()[2][:-1]): len(s.turns) for s in found.scripts.values()}
    assert 10 < len(lengths) == len(found.scripts) < 100
    assert lengths == {chat: 1 + 5 * (chat % 2) for chat in lengths}
    assert 2 < sum(lengths.values()) / len(lengths) < 5
    assert ("sampled", len(records)) in found.to_compare(found.scripts, False)[1]


def test_a_large_log_that_cannot_be_split_is_refused(small_limits):
    with pytest.raises(InputError, match="sampled if it is JSON Lines"):
        read_sources([("one.jsonl", lines(history(1, 500)))])
    with pytest.raises(InputError, match="sampled if it is JSON Lines"):
        read_sources([("list.json", json.dumps([history(n, 5) for n in range(100)], indent=1).encode())])
