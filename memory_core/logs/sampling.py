"""A log too large to hold is cut to a random sample of its conversations. Each is kept whole and is as likely to be
kept as any other, however long it is, so the sample's costs are fair."""

import io
import random
from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

from memory_core.errors import InputError
from memory_core.logs.containers.documents import load_line
from memory_core.logs.containers.files import MAX_TOTAL_BYTES, File, too_large, weight
from memory_core.logs.fields import first, label, mapping, thread_of
from memory_core.logs.formats import logs_in
from memory_core.logs.reading import SAID, LogEntry, key_of
from memory_core.logs.refusals import at
from memory_core.text.language import _, paragraph

WHOLE_BYTES = 128 * 2**20
SAMPLE_BYTES = 64 * 2**20
_TELLING = 100
"""Fewer characters than this, such as a greeting, recur in other conversations."""


def sampled(files: list[File]) -> tuple[list[File], int]:
    """The files to read, and how many records they had if only some are left."""
    if (total := sum(map(weight, files))) <= WHOLE_BYTES:
        return files, 0
    groups = _Groups()
    lined = [file for file in files if weight(file) and file.is_json_lines]
    # Other files are read whole, and would count for too much beside a sample.
    if sum(file.size for file in lined) >= 0.99 * total:
        owners = {id(file): groups.of_lines(file) for file in lined}
        if kept := groups.sample(SAMPLE_BYTES / total):
            chosen = {file: [groups.root(owner) in kept for owner in own] for file, own in owners.items()}
            return [
                replace(file, open=partial(_only, file, chosen[id(file)])) if id(file) in chosen else file
                for file in files
                if any(chosen.get(id(file), [True]))
            ], sum(map(len, owners.values()))
    if total <= MAX_TOTAL_BYTES:
        return files, 0
    larger = _("A larger log is sampled if it is JSON Lines or Parquet, and its conversations can be told apart.")
    with at(max(files, key=weight).name):
        raise InputError(paragraph(str(too_large(MAX_TOTAL_BYTES)), larger))


def _only(file: File, chosen: list[bool]) -> io.BytesIO:
    """The other lines are left blank, so that errors name the right one."""
    return io.BytesIO(b"".join(line if keep else b"\n" for line, keep in zip(file.lines(), chosen, strict=False)))


class _Groups:
    """Lines that share a mark, directly or through others, may be one conversation."""

    def __init__(self) -> None:
        self.parents: list[int] = []
        self.by_mark: dict[int, int] = {}
        self.sizes: Counter[int] = Counter()

    def root(self, group: int) -> int:
        while self.parents[group] != group:
            self.parents[group] = self.parents[self.parents[group]]
            group = self.parents[group]
        return group

    def of_lines(self, file: File) -> list[int]:
        owners: list[int] = []
        for number, line in enumerate(file.lines(), 1):
            marks = [mark for record in load_line(line, number) for mark in _marks(record)]
            if marks or not owners:  # A line with none goes on from the one before.
                self.parents.append(group := len(self.parents))
            for mark in marks:
                self.parents[self.root(group)] = self.root(self.by_mark.setdefault(hash(mark), group))
            self.sizes[group] += len(line)
            owners.append(group)
        return owners

    def sample(self, share: float) -> set[int]:
        """Empty when one group is so large that the sample would depend on whether it is drawn."""
        sizes: Counter[int] = Counter()
        for group, size in self.sizes.items():
            sizes[self.root(group)] += size
        if max(sizes.values()) > SAMPLE_BYTES / 2:
            return set()
        return set(random.Random(0).sample(list(sizes), max(1, round(share * len(sizes)))))


def _marks(record: Any) -> list[object]:
    """Its thread, trace and replies by their ids. Without a thread, the messages that a later record would repeat."""
    fields = mapping(record)
    if isinstance(messages := fields.get("messages"), list) and len(messages) > 14:  # Only its ends are needed.
        record = fields | {"messages": messages[:8] + messages[-6:]}
    marks: list[object] = [label(first(fields, "trace_id", "traceId"))]
    if not (logs := logs_in(record)):
        return [mark] if (mark := marks[0] or thread_of(fields)) else []
    for log in logs:
        marks += [log.thread, log.trace, log.follows, log.reply_id]
        if (not log.thread or log.is_thread_doubtful) and (log.trace or log.is_whole or log.other_fields is not None):
            said = [entry for entry in log.entries if entry.kind in SAID]
            # An agent that trims repeats only the latest.
            latest = pairwise(said[-6:] if log.reply_at is not None else [])
            parts = [_opening(said), *(pair for pair in latest if len(pair[0].text + pair[1].text) > _TELLING)]
            marks += [tuple(map(key_of, part)) for part in parts]
    return list(filter(None, marks))


def _opening(said: list[LogEntry]) -> list[LogEntry]:
    size = 0
    for count, entry in enumerate(said, 1):
        size += len(entry.text) if size or entry.kind == "user" else 0
        if size > _TELLING and entry.kind != "user":
            return said[:count]
    return said
