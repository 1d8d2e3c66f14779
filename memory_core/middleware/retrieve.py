"""Sending the newest turns, and older ones that match the current one."""

from itertools import accumulate, chain
from statistics import median_high
from threading import Lock
from typing import Any, NamedTuple

from langchain_core.messages import AnyMessage, HumanMessage

from memory_core.middleware.blocks import blocks_of
from memory_core.middleware.ranking import TurnIndex, profile_of, rank
from memory_core.middleware.shortening import FILLER, Shortening
from memory_core.middleware.tokens import count_tokens
from memory_core.middleware.turns import CountTokens, loaded, split_turns

# Recalled turns come after newer ones, so without these an old value would pass for the latest.
RECALL_STARTS = HumanMessage("Older turns, possibly outdated:", additional_kwargs={"lc_source": "retrieval"})
RECALL_ENDS = HumanMessage("Back to the present:", additional_kwargs={"lc_source": "retrieval"})
INDEX_BYTES = 32_000_000
"""The memory that one `Retrieve` may spend on the indexes of its latest conversations."""


class ReadTurns(NamedTuple):
    """What has been worked out about a history's earlier turns. It is numbers only."""

    sizes: list[int]
    step_sizes: list[int]
    """The size of the tool steps, for each turn that has any."""
    words: TurnIndex

    @property
    def memory(self) -> int:
        """Estimate how many bytes this takes."""
        postings = (self.words.words, self.words.phrases)
        return 2000 + sum(table.rows.nbytes + table.hashes.nbytes + table.ids.nbytes for table in postings)


class RecentIndexes:
    """Keeps the `ReadTurns` of the latest conversations within `INDEX_BYTES`, each under a hash of its history."""

    def __init__(self) -> None:
        self._entries: dict[int, ReadTurns] = {}
        self._memory = 0
        self._lock = Lock()

    def take(self, key: int) -> ReadTurns | None:
        """Remove and return an entry, if it is there."""
        with self._lock:
            read = self._entries.pop(key, None)
            self._memory -= read.memory if read else 0
            return read

    def put(self, key: int, read: ReadTurns) -> None:
        """Add an entry, and drop the least recently used ones to make room."""
        with self._lock:
            if key not in self._entries:
                self._entries[key] = read
                self._memory += read.memory
            while self._memory > INDEX_BYTES and len(self._entries) > 1:
                self._memory -= self._entries.pop(next(iter(self._entries))).memory


def fingerprint(message: Any) -> int:
    """Return a hash of all that the message says."""
    if message.type == "ai" and message.tool_calls:
        return hash(repr((message.content, message.tool_calls)))
    return hash((message.type, str(message.content)))


def has_tool_steps(turn: list[AnyMessage]) -> bool:
    """Tell whether a tool's result comes before the turn's last reply."""
    return len(turn) > 1 and turn[-2].type == "tool"


def holds_compaction(turn: list[AnyMessage]) -> bool:
    """Tell whether the provider compacted the conversation during this turn."""
    return any(blocks_of(message, ("compaction",)) for message in turn)


class Retrieve(Shortening):
    """Send the newest turns, and older ones that match the current one. The thread still stores all of them.

    Args:
        max_tokens: The budget for the whole history, the current turn included.
        recent_share: The most of the budget that goes to the newest turns.
        count_tokens: Counts the tokens in a list of messages.
    """

    def __init__(
        self, *, max_tokens: int = 2000, recent_share: float = 0.15, count_tokens: CountTokens = count_tokens
    ) -> None:
        self.count_tokens = loaded(count_tokens)
        self.max_tokens = max_tokens
        self.recent_tokens = max_tokens * recent_share
        self._indexes = RecentIndexes()

    def to_send(self, messages: list[AnyMessage]) -> list[AnyMessage]:
        """Return the recent, the recalled and the current turns. What changes least is first, for the prompt cache."""
        *past, current = split_turns(messages)
        read = self._read(past)
        sizes, room = read.sizes, self.max_tokens - self.count_tokens(current)
        if not past or sum(sizes) <= room:
            return messages
        start = self._recent_start(sizes, room)
        room -= sum(sizes[start:]) + self.count_tokens([RECALL_STARTS, FILLER, RECALL_ENDS, FILLER])
        turns = (past[index] for index in self._recall(read, start, current, room))
        # A provider drops all that comes before a compaction block, which here would be the recent turns.
        recalled = [message for turn in turns if not holds_compaction(turn) for message in turn]
        return [*chain(*past[start:]), *([RECALL_STARTS, *recalled, RECALL_ENDS] if recalled else []), *current]

    def _read(self, past: list[list[AnyMessage]]) -> ReadTurns:
        """Measure and index the earlier turns. If they extend a history that was read lately, read only the rest."""
        fingerprints = tuple(map(fingerprint, chain(*past)))
        turn_ends = list(accumulate(map(len, past)))
        known = (self._indexes.take(hash(fingerprints[:end])) for end in reversed(turn_ends[-3:]))
        read = next(filter(None, known), None) or ReadTurns([], [], TurnIndex())
        if added := past[len(read.sizes) :]:
            read = ReadTurns(
                read.sizes + [self.count_tokens(turn) for turn in added],
                read.step_sizes + [self.count_tokens(turn[1:-1]) for turn in added if has_tool_steps(turn)],
                read.words.extended(map(profile_of, added)),
            )
        self._indexes.put(hash(fingerprints), read)
        return read

    def _recent_start(self, sizes: list[int], room: int) -> int:
        """Return the first recent turn. Once over their share, they are cut to half of it and left to grow again."""
        start = spent = 0
        for index, size in enumerate(sizes):
            spent += size
            if spent > self.recent_tokens:
                while start < index and spent > self.recent_tokens / 2:
                    spent -= sizes[start]
                    start += 1
        while start < len(sizes) and spent > room:
            spent -= sizes[start]
            start += 1
        return start

    def _recall(self, read: ReadTurns, stop: int, current: list[AnyMessage], room: int) -> list[int]:
        """Choose the turns to recall as at the turn's first request, so that its steps extend one cached prompt."""
        sizes, left = read.sizes, room + self.count_tokens(current[1:])
        if read.step_sizes:
            left -= min(median_high(read.step_sizes), left // 4)  # Room for a typical turn's tool steps.
        chosen = []
        for index in rank(profile_of(current[:1]), read.words, sizes):
            if index < stop and sizes[index] <= left:
                chosen.append(index)
                left -= sizes[index]
        while chosen and sum(sizes[index] for index in chosen) > room:
            chosen.pop()
        return sorted(chosen)
