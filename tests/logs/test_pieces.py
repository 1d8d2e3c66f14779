"""Logs that tell a conversation in pieces, or tell it twice. All are invented."""

import json
from pathlib import Path

import pytest

from memory_core.errors import InputError
from memory_core.logs.source import open_source, read_sources
from tests.logs.crate_chat import (
    ARGS,
    ASK,
    CRATE_CHAT,
    FOUND,
    MOVE,
    MOVING,
    OPENAI,
    START,
    SYSTEM,
    THERE,
    assistant,
    lines,
    said,
    user,
)

INPUTS = Path(__file__).parent / "inputs"
PORT = (
    "Which port does the oven service use?",
    [[("read_file", {"file_path": "oven.toml"}, "port = 7412")]],
    "It uses port 7412.",
)
README = ("Note that in the readme later.", [], "I will.")
LISTENS = ("The oven service listens on 7412.", [], "Noted.")
RYE = [[("ai.toolCall", {"query": "rye bread storage"}, "Rye keeps for five days in paper.")]]


def records_in(path):
    return [json.loads(line) for line in (INPUTS / path).read_text().splitlines()]


def sent(script):
    return [request.sent for request in script.as_ran.requests]


@pytest.mark.parametrize(
    ("name", "turns", "bill"),
    [
        ("langfuse-only-new-messages.json", [(ASK, [[("find_crate", ARGS, "bay nine")]], THERE)], None),
        (
            "langfuse-tool-in-its-own-span.json",
            [("How long does rye bread keep?", RYE, "About five days in a paper bag.")],
            (90, 21),
        ),
        ("gemini-cli-masked.jsonl", [PORT, README, ("Now restart it.", [], "Restarted.")], (1000, 40)),
        ("gemini-cli-ide.jsonl", [PORT, README], (600, 30)),
        ("codex-reverted", [LISTENS, ("Rename it to furnace.", [], "Renamed to furnace.")], (310, 20)),
        ("codex-forked", [LISTENS, ("Which port was it?", [], "7412.")], (310, 20)),
    ],
)
def test_a_file_gives_its_turns_and_its_bill(name, turns, bill):
    [found] = open_source(INPUTS / name).reading.conversations
    billed = found.script.billed
    assert (said(found.script), billed and (billed.input_tokens, billed.output_tokens)) == (turns, bill)
    assert not bill or not any(sent(found.script))
    assert not {"unread", "program"} & {*found.caveats}


def test_a_supervisors_database():
    [script] = open_source(INPUTS / "subgraph-tools.sqlite").scripts.values()
    assert [[call.name for step in turn.steps for call in step.calls] for turn in script.turns] == [["look"]] * 2
    assert (script.billed.input_tokens, script.billed.output_tokens, sent(script)) == (4000, 80, [None] * 4)


def test_bedrocks_bodies_that_are_stored_apart_are_counted(read):
    source = open_source(INPUTS / "bedrock-s3.jsonl")
    assert [len(found.script.turns) for found in source.reading.conversations] == [2]
    assert source.reading.left_out[0] == "1 request whose body is stored apart in S3"
    records = records_in("bedrock-s3.jsonl")[:2]
    body = records_in("bedrock-s3.jsonl")[1]["input"]["inputBodyJson"] | {"inferenceConfig": {"maxTokens": 99}}
    body["messages"] += [assistant([{"text": "Booked."}]), user([{"text": "Which locker?"}])]
    files = [("log.jsonl", (INPUTS / "bedrock-s3.jsonl").read_bytes()), ("q_input.json", json.dumps(body).encode())]
    assert [len(script.turns) for script in read_sources(files).scripts.values()] == [3]
    records[1]["output"] = {"outputBodyS3Path": "s3://example-bucket/data/q_output.json.gz"}
    assert read(records).conversations[0].left_out == source.reading.left_out[:1]


@pytest.mark.parametrize(
    ("name", "cause"),
    [("aider-history.md", "Aider's chat history"), ("support-pairs-with-actions.json", "unknown role 'action'")],
)
def test_a_refusal_says_what_is_wrong(name, cause):
    with pytest.raises(InputError, match=cause):
        open_source(INPUTS / name)


def langfuse(trace, time, asked=None, reply=None, tokens=100):
    row = {"type": "GENERATION", "traceId": trace, "sessionId": "s", "startTime": START + time}
    if isinstance(asked, dict):
        return row | {"type": "TOOL", "name": "find_crate", "input": asked, "output": reply}
    return row | {"input": asked, "output": reply, "usageDetails": {"input": tokens, "output": 1}}


def otel(trace, time, asked=None, reply=None, tokens=100):
    told = {"input.messages": asked, "output.messages": [reply], "usage.input_tokens": tokens, "conversation.id": "s"}
    if isinstance(asked, dict):
        told = {"tool.name": "find_crate", "tool.call.arguments": json.dumps(asked), "tool.call.result": reply}
    attributes = {f"gen_ai.{key}": value for key, value in told.items()}
    return {"traceId": trace, "spanId": f"s{time}", "startTime": START + time, "attributes": attributes}


@pytest.mark.parametrize("span", [langfuse, otel])
@pytest.mark.parametrize("prompt", [[], [SYSTEM]])
@pytest.mark.parametrize(
    ("second", "third", "has_tool_span"),
    [
        (OPENAI[:3], OPENAI[:5], True),
        (OPENAI[2:3], OPENAI[4:5], True),
        (OPENAI[2:3], OPENAI[4:5], False),
        (OPENAI[1:3], OPENAI[3:5], False),
        (OPENAI[:2], [*OPENAI[:2], *OPENAI[3:5]], True),
    ],
    ids=["whole", "new with a span", "new", "new with the last reply", "results only in spans"],
)
def test_requests_that_show_only_a_part(script_of, span, prompt, second, third, has_tool_span):
    rows = [
        span("a", 0, [*prompt, OPENAI[0]], OPENAI[1]),
        *[span("a", 1, ARGS, FOUND)] * has_tool_span,
        span("a", 2, prompt + second, OPENAI[3], 4000),
        span("b", 9, prompt + third, OPENAI[5], 5000),
    ]
    for order in (rows, rows[::-1]):
        script = script_of(lines(order))
        assert (said(script), script.billed.input_tokens, sent(script)) == (CRATE_CHAT, 9100, [None] * 3)


def test_an_agent_that_really_trims_is_shown_to(script_of):
    script = script_of([langfuse("a", 0, OPENAI[:1], OPENAI[3]), langfuse("b", 9, OPENAI[3:5], OPENAI[5])])
    assert sent(script) == [None, ((1, 3),)]


def test_tools_that_ran_together_are_one_step(script_of):
    tools = [langfuse("a", 1, ARGS, FOUND), langfuse("a", 2, {"crate": "B"}, "Lost")]
    script = script_of([langfuse("a", 0, OPENAI[:1]), *tools, langfuse("a", 3, None, OPENAI[3])])
    assert said(script) == [(ASK, [[("find_crate", ARGS, FOUND), ("find_crate", {"crate": "B"}, "Lost")]], THERE)]
    assert script.billed.input_tokens == 200


def rollout(thread, time, start, *texts, base="", **more):
    more |= {"history_base": {"thread_id": base, "end_ordinal_exclusive": start}} if base else {}
    payloads = [("session_meta", {"id": thread, "base_instructions": {"text": "Be brief."}} | more)]
    payloads += [("response_item", message) for text in texts for message in (user(text), assistant("Yes."))]
    rows = [
        {"timestamp": START + time, "ordinal": number, "type": kind, "payload": payload}
        for number, (kind, payload) in enumerate(payloads, start)
    ]
    return f"{time}.jsonl", lines(rows).encode()


def test_codexs_reverts_and_forks_of_each_other():
    files = [
        rollout("a", 0, 0, "one", "undone"),
        rollout("a", 1, 3, "two", "undone too", base="a"),
        rollout("fork", 2, 6, "aside", base="second file", forked_from_id="a"),
        rollout("a", 3, 6, "three", base="second file"),
    ]
    for given in (files, files[::-1], [("all.jsonl", b"\n".join(data for _name, data in files))]):
        found = {one.script.thread: one for one in read_sources(given).reading.conversations}
        assert {thread: [turn.user for turn in one.script.turns] for thread, one in found.items()} == {
            "a": ["one", "two", "three"],
            "fork": ["one", "two", "aside"],
        }
        assert (found["a"].left_out, found["a"].script.system) == (("4 messages on other branches",), "Be brief.")
    assert "in another file" in read_sources(files[2:3]).reading.conversations[0].warnings[0]


@pytest.mark.parametrize("patches", [False, True])
def test_gemini_cli_masks_twice_and_then_rewinds(script_of, patches):
    log = records_in("gemini-cli-masked.jsonl")
    live = [*log[-3]["$set"]["messages"], *log[-2:]]
    copies = [{"id": f"again {one['id']}", "type": one["type"], "content": one["content"]} for one in live]
    change = {"$patch": {"removeIds": [one["id"] for one in live]}} if patches else {"$set": {"messages": copies}}
    log += [*copies, change]
    assert said(script_of(lines(log))) == [PORT, README, ("Now restart it.", [], "Restarted.")]
    assert said(script_of(lines([*log, {"$rewindTo": "again r4"}]))) == [PORT]


@pytest.mark.parametrize(
    ("name", "tools"),
    [("mini-swe-agent.traj.json", ["bash"] * 2), ("cline-history.json", ["read_file", "write_to_file"])],
)
def test_results_in_the_users_name(name, tools):
    [found] = open_source(INPUTS / name).reading.conversations
    [turn] = found.script.turns
    assert not found.caveats
    assert (turn.user, turn.assistant) == ("Set the default oven temperature to 180.", "The default is now 180.")
    assert [call.name for step in turn.steps for call in step.calls] == tools
    assert "DEFAULT = 200" in turn.steps[0].calls[0].result


@pytest.mark.parametrize("ending", [user("diff --git a b"), {"role": "exit", "content": "diff --git a b"}])
def test_a_long_run_with_mishaps_is_one_turn(script_of, ending):
    chat = [SYSTEM, user(ASK)]
    for n in range(113):
        chat += [assistant(f"THOUGHT: Look.\n\n```bash\ncat {n}\n```"), user(f"<returncode>0</returncode>\n{n}")]
    chat[10:10] = [assistant("Hm."), user("Please always provide EXACTLY ONE action in triple backticks.")]
    chat += [assistant("```bash\nsleep 99\n```"), user("The last command <command>sleep 99</command> timed out.")]
    chat += [assistant("```bash\necho COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT\n```"), ending]
    [turn] = script_of(chat).turns
    assert (len(turn.steps), turn.steps[0].say, turn.steps[0].calls[0].args) == (
        115,
        "THOUGHT: Look.",
        {"command": "cat 0"},
    )
    usage = {"prompt_tokens": 9}
    requests = [{"messages": chat[:size], "response": chat[size], "usage": usage} for size in (2, 4, 6)]
    assert sent(script_of(requests)) == [None] * 3


@pytest.mark.parametrize(
    ("command", "result", "name"),
    [
        ("<read_file>\n<path>a</path>\n</read_file>", "[read_file for 'a'] Result:\nb", "read_file"),
        ("<function=view>\n<parameter=path>a</parameter>\n</function>", "EXECUTION RESULT of [view]:\nb", "view"),
        ("Thought: Look.\nAction: search\nAction Input: a", "Observation: b", "search"),
        ("```\nls\n```", "b\n(Open file: n/a)\n(Current directory: /a)\nbash-$", "run"),
    ],
)
def test_other_ways_to_write_a_command(script_of, command, result, name):
    chat = [user(ASK), assistant(command), user(result), assistant(THERE), user(MOVE), assistant(MOVING)]
    first, second = script_of(chat).turns
    assert ([(call.name, call.result) for call in first.steps[0].calls], second.user) == ([(name, result)], MOVE)


@pytest.mark.parametrize(
    "texts",
    [
        ["Observation: it still fails.", "Observation: now it hangs."],
        ["Output:\nTraceback (most recent call last):", "$ ls\na.py", "Exit code: 1"],
        ["<returncode>1</returncode> is what my agent got. Why?"],
        ["<returncode>1</returncode>\n<output>\n</output>", "Why?", "Thanks."],
    ],
)
def test_a_chat_with_code_blocks_stays_a_chat(pairs_of, texts):
    pairs = [(text, "Try:\n```bash\nls\n```") for text in (ASK, *texts)]
    assert pairs_of([message for text, reply in pairs for message in (user(text), assistant(reply))]) == pairs
