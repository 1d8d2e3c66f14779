"""Every provider's list of messages gives the same script."""

import json

import pytest

from memory_core.logs.reader import read_conversations

SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}}
FUNCTION = {"name": "track", "description": "Finds it.", "parameters": SCHEMA}
TURN = {
    "user": "Where?",
    "steps": [{"calls": [{"name": "track", "args": {"n": 1}, "result": "Lyon"}]}],
    "assistant": "In Lyon.",
}


def user(content):
    return {"role": "user", "content": content}


def assistant(content, *call_ids):
    calls = [{"id": id, "function": {"name": "track", "arguments": '{"n": 1}'}} for id in call_ids]
    return {"role": "assistant", "content": content, "tool_calls": calls}


def result(call_id, content):
    return {"role": "tool", "tool_call_id": call_id, "content": content}


def lines(*values):
    return "\n".join(map(json.dumps, values))


OPENAI = [user("Where?"), assistant(None, "a"), result("a", "Lyon"), assistant("In Lyon.")]
TOOL_USE = {"type": "tool_use", "id": "a", "name": "track", "input": {"n": 1}}
TOOL_RESULT = {"type": "tool_result", "tool_use_id": "a", "content": [{"type": "text", "text": "Lyon"}]}
ANTHROPIC = [user("Where?"), assistant([TOOL_USE]), user([TOOL_RESULT]), assistant("In Lyon.")]
LANGCHAIN = [
    ("human", {"content": "Where?"}),
    ("ai", {"content": [TOOL_USE], "tool_calls": [{"id": "a", "name": "track", "args": {"n": 1}}]}),
    ("tool", {"content": "Lyon", "tool_call_id": "a"}),
    ("ai", {"content": "In Lyon."}),
]
SHAREGPT = [
    {"from": "human", "value": "Where?"},
    {"from": "function_call", "value": '{"name": "track", "arguments": {"n": 1}}'},
    {"from": "observation", "value": "Lyon"},
    {"from": "gpt", "value": "In Lyon."},
]
RESPONSES = [
    user([{"type": "input_text", "text": "Where?"}]),
    {"type": "function_call", "id": "fc", "call_id": "a", "name": "track", "arguments": '{"n": 1}'},
    {"type": "function_call_output", "call_id": "a", "output": "Lyon"},
    assistant([{"type": "output_text", "text": "In Lyon."}]),
]
CLAUDE = [
    {"sender": "human", "text": "Where?", "content": []},
    {
        "sender": "assistant",
        "text": "",
        "content": [TOOL_USE, TOOL_RESULT, {"type": "text", "text": "In Lyon."}],
    },
]


@pytest.mark.parametrize(
    ("source", "name"),
    [
        (OPENAI, "OpenAI messages"),
        (lines(*OPENAI), "OpenAI messages"),
        ([{"traj": OPENAI}], "OpenAI messages"),
        ({"data": [{"messages": OPENAI}]}, "OpenAI messages"),
        ([{key.title(): value for key, value in message.items()} for message in OPENAI], "OpenAI messages"),
        (
            {"request": {"messages": OPENAI[:3]}, "response": {"choices": [{"message": OPENAI[3]}]}},
            "OpenAI messages",
        ),
        ({"input": RESPONSES}, "OpenAI messages"),
        (ANTHROPIC, "Anthropic messages"),
        ([{"type": kind, "data": data} for kind, data in LANGCHAIN], "LangChain messages"),
        ([{"type": kind, **data} for kind, data in LANGCHAIN], "LangChain messages"),
        (
            [{"lc": 1, "id": [f"{kind}Message"], "kwargs": data} for kind, data in LANGCHAIN],
            "LangChain messages",
        ),
        ({"conversations": SHAREGPT}, "ShareGPT"),
        ([{"chat_messages": CLAUDE}], "Claude export"),
        ({"turns": [TURN]}, "script"),
    ],
)
def test_every_format_gives_the_same_script(read, source, name):
    reading = read(source)
    [conversation] = reading.conversations
    assert (reading.format, conversation.left_out) == (name, ())
    assert conversation.script.model_dump(mode="json", exclude_defaults=True) == {"turns": [TURN]}


@pytest.mark.parametrize(
    "tools",
    [
        [{"type": "function", "function": FUNCTION}],
        [{"name": "track", "description": "Finds it.", "input_schema": SCHEMA}],
        json.dumps([FUNCTION]),
    ],
)
def test_system_prompt_and_tools_are_kept(script_of, tools):
    script = script_of({"system": [{"type": "text", "text": "Be brief."}], "tools": tools, "messages": OPENAI})
    assert (script.system, script.tools) == ("Be brief.", ({"type": "function", "function": FUNCTION},))


def test_one_role_merges_and_a_stopped_log_keeps_its_turn(script_of, pairs_of):
    log = [assistant("Hi"), user("a"), user("b"), assistant("c"), assistant("d"), user("e")]
    assert script_of(log).greeting == "Hi"
    assert pairs_of(log) == [("a\n\nb", "c\n\nd"), ("e", "")]


@pytest.mark.parametrize("source", [[user("a"), user("b")], ["a", "b"], [["human", "a"], ["human", "b"]]])
def test_only_user_messages_leave_the_replies_to_the_model(pairs_of, source):
    assert pairs_of(source) == [("a", None), ("b", None)]


def test_results_pair_with_the_nearest_earlier_call(script_of):
    log = [user("q"), assistant("Wait", "a", "b"), result("b", ""), result("a", "1")]
    [turn] = script_of([*log, assistant(None, "a"), result("a", [{"role": "admin"}])]).turns
    assert [(step.say, [call.result for call in step.calls]) for step in turn.steps] == [
        ("Wait", ["1", ""]),
        ("", ['[{"role": "admin"}]']),
    ]


def test_whatever_is_left_out_is_named(read, pairs_of):
    image = {"type": "image_url", "image_url": {}}
    thinking = {"type": "thinking", "thinking": "Hm"}
    log = [
        assistant(None, "early"),
        user([image, image]),
        assistant([thinking, "Wait"], "a"),
        result("z", "?"),
    ]
    record = {"messages": [*log, user(" ")], "tools": [{"type": "web_search"}], "rating": 5}
    reading = read(record)
    assert reading.left_out == ("1 other field: 'rating'",)
    assert set(reading.conversations[0].left_out) == {
        "2 images",
        "1 thinking block",
        "1 empty message",
        "1 tool with no function schema",
        "1 tool call with no result",
        "1 tool result with no call",
        "1 tool call before the first user message",
    }
    assert pairs_of(record) == [("[attachment]", "Wait")]


def test_bad_records_keep_their_number_and_the_rest_load(read):
    good, wizard = {"messages": OPENAI}, {"messages": [user("a"), {"role": "wizard", "content": "b"}]}
    reading = read('{"messages": [}\n\n' + lines(good, {"messages": [assistant("a")]}, wizard, good))
    assert [(one.number, one.error.split(";")[0]) for one in reading.conversations if not one.script] == [
        (1, "line 1, column 15: not valid JSON: expecting value"),
        (3, "there is no user message"),
        (4, "message 2: unknown role 'wizard'"),
    ]
    assert len(reading.conversations) == 5


def test_a_bad_line_in_one_conversation_costs_only_itself(read):
    reading = read(lines(*OPENAI) + '\n{"role"')
    assert reading.conversations == read(lines(*OPENAI)).conversations
    assert "a message may be missing: line 5" in reading.warnings[0]


def test_loose_messages_are_grouped_by_conversation_id(read):
    reading = read([user(text) | {"session_id": id} for id, text in [(1, "a"), (2, "b"), (1, "c")]])
    assert [[turn.user for turn in one.script.turns] for one in reading.conversations] == [["a", "c"], ["b"]]


def test_chatgpt_export_follows_the_current_branch(read, refusal):
    def node(parent, role, recipient="all", **content):
        message = {"author": {"role": role}, "recipient": recipient, "content": content}
        return {"parent": parent, "message": message}

    mapping = {
        "root": {"parent": None, "message": None},
        "old": node("root", "user", parts=["Wher?"]),
        "new": node("root", "user", parts=[{"content_type": "image_asset_pointer"}, "Where?"]),
        "call": node("new", "assistant", "browser", text="search(1)"),
        "page": node("call", "tool", result="Lyon"),
        "end": node("page", "assistant", parts=["In Lyon."]),
    }
    [conversation] = read([{"title": "Parcel", "mapping": mapping, "current_node": "end"}]).conversations
    call = {"name": "browser", "args": {"input": "search(1)"}, "result": "Lyon"}
    assert conversation.script.model_dump(mode="json", exclude_defaults=True) == {
        "title": "Parcel",
        "turns": [TURN | {"steps": [{"calls": [call]}]}],
    }
    assert conversation.left_out == ("1 message on other branches", "1 image")
    assert "do not lead" in refusal({"mapping": {"a": {"parent": "a"}}, "current_node": "a"})


def test_claude_export_follows_the_last_branch(read):
    messages = [
        {"uuid": "1", "sender": "human", "text": "a", "attachments": [{}]},
        {"uuid": "2", "parent_message_uuid": "1", "sender": "assistant", "text": "first try"},
        {"uuid": "3", "parent_message_uuid": "1", "sender": "assistant", "text": "retry"},
    ]
    [conversation] = read({"chat_messages": messages}).conversations
    assert conversation.script.turns[0].assistant == "retry"
    assert conversation.left_out == ("1 message on other branches", "1 attachment")


def test_a_requests_model_is_not_said_to_be_left_out():
    reply = {"choices": [{"message": {"role": "assistant", "content": "Hello."}}], "usage": {"prompt_tokens": 9}}
    record = {"model": "gpt-4o", "seed": 1, "messages": [{"role": "user", "content": "Hi."}], "response": reply}
    reading = read_conversations(json.dumps(record).encode())
    assert reading.conversations[0].script.billed.model == "gpt-4o"
    assert reading.left_out == ("1 other field: 'seed'",)
