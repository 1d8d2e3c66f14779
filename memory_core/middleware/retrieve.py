"""Sending the newest turns, and older ones that match the current one."""

from itertools import chain
from operator import attrgetter
from statistics import median_high
from typing import Any, NamedTuple

from langchain_core.messages import AnyMessage, HumanMessage

from memory_core.middleware.ranking import TurnIndex, profile_of, rank
from memory_core.middleware.shortening import FILLER, Shortening
from memory_core.middleware.tokens import count_tokens
from memory_core.middleware.turns import CountTokens, loaded, split_turns, starts_turn

# Recalled turns come after newer ones, so without these an old value would pass for the latest.
RECALL_STARTS = HumanMessage("Older turns, possibly outdated:", additional_kwargs={"lc_source": "retrieval"})
RECALL_ENDS = HumanMessage("Back to the present:", additional_kwargs={"lc_source": "retrieval"})


class ReadTurns(NamedTuple):
    """What has been worked out about a history's earlier turns."""

    messages: list[AnyMessage]
    contents: list[Any]
    turns: list[list[AnyMessage]]
    sizes: list[int]
    step_sizes: list[int]
    words: TurnIndex


NOTHING_READ = ReadTurns([], [], [], [], [], TurnIndex())


class Retrieve(Shortening):
    """Sends the newest turns, and older ones that match the current one. The thread still stores all of them."""

    def __init__(
        self, *, max_tokens: int = 2000, recent_share: float = 0.15, count_tokens: CountTokens = count_tokens
    ) -> None:
        self.count_tokens = loaded(count_tokens)
        self.max_tokens = max_tokens
        self.recent_tokens = max_tokens * recent_share
        self._last_read = NOTHING_READ

    def to_send(self, messages: list[AnyMessage]) -> list[AnyMessage]:
        """What changes least goes first, for the provider's prompt cache: recent, recalled, current."""
        read, current = self._read(messages)
        past, sizes = read.turns, read.sizes
        room = self.max_tokens - self.count_tokens(current)
        if not past or sum(sizes) <= room:
            return messages
        start = self._recent_start(sizes, room)
        room -= sum(sizes[start:]) + self.count_tokens([RECALL_STARTS, FILLER, RECALL_ENDS, FILLER])
        recalled = [message for index in self._recall(read, start, current, room) for message in past[index]]
        return [*chain(*past[start:]), *([RECALL_STARTS, *recalled, RECALL_ENDS] if recalled else []), *current]

    def _read(self, messages: list[AnyMessage]) -> tuple[ReadTurns, list[AnyMessage]]:
        """The earlier turns, and the current one. A history that extends the last one is read only from there."""
        read = self._last_read
        known = len(read.messages)
        same = known < len(messages) and starts_turn(messages[known]) and messages[:known] == read.messages
        if not same or list(map(attrgetter("content"), read.messages)) != read.contents:
            read, known = NOTHING_READ, 0
        *added, current = split_turns(messages[known:])
        if added:
            self._last_read = read = ReadTurns(
                [*read.messages, *chain(*added)],
                read.contents + [message.content for message in chain(*added)],
                read.turns + added,
                read.sizes + [self.count_tokens(turn) for turn in added],
                read.step_sizes + [self.count_tokens(turn[1:-1]) for turn in added if turn[-2:][0].type == "tool"],
                read.words.extended(added),
            )
        return read, current

    def _recent_start(self, sizes: list[int], room: int) -> int:
        """Once over their share, the recent turns are cut to half of it, and the cut holds until over again."""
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
        """Chosen as at the turn's first request, so that its tool steps extend one cached prompt."""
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
