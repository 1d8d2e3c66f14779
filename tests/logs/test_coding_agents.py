"""Transcripts of Claude Code, Codex and Gemini CLI. All are invented."""

import pytest

from memory_core.logs.source import read_sources
from tests.logs.crate_chat import (
    ANTHROPIC,
    ARGS,
    ASK,
    BESIDE,
    CRATE_CHAT,
    FOUND,
    GEMINI,
    INSIDE,
    MOVE,
    MOVING,
    RESPONSES,
    RESULT,
    START,
    THERE,
    USE,
    assistant,
    lines,
    plain,
    said,
    user,
)

PAIRS = [(ASK, THERE), (MOVE, MOVING)]
TALK = [user(ASK), assistant(THERE), user(MOVE), assistant(MOVING)]


def claude(messages, session="s", start=0):
    return [
        {"type": message["role"], "sessionId": session, "message": message, "timestamp": START + place}
        | {"uuid": f"u{place}", "parentUuid": f"u{place - 1}" if place else None}
        for place, message in enumerate(messages, start)
    ]


def codex(kind, payload, time=START):
    return {"timestamp": time, "type": kind, "payload": payload}


def items(*payloads, time=START):
    return [codex("response_item", payload, time) for payload in payloads]


def count(total):
    info = {"last_token_usage": INSIDE | {"cache_write_input_tokens": 5}, "total_token_usage": {"total": total}}
    return codex("event_msg", {"type": "token_count", "info": info})


def gemini(*texts):
    return [{"id": f"m{place}", "type": kind, "content": text} for place, (kind, text) in enumerate(texts)]


HEADING = codex("session_meta", {"id": "s", "base_instructions": {"text": "Be brief."}})
GEMINI_HEADING = {"sessionId": "s", "projectHash": "h"}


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


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        (f"<system-reminder>\nIt is May.\n</system-reminder>\n{ASK}", ASK),
        ([{"type": "text", "text": text} for text in ("<ide_opened_file>a.py</ide_opened_file>", ASK)], ASK),
        (f"# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\n{ASK}", ASK),
        (
            "<command-message>find</command-message><command-name>/find</command-name><command-args>it</command-args>",
            "/find it",
        ),
        *(
            (text, text)
            for text in ("What is <system-reminder>a</system-reminder>?", "<system-reminder> why?", "<b>Hi</b>")
        ),
    ],
)
def test_only_what_was_typed_is_the_users(pairs_of, written, typed):
    chat = [user(written), assistant(THERE)]
    assert pairs_of(chat) == pairs_of(lines(claude(chat))) == [(typed, THERE)]


def test_a_reply_to_a_notice_has_its_own_turn(pairs_of):
    notice = user("<task-notification>Done</task-notification>")
    log = claude([*TALK[:2], user("<bash-input>ls</bash-input>"), *TALK[2:], notice, assistant("It arrived.")])
    assert pairs_of(lines(log)) == [*PAIRS, ("[automatic message]", "It arrived.")]


def test_a_message_from_another_agent_is_not_the_users(pairs_of):
    log = claude(TALK)
    log[2]["origin"] = {"kind": "peer"}
    assert pairs_of(lines(log)) == [PAIRS[0], ("[automatic message]", MOVING)]


def test_a_prompt_typed_while_the_agent_worked(pairs_of):
    log = claude(TALK)
    log[2] = {"type": "attachment", "attachment": {"type": "queued_command", "prompt": MOVE}}
    assert pairs_of(lines(log)) == PAIRS


def test_a_resumed_session_is_one_conversation():
    earlier = claude(TALK[:2])
    resumed = lines(earlier + claude(TALK[2:], "later", 2)).encode()
    for files in ([("b", resumed)], [("a", lines(earlier).encode()), ("b", resumed)]):
        [script] = read_sources(files).scripts.values()
        assert [(turn.user, turn.assistant) for turn in script.turns] == PAIRS


def test_sessions_that_open_alike_stay_apart():
    other = [line | {"uuid": f"x{place}", "parentUuid": None} for place, line in enumerate(claude(TALK[:2], "t"))]
    assert len(read_sources([("a", lines(claude(TALK)).encode()), ("b", lines(other).encode())]).scripts) == 2


@pytest.mark.parametrize("counts_first", [False, True])
def test_codex_gives_its_turns_prompt_and_usage_in_either_order(script_of, counts_first):
    context = items(user("<environment_context>bash</environment_context>"), plain("developer", "Ask first."))
    log = [HEADING, codex("turn_context", {"model": "m"})]
    second = [RESPONSES[1] | {"call_id": "c2"}, RESPONSES[2] | {"call_id": "c2"}]
    calls = [*RESPONSES[1:3], *second] if counts_first else [RESPONSES[1], second[0], RESPONSES[2], second[1]]
    for asked, reply, time in [
        (RESPONSES[:1], calls, START),
        ([], RESPONSES[3:4], START),
        (RESPONSES[4:5], RESPONSES[5:], START + 600),
    ]:
        counts, replies = [count(len(log))] * 2, items(*reply, time=time)
        log += (
            context * len(asked) + items(*asked, time=time) + (counts + replies if counts_first else replies + counts)
        )
    script = script_of(lines(log))
    assert said(script) == [(ASK, [[("find_crate", ARGS, FOUND)] * 2], THERE), CRATE_CHAT[1]]
    assert script.system == "Be brief.\n\n<environment_context>bash</environment_context>\n\nAsk first."
    assert (script.thread, script.turns[1].pause) == ("s", 600)
    assert (script.billed.model, script.billed.input_tokens, script.billed.cache_write_tokens) == ("m", 300, 15)


def test_what_codex_undid_summarised_or_added(read):
    image = [{"type": "input_text", "text": "<image name=[Image #1]>"}, {"type": "input_image"}]
    image += [{"type": "input_text", "text": text} for text in ("</image>", ASK)]
    log = [
        HEADING,
        *items(user(image), TALK[1], user("Burn it."), assistant("No.")),
        codex("event_msg", {"type": "thread_rolled_back", "num_turns": 1}),
        *items(assistant("We found it.")),
        codex("compacted", {"message": "So far: We found it."}),
        *items(user("<turn_aborted>Stopped</turn_aborted>"), {"type": "novelty", "text": "a"}, *TALK[2:]),
    ]
    [found] = read(lines(log)).conversations
    assert [(turn.user, turn.assistant) for turn in found.script.turns] == PAIRS
    assert {"1 image", "2 messages on other branches", "1 other kind of block: 'novelty'"} < {*found.left_out}


def test_codex_searches_for_tools(script_of):
    search = {"type": "tool_search_call", "call_id": "c1", "arguments": ARGS}
    found = {"type": "tool_search_output", "call_id": "c1", "tools": ["find_crate"]}
    offered = {"type": "additional_tools", "role": "developer", "tools": []}
    script = script_of(lines([HEADING, *items(offered, TALK[0], search, found, TALK[1])]))
    assert said(script) == [(ASK, [[("tool_search", ARGS, '["find_crate"]')]], THERE)]


def test_a_codex_fork_continues_the_session_that_it_copies():
    earlier = [HEADING, *items(*TALK[:2])]
    fork = [codex("session_meta", HEADING["payload"] | {"id": "fork"}), *earlier, *items(*TALK[2:], time=START + 9)]
    [script] = read_sources([("a", lines(earlier).encode()), ("b", lines(fork).encode())]).scripts.values()
    assert [(turn.user, turn.assistant) for turn in script.turns] == PAIRS


def test_the_first_versions_of_codex(script_of):
    log = [{"id": "s", "instructions": None}, {"record_type": "state"}, *({"type": "message"} | m for m in RESPONSES)]
    script = script_of(lines(log))
    assert (said(script), script.thread) == (CRATE_CHAT, "s")


def test_gemini_cli_gives_its_turns_usage_and_pauses(script_of):
    texts = [("user", ASK), ("gemini", ""), ("info", "Saved"), ("gemini", THERE), ("user", "/stats"), ("user", MOVE)]
    messages = [message | {"tokens": {"input": 100, "cached": 60}} for message in gemini(*texts, ("gemini", MOVING))]
    messages[0]["timestamp"] = START
    call = {"id": "c1", "name": "find_crate", "args": ARGS, "result": GEMINI[2]["parts"], "timestamp": START + 5}
    messages[1]["toolCalls"] = [call]
    script = script_of(GEMINI_HEADING | {"messages": messages})
    assert (said(script), script.billed.cached_tokens, script.turns[0].pauses) == (CRATE_CHAT, 180, [None, 5])


def test_gemini_clis_lines_rewrite_and_undo_messages(script_of):
    context, ask, calling, result, there, burn, no, move, moving = gemini(
        *[
            ("user", "<session_context>May</session_context>"),
            ("user", ASK),
            ("gemini", ""),
            ("user", GEMINI[2]["parts"]),
        ],
        *[("gemini", THERE), ("user", "Burn it."), ("gemini", "No."), ("user", MOVE), ("gemini", MOVING)],
    )
    called = calling | {"toolCalls": [{"name": "find_crate", "args": ARGS, "result": GEMINI[2]["parts"]}]}
    summarised = {"$set": {"messages": gemini(("user", "<state_snapshot>Found</state_snapshot>"))}}
    log = [GEMINI_HEADING, {"$set": {"messages": [context]}}, ask, calling, called, result, there, burn, no]
    script = script_of(lines([*log, {"$rewindTo": burn["id"]}, summarised, move, moving]))
    assert (said(script), script.system) == (CRATE_CHAT, context["content"])


def test_gemini_clis_own_acknowledgement_is_no_greeting(script_of):
    opening = [user("This is the Gemini CLI. We are in /a."), assistant("Got it. Thanks for the context!")]
    script = script_of(opening + TALK)
    assert (script.greeting, len(script.turns), script.system) == ("", 2, opening[0]["content"])


@pytest.mark.parametrize(
    ("log", "kind"),
    [
        ([codex("session_meta", {"source": {"internal": "upkeep"}}), *items(*TALK)], "only a sub-agent's"),
        (
            [{"sessionId": "s", "messageId": 0, "type": "user", "message": ASK, "timestamp": START}] * 2,
            "list of prompts",
        ),
        ([{"session_id": "s", "ts": START, "text": ASK}] * 2, "list of prompts"),
    ],
)
def test_the_files_beside_a_transcript_are_refused(refusal, log, kind):
    assert kind in refusal(lines(log))


@pytest.mark.parametrize(
    "log",
    [
        [line | {"isSidechain": True} for line in claude(TALK)],
        [codex("session_meta", {"source": {"subagent": "review"}}), *items(*TALK)],
        [GEMINI_HEADING | {"kind": "subagent"}, *gemini(("user", ASK))],
    ],
)
def test_a_sub_agents_transcript_is_read_only_when_it_is_all_there_is(log):
    files = [("a.jsonl", lines(log).encode()), ("b.jsonl", lines(log).encode())]
    alone = read_sources(files)
    assert [script.turns[0].user for script in alone.scripts.values()] == [ASK, ASK]
    assert any("It is a sub-agent's transcript" in note for note in alone.notes())
    beside = read_sources([files[0], ("main.jsonl", lines(claude(TALK)).encode())])
    assert len(beside.scripts) == 1
    assert any("a.jsonl: it holds only a sub-agent's messages" in note for note in beside.notes())
