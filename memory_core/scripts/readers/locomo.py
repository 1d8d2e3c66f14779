"""LoCoMo's conversations: two named people, over dated sessions."""

import re
from datetime import UTC, datetime
from typing import Any

from memory_core.language import _
from memory_core.scripts.readers.fields import label, mapping, time_of
from memory_core.scripts.readers.left_out import quoted
from memory_core.scripts.readers.log import LogEntry, MessageLog

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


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
                log.entries.append(LogEntry("user", f"[{date}] {text}", time=_time(date)))
            else:
                log.entries.append(LogEntry("assistant" if place % 2 else "user", text))
        log.entries += [LogEntry("no reply")] * (len(talk[session]) % 2)
    return log


def _time(date: str) -> float | None:
    """From such as "1:56 pm on 8 May, 2023", whatever language the computer is set to."""
    found = re.fullmatch(r"(.+) on (\d\d?) (\w{3})\w*,? (\d{4})", date.lower())
    if not found or found[3] not in _MONTHS:
        return time_of(date)
    day = datetime(int(found[4]), _MONTHS.index(found[3]) + 1, int(found[2]), tzinfo=UTC)
    return day.timestamp() + (time_of(found[1]) or 0)
