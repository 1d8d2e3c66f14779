"""Storing a summary in place of old turns."""

from itertools import chain
from typing import Any
from uuid import uuid4

from langchain.agents.middleware import AgentMiddleware, AgentState
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AnyMessage, HumanMessage, RemoveMessage
from langgraph.graph.message import REMOVE_ALL_MESSAGES
from langgraph.runtime import Runtime

from memory_core.middleware.summary import PROMPT, as_lines, awrite_summary, is_note, write_summary
from memory_core.middleware.tokens import count_tokens
from memory_core.middleware.turns import CountTokens, Shorten, split_turns


class Summarize(AgentMiddleware):
    """Replaces old turns with a summary once the history is over budget."""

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
    ) -> None:
        self.model = model
        self.count_tokens = count_tokens
        self.max_tokens = max_tokens
        self.max_turns = max_turns
        self.keep_turns = min(keep_turns, max_turns or keep_turns)
        self.summary_tokens = summary_tokens
        self.prompt = prompt
        self.shortened = shortened

    def before_model(self, state: AgentState[Any], runtime: Runtime[None]) -> dict[str, Any] | None:
        if not (old := self._old(state["messages"])):
            return None
        summary = write_summary(self.model, self.prompt, self.summary_tokens, as_lines(old))
        return self._replace(old, summary, state["messages"])

    async def abefore_model(self, state: AgentState[Any], runtime: Runtime[None]) -> dict[str, Any] | None:
        if not (old := self._old(state["messages"])):
            return None
        summary = await awrite_summary(self.model, self.prompt, self.summary_tokens, as_lines(old))
        return self._replace(old, summary, state["messages"])

    def _old(self, messages: list[AnyMessage]) -> list[AnyMessage]:
        """The whole turns to replace now, if any."""
        turns = split_turns(self.shortened(messages))
        sizes = [self.count_tokens(turn) for turn in turns]
        over = len(turns) > self.max_turns if self.max_turns else sum(sizes) > self.max_tokens
        if not over or len(turns) == 1:
            return []
        keep = min(self.keep_turns, len(turns) - 1)
        room = self.max_tokens - self.summary_tokens - self.count_tokens(self._notes(list(chain(*turns[:-keep]))))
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
        return {"messages": [RemoveMessage(id=REMOVE_ALL_MESSAGES), recap, *self._notes(old), *messages[len(old) :]]}
