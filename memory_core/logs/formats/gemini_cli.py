"""Reads Gemini CLI's chats: one record, or a heading and then a line each time that a message changes."""

import re
from collections import defaultdict
from itertools import pairwise, takewhile
from typing import Any, NoReturn

from memory_core.logs.fields import as_text, by_conversation, first, mapping, mappings
from memory_core.logs.formats.message_lists import read_message, without_acknowledgements
from memory_core.logs.reading import Conversation, LogEntry, MessageLog, omitted
from memory_core.logs.refusals import attempt, unknown_record
from memory_core.logs.sub_agents import SubAgentLog
from memory_core.logs.times import find_time

_Line = dict[str, Any]
_COMMAND = re.compile(r"/[a-z-]+(\s|$)")


def is_gemini_cli(line: _Line) -> bool:
    """Return whether a line is the heading, or the whole record, of a Gemini CLI chat."""
    return "projectHash" in line and "sessionId" in line


def is_prompt_list(lines: list[Any]) -> bool:
    """Return whether this is Gemini CLI's logs.json, which lies beside the chats and repeats their prompts."""
    keys = {"sessionId", "messageId", "type", "message", "timestamp"}
    return bool(lines) and all(mapping(line).keys() == keys and line["type"] == "user" for line in lines)


def refuse_prompt_list(lines: list[_Line]) -> NoReturn:
    """Raise the InputError that says that this is a list of prompts, and no transcript."""
    raise unknown_record(lines[0])


def read_gemini_cli(lines: list[_Line]) -> list[MessageLog | Conversation]:
    """Group the lines by session, and read each session."""
    sessions = by_conversation(lines, lambda line: as_text(line.get("sessionId")) or None)
    return [attempt(_read_session, id, session_lines) for id, session_lines in sessions.items()]


def _read_session(id: str, lines: list[_Line]) -> MessageLog:
    """Read one session's messages as they were first written, without those that were undone."""
    messages, undone, was_shortened = _replay_changes(lines)
    entries: list[LogEntry] = []
    for message, following in pairwise([*messages, {}]):
        added = _entries_as_typed(message)
        is_command = any(entry.kind == "user" and _COMMAND.match(entry.text) for entry in added[:1])
        if is_command and following.get("type") != "gemini":  # Such as /stats, which the program answers by itself.
            added = omitted("inserted")
        # Results that a reply holds with its calls are written again, as the user's next message.
        repeats_results = message["type"] != "gemini" and _has_result(added) and _has_result(entries[-1:])
        if not repeats_results:
            entries += added
    if was_shortened:
        for entry in entries:
            entry.sent = []  # More was kept than the summary, so what each request held is not known.
    log_type = SubAgentLog if lines[0].get("kind") == "subagent" else MessageLog
    return log_type(without_acknowledgements(entries) + omitted("branch", undone), thread=id, program="Gemini CLI")


def _replay_changes(lines: list[_Line]) -> tuple[list[_Line], int, bool]:
    """Apply each line's change. Return the messages, how many were undone, and whether the history was shortened."""
    messages: dict[object, _Line] = {}
    originals: dict[object, object] = {}  # The id of each copied message's original, by the copy's id.
    undone = 0
    for line in lines:
        while "$rewindTo" in line and originals.get(line["$rewindTo"], line["$rewindTo"]) in messages:
            messages.popitem()
            undone += 1
        # After the first reply, the history is set anew only to summarise or shorten it.
        if "$set" in line and not any(message["type"] == "gemini" for message in messages.values()):
            line = mapping(line, "$set")
        elif listed := [message.get("id") for message in mappings(mapping(line, "$set").get("messages"))]:
            originals |= _remove_copies(messages, messages.keys() - {originals.get(id, id) for id in listed})
        elif removed := mapping(line, "$patch").get("removeIds"):
            originals |= _remove_copies(messages, {originals.get(id, id) for id in removed})
        for message in mappings(line.get("messages")) or [line]:
            if message.get("type") in ("user", "gemini") and message.get("id") not in originals:
                messages[message.get("id", len(messages))] = message
    return list(messages.values()), undone, bool(originals)


def _remove_copies(messages: dict[object, _Line], replaced: set[object]) -> dict[object, object]:
    """Remove the copies of the replaced messages, and return each original's id by its copy's.

    To mask results or to summarise, Gemini CLI first writes all that it keeps again, under new ids and with no usage.
    """
    latest = list(takewhile(lambda id: id not in replaced, reversed(messages)))
    if len(latest) == len(messages) or any(first(messages[id], "tokens", "model") for id in latest):
        return {}
    earlier = defaultdict(list)
    for id in filter(replaced.__contains__, messages):
        earlier[_speaker_and_text(messages[id])].append(id)
    copies = {}
    for id in latest:
        speaker, text = _speaker_and_text(messages[id])
        same_text = earlier[speaker, text]
        if same_text or not text:
            copies[id] = same_text.pop() if same_text else id
            del messages[id]
    return copies


def _speaker_and_text(message: _Line) -> tuple[str, str]:
    """Return what a message shares with its copy. A reply is stored without comments, and its copy with them."""
    texts = (entry.text for entry in _message_entries(message) if entry.kind not in ("call", "tool", "omitted"))
    return message["type"], re.sub(r"(?s)<!--.*?-->|[\s\u200b-\u200f\ufeff]", "", "".join(texts))


def _entries_as_typed(message: _Line) -> list[LogEntry]:
    """Read a message, with a user's words as they were typed: without the files or prompts that they expanded to."""
    whole = _message_entries(message)
    if message["type"] != "user" or not message.get("displayContent"):
        return whole
    displayed = _message_entries(message | {"content": message["displayContent"]})
    typed = [entry for entry in displayed if entry.kind == "user"]
    sent_text = "".join(entry.text for entry in whole if entry.kind == "user")
    was_expanded = sent_text != "".join(entry.text for entry in typed)
    left_out = omitted("attachment", sent_text.count("Content from @")) or omitted("inserted", was_expanded)
    return [entry for entry in whole if entry.kind != "user"] + left_out + typed


def _message_entries(message: _Line) -> list[LogEntry]:
    """Read a message, and give its tool results the time when the last of its calls finished."""
    entries = read_message(message)
    finished = max(filter(None, map(find_time, message.get("toolCalls") or [])), default=None)
    for entry in entries:
        if entry.kind == "tool":
            entry.time = finished or entry.time
    return entries


def _has_result(entries: list[LogEntry]) -> bool:
    """Return whether any of the entries is a tool's result."""
    return any(entry.kind == "tool" for entry in entries)
