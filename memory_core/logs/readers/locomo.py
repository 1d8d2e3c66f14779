"""LoCoMo's conversations: two named people, over dated sessions."""

import re
from typing import Any

from memory_core.logs.readers.fields import label, mapping
from memory_core.logs.readers.left_out import quoted
from memory_core.logs.readers.log import LogEntry, MessageLog
from memory_core.logs.readers.times import time_of
from memory_core.text.language import _


def is_locomo(record: dict[str, Any]) -> bool:
    return "speaker_a" in record or "speaker_a" in mapping(record, "conversation")


def read_locomo(record: dict[str, Any]) -> MessageLog:
    """Neither is an assistant, so a turn is two messages of a session, each under its speaker's name."""
    talk = mapping(record, "conversation") or record
    names = quoted(talk["speaker_a"], talk.get("speaker_b"))
    log = MessageLog(title=label(record.get("sample_id")))
    log.warnings = (_("Two people talk ({names}). Each pair of their messages is read as one turn.", names=names),)
    for session in sorted((key for key in talk if re.fullmatch(r"session_\d+", key)), key=lambda key: int(key[8:])):
        date = label(talk.get(f"{session}_date_time"))
        for place, message in enumerate(talk[session]):
            photo = f" [photo: {message['blip_caption']}]" if message.get("blip_caption") else ""
            text = f"{message['speaker']}: {message['text']}{photo}"
            if place == 0 and date:
                log.entries.append(LogEntry("user", f"[{date}] {text}", time=time_of(date)))
            else:
                log.entries.append(LogEntry("assistant" if place % 2 else "user", text))
        log.entries += [LogEntry("no reply")] * (len(talk[session]) % 2)
    return log
