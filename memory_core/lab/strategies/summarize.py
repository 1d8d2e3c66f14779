from itertools import chain
from typing import Annotated, Any
from uuid import uuid4

from langchain.agents.middleware import AgentMiddleware, AgentState
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AnyMessage, HumanMessage, RemoveMessage
from langgraph.graph.message import REMOVE_ALL_MESSAGES
from langgraph.runtime import Runtime
from pydantic import Field

from memory_core.lab.strategies.strategy import Budget, InWords, Strategy
from memory_core.lab.strategies.summary import PROMPT, as_lines, awrite_summary, is_note, write_summary
from memory_core.middleware.turns import CountTokens, Shorten, split_turns
from memory_core.text.language import N_, _, ngettext


class SummarizeSettings(Budget):
    keep_turns: Annotated[int, InWords(lambda n: ngettext("{n} turn kept", "{n} turns kept", n))] = Field(
        2,
        ge=1,
        le=5000,
        title=N_("Turns kept word for word"),
        description=N_("The newest turns, the current one included. Fewer are kept if they would not fit."),
    )
    summary_tokens: Annotated[int, InWords(lambda n: _("{n}-token summary", n=f"{n:,}"))] = Field(
        400,
        ge=20,
        le=1_000_000,
        title=N_("Summary length in tokens"),
        description=N_("The length that the summariser is asked to stay within."),
    )
    prompt: Annotated[str, InWords(lambda text: _("own prompt"))] = Field(
        PROMPT,
        min_length=1,
        max_length=8000,
        title=N_("Summariser's instructions"),
        description=N_("Sent as the summariser's system prompt, followed by the conversation."),
    )


class Summarize(AgentMiddleware):
    """Replaces old turns with a summary once the history is over budget."""

    def __init__(
        self,
        model: BaseChatModel,
        count_tokens: CountTokens,
        max_tokens: int,
        max_turns: int | None,
        keep_turns: int,
        summary_tokens: int,
        prompt: str,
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


STRATEGY = Strategy(
    name="summarize",
    label=N_("Summarize"),
    gist=N_("Reads a recap"),
    middleware=Summarize,
    settings=SummarizeSettings,
    removes=True,
    sweep=lambda max_tokens: [{"summary_tokens": max(20, max_tokens // share)} for share in (5, 3, 2)],
    colour="#009E73",
    in_chat={"summary_tokens": 80},
)
