"""Logs from tracing tools and gateways. All are invented."""

import csv
import io
import json

import pytest

from memory_core.logs.source import read_sources
from tests.logs.crate_chat import (
    ANTHROPIC,
    ARGS,
    ASK,
    BEDROCK,
    BESIDE,
    CALL,
    CRATE_CHAT,
    FOUND,
    GEMINI,
    INSIDE,
    LOGS,
    MOVE,
    MOVING,
    OPENAI,
    PARTS,
    RESPONSES,
    START,
    SYSTEM,
    THERE,
    TIMES,
    TOOL,
    USAGE,
    assistant,
    lines,
    plain,
    requests,
    said,
    user,
)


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


def pieces(text):
    return [text[:7], text[7:]]


def server_sent(events):
    return ": waiting\n\n" + "".join(f"event: part\ndata: {json.dumps(event)}\n\n" for event in events) + "data: [DONE]"


def anthropic_stream(history, reply, time):
    [block] = reply["content"]
    key, text, empty = (
        ("text", block["text"], {"text": ""})
        if "text" in block
        else ("partial_json", CALL["function"]["arguments"], {"input": {}})
    )
    events = [
        {"type": "message_start", "message": assistant([]) | {"usage": BESIDE | {"output_tokens": 1}}},
        {"type": "content_block_start", "index": 0, "content_block": block | empty},
        *({"type": "content_block_delta", "index": 0, "delta": {key: piece}} for piece in pieces(text)),
        {"type": "message_delta", "usage": {"input_tokens": None, "output_tokens": 10}},
    ]
    request = anthropic(history, reply, time)["request"]
    return {"timestamp": time, "input": {"inputBodyJson": request}, "output": {"outputBodyJson": events}}


def bedrock_stream(history, reply, time):
    record, [block] = bedrock(history, reply, time), reply["content"]
    events = [{"messageStart": {"role": "assistant"}}]
    deltas = [{"text": piece} for piece in pieces(block.get("text", ""))]
    if call := block.get("toolUse"):
        start = {"toolUse": {"toolUseId": call["toolUseId"], "name": call["name"]}}
        events.append({"contentBlockStart": {"contentBlockIndex": 0, "start": start}})
        deltas = [{"toolUse": {"input": piece}} for piece in pieces(json.dumps(ARGS))]
    events += [{"contentBlockDelta": {"contentBlockIndex": 0, "delta": delta}} for delta in deltas]
    events.append({"metadata": {"usage": record["output"]["outputBodyJson"]["usage"]}})
    return record | {"output": {"outputBodyJson": events}}


def openai_stream(history, reply, time):
    deltas = [{"content": piece} for piece in pieces(reply["content"] or "")]
    if "tool_calls" in reply:
        head, tail = pieces(json.dumps(ARGS))
        parts = [CALL | {"function": {"name": "find_crate", "arguments": head}}, {"function": {"arguments": tail}}]
        deltas = [{"tool_calls": [part | {"index": 0}]} for part in parts]
    events = [*({"choices": [{"index": 0, "delta": delta}]} for delta in deltas), {"choices": [], "usage": USAGE}]
    return openai(history, reply, time) | {"time": time, "response": {"status": 200, "body": server_sent(events)}}


def gemini_stream(history, reply, time):
    record, [part] = gemini(history, reply, time), reply["parts"]
    parts = [{"text": piece} for piece in pieces(part["text"])] if "text" in part else [part]
    return record | {"response": [record["response"] | {"candidates": [{"content": {"parts": [p]}}]} for p in parts]}


def responses_stream(history, reply, time):
    record = responses(history, reply, time)
    events = [{"type": "response.created"}, {"type": "response.completed", "response": record["response"]}]
    return record | {"response": server_sent(events)}


def stored_conversation(history, reply, time):
    record = responses(history[-1:], reply, time)
    record["response"] |= {"object": "response", "conversation": {"id": "conv_1"}}
    return record


def cloudwatch(history, reply, time):
    return {"timestamp": time * 1000, "ingestionTime": 1, "message": json.dumps(bedrock(history, reply, time))}


def vertex(history, reply, time):
    record = gemini(history, reply, time)
    return {"time": time} | {f"full_{key}": json.dumps(record[key]) for key in ("request", "response")}


def litellm(history, reply, time):
    record = openai(history, reply, time)
    row = {"spend": 0.1, "session_id": f"made up at {time}", "startTime": time, "messages": {}}
    return row | {"proxy_server_request": record["request"], "response": record["response"]}


def typed_value(value):
    if isinstance(value, dict):
        return {"kvlistValue": {"values": [{"key": key, "value": typed_value(one)} for key, one in value.items()]}}
    if isinstance(value, list):
        return {"arrayValue": {"values": list(map(typed_value, value))}}
    return {"stringValue": value}


def span_of(time, **more):
    usage = {"input_tokens": 100, "output_tokens": 10, "cache_read.input_tokens": 60}
    attributes = {f"gen_ai.usage.{key}": count for key, count in usage.items()}
    attributes |= {"gen_ai.request.model": "m", "gen_ai.tool.definitions": json.dumps([TOOL])}
    return {"traceId": "t", "spanId": str(time), "startTimeUnixNano": time * 10**9, "attributes": attributes} | more


def otlp_logs(history, reply, time):
    events = [(f"{m['role']}.message", m | {"id": m.get("tool_call_id")}) for m in [SYSTEM, *history]]
    events = [
        (name, {k: v for k, v in body.items() if v and k not in ("role", "tool_call_id")}) for name, body in events
    ]
    logs = [
        {"traceId": "t", "spanId": str(time), "eventName": f"gen_ai.{name}", "body": typed_value(body)}
        for name, body in [*events, ("choice", {"message": reply})]
    ]
    return {"resourceLogs": [{"scopeLogs": [{"logRecords": logs}]}], "spans": [span_of(time)]}


def strands(history, reply, time):
    def event(name, **attributes):
        return {"name": f"gen_ai.{name}", "attributes": attributes}

    events = [event("system.message", content="Be brief.")]
    for message in history:
        role = "tool" if "toolResult" in message["content"][0] else message["role"]
        events.append(event(f"{role}.message", content=json.dumps(message["content"])))
    chat = span_of(time, events=[*events, event("choice", message=json.dumps(reply["content"]))])
    cycle = chat | {"spanId": f"c{time}", "attributes": {"event_loop.cycle_id": "c"}}
    tool = chat | {"spanId": f"t{time}", "attributes": {"gen_ai.operation.name": "execute_tool"}}
    return {
        "spans": [cycle, chat, tool | {"events": [event("tool.message", content="{}"), event("choice", message="x")]}]
    }


def otel_details(history, reply, time):
    told = [{"gen_ai.input.messages": json.dumps([SYSTEM, *history])}, {"gen_ai.output.messages": json.dumps([reply])}]
    return span_of(time, events=[{"name": "gen_ai.client.inference.operation.details", "attributes": a} for a in told])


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
        (anthropic_stream, ANTHROPIC),
        (bedrock_stream, BEDROCK),
        (openai_stream, OPENAI),
        (gemini_stream, GEMINI),
        (responses_stream, RESPONSES),
        (stored_conversation, RESPONSES),
        (cloudwatch, BEDROCK),
        (vertex, GEMINI),
        (litellm, OPENAI),
        (otlp_logs, OPENAI),
        (strands, BEDROCK),
        (otel_details, PARTS),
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


def test_a_record_with_only_a_prompt_does_not_stop_its_thread(read):
    records = [{"thread_id": "t", "messages": messages} for messages in ([SYSTEM, *OPENAI], [SYSTEM])]
    assert said(read(records).conversations[0].script) == CRATE_CHAT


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


def test_a_session_id_that_litellm_did_not_make_up_joins_requests(pairs_of):
    rows = [litellm([user(ASK)], assistant(THERE), START), litellm([user(MOVE)], assistant(MOVING), START + 1)]
    assert pairs_of([row | {"session_id": "s"} for row in rows]) == [(ASK, THERE), (MOVE, MOVING)]


def test_messages_that_the_logger_cut_are_reported(read):
    spans = [otel_details(*request) for request in requests(PARTS)]
    spans[2]["events"][0]["attributes"]["gen_ai.input.messages"] = '[{"role": "user", "par'
    reading = read(spans)
    assert [said(found.script) for found in reading.conversations] == [CRATE_CHAT[:1]]
    assert reading.left_out == ("1 request whose messages are missing or cut short",)
    [found] = read([user("Cra... (litellm_truncated skipped 9 chars) ...te"), assistant(THERE)]).conversations
    assert found.caveats == ("truncated",)


@pytest.mark.parametrize("ids", [{}, {"traceId": "t", "spanId": "s"}])
def test_events_of_several_requests_with_no_span_of_their_own(pairs_of, ids):
    chat = [("user.message", ASK), ("assistant.message", THERE), ("user.message", MOVE)]
    events = [chat[0], ("choice", THERE), *chat, ("choice", MOVING)]
    logs = [
        ids | {"attributes": {"event.name": f"gen_ai.{name}"}, "body": {"content": text, "message": assistant(text)}}
        for name, text in events
    ]
    assert pairs_of({"resourceLogs": [{"scopeLogs": [{"logRecords": logs}]}]}) == [(ASK, THERE), (MOVE, MOVING)]


@pytest.mark.parametrize("response", ["Reply(id='a', text='b')", ': hi\n\ndata: {"piece": "a"}\n', [{"chunk": "a"}]])
def test_a_reply_in_an_unknown_form_is_counted_and_is_not_text(read, response):
    [found] = read({"model": "m", "messages": [user(ASK)], "response": response}).conversations
    assert (found.script.turns[0].assistant, found.left_out) == (None, ("1 logged reply in an unknown form",))


@pytest.mark.parametrize("text", ["id: 7\ndata: none", '[{"text": "Lyon", "label": "city"}]', '[{"type": "crate"}]'])
def test_a_reply_that_only_resembles_a_structure_stays_as_it_is(pairs_of, text):
    assert pairs_of([user(ASK), assistant(text)]) == [(ASK, text)]
    assert pairs_of({"messages": [user(ASK)], "response": assistant(text) if "{" in text else text}) == [(ASK, text)]


@pytest.mark.parametrize("chat", [ANTHROPIC, BEDROCK])
def test_blocks_stored_as_json_text(script_of, chat):
    assert said(script_of([message | {"content": json.dumps(message["content"])} for message in chat])) == CRATE_CHAT


def test_messages_listed_newest_first(script_of, pairs_of):
    dated = [message | {"created_at": START + place // 2} for place, message in enumerate(OPENAI)]
    for source in (dated[::-1], {"object": "list", "data": RESPONSES[::-1]}, {"object": "list", "data": RESPONSES}):
        assert said(script_of(source)) == CRATE_CHAT
    assert pairs_of([user(ASK) | {"time": "23:59"}, assistant(THERE) | {"time": "00:01"}]) == [(ASK, THERE)]


def test_guarded_and_cited_text_is_read_whole(pairs_of):
    guarded = user([{"guardContent": {"text": {"text": ASK}}}])
    cited = [{"text": "It is "}, {"citationsContent": {"content": [{"text": "in bay nine."}]}}]
    assert pairs_of([guarded, assistant(cited)]) == [(ASK, THERE)]
    cited = [{"type": "text", "text": "It is "}, {"type": "text", "text": "in bay nine.", "citations": [{}]}]
    assert pairs_of({"params": {"messages": [user(ASK), assistant(cited)]}}) == [(ASK, THERE)]


@pytest.mark.parametrize(
    ("output", "note"),
    [
        ({"type": "computer_screenshot", "image_url": "data:image/png;base64,AAAA"}, "1 image"),
        ([{"type": "input_file", "file_data": "AAAA"}], "1 attachment"),
        ([{"type": "document", "source": {"type": "base64", "data": "AAAA"}}], "1 attachment"),
    ],
)
def test_a_file_in_a_result_is_not_its_text(read, output, note):
    [found] = read([*RESPONSES[:2], RESPONSES[2] | {"output": output}, RESPONSES[3]]).conversations
    assert (found.script.turns[0].steps[0].calls[0].result, found.left_out) == ("", (note,))


def test_langfuse_counts_reasoning_beside_the_output(script_of):
    usage = {"input": 40, "output": 10, "output_reasoning_tokens": 5}
    row = langfuse(OPENAI[:1], OPENAI[3], START) | {"usage_details": usage}
    assert script_of([row]).billed.output_tokens == 15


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
        ("who,what\nana,hi\nbo,hello", "Its columns are 1 'who', 2 'what'"),
        ("<chat>\n<m>hi</m>\n</chat>", "markup"),
        ("import os\nx = 1\nprint(x)", "code"),
        (b"\x28\xb5\x2f\xfd", "zstd"),
        ({"messages": [user("redacted-by-litellm")]}, "were redacted"),
        ([openinference([user("__REDACTED__")], assistant("__REDACTED__"), START)], "were redacted"),
        ([span_of(START, events=[{"name": "gen_ai.user.message", "attributes": {}}])], "spans, but no messages"),
        ({"schemaType": "ModelInvocationLog", "modelId": "m", "input": {"inputBodyS3Path": "a"}}, "stored apart"),
        ({"messages": [{"info": assistant(""), "parts": [{"type": "text", "text": "a"}]}]}, "the keys 'messages'"),
        ([{"kind": "request", "parts": [{"part_kind": "user-prompt", "content": "a"}]}], "Pydantic AI"),
    ],
    ids=range(21),
)
def test_what_is_not_understood_is_refused_as_what_it_looks_like(refusal, source, kind):
    assert kind in refusal(source)
