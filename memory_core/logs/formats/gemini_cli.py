"""Gemini CLI's chats: one record, or a heading and then a line each time that a message changes."""

import re
from collections import defaultdict
from itertools import pairwise, takewhile
from typing import Any, NoReturn

from memory_core.logs.fields import by_conversation, first, label, mapping, mappings
from memory_core.logs.formats.message_lists import read_message, without_acknowledgements
from memory_core.logs.reading import Conversation, LogEntry, MessageLog, omitted
from memory_core.logs.refusals import attempt, unknown_record
from memory_core.logs.sub_agents import SubAgentLog
from memory_core.logs.times import time_in

_Line = dict[str, Any]
_COMMAND = re.compile(r"/[a-z-]+(\s|$)")


def is_gemini_cli(line: _Line) -> bool:
    return "projectHash" in line and "sessionId" in line


def is_prompt_list(lines: list[Any]) -> bool:
    """Its logs.json, which lies beside the chats and repeats what was typed in them."""
    keys = {"sessionId", "messageId", "type", "message", "timestamp"}
    return bool(lines) and all(mapping(line).keys() == keys and line["type"] == "user" for line in lines)


def refuse_prompt_list(lines: list[_Line]) -> NoReturn:
    raise unknown_record(lines[0])


def read_gemini_cli(lines: list[_Line]) -> list[MessageLog | Conversation]:
    sessions = by_conversation(lines, lambda line: label(line.get("sessionId")) or None)
    return [attempt(_session, id, own) for id, own in sessions.items()]


def _session(id: str, lines: list[_Line]) -> MessageLog:
    kind = SubAgentLog if lines[0].get("kind") == "subagent" else MessageLog
    said: dict[object, _Line] = {}
    originals: dict[object, object] = {}
    undone = 0
    for line in lines:
        while "$rewindTo" in line and originals.get(line["$rewindTo"], line["$rewindTo"]) in said:
            said.popitem()
            undone += 1
        # Later on, the history is set anew only to summarise or shorten it.
        if "$set" in line and not any(message["type"] == "gemini" for message in said.values()):
            line = mapping(line, "$set")
        elif listed := [message.get("id") for message in mappings(mapping(line, "$set").get("messages"))]:
            originals |= _take_copies(said, said.keys() - {originals.get(id, id) for id in listed})
        elif removed := mapping(line, "$patch").get("removeIds"):
            originals |= _take_copies(said, {originals.get(id, id) for id in removed})
        for message in mappings(line.get("messages")) or [line]:
            if message.get("type") in ("user", "gemini") and message.get("id") not in originals:
                said[message.get("id", len(said))] = message
    entries: list[LogEntry] = []
    for message, following in pairwise([*said.values(), {}]):
        own = _typed_entries(message)
        # Such as /stats, which the program answers by itself.
        if following.get("type") != "gemini" and any(e.kind == "user" and _COMMAND.match(e.text) for e in own[:1]):
            own = omitted("inserted")
        # Results that a reply holds with its calls are written again, as the user's next message.
        if message["type"] == "gemini" or not (_has_result(own) and _has_result(entries[-1:])):
            entries += own
    for entry in entries if originals else ():
        entry.sent = []  # More was kept than the summary.
    return kind(without_acknowledgements(entries) + omitted("branch", undone), thread=id, program="Gemini CLI")


def _take_copies(said: dict[object, _Line], replaced: set[object]) -> dict[object, object]:
    """To mask results or to summarise, it first writes all that it keeps again, under new ids and with no usage.
    These copies are taken out, and each one's id is given with its original's."""
    latest = list(takewhile(lambda id: id not in replaced, reversed(said)))
    if len(latest) == len(said) or any(first(said[id], "tokens", "model") for id in latest):
        return {}
    earlier = defaultdict(list)
    for id in filter(replaced.__contains__, said):
        earlier[_words(said[id])].append(id)
    copies = {}
    for id in latest:
        if earlier[words := _words(said[id])] or not words[1]:
            copies[id] = earlier[words].pop() if earlier[words] else id
            del said[id]
    return copies


def _words(message: _Line) -> tuple[str, str]:
    """A reply is stored without its comments, and its copy with them."""
    texts = (entry.text for entry in _entries(message) if entry.kind not in ("call", "tool", "omitted"))
    return message["type"], re.sub(r"(?s)<!--.*?-->|[\s\u200b-\u200f\ufeff]", "", "".join(texts))


def _typed_entries(message: _Line) -> list[LogEntry]:
    """Read a message, with a user's words as they were typed: without the files or prompts that they expanded to."""
    whole = _entries(message)
    if message["type"] != "user" or not message.get("displayContent"):
        return whole
    typed = _entries(message | {"content": message["displayContent"]})
    sent_text, typed_text = ("".join(e.text for e in entries if e.kind == "user") for entries in (whole, typed))
    files = sent_text.count("Content from @")
    added = omitted("attachment", files) or omitted("inserted", sent_text != typed_text)
    return [entry for entry in whole if entry.kind != "user"] + added + [e for e in typed if e.kind == "user"]


def _entries(message: _Line) -> list[LogEntry]:
    entries = read_message(message)
    finished = max(filter(None, map(time_in, message.get("toolCalls") or [])), default=None)
    for entry in entries:
        if entry.kind == "tool":
            entry.time = finished or entry.time
    return entries


def _has_result(entries: list[LogEntry]) -> bool:
    return any(entry.kind == "tool" for entry in entries)
