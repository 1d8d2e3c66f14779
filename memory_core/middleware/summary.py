"""Asking a model for a summary, and accepting only a whole one."""

import logging
import re

from langchain_core.exceptions import ContextOverflowError, ModelInvalidRequestError
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage
from langchain_core.runnables import RunnableConfig
from langgraph.constants import TAG_NOSTREAM

from memory_core.middleware.blocks import compact_json, readable

PROMPT = (
    "Summarise this conversation for the assistant that will continue it, in the conversation's language. "
    "Keep names, numbers, identifiers, decisions and standing instructions exactly. "
    "Where a detail was corrected, keep only the latest value."
)
SUMMARY_CALL: RunnableConfig = {"metadata": {"lc_source": "summarization"}, "tags": [TAG_NOSTREAM]}
# LangChain's word for how a reply ended, and the providers' own for clients that do not give it.
ENDING_FIELDS = ("normalized_finish_reason", "finish_reason", "stop_reason", "done_reason")
BAD_ENDINGS = {"length", "max_tokens", "incomplete", "content_filter", "safety", "refusal"}
# A chat template may have opened the tag, and a reply that was cut off never closes it.
THINKING = re.compile(
    r"(?:\A\s*|(?<=[.!?。]))<think>.*?(?:</think>\s*|\Z)"
    r"|\A(?:(?!<think>).)*?(?:\n</think>\s*|</think>[ \t]*(?:\n\s*|\Z))",
    re.DOTALL,
)
OVERFLOW = re.compile(
    r"context.(length|size|window)|(prompt|input|request|message)s? (is |are )?too long|too many tokens"
    r"|input length|input token count.*exceeds|tokens exceed the configured limit",
    re.IGNORECASE,
)


class SummaryError(Exception):
    """The summary is empty or unfinished, so it must replace nothing."""


def log_failure(error: Exception) -> None:
    """Log that the summariser failed."""
    logging.getLogger(__name__).warning("The summariser failed, so no message was replaced: %r", error)


def without_thinking(text: str) -> str:
    """Remove the <think> passages that some servers leave in a reply."""
    return THINKING.sub("", text) if "think>" in text else text


def is_overflow(error: Exception) -> bool:
    """Tell whether a request was too long. Compatible servers report that as a plain invalid request."""
    return isinstance(error, ContextOverflowError) or OVERFLOW.search(str(error)) is not None


def is_summary(message: AnyMessage) -> bool:
    """Tell whether the message is a summary of earlier ones."""
    return message.additional_kwargs.get("lc_source") == "summarization"


def is_note(message: AnyMessage) -> bool:
    """Tell whether other middleware put the message in the history."""
    marked = message.type == "system" or (message.type == "human" and "lc_source" in message.additional_kwargs)
    return marked and not is_summary(message)


def as_lines(messages: list[AnyMessage]) -> str:
    """Write messages out as the transcript that the summariser reads."""
    lines = []
    for message in messages:
        if is_summary(message):
            lines.append(re.sub(r"\A.*:\n\n", "", message.text))  # Without its heading.
        elif text := readable(message):
            speaker = "Note" if is_note(message) else {"human": "User", "ai": "Assistant"}.get(message.type, "Tool")
            lines.append(f"{speaker}: {text}")
        for call in message.tool_calls if message.type == "ai" else ():
            lines.append(f"Call: {call['name']} {compact_json(call['args'])}")
    return "\n".join(lines)


def write_summary(model: BaseChatModel, prompt: str, tokens: int, lines: str, earlier: str = "") -> str:
    """Summarise `lines` in about `tokens`. A text too large for the model is read in pieces, each after `earlier`."""
    try:
        return _summary_in(model.invoke(_summary_request(prompt, tokens, earlier + lines), SUMMARY_CALL))
    except (ContextOverflowError, ModelInvalidRequestError) as error:
        first, second = _halves(lines, error)
    return write_summary(model, prompt, tokens, second, write_summary(model, prompt, tokens, first, earlier) + "\n")


async def awrite_summary(model: BaseChatModel, prompt: str, tokens: int, lines: str, earlier: str = "") -> str:
    """Do the same as `write_summary`, under `ainvoke`."""
    try:
        return _summary_in(await model.ainvoke(_summary_request(prompt, tokens, earlier + lines), SUMMARY_CALL))
    except (ContextOverflowError, ModelInvalidRequestError) as error:
        first, second = _halves(lines, error)
    so_far = await awrite_summary(model, prompt, tokens, first, earlier)
    return await awrite_summary(model, prompt, tokens, second, so_far + "\n")


def _summary_request(prompt: str, tokens: int, lines: str) -> list[AnyMessage]:
    instructions = SystemMessage(f"{prompt}\nUse at most {tokens} tokens.")
    return [instructions, HumanMessage(f"<conversation>\n{lines}\n</conversation>")]


def _halves(lines: str, error: Exception) -> tuple[str, str]:
    """Split a text that was too long, at a line's end if possible. Raise `error` if it has another cause."""
    if not is_overflow(error) or len(lines) < 400:
        raise error
    middle = lines.rfind("\n", len(lines) // 4, len(lines) // 2) + 1 or len(lines) // 2
    return lines[:middle], lines[middle:]


def _summary_in(reply: AIMessage) -> str:
    """Return the reply's text, or raise SummaryError if it is no whole summary."""
    endings = {str(reply.response_metadata.get(name)).lower() for name in ENDING_FIELDS}
    if endings & BAD_ENDINGS or reply.additional_kwargs.get("refusal"):
        raise SummaryError("unfinished summary")
    if not (summary := without_thinking(reply.text).strip()):
        raise SummaryError("empty summary")
    return summary
