"""A local model as a LangChain chat model. It calls no tools, and reads earlier calls as plain text."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langchain_core.runnables import Runnable

from memory_core.lab.failures import Problem, explain
from memory_core.lab.models.calls import Calls
from memory_core.lab.models.local.engine import Finish, engine_for
from memory_core.lab.models.streaming import StreamingModel
from memory_core.middleware.blocks import compact_json
from memory_core.text.cleaning import well_formed


class LocalModel(StreamingModel):
    """A model on this computer. It reports no usage, so its tokens are counted as every strategy counts them."""

    @property
    def _llm_type(self) -> str:
        return "local"

    def bind_tools(self, tools: Sequence[Any], **options: Any) -> Runnable[Any, AIMessage]:
        """Ignore the tools, since the model cannot call them."""
        return self

    def _send(
        self, calls: Calls, messages: list[BaseMessage], streaming: bool, options: dict[str, Any]
    ) -> Iterator[str | AIMessage]:
        text = ""
        request = partial(engine_for(self.model).reply, for_chat_template(messages))
        for piece in calls.send(self.model, request, _as_problem):
            if isinstance(piece, Finish):
                yield AIMessage(text, response_metadata={"finish_reason": piece.reason, "local": True})
            else:
                text += well_formed(piece)
                if streaming:
                    yield well_formed(piece)


def _as_problem(error: Exception) -> Problem:
    return error if isinstance(error, Problem) else Problem(explain(error))


def for_chat_template(messages: Sequence[BaseMessage]) -> list[dict[str, str]]:
    """Rewrite a request as a system message, and then user and assistant messages in turn, which templates accept.

    A tool's call and result become text on the user's side. On the assistant's side, a small model imitates them.
    """
    calls_by_id: dict[str | None, str] = {}
    texts_by_role: list[tuple[str, str]] = []
    for message in messages:
        role, text = "user", str(message.text)
        if isinstance(message, AIMessage):
            role = "assistant"
            for call in message.tool_calls:
                calls_by_id[call["id"]] = f"{call['name']} {compact_json(call['args'])}"
        elif isinstance(message, ToolMessage):
            text = f"Result of the tool {calls_by_id.get(message.tool_call_id, message.name or '')}:\n{text}"
        elif message.type == "system" and all(speaker == "system" for speaker, _text in texts_by_role):
            role = "system"  # Only at the start. A later system message goes to the user's side.
        if text.strip():
            texts_by_role.append((role, well_formed(text)))
    return [
        {"role": role, "content": "\n\n".join(text for _role, text in neighbours)}
        for role, neighbours in groupby(texts_by_role, key=lambda pair: pair[0])
    ]
