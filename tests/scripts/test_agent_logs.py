"""Logs from tracing tools, gateways and coding agents. All are invented."""

import csv
import io
import json
from pathlib import Path

import pytest

from memory_core.scripts.source import read_sources

LOGS = Path(__file__).parent / "logs"
START = 1_780_000_000
ASK, MOVE, FOUND = "Where is crate KX-4471?", "Move it to the cold room.", "KX-4471 is in bay nine"
THERE, MOVING, ARGS = "It is in bay nine.", "It is on its way.", {"crate": "KX-4471"}
CRATE_CHAT = [(ASK, [[("find_crate", ARGS, FOUND)]], THERE), (MOVE, [], MOVING)]
TOOL = {"name": "find_crate", "description": "Finds it.", "parameters": {"type": "object", "properties": {}}}
CALL = {"id": "c1", "type": "function", "function": {"name": "find_crate", "arguments": json.dumps(ARGS)}}
USE = {"type": "tool_use", "id": "c1", "name": "find_crate", "input": ARGS}
RESULT = {"type": "tool_result", "tool_use_id": "c1", "content": FOUND}
TIMES = [START, START + 5, START + 605]


def said(script):
    return [
        (turn.user, [[(c.name, c.args, c.result) for c in step.calls] for step in turn.steps], turn.assistant)
        for turn in script.turns
    ]


def user(content):
    return {"role": "user", "content": content}


def assistant(content):
    return {"role": "assistant", "content": content}


def lines(values):
    return "\n".join(map(json.dumps, values))


def requests(chat):
    """The history, the reply and the time of each of a crate chat's three requests."""
    return [(chat[:size], chat[size], time) for size, time in zip((1, 3, 5), TIMES, strict=True)]


def chat_of(make, call, result, reply=None):
    reply = reply or make
    return [make("user", ASK), call, result, reply("assistant", THERE), make("user", MOVE), reply("assistant", MOVING)]


def plain(role, text):
    return {"role": role, "content": text}


SYSTEM = plain("system", "Be brief.")
OPENAI = chat_of(plain, assistant(None) | {"tool_calls": [CALL]}, plain("tool", FOUND) | {"tool_call_id": "c1"})
ANTHROPIC = chat_of(lambda role, text: plain(role, [{"type": "text", "text": text}]), assistant([USE]), user([RESULT]))
RESPONSES = chat_of(
    plain,
    {"type": "function_call", "call_id": "c1", **CALL["function"]},
    {"type": "function_call_output", "call_id": "c1", "output": FOUND},
    lambda role, text: {"type": "message", **plain(role, [{"type": "output_text", "text": text}])},
)
PARTS = chat_of(
    lambda role, text: {"role": role, "parts": [{"type": "text", "content": text}]},
    {"role": "assistant", "parts": [{"type": "tool_call", "id": "c1", "name": "find_crate", "arguments": ARGS}]},
    {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c1", "response": FOUND}]},
)
GEMINI = json.loads((LOGS / "gemini-contents.json").read_text())["contents"]
BEDROCK = json.loads((LOGS / "bedrock-converse.json").read_text())["messages"]
USAGE = {"prompt_tokens": 100, "completion_tokens": 10, "prompt_tokens_details": {"cached_tokens": 60}}
INSIDE = {"input_tokens": 100, "output_tokens": 10, "input_tokens_details": {"cached_tokens": 60}}
BESIDE = {"input_tokens": 30, "output_tokens": 10, "cache_read_input_tokens": 60, "cache_creation_input_tokens": 10}


def openai(history, reply, time):
    response = {"created": time, "choices": [{"message": reply}], "usage": USAGE}
    return {"request": {"model": "m", "messages": [SYSTEM, *history], "tools": [TOOL]}, "response": response}


def anthropic(history, reply, time):
    request = {"model": "m", "system": "Be brief.", "messages": history, "tools": [TOOL]}
    return {"timestamp": time * 1000, "request": json.dumps(request), "response": reply | {"usage": BESIDE}}


def responses(history, reply, time):
    request = {"model": "m", "instructions": "Be brief.", "input": history, "tools": [TOOL]}
    return {"request": request, "response": {"id": f"r{time}", "created_at": time, "output": [reply], "usage": INSIDE}}


def stored_responses(history, reply, time):
    record = responses(history[-1:] if time > START else ASK, reply, time)
    record["request"]["previous_response_id"] = f"r{TIMES[TIMES.index(time) - 1]}" if time > START else None
    return record


def gemini(history, reply, time):
    prompt = {"systemInstruction": {"parts": [{"text": "Be brief."}]}, "tools": [{"functionDeclarations": [TOOL]}]}
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 4, "thoughtsTokenCount": 6, "cachedContentTokenCount": 60}
    response = {"candidates": [{"content": reply}], "usageMetadata": usage, "modelVersion": "m"}
    return {"time": time, "request": {"contents": history, **prompt}, "response": response}


def bedrock(history, reply, time):
    tool = {"toolSpec": {"name": "find_crate", "description": "Finds it.", "inputSchema": {"json": TOOL["parameters"]}}}
    request = {
        "messages": history,
        "system": [{"text": "Be brief."}, {"cachePoint": {}}],
        "toolConfig": {"tools": [tool]},
    }
    body = {"output": {"message": reply}, "usage": {"inputTokens": 40, "outputTokens": 10, "cacheReadInputTokens": 60}}
    return {"timestamp": time, "modelId": "m", "input": {"inputBodyJson": request}, "output": {"outputBodyJson": body}}


def langsmith(history, reply, time):
    record = openai(history, reply, time)
    place = {"id": time, "trace_id": f"turn {len(history) // 4}", "parent_run_id": "p", "session_id": "project"}
    extra = {"metadata": {"thread_id": "t", "ls_model_name": "m"}}
    return place | {
        "run_type": "llm",
        "start_time": time,
        "extra": extra,
        "inputs": record["request"],
        "outputs": record["response"],
    }


def langfuse(history, reply, time):
    usage = {"input": 40, "input_cached_tokens": 60, "output": 10}
    texts = {"input": {"messages": [SYSTEM, *history], "tools": [TOOL]}, "output": reply, "usage_details": usage}
    row = {
        "type": "GENERATION",
        "trace_id": f"turn {len(history) // 4}",
        "start_time": time,
        "provided_model_name": "m",
    }
    return row | {key: json.dumps(value) for key, value in texts.items()}


def otlp(history, reply, time):
    texts = {"input.messages": history, "output.messages": [reply], "tool.definitions": [TOOL]}
    texts["system_instructions"] = [{"type": "text", "content": "Be brief."}]
    values = {key: {"stringValue": json.dumps(value)} for key, value in texts.items()}
    counts = {"input_tokens": "100", "output_tokens": "10", "cache_read.input_tokens": "60"}
    values |= {f"usage.{key}": {"intValue": count} for key, count in counts.items()}
    values["request.model"] = {"stringValue": "m"}
    attributes = [{"key": f"gen_ai.{key}", "value": value} for key, value in values.items()]
    span = {"traceId": str(time), "startTimeUnixNano": str(time * 10**9), "attributes": attributes}
    return {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}


def openinference(history, reply, time):
    def flat(name, value):
        if not isinstance(value, dict | list):
            return {name: value}
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {key: leaf for part, item in items for key, leaf in flat(f"{name}.{part}", item).items()}

    counts = {"prompt": 100, "completion": 10, "prompt_details": {"cache_read": 60}}
    llm = {"model_name": "m", "token_count": counts, "tools": [{"tool": {"json_schema": json.dumps(TOOL)}}]}
    llm |= {"input_messages": [{"message": m} for m in [SYSTEM, *history]], "output_messages": [{"message": reply}]}
    return {"context": {"trace_id": "t"}, "start_time": time, "attributes": flat("llm", llm)}


def assert_whole(script):
    assert said(script) == CRATE_CHAT
    assert (script.system, script.tools) == ("Be brief.", ({"type": "function", "function": TOOL},))
    assert [turn.pauses for turn in script.turns] == [[None, 5], [600]]
    billed = script.billed
    assert (billed.model, billed.input_tokens, billed.output_tokens, billed.cached_tokens) == ("m", 300, 30, 180)


@pytest.mark.parametrize(
    ("write", "chat"),
    [
        (openai, OPENAI),
        (anthropic, ANTHROPIC),
        (responses, RESPONSES),
        (stored_responses, RESPONSES),
        (gemini, GEMINI),
        (bedrock, BEDROCK),
        (langsmith, OPENAI),
        (langfuse, OPENAI),
        (otlp, PARTS),
        (openinference, OPENAI),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_requests_become_one_conversation_with_its_pauses_and_bill(script_of, write, chat):
    records = [write(*request) for request in requests(chat)]
    assert_whole(script_of(lines(records)))
    assert_whole(script_of({"data": records[::-1], "page": 1}))
    files = [(f"{number}.json", json.dumps(record).encode()) for number, record in enumerate(records)]
    [script] = read_sources(files).scripts.values()
    assert_whole(script)


def test_a_tracing_tools_csv(script_of):
    rows = [langfuse(*request) for request in requests(OPENAI)]
    writer = csv.DictWriter(file := io.StringIO(), rows[0])
    writer.writeheader()
    writer.writerows(rows)
    assert_whole(script_of(file.getvalue(), "observations.csv"))


@pytest.mark.parametrize("pattern", ["bedrock*", "coding*", "gemini*", "lang*", "request*"])
def test_the_crate_chat_in_each_form(script_of, pattern):
    found = [said(script_of(path.read_bytes(), path.name)) for path in LOGS.glob(pattern)]
    assert found
    assert found == [CRATE_CHAT] * len(found)


@pytest.mark.parametrize(
    ("name", "replies", "note"),
    [
        ("open-webui-all-chats.json", [THERE, MOVING], "'id'"),
        ("user-calls-a-tool.json", ["Please look at the fuse.", "Replace it."], "1 tool call made by the user."),
        ("reasoning-unnoted.json", [THERE], "1 thinking block"),
        ("blank-reply.csv", ["first", "", "third", "fourth"], ""),
        ("labels-on-own-lines.txt", ["In Lyon.", "On Friday."], ""),
        ("two-agent-labels.txt", ["In Lyon.", "On Friday.\n\nRate this chat"], ""),
        ("table-in-a-reply.txt", ["| Do you deliver? | Yes |", "Dana."], ""),
        ("third-speaker.txt", ["ask.", "Supervisor: Refund approved, reference R-991.", "welcome."], "'Supervisor'"),
    ],
)
def test_awkward_files(name, replies, note):
    source = read_sources([(name, (LOGS / name).read_bytes())])
    for turn, reply in zip(source.pick(1).turns, replies, strict=True):
        assert (turn.assistant.endswith(reply), bool(turn.assistant), turn.steps) == (True, bool(reply), ())
    assert note in " ".join(source.notes())


def long_chat(name, turns=5):
    return [
        message for n in range(turns) for message in (user("yes" if n % 2 else f"{name} {n}"), assistant(f"{name}{n}"))
    ]


@pytest.mark.parametrize("ids", [True, False])
@pytest.mark.parametrize("window", [99, 3])
@pytest.mark.parametrize("opening", [[], [user("Here is a summary of the conversation to date:\n\nMuch.")]])
def test_interleaved_conversations_with_trimmed_or_summarised_histories(read, ids, window, opening):
    chats = {name: long_chat(name) for name in "ab"}
    records = [
        {"messages": [SYSTEM, *opening * (size > window), *chat[:size][-window:]], "response": chat[size]}
        | ({"session_id": name} if ids else {})
        for size in range(1, 10, 2)
        for name, chat in chats.items()
    ]
    found = read(records).conversations
    assert [said(one.script) for one in found] == [said(read(chat).conversations[0].script) for chat in chats.values()]
    assert not any(one.warnings for one in found)


def test_conversations_that_only_open_alike_stay_apart(read):
    hello = [user("Hi"), assistant("Hello")]
    chats = [hello + long_chat("a"), hello + long_chat("b"), hello + long_chat("b")]
    assert len(read([{"messages": chat} for chat in chats]).conversations) == 3
    named = [{"messages": chats[0][:size], "thread_id": size} for size in (2, 4)]
    assert len(read(named).conversations) == 2


def test_a_retried_request_gives_one_reply(pairs_of):
    chat = long_chat("a", 3)
    records = [(chat[:1], chat[1]), (chat[:3], assistant("Oops")), (chat[:3], chat[3]), (chat[:5], chat[5])]
    log = [{"thread_id": "t", "messages": history, "response": reply} for history, reply in records]
    assert pairs_of(log) == pairs_of(chat)


def test_a_routers_and_a_summarisers_requests_are_not_the_conversation(read):
    root = {"id": "r", "trace_id": "turn 0", "run_type": "chain", "inputs": {"messages": OPENAI[:1]}}
    runs = [root | {"outputs": {"messages": OPENAI[:4]}}, *(langsmith(*request) for request in requests(OPENAI))]
    router, summariser = (
        langsmith(OPENAI[:1], assistant("crates"), START + 1),
        langsmith([user("Sum up")] * 4, assistant("So"), START + 9),
    )
    router["inputs"]["messages"][0] = plain("system", "Pick a team.")
    summariser["extra"]["metadata"]["lc_source"] = "summarization"
    reading = read([*runs, router, summariser])
    [found] = reading.conversations
    assert_whole(found.script)
    assert reading.left_out[0].startswith("2 requests beside")


def test_a_runs_end_may_be_a_separate_line_with_only_its_id(script_of):
    start = {"id": "r", "run_type": "chain", "inputs": {"messages": OPENAI[:1]}}
    assert said(script_of(lines([start, {"id": "r", "outputs": {"messages": OPENAI}}]))) == CRATE_CHAT


def test_a_session_of_questions_and_answers_is_one_conversation(script_of):
    traces = [
        {"id": "b", "timestamp": START + 60, "input": {"prompt": MOVE}, "output": assistant(MOVING)},
        {"id": "a", "timestamp": START, "input": json.dumps(ASK), "output": json.dumps(THERE)},
    ]
    script = script_of({"id": "s", "traces": traces})
    assert (script.thread, said(script), script.turns[1].pause) == ("s", [(ASK, [], THERE), CRATE_CHAT[1]], 60)


def test_what_frameworks_do_to_a_generation(script_of):
    asked = [user(json.dumps(ANTHROPIC[0]["content"])), OPENAI[1], plain("find_crate", FOUND)]
    answer = {"object": "response", "instructions": "Be brief.", "tools": [json.dumps(TOOL)], "output": [RESPONSES[3]]}
    script = script_of([{"type": "GENERATION", "input": asked, "output": answer}])
    assert (said(script), script.system, len(script.tools)) == (CRATE_CHAT[:1], "Be brief.", 1)


def test_a_question_inside_a_template_is_read_as_it_was_typed(script_of):
    root = {"id": "r", "trace_id": "turn 0", "run_type": "chain", "inputs": {"question": ASK}}
    request = langsmith([user(f"Context: none. Question: {ASK}")], assistant(THERE), START)
    script = script_of([root | {"outputs": {"answer": THERE}}, request])
    assert (said(script), script.system, len(script.tools)) == ([(ASK, [], THERE)], "Be brief.", 1)


def test_a_bill_for_only_some_requests_is_no_bill(script_of):
    script = script_of([openai(*request) for request in requests(OPENAI)[1:]])
    assert (said(script), script.billed) == (CRATE_CHAT, None)


def test_a_coding_agents_bookkeeping_split_replies_and_rewinds(read):
    def line(message, time, id="", **more):
        message = message | ({"id": id, "model": "m", "usage": BESIDE} if id else {})
        return {"type": message["role"], "sessionId": "s", "timestamp": START + time, "message": message, **more}

    log = [
        {"type": "summary", "summary": "Crates", "leafUuid": "x"},
        line(user("Caveat: ignore this."), 0, isMeta=True),
        line(user("<command-name>/model</command-name>"), 0),
        line(user("<local-command-stdout>Set</local-command-stdout>"), 0),
        line(user(ASK), 0, uuid="x"),
        line(assistant([{"type": "thinking", "thinking": "Hm"}]), 1, "m1"),
        line(assistant([USE]), 2, "m1"),
        line(user("Look in the cellar."), 3, isSidechain=True),
        line(user([RESULT]), 4),
        line(assistant([USE | {"id": "c2"}]), 4, "m1"),
        line(user([RESULT | {"tool_use_id": "c2"}]), 5),
        line(ANTHROPIC[3], 9, "m2"),
        {"type": "system", "subtype": "compact_boundary", "content": "Compacted"},
        line(user("We found the crate."), 20, isCompactSummary=True),
        line(user("Burn it."), 30, parentUuid="p"),
        line(assistant("No."), 31, "m3"),
        line(user(MOVE), 605, parentUuid="p"),
        line(ANTHROPIC[5], 609, "m4"),
    ]
    reading = read(lines(log) + '\n{"type": "assi')
    [found] = reading.conversations
    script = found.script
    assert said(script) == [(ASK, [[("find_crate", ARGS, FOUND)] * 2], THERE), CRATE_CHAT[1]]
    assert (script.title, script.thread, [turn.pauses for turn in script.turns]) == ("Crates", "s", [[None, 5], [600]])
    assert (script.billed.input_tokens, script.billed.cache_write_tokens) == (300, 30)
    assert len(found.left_out) == 5
    assert reading.warnings[0].startswith("1 line was skipped, so a message may be missing: line 19")


def test_codex(script_of):
    def line(kind, payload, time=START):
        return {"timestamp": time, "type": kind, "payload": payload}

    log = [line("session_meta", {"id": "s"}), line("turn_context", {"model": "m"})]
    log.append(line("response_item", user("<environment_context>bash</environment_context>")))
    for history, reply, time in requests(RESPONSES):
        count = {"type": "token_count", "info": {"last_token_usage": INSIDE, "total_token_usage": {"total": time}}}
        log += [line("response_item", item, time) for item in (history[-1], reply)] + [line("event_msg", count)] * 2
    script = script_of(lines(log))
    assert (said(script), script.thread, script.billed.input_tokens, script.turns[1].pause) == (
        CRATE_CHAT,
        "s",
        300,
        600,
    )


def test_gemini_cli(script_of):
    call = {"id": "c1", "name": "find_crate", "args": ARGS, "result": GEMINI[2]["parts"]}
    texts = [("user", ASK), ("gemini", ""), ("info", "Saved"), ("gemini", THERE), ("user", MOVE), ("gemini", MOVING)]
    messages = [{"type": kind, "content": text, "tokens": {"input": 100, "cached": 60}} for kind, text in texts]
    messages[1]["toolCalls"] = [call]
    script = script_of({"sessionId": "s", "projectHash": "h", "messages": messages})
    assert (said(script), script.billed.cached_tokens) == (CRATE_CHAT, 180)


def test_the_providers_own_tools(read):
    search = {"type": "web_search_call", "id": "w", "action": {"query": "crates"}}
    remote = {"type": "mcp_call", "id": "m", "name": "find_crate", "arguments": json.dumps(ARGS), "output": FOUND}
    [found] = read({"input": ASK, "output": [search, remote, RESPONSES[3]], "model": "m"}).conversations
    assert (said(found.script), found.left_out) == (CRATE_CHAT[:1], ("1 tool call with no result",))


def test_text_that_claude_extracted_from_a_file_was_seen(pairs_of):
    file = {"file_name": "list.txt", "extracted_content": FOUND}
    messages = [{"sender": "human", "text": ASK, "attachments": [file]}, {"sender": "assistant", "text": THERE}]
    assert pairs_of({"chat_messages": messages}) == [(f"{FOUND}\n\n{ASK}", THERE)]


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ([user({"order": 1}), assistant("a")], "data with the keys 'order'"),
        ([user([{"type": "ink", "text": "a"}]), assistant("a")], "blocks of type 'ink'"),
        ([user(json.dumps(OPENAI)), assistant("a")], "look like logged data"),
        ([{"id": 1, "title": "a", "rating": 2}], "among the keys 'id', 'title', 'rating'"),
        ([{"type": "message", "ts": "1.2", "user": "U1", "text": "a"}], "Slack"),
        ({"choices": [{"message": assistant("a")}]}, "without its request"),
        ([{"id": "r", "run_type": "tool", "parent_run_id": "p"}], "LangSmith runs, but no messages"),
        ([{"type": "GENERATION", "traceId": "t", "input": None}], "Langfuse traces, but no messages"),
        ("[HumanMessage(content='a'), AIMessage(content='b')]", "printed LangChain messages"),
        ("2026-05-01 10:00:00 INFO started\n2026-05-01 10:00:01 INFO ready", "a program's log"),
        (f"sent {OPENAI}", "messages printed inside other text"),
        ("who,what\nana,hi\nbo,hello", "a table with no known header"),
        ("<chat>\n<m>hi</m>\n</chat>", "markup"),
        ("import os\nx = 1\nprint(x)", "code"),
        (b"\x1f\x8b\x08\x00", "gzip"),
    ],
    ids=range(15),
)
def test_what_is_not_understood_is_refused_as_what_it_looks_like(refusal, source, kind):
    assert kind in refusal(source)
