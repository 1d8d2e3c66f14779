"""Cuts a log that is too large to hold down to a random sample of its conversations.

Each conversation is kept whole, and is as likely to be kept as any other, however long it is. So the sample's costs are
fair.
"""

import io
import random
from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

from memory_core.errors import InputError
from memory_core.logs.containers.documents import load_line
from memory_core.logs.containers.files import MAX_TOTAL_BYTES, File, bytes_in_memory, too_large
from memory_core.logs.dispatch import logs_in
from memory_core.logs.fields import as_text, find_thread_id, first, mapping
from memory_core.logs.reading import MESSAGE_KINDS, LogEntry, entry_key
from memory_core.logs.refusals import locating_errors
from memory_core.text.language import _, paragraph

WHOLE_BYTES = 128 * 2**20
"""A log of up to this size is read whole."""
SAMPLE_BYTES = 64 * 2**20
"""A larger log is cut down to about this size."""
_DISTINCTIVE_LENGTH = 100
"""Fewer characters than this, such as a greeting, recur in other conversations."""


def sample_if_too_large(files: list[File]) -> tuple[list[File], int]:
    """Return the files to read and, if only a sample of their records is left, how many they had. Otherwise 0."""
    total = sum(map(bytes_in_memory, files))
    if total <= WHOLE_BYTES:
        return files, 0
    json_lines = [file for file in files if bytes_in_memory(file) and file.is_json_lines]
    # Other files are read whole, and would count for too much beside a sample.
    if sum(file.size for file in json_lines) >= 0.99 * total:
        groups = _Groups()
        line_groups = {id(file): groups.add_file(file) for file in json_lines}
        if chosen := groups.sample(SAMPLE_BYTES / total):
            sample = []
            for file in files:
                if id(file) not in line_groups:
                    sample.append(file)
                elif any(is_kept := [groups.root(group) in chosen for group in line_groups[id(file)]]):
                    sample.append(replace(file, open=partial(_keep_lines, file, is_kept)))
            return sample, sum(map(len, line_groups.values()))
    if total <= MAX_TOTAL_BYTES:
        return files, 0
    advice = _("A larger log is sampled if it is JSON Lines or Parquet, and its conversations can be told apart.")
    with locating_errors(max(files, key=bytes_in_memory).name):
        raise InputError(paragraph(str(too_large(MAX_TOTAL_BYTES)), advice))


def _keep_lines(file: File, chosen: list[bool]) -> io.BytesIO:
    """Open the file with only the chosen lines. The others are left blank, so that errors name the right line."""
    return io.BytesIO(b"".join(line if keep else b"\n" for line, keep in zip(file.lines(), chosen, strict=False)))


class _Groups:
    """Groups the lines that may be one conversation, because they share a mark directly or through other lines.

    A mark is anything that ties two records together, such as a thread id: see `_marks`.

    This is a union-find structure: `parents` leads from any group to the root that it has been merged into.
    """

    def __init__(self) -> None:
        self.parents: list[int] = []
        self.by_mark: dict[int, int] = {}
        self.sizes: Counter[int] = Counter()

    def root(self, group: int) -> int:
        """Return the group that this one has been merged into."""
        while self.parents[group] != group:
            self.parents[group] = self.parents[self.parents[group]]
            group = self.parents[group]
        return group

    def add_file(self, file: File) -> list[int]:
        """Put each line of a file in a group, and return the group of each."""
        line_groups: list[int] = []
        for number, line in enumerate(file.lines(), 1):
            marks = [mark for record in load_line(line, number) for mark in _marks(record)]
            if marks or not line_groups:  # A line with none goes on from the one before.
                self.parents.append(group := len(self.parents))
            for mark in marks:
                self.parents[self.root(group)] = self.root(self.by_mark.setdefault(hash(mark), group))
            self.sizes[group] += len(line)
            line_groups.append(group)
        return line_groups

    def sample(self, share: float) -> set[int]:
        """Draw this share of the groups. Draw none if one is so large that the sample would depend on drawing it."""
        sizes: Counter[int] = Counter()
        for group, size in self.sizes.items():
            sizes[self.root(group)] += size
        if max(sizes.values()) > SAMPLE_BYTES / 2:
            return set()
        return set(random.Random(0).sample(list(sizes), max(1, round(share * len(sizes)))))


def _marks(record: Any) -> list[object]:
    """Return what ties a record to others: its ids or, without a thread, the messages that a later one would repeat."""
    fields = mapping(record)
    if isinstance(messages := fields.get("messages"), list) and len(messages) > 14:  # Only its ends are needed.
        record = fields | {"messages": messages[:8] + messages[-6:]}
    trace_id = as_text(first(fields, "trace_id", "traceId"))
    if not (logs := logs_in(record)):
        mark = trace_id or find_thread_id(fields)
        return [mark] if mark else []
    marks: list[object] = [trace_id]
    for log in logs:
        marks += [log.thread, log.trace, log.follows, log.reply_id]
        lacks_sure_thread = not log.thread or log.is_thread_doubtful
        may_repeat_messages = log.trace or log.is_whole or log.other_fields is not None
        if lacks_sure_thread and may_repeat_messages:
            entries = [entry for entry in log.entries if entry.kind in MESSAGE_KINDS]
            # An agent that trims repeats only the latest.
            latest_pairs = pairwise(entries[-6:] if log.reply_index is not None else [])
            distinctive = [pair for pair in latest_pairs if len(pair[0].text + pair[1].text) > _DISTINCTIVE_LENGTH]
            marks += [tuple(map(entry_key, messages)) for messages in (_opening(entries), *distinctive)]
    return list(filter(None, marks))


def _opening(entries: list[LogEntry]) -> list[LogEntry]:
    """Return a conversation's first messages, up to a reply, with enough text to tell it from other conversations."""
    size = 0
    for count, entry in enumerate(entries, 1):
        if size or entry.kind == "user":  # A greeting before the first user message is not counted.
            size += len(entry.text)
        if size > _DISTINCTIVE_LENGTH and entry.kind != "user":
            return entries[:count]
    return entries
