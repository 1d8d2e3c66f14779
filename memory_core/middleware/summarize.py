"""Storing a summary in place of old turns."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any
from uuid import uuid4

from langchain.agents.middleware import AgentState
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AnyMessage, HumanMessage, RemoveMessage
from langgraph.graph.message import REMOVE_ALL_MESSAGES
from langgraph.runtime import Runtime

from memory_core.middleware.shortening import FILLER, Shortening, alternating
from memory_core.middleware.summary import PROMPT, as_lines, awrite_summary, is_note, log_failure, write_summary
from memory_core.middleware.tokens import count_tokens
from memory_core.middleware.turns import CountTokens, Shorten, loaded, split_prompt, split_turns


class Summarize(Shortening):
    """Replaces old turns with a summary once the history is over budget. If that fails, the turn goes on."""

    def __init__(
        self,
        model: BaseChatModel,
        *,
        max_tokens: int = 2000,
        max_turns: int | None = None,
        keep_turns: int = 2,
        summary_tokens: int = 400,
        prompt: str = PROMPT,
        count_tokens: CountTokens = count_tokens,
        shortened: Shorten = list,
        on_failure: Callable[[Exception], None] = log_failure,
    ) -> None:
        self.model = model
        self.count_tokens = loaded(count_tokens)
        self.max_tokens = max_tokens
        self.max_turns = max_turns
        self.keep_turns = min(keep_turns, max_turns or keep_turns)
        self.summary_tokens = summary_tokens
        self.prompt = prompt
        self.shortened = shortened
        self.on_failure = on_failure
        self._failed_turns = deque[str | None](maxlen=100)
        """By their first messages. A turn does not wait for a broken summariser again at each of its steps."""

    def before_model(self, state: AgentState[Any], runtime: Runtime[None]) -> dict[str, Any] | None:
        if old := self._old(state["messages"]):
            with self._going_on_after_a_failure(state["messages"]):
                summary = write_summary(self.model, self.prompt, self.summary_tokens, as_lines(old))
                return self._replace(old, summary, state["messages"])
        return None

    async def abefore_model(self, state: AgentState[Any], runtime: Runtime[None]) -> dict[str, Any] | None:
        if old := await asyncio.to_thread(self._old, state["messages"]):
            with self._going_on_after_a_failure(state["messages"]):
                summary = await awrite_summary(self.model, self.prompt, self.summary_tokens, as_lines(old))
                return self._replace(old, summary, state["messages"])
        return None

    @contextmanager
    def _going_on_after_a_failure(self, messages: list[AnyMessage]) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._failed_turns.append(split_turns(messages)[-1][0].id)
            self.on_failure(error)

    def _old(self, messages: list[AnyMessage]) -> list[AnyMessage]:
        """The whole turns to replace now, if any."""
        messages = split_prompt(messages)[1]
        turns = split_turns(self.shortened(messages))
        sizes = [self.count_tokens(alternating(turn)) for turn in turns]
        over = len(turns) > self.max_turns if self.max_turns else sum(sizes) > self.max_tokens
        if not over or len(turns) == 1 or turns[-1][0].id in self._failed_turns:
            return []
        keep = min(self.keep_turns, len(turns) - 1)
        room = (
            self.max_tokens
            - self.summary_tokens
            - self.count_tokens([FILLER, *self._notes(list(chain(*turns[:-keep])))])
        )
        while keep > 1 and not self.max_turns and sum(sizes[-keep:]) > room:
            keep -= 1
        return messages[: sum(map(len, turns[:-keep]))]

    def _notes(self, old: list[AnyMessage]) -> list[AnyMessage]:
        """Other middleware's notes stay word for word: the newest, and more up to a summary's length."""
        notes: list[AnyMessage] = []
        for note in filter(is_note, reversed(old)):
            if notes and self.count_tokens([note, *notes]) > self.summary_tokens:
                break
            notes.insert(0, note)
        return notes

    def _replace(self, old: list[AnyMessage], summary: str, messages: list[AnyMessage]) -> dict[str, Any]:
        text = f"Here is a summary of the conversation to date:\n\n{summary}"
        recap = HumanMessage(text, id=str(uuid4()), additional_kwargs={"lc_source": "summarization"})
        prompt, history = split_prompt(messages)
        kept = [*prompt, recap, *self._notes(old), *history[len(old) :]]
        return {"messages": [RemoveMessage(id=REMOVE_ALL_MESSAGES), *kept]}
