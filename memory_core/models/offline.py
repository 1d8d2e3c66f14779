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

from memory_core.models.offline_answers import NOTED, answer, is_receipt
from memory_core.models.offline_calls import plan_calls
from memory_core.models.offline_prompts import read_prompt
from memory_core.models.offline_summary import summarise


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
        start = max((index for index, message in enumerate(messages) if message.type == "ai"), default=0)
        results: list[str] = list(dict.fromkeys(result.text for result in messages[start + 1 :]))
        if all(map(is_receipt, results)) and start and messages[start - 1].type == "human":
            reply = answer(messages[start - 1].text, messages[: start - 1])  # Saving answered no question.
            results += [] if reply in NOTED else [reply]
        return AIMessage(" ".join(results).strip() or "Done.")
    system = messages[0].text if messages[0].type == "system" else ""
    if calls := plan_calls(last.text, tools, system):
        numbered = [
            {"id": f"call_{len(messages)}_{index}", "name": name, "args": args}
            for index, (name, args) in enumerate(calls)
        ]
        return AIMessage("", tool_calls=numbered)
    return AIMessage(answer(last.text, messages[:-1]))
