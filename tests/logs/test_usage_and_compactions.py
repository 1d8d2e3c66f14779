"""Usage is read request by request, and compactions keep what their makers keep."""

import json
from pathlib import Path

import pytest

from memory_core.lab.measure.prices import list_price
from memory_core.logs.reader import read_conversations
from memory_core.logs.script import as_ran
from memory_core.logs.token_counts import parse_usage
from tests.support.programs import SAMPLES

INPUTS = Path(__file__).with_name("inputs")
REAL_SESSION = SAMPLES / "coding-session.jsonl"


def read(name):
    [conversation] = read_conversations((INPUTS / name).read_bytes(), name).conversations
    return conversation


def lines_of(name):
    return [json.loads(line) for line in (INPUTS / name).read_text().splitlines()]


def read_lines(lines):
    [conversation] = read_conversations("\n".join(map(json.dumps, lines)).encode(), "log.jsonl").conversations
    return conversation


def usages(script):
    ran = as_ran(script)
    return [usage for request in ran.requests for usage in ran.usages(request) if usage.input_tokens]


def list_cost(script):
    return sum(
        list_price(one.model, one.provider).cost(
            one.input_tokens, one.output_tokens, one.cached_tokens or 0, one.cache_write_tokens or 0
        )
        for one in usages(script)
    )


def pi_reply(content, model="claude-sonnet-4-6", tokens=100):
    usage = {"input": tokens, "output": 5, "cacheRead": 0, "cacheWrite": 0, "cost": {"total": tokens / 1000}}
    message = {"role": "assistant", "content": content, "provider": "anthropic", "model": model, "usage": usage}
    return {"type": "message", "message": message}


PI_OPENING = [
    {"type": "session", "id": "s", "cwd": "/"},
    {"type": "message", "message": {"role": "user", "content": "Hi"}},
]


@pytest.mark.parametrize("first", ["One.", [], [{"type": "thinking", "thinking": "Hm."}]])
def test_two_replies_in_a_row_stay_two_requests_each_with_its_model_and_cost(first):
    script = read_lines([*PI_OPENING, pi_reply(first), pi_reply("Two.", "claude-haiku-4-5", 120)]).script
    assert [(one.model, one.provider, one.input_tokens, one.cost_usd) for one in usages(script)] == [
        ("claude-sonnet-4-6", "anthropic", 100, 0.1),
        ("claude-haiku-4-5", "anthropic", 120, 0.12),
    ]
    assert script.program == "pi"


@pytest.mark.skipif(not REAL_SESSION.exists(), reason="The public samples are absent.")
def test_a_real_session_costs_what_it_says():
    script = read_conversations(REAL_SESSION.read_bytes()).conversations[0].script
    assert round(list_cost(script), 2) == round(sum(one.cost_usd for one in usages(script)), 2) == 30.33


@pytest.mark.parametrize(
    ("name", "per_thousand"), [("gemini-thinking-in-total.jsonl", 41.93), ("strands-cache.jsonl", 104)]
)
def test_all_the_usage_is_priced(name, per_thousand):
    assert 1000 * list_cost(read(name).script) == pytest.approx(per_thousand, rel=0.005)


@pytest.mark.parametrize(
    ("usage", "model", "expected"),
    [
        ({"prompt_tokens": 30, "completion_tokens": 10, "total_tokens": 100}, "gemini-3.5-flash", (30, 70, 60)),
        ({"input_tokens": 30, "output_tokens": 10, "total_tokens": 100}, "claude-sonnet-4-6", (30, 10, None)),
        ({"inputTokens": 90, "outputTokens": 10, "cacheReadInputTokens": 50, "totalTokens": 100}, "", (90, 10, None)),
        ({"inputTokens": 90, "outputTokens": 10, "cacheReadInputTokens": 50, "totalTokens": 150}, "", (140, 10, None)),
        ({"prompt_tokens": 3, "completion_tokens": 10, "cached_tokens": 50, "total_tokens": 63}, "", (53, 10, None)),
        ({"input_tokens": 9, "output_tokens": 8, "output_tokens_details": {"reasoning_tokens": 6}}, "", (9, 8, 6)),
    ],
)
def test_the_total_shows_what_the_input_and_output_leave_out(usage, model, expected):
    tokens = parse_usage(usage, model)
    assert (tokens.input, tokens.output, tokens.thinking) == expected


def test_cline_has_usage_and_the_users_own_words():
    script = read("cline-messages.json").script
    second = usages(script)[1]
    assert (second.model, second.input_tokens, second.cached_tokens) == ("claude-sonnet-4-6", 3388, 3029)
    assert (script.program, script.turns[2].user) == ("Cline", "Go on with row 3 please.")


def test_a_total_for_a_whole_turn_of_cline_is_billed_but_is_no_single_request():
    reply = {"role": "assistant", "modelInfo": {"id": "claude-sonnet-4-6", "provider": "anthropic"}}
    messages = [
        {"role": "user", "content": "Read it."},
        reply | {"content": [{"type": "tool_use", "id": "1", "name": "read", "input": {}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": "Pears."}]},
        reply | {"content": "Done.", "metrics": {"inputTokens": 900, "outputTokens": 8}},
    ]
    script = read_lines([{"messages": messages}]).script
    assert (script.billed.input_tokens, script.as_ran) == (900, None)


@pytest.mark.parametrize(
    "model",
    [
        "us.anthropic.claude-sonnet-4-6",
        "bedrock/converse/eu.anthropic.claude-sonnet-4-6",
        "arn:aws:bedrock:us-east-1:123456789012:inference-profile/us.anthropic.claude-sonnet-4-6",
    ],
)
def test_a_bedrock_id_has_bedrocks_price_and_its_makers_cache(model):
    price, makers = list_price(model), list_price("claude-sonnet-4-6")
    assert price.tiers[0].input == pytest.approx(1.1 * makers.tiers[0].input)
    assert (price.cache, price.token_ratio) == (makers.cache, makers.token_ratio)


def test_a_provider_with_no_price_gives_way_to_the_maker():
    assert list_price("claude-sonnet-4-6", "strands-agents").tiers == list_price("claude-sonnet-4-6").tiers


def test_pi_keeps_everything_from_its_first_kept_entry():
    conversation = read("pi-compacted.jsonl")
    script, ran = conversation.script, conversation.script.as_ran
    assert (len(script.turns), script.billed.input_tokens) == (8, 67_457)
    assert ran.requests[-1].sent == (0, (16, 31))
    assert ran.texts[0].text.startswith("Work so far")
    assert "1 summary of earlier messages" in conversation.left_out


def test_the_first_version_of_pi_gives_an_index():
    lines = [{k: v for k, v in line.items() if k not in ("id", "parentId")} for line in lines_of("pi-compacted.jsonl")]
    lines[21] |= {"firstKeptEntryId": None, "firstKeptEntryIndex": 17, "usage": {"input": 900, "output": 40}}
    ran = read_lines(lines).script.as_ran
    assert ran.requests[-1].sent == (0, (16, 31))
    assert [one.summary_input_tokens for one in ran.requests if one.summary_input_tokens] == [900]


def test_a_newer_pi_holds_copies_of_what_it_kept():
    lines = lines_of("pi-compacted.jsonl")
    del lines[21]["firstKeptEntryId"]
    lines[21]["retainedTail"] = [line["message"] for line in lines[17:21]]
    assert read_lines(lines).script.as_ran.requests[-1].sent == (0, (16, 31))


def test_pi_leaves_out_the_branch_that_it_came_back_from():
    lines = lines_of("pi-compacted.jsonl")[:9]
    lines.append({"type": "branch_summary", "id": "b", "parentId": "e4", "fromId": "e8", "summary": "A dead end."})
    lines.append({"type": "message", "id": "u", "parentId": "b", "message": {"role": "user", "content": "Again."}})
    conversation = read_lines(lines)
    assert [turn.user for turn in conversation.script.turns][1:] == ["Again."]
    assert "4 messages on other branches" in conversation.left_out


@pytest.mark.parametrize("is_listed", [True, False])
def test_codex_keeps_the_users_messages_before_its_summary(is_listed):
    lines = lines_of("codex-compacted.jsonl")
    if not is_listed:
        del lines[25]["payload"]["replacement_history"]
    sent = read_lines(lines).script.as_ran.requests[-1].sent
    assert sent[:7] == (*((place, place + 1) for place in range(0, 12, 2)), 0)


@pytest.mark.parametrize(
    ("metadata", "opening"),
    [
        ({}, (0, (8, 13))),
        ({"preservedMessages": {"uuids": ["u11", "u12"]}}, (0, (10, 13))),
        ({"preservedSegment": {"headUuid": "u1", "anchorUuid": "u13", "tailUuid": "u2"}}, ((0, 2), 0, (12, 13))),
        ({"preservedSegment": None}, (0, (12, 13))),
    ],
)
def test_claude_code_keeps_its_preserved_messages(metadata, opening):
    lines = lines_of("claude-code-compacted.jsonl")
    lines[12]["compactMetadata"] |= metadata
    assert read_lines(lines).script.as_ran.requests[6].sent == opening


def test_queued_notices_are_counted():
    conversation = read("queued-notices.jsonl")
    assert conversation.left_out == ("5 messages that the software added",)
    assert len(conversation.script.turns) == 1


def test_a_file_attached_in_gemini_cli_is_not_the_users_words():
    conversation = read("gemini-cli-at-file.jsonl")
    assert "7741-QZ" not in conversation.script.turns[2].user
    assert conversation.script.turns[2].user.startswith("Go on with row 3")
    assert "1 attachment" in conversation.left_out


def test_every_request_holds_the_latest_summary_and_all_since_even_when_messages_repeat():
    lines = [{"type": "session", "id": "s", "cwd": "/"}]
    for turn in range(9):
        reply = {"role": "assistant", "content": "Done.", "usage": {"input": 500}}
        lines += [{"id": f"u{turn}", "message": {"role": "user", "content": "Go on."}}, {"message": reply}]
        if turn in (2, 5):
            lines.append({"type": "compaction", "summary": f"Up to turn {turn}.", "firstKeptEntryId": f"u{turn}"})
    assert [request.sent for request in read_lines(lines).script.as_ran.requests] == [
        *[None] * 3,
        *[(0, (4, reply)) for reply in (7, 9, 11)],
        *[(1, (10, reply)) for reply in (13, 15, 17)],
    ]


def test_a_reply_in_a_langgraph_state_holds_the_edit_of_an_earlier_message():
    def state(number, *texts):
        messages = [{"id": f"m{place}", "role": "user", "content": text} for place, text in enumerate(texts)]
        for reply in messages[1::2]:
            reply |= {"role": "assistant", "usage_metadata": {"input_tokens": 500}}
        return {"values": {"messages": messages}, "checkpoint": {"thread_id": "t", "checkpoint_id": str(number)}}

    states = [state(1, "Q1", "A1", "Q2", "A2"), state(2, "[cut]", "A1", "Q2", "A2", "Q3", "A3", "Q4", "A4")]
    ran = read_lines(states).script.as_ran
    assert [request.sent for request in ran.requests] == [None, None, (0, (1, 5)), (0, (1, 7))]
    assert [text.text for text in ran.texts] == ["[cut]"]
