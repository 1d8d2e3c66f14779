import re
from typing import Any

from langchain.agents.middleware import AgentMiddleware, AgentState, SummarizationMiddleware
from langchain_core.exceptions import ContextOverflowError, ModelInvalidRequestError
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AnyMessage, HumanMessage, SystemMessage
from langgraph.runtime import Runtime
from pydantic import Field

from memory_core.errors import LabError
from memory_core.strategies.strategy import Budget, Strategy
from memory_core.strategies.turns import CountTokens, split_turns
from memory_core.tokens import compact_json

PROMPT = (
    "Summarise this conversation for the assistant that will continue it, in the conversation's language. "
    "Keep names, numbers, identifiers, decisions and standing instructions exactly. "
    "Where a detail was corrected, keep only the latest value."
)


class SummarizeSettings(Budget):
    keep_turns: int = Field(
        2,
        ge=1,
        le=5000,
        title="Turns kept word for word",
        description="The newest turns, the current one included. Fewer are kept if they would not fit.",
    )
    summary_tokens: int = Field(
        400,
        ge=20,
        le=1_000_000,
        title="Summary length in tokens",
        description="The length that the summariser is asked to stay within.",
    )
    prompt: str = Field(
        PROMPT,
        min_length=1,
        max_length=8000,
        title="Summariser's instructions",
        description="Sent as the summariser's system prompt, followed by the conversation.",
    )


def is_overflow(error: Exception) -> bool:
    # Compatible servers report it as a plain invalid request.
    wording = re.search(r"context.(length|size|window)|too long|too many tokens", str(error), re.IGNORECASE)
    return isinstance(error, ContextOverflowError) or (
        isinstance(error, ModelInvalidRequestError) and wording is not None
    )


def as_lines(messages: list[AnyMessage]) -> str:
    lines = []
    for message in messages:
        if "lc_source" in message.additional_kwargs:
            lines.append(message.text.partition("\n\n")[2])  # An earlier summary, without its heading.
        elif message.text:
            speaker = {"human": "User", "ai": "Assistant"}.get(message.type, "Tool")
            lines.append(f"{speaker}: {message.text}")
        for call in message.tool_calls if message.type == "ai" else ():
            lines.append(f"Call: {call['name']} {compact_json(call['args'])}")
    return "\n".join(lines)


def write_summary(model: BaseChatModel, prompt: str, tokens: int, lines: str, earlier: str = "") -> str:
    """A conversation too large for the summariser is folded in piece by piece."""
    instructions = SystemMessage(f"{prompt}\nUse at most {tokens} tokens.")
    try:
        reply = model.invoke([instructions, HumanMessage(f"<conversation>\n{earlier}{lines}\n</conversation>")])
    except (ContextOverflowError, ModelInvalidRequestError) as error:
        if not is_overflow(error) or len(lines) < 400:
            raise
        middle = lines.rfind("\n", len(lines) // 4, len(lines) // 2) + 1 or len(lines) // 2
        first_half = write_summary(model, prompt, tokens, lines[:middle], earlier)
        return write_summary(model, prompt, tokens, lines[middle:], first_half + "\n")
    if not reply.text.strip():
        raise LabError("The summariser returned an empty summary, so no messages were replaced.")
    return reply.text.strip()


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
    ) -> None:
        self.model = model
        self.count_tokens = count_tokens
        self.max_tokens = max_tokens
        self.max_turns = max_turns
        self.keep_turns = min(keep_turns, max_turns or keep_turns)
        self.summary_tokens = summary_tokens
        self.prompt = prompt

    def before_model(self, state: AgentState[Any], runtime: Runtime[None]) -> dict[str, Any] | None:
        turns = split_turns(state["messages"])
        sizes = [self.count_tokens(turn) for turn in turns]
        over = len(turns) > self.max_turns if self.max_turns else sum(sizes) > self.max_tokens
        if not over or len(turns) == 1:
            return None
        keep = min(self.keep_turns, len(turns) - 1)
        while keep > 1 and not self.max_turns and sum(sizes[-keep:]) + self.summary_tokens > self.max_tokens:
            keep -= 1
        # The trigger is decided above: LangChain's own also fires on the provider's total, system
        # prompt included, and by default drops history that the summariser never saw.
        langchain: SummarizationMiddleware[Any, None] = SummarizationMiddleware(
            self.model,
            trigger=("messages", 1),
            keep=("messages", sum(map(len, turns[-keep:]))),
            token_counter=lambda messages: 0,
            trim_tokens_to_summarize=None,
            summarizer=lambda old: write_summary(self.model, self.prompt, self.summary_tokens, as_lines(old)),
        )
        return langchain.before_model(state, runtime)


STRATEGY = Strategy(
    name="summarize",
    label="Summarize",
    gist="Reads a recap",
    middleware=Summarize,
    settings=SummarizeSettings,
    removes=True,
    sweep=lambda max_tokens: [{"summary_tokens": max(20, max_tokens // share)} for share in (5, 3, 2)],
)
