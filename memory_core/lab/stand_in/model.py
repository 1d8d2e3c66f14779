"""The offline stand-in: deterministic rules, not an LLM. It knows only the request it is given."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool

from memory_core.lab.stand_in.answering import answer, question_to_look_up
from memory_core.lab.stand_in.phrases import ACKNOWLEDGEMENTS, SAVED, TOOL_SAID
from memory_core.lab.stand_in.reading import is_receipt
from memory_core.lab.stand_in.recorded_summaries import recorded_summary
from memory_core.lab.stand_in.summarising import summarise
from memory_core.lab.stand_in.summary_prompts import read_prompt
from memory_core.lab.stand_in.tool_use import plan_calls
from memory_core.middleware.words import content_words, is_chinese
from memory_core.records.record import LOOK_UP
from memory_core.text.cleaning import shorten


class OfflineModel(BaseChatModel):
    """The stand-in as a LangChain chat model."""

    summarises: bool = False
    """Whether it is a strategy's summariser, which takes any prompt as a request to summarise a conversation."""
    stands_in_for: str = ""
    """The model that a log was billed for, if any."""

    @property
    def _llm_type(self) -> str:
        """Name the kind of model. LangChain's summariser goes by this to count more tokens for Claude."""
        return "anthropic-chat-stand-in" if "claude" in self.stands_in_for else "offline-stand-in"

    def bind_tools(
        self, tools: Sequence[dict[str, Any] | type | Callable[..., Any] | BaseTool], **kwargs: Any
    ) -> Runnable[LanguageModelInput, AIMessage]:
        return self.bind(tools=[convert_to_openai_tool(tool)["function"] for tool in tools])

    def _generate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **kwargs: Any
    ) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=self._reply(messages, kwargs.get("tools", [])))])

    def _stream(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **kwargs: Any
    ) -> Iterator[ChatGenerationChunk]:
        """Yield the reply word by word, and then its tool calls."""
        reply = self._reply(messages, kwargs.get("tools", []))
        for word in re.findall(r"\S+\s*", reply.text):
            yield ChatGenerationChunk(message=AIMessageChunk(content=word))
        calls: list[Any] = [
            {"id": call["id"], "name": call["name"], "args": json.dumps(call["args"]), "index": index}
            for index, call in enumerate(reply.tool_calls)
        ]
        yield ChatGenerationChunk(message=AIMessageChunk(content="", tool_call_chunks=calls))

    def _reply(self, messages: list[BaseMessage], tools: list[dict[str, Any]]) -> AIMessage:
        """Reply as the agent or, as a summariser, with a recorded summary if one matches the request."""
        if not self.summarises:
            return reply_to(messages, tools)
        if summary := recorded_summary(messages):
            return AIMessage(summary, response_metadata={"recorded": True})
        return AIMessage(summarise(*read_prompt(messages)))


def reply_to(messages: list[BaseMessage], tools: list[dict[str, Any]]) -> AIMessage:
    """Reply to a request as the agent: with a summary if one is asked for, with tool calls, or with an answer.

    Args:
        messages: The whole request.
        tools: The tools on offer, as OpenAI's function schemas.
    """
    last = messages[-1]
    if last.text.startswith("<conversation>\n"):
        return AIMessage(summarise(*read_prompt(messages)))
    if last.type == "tool":
        return AIMessage(_after_tools(messages))
    calls = plan_calls(last.text, [tool for tool in tools if tool["name"] != LOOK_UP])
    can_look_up = any(tool["name"] == LOOK_UP for tool in tools)
    if can_look_up and not calls and (question := question_to_look_up(last.text, messages[:-1])):
        calls = [(LOOK_UP, {"words": " ".join(content_words(question)) or question})]
    if calls:
        numbered = [
            {"id": f"call_{len(messages)}_{index}", "name": name, "args": args}
            for index, (name, args) in enumerate(calls)
        ]
        return AIMessage("", tool_calls=numbered)
    return AIMessage(answer(last, messages[:-1]))


def _after_tools(messages: list[BaseMessage]) -> str:
    """Write the reply that follows tool results: answer from a look-up, quote the results, or confirm a save."""
    last_call = max((index for index, message in enumerate(messages) if message.type == "ai"), default=0)
    last_question = max((index for index, message in enumerate(messages) if message.type == "human"), default=0)
    chinese = is_chinese(messages[last_question].text)
    if messages[-1].name == LOOK_UP:
        return answer(messages[last_question], [messages[-1], *messages[:last_question]])
    results: list[str] = list(dict.fromkeys(result.text for result in messages[last_call + 1 :]))
    if not all(map(is_receipt, results)):
        return TOOL_SAID[chinese].format(shorten(" ".join(result[:2000] for result in results), 1000))
    reply = answer(messages[last_question], messages[:last_question])  # Saving answered no question.
    return SAVED[chinese] if any(reply in pair for pair in ACKNOWLEDGEMENTS) else reply
