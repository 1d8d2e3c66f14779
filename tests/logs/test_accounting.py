"""Every record is read or reported, and a reading that does not match its log gets no winner."""

import json
import random
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from memory_core import api
from memory_core.errors import InputError
from memory_core.logs.caveats import DOUBTS
from memory_core.logs.doubts import doubts_of
from memory_core.logs.reading import MessageLog
from memory_core.logs.script_files import parse_script
from memory_core.logs.source import open_source, read_sources

HERE = Path(__file__).parent
SAMPLES = HERE.parents[2] / "shared" / "samples"


def chat(*texts):
    return {"messages": [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]}


def source(*records):
    return read_sources([("log.jsonl", "\n".join(map(json.dumps, records)).encode())])


def doubts(source):
    return [key for key, _count in source.to_compare(source.scripts, False)[1] if key in DOUBTS]


def prose(name, lines=100):
    return "\n".join(f"The crate was seen in bay {n} by {name}." for n in range(lines))


def run(id, asked, reply, **more):
    outputs = {"choices": [{"message": {"role": "assistant", "content": reply}}]}
    return {"id": id, "run_type": "llm", "inputs": asked, "outputs": outputs} | more


@pytest.mark.parametrize(
    ("name", "turns", "note"),
    [
        ("chats-and-one-run.jsonl", [1, 1, 1, 1], ""),
        ("chats-and-a-stray-line.jsonl", [1, 1, 1], "Conversation 4 was skipped"),
        ("rows-with-a-trace-id.jsonl", [1], ""),
    ],
)
def test_no_record_decides_the_format_of_the_others(name, turns, note):
    found = open_source(HERE / "inputs" / name)
    assert [len(script.turns) for script in found.scripts.values()] == turns
    assert note in " ".join(found.notes())


def test_nested_lists_of_messages_are_refused_as_that():
    with pytest.raises(InputError, match=r"several lists of messages.*'Any other log'"):
        open_source(HERE / "inputs" / "sessions-of-turns.json")


@pytest.mark.parametrize("bad", [b'{"messages": [', b'{"a": "caf\xe9"}', b"\0\0", b"# exported on Monday", b"7"])
@pytest.mark.parametrize("place", [0, 1, 3])
def test_a_bad_line_costs_only_itself(bad, place):
    lines = [json.dumps(chat(f"Where is crate {n}?", "Here.")).encode() for n in range(3)]
    lines.insert(place, bad)
    found = read_sources([("log.jsonl", b"\n".join(lines))])
    assert len(found.scripts) == 3
    assert f"Conversation {place + 1} was skipped" in " ".join(found.notes())


def marked(value, mark):
    """With the mark after all that is said."""
    if isinstance(value, dict):
        said = ("content", "text", "user", "value")
        return {k: f"{v} {mark}" if k in said and is_words(v) else marked(v, mark) for k, v in value.items()}
    return [marked(item, mark) for item in value] if isinstance(value, list) else value


def is_words(value):
    return isinstance(value, str) and value[:1].isalpha()


def examples():
    for path in sorted((HERE / "formats").glob("*.jsonl")):
        if path.stem != "loose-turns":  # A script is typed by hand, and is refused whole.
            yield [json.loads(line) for line in path.read_text().splitlines()]
    yield [chat("Where is the crate?", "In bay nine.")]
    yield [{"event": "start", "text": "The export began"}]


@pytest.mark.parametrize("seed", range(8))
def test_mixed_shuffled_and_damaged_records_are_each_read_or_reported(seed):
    chance, files = random.Random(seed), list(examples())
    for _round in range(25):
        records = [record for file in chance.sample(files, 3) for record in file]
        chance.shuffle(records)
        lines = [json.dumps(marked(record, f"mark{n}x")) for n, record in enumerate(records)]
        for place in chance.sample(range(len(lines)), chance.randrange(2)):
            lines[place] = lines[place][: chance.randrange(1, len(lines[place]))]
        try:
            found = read_sources([("log.jsonl", "\n".join(lines).encode())])
        except InputError:
            assert not any(line.startswith('{"messages"') and line.endswith("]}") for line in lines)
            continue
        read = " ".join(script.model_dump_json() for script in found.scripts.values())
        missing = [n for n, line in enumerate(lines) if f"mark{n}x" in line and f"mark{n}x" not in read]
        notes = [note for note in found.notes() if re.search(r"skipped|[Ll]eft out|repeat or continue", note)]
        # A conversation that is skipped may have had several records.
        counted = sum(int(n) for note in notes for n in re.findall(r"(\d+) (?!other|conv)[a-z]", note))
        assert len(missing) <= counted + 2 * sum(bool(one.error) for one in found.reading.conversations), (
            "\n".join(lines),
            missing,
            notes,
        )
        assert all(
            "Where is the crate?" in read for line in lines if line.startswith('{"messages"') and line.endswith("]}")
        )


AGENT = chat(
    "Tidy the depot.",
    *(text for n in range(4) for text in (f"move(crate={n})", f"status=200 moved=[{n}] t=0.{n}s")),
    "Done.",
)
PASTES = [
    "Why does it fail?",
    "Run:\n```\nls\n```",
    "oven.py  a.txt",
    "Try:\n```\nmake\n```",
    "continue",
    "```\nx\n```",
]
PASTES += [
    "I get this output:\nE 1",
    "Use:\n```\ny\n```",
    "还是不行",
    "Sorry.",
    "Traceback (most recent call last):",
    "Oh.",
]
QUESTION, ANSWER = "Where is the crate?", "In bay nine."
ROOT = {"id": "r", "trace_id": "r", "run_type": "chain", "inputs": {"input": QUESTION}, "outputs": {"output": ANSWER}}
CHILD = {"trace_id": "r", "parent_run_id": "r"}
CALL = {"role": "assistant", "tool_calls": [{"id": "c", "function": {"name": "ask_helper", "arguments": "{}"}}]}
CALLED = [*chat(QUESTION)["messages"], CALL, {"role": "tool", "tool_call_id": "c", "content": "Nine."}]


def with_reply(**fields):
    return {"messages": [*chat(QUESTION)["messages"], {"role": "assistant", "content": ANSWER} | fields]}


def billed(*counts):
    replies = [with_reply(usage={"prompt_tokens": count})["messages"] for count in counts]
    return {"messages": [message for pair in replies for message in pair]}


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        ([AGENT], ["program"]),
        ([AGENT, *(chat(f"Hi {n}", "Hello.") for n in range(3))], ["program"]),
        ([AGENT, *(chat(f"Hi {n}", "Hello.") for n in range(30))], []),
        ([chat(*PASTES)], []),
        ([chat(*(text for n in range(4) for text in (f'{{"order": {n}}}', '{"ok": true}')))], []),
        ([with_reply(steps=[{"tool": "look", "found": prose("Ana")}])], ["unread"]),
        ([with_reply(reasoning_content=prose("Ana"), metadata={"notes": prose("Bo")})], []),
        ([ROOT, run("a", chat(prose("Ana")), ANSWER, **CHILD)], ["unread"]),
        ([ROOT, run("a", {"unknown": {"form": prose("Ana")}}, ANSWER, **CHILD)], ["unread"]),
        ([ROOT, run("a", {"messages": CALLED}, ANSWER, **CHILD), run("b", chat(prose("Ana")), "Nine.", **CHILD)], []),
        ([billed(900, 46_000)], ["unread"]),
        ([billed(46_000, 46_020)], []),
    ],
    ids=range(12),
)
def test_the_reading_is_checked_against_the_log(records, expected):
    assert doubts(source(*records)) == expected


def test_a_doubt_about_a_small_share_is_still_told():
    found = source(AGENT, *(chat(f"Hi {n}", "Hello.") for n in range(30)))
    assert ("doubted", 1) in found.to_compare(found.scripts, False)[1]
    assert f"Conversation 1: {DOUBTS['program']}" in found.notes()


def test_logs_that_are_read_rightly_are_not_doubted():
    paths = [*SAMPLES.glob("*.json*"), *(HERE / "logs").iterdir(), *(HERE / "formats").glob("*.jsonl")]
    assert [
        path.name
        for path in paths
        if any(DOUBTS.keys() & one.caveats for one in open_source(path).reading.conversations)
    ] == []


def test_a_misread_log_gets_no_winner(tmp_path):
    (path := tmp_path / "agent.json").write_text(json.dumps(AGENT))
    assert open_source(path).notes()[0] == DOUBTS["program"]
    result = api.compare(path, strategies=["keep-all", "trim"])
    assert result.verdict.startswith(f"No verdict. {DOUBTS['program']}")
    assert result.verdict.strategy is None


@pytest.mark.parametrize(("mode", "notes"), [("WAL", 1), ("DELETE", 0)])
def test_an_uploaded_database_in_wal_mode_asks_for_its_log(tmp_path, mode, notes):
    with closing(sqlite3.connect(path := tmp_path / "threads.db")) as connection:
        connection.execute(f"PRAGMA journal_mode = {mode}")
        connection.executescript((HERE / "formats" / "langgraph-checkpoints.sql").read_text())
    assert sum("-wal" in note for note in read_sources([(path.name, path.read_bytes())]).notes()) == notes
    assert not any("-wal" in note for note in open_source(path).notes())


def test_the_manuals_example_turns_any_log_into_messages(tmp_path):
    [code] = re.findall(
        r"### Any other log.*?```python\n(.*?)```", (HERE.parents[1] / "docs/logs.md").read_text(), re.S
    )
    events = [{"kind": "in", "text": QUESTION}, {"kind": "tool", "name": "look", "args": {"bay": 9}, "text": "Seen."}]
    events.append({"kind": "out", "text": ANSWER})
    (tmp_path / "events.jsonl").write_text("\n".join(json.dumps(event | {"chat": 1}) for event in events))
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    [turn] = open_source(tmp_path / "chats.jsonl").scripts[1].turns
    assert turn.texts() == [QUESTION, "", '{"bay": 9}', "Seen.", ANSWER]


CODE = "```\nls\n```"


@pytest.mark.parametrize(
    ("reply", "message", "is_output"),
    [
        ("Action: search[crate]", "Observation: found # items", True),
        ("<run>ls</run>", "a#.py\nb.py", True),
        (CODE, "(Open file: n/a)\n(Current directory: /#)\nbash-$", True),
        (CODE, "The command completed with exit code 0.\nfoo #", True),
        (CODE, "Here's the result of running `cat -n` on x:\n1 foo", True),
        ("look", '{"ok": true, "rows": #}', True),
        ("CMD ls", "[exit 0]\nfoo.py", True),
        ("EXEC grep", "=== STDOUT ===\nfoo", True),
        ("SELECT 1;", "<sandbox>rows #</sandbox>", True),
        ("call foo", "Tool foo returned: #", True),
        ("查一下", "执行结果：#", True),
        (CODE, "ok", False),
        (CODE, "👍", False),
        (CODE, "Add test_#() to a.py", False),
        (CODE, "I still get this output:\nE #", False),
        ("Your email (for the receipt)", "a#@b.com", False),
        ("Sure.", "The result is wrong: fix it", False),
        ("Sure.", "Make the output shorter: two lines", False),
        ("A cat.", "[attachment]", False),
    ],
)
def test_a_programs_output_is_told_from_a_persons_words(reply, message, is_output):
    texts = ["Fix it.", *(message.replace("#", str(n)) for n in range(4))]
    script = parse_script({"turns": [{"user": user, "assistant": reply} for user in texts]})
    assert list(doubts_of(MessageLog(), script)) == ["program"] * is_output


def test_a_large_result_in_its_own_span_is_not_doubted():
    trace = json.loads((HERE / "inputs" / "langfuse-tool-in-its-own-span.json").read_text())
    [tool] = (row for row in trace["observations"] if row["type"] == "TOOL")
    tool["output"] = prose("Ana")
    found = source(trace)
    assert (found.scripts[1].turns[0].steps[0].calls[0].result, doubts(found)) == (prose("Ana"), [])
