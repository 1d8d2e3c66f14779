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

from memory_core.lab.models.offline_answers import answer
from memory_core.lab.models.offline_calls import plan_calls
from memory_core.lab.models.offline_phrases import ACKNOWLEDGEMENTS, SAVED, TOOL_SAID
from memory_core.lab.models.offline_prompts import read_prompt
from memory_core.lab.models.offline_request import is_receipt
from memory_core.lab.models.offline_summary import summarise
from memory_core.middleware.words import is_chinese
from memory_core.text.cleaning import shorten


class OfflineModel(BaseChatModel):
    summarises: bool = False
    """Makes it a strategy's helper, which takes any prompt as a request to summarise the conversation in it."""

    @property
    def _llm_type(self) -> str:
        return "offline-stand-in"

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
        reply = self._reply(messages, kwargs.get("tools", []))
        for word in re.findall(r"\S+\s*", reply.text):
            yield ChatGenerationChunk(message=AIMessageChunk(content=word))
        calls: list[Any] = [
            {"id": call["id"], "name": call["name"], "args": json.dumps(call["args"]), "index": index}
            for index, call in enumerate(reply.tool_calls)
        ]
        yield ChatGenerationChunk(message=AIMessageChunk(content="", tool_call_chunks=calls))

    def _reply(self, messages: list[BaseMessage], tools: list[dict[str, Any]]) -> AIMessage:
        return AIMessage(summarise(*read_prompt(messages))) if self.summarises else reply_to(messages, tools)


def reply_to(messages: list[BaseMessage], tools: list[dict[str, Any]]) -> AIMessage:
    last = messages[-1]
    if last.text.startswith("<conversation>\n"):
        return AIMessage(summarise(*read_prompt(messages)))
    if last.type == "tool":
        return AIMessage(_after_tools(messages))
    if calls := plan_calls(last.text, tools):
        numbered = [
            {"id": f"call_{len(messages)}_{index}", "name": name, "args": args}
            for index, (name, args) in enumerate(calls)
        ]
        return AIMessage("", tool_calls=numbered)
    return AIMessage(answer(last.text, messages[:-1]))


def _after_tools(messages: list[BaseMessage]) -> str:
    called = max((index for index, message in enumerate(messages) if message.type == "ai"), default=0)
    asked = max((index for index, message in enumerate(messages) if message.type == "human"), default=0)
    text = messages[asked].text
    chinese = is_chinese(text)
    results: list[str] = list(dict.fromkeys(result.text for result in messages[called + 1 :]))
    if not all(map(is_receipt, results)):
        return TOOL_SAID[chinese].format(shorten(" ".join(result[:2000] for result in results), 1000))
    reply = answer(text, messages[:asked])  # Saving answered no question.
    return SAVED[chinese] if any(reply in pair for pair in ACKNOWLEDGEMENTS) else reply
