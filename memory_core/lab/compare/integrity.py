"""Whether a run read from a file is one that a replay could have made, so that every reader can trust it."""

import json
from collections.abc import Iterable
from math import inf

from memory_core.lab.compare.recording import Recording
from memory_core.lab.measure.facts import asked_facts
from memory_core.logs.script import Script
from memory_core.records.record import Message, Part, Record
from memory_core.records.transcript import Transcript

MAX_COUNT = 10**9


def fits_together(script: Script, run: Recording) -> bool:
    turns = [record for record in run.records if record.turn is not None]
    facts = asked_facts(script)
    complete = len(turns) == len(script.turns) and len(run.questions) == len(facts)
    if not (complete or (run.error and len(turns) <= len(script.turns) and not run.questions)):
        return False
    transcript = Transcript()
    for record in run.records:
        if not _follows(transcript, record):
            return False
        transcript.add(record)
    asked = [*(turn.user for turn in script.turns[: len(turns)]), *(fact.ask for fact in facts if complete)]
    return all(
        question.turn is not None and _follows(transcript, question) for question in run.questions
    ) and asked == [record.said[0].text for record in (*turns, *run.questions)]


def _follows(before: Transcript, record: Record) -> bool:
    start = len(before.said)
    said, other = start + len(record.said), len(before.other) + len(record.other)
    usages = [*record.summaries, *(request.usage for request in record.requests if request.usage)]
    counts = [
        record.seconds,
        *(message.tokens for message in (*record.said, *record.other)),
        *(request.memory_tokens for request in record.requests),
        *(count for usage in usages for count in (usage.input_tokens, usage.output_tokens, usage.cached_tokens or 0)),
    ]
    if not (
        record.sequence == len(before.records)
        and all(0 <= count <= MAX_COUNT for count in counts)
        and all(0 <= (request.pause or 0) < inf for request in record.requests)
        and all(map(_has_readable_calls, (*record.said, *record.other)))
        and _within(record.stored, said, other)
    ):
        return False
    if record.turn is None:
        return not record.requests
    parts, earliest = len(before.last_history), start + 1
    for request in record.requests:
        if not (earliest <= request.reply < said and 0 <= request.reused <= parts):
            return False
        parts, earliest = request.reused + len(request.parts), request.reply
        if parts > said + other or not _within([request.system, request.schemas, *request.parts], request.reply, other):
            return False
    used = sorted(request.reply for request in record.requests if not request.discarded)
    one_for_each_reply = used == sorted({request.reply for request in record.requests})
    return record.turn == len(before.turns) + 1 and bool(used) and one_for_each_reply


def _within(parts: Iterable[Part | None], said: int, other: int) -> bool:
    return all(
        0 <= part < other if isinstance(part, int) else 0 <= part[0] < part[1] <= said
        for part in parts
        if part is not None
    )


def _has_readable_calls(message: Message) -> bool:
    try:
        return all(isinstance(json.loads(call.args), dict) for call in message.calls)
    except (ValueError, RecursionError):
        return False
