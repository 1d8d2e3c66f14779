"""What providers need beyond OpenAI's chat protocol. Exported files carry this source, so it stands alone."""

import warnings
from typing import Any

from langchain.agents.middleware import AgentMiddleware
from langchain_core.messages.utils import count_tokens_approximately
from langchain_openai import ChatOpenAI


def for_endpoint(model: ChatOpenAI) -> ChatOpenAI:
    """Keep LangChain's defaults at OpenAI itself. Elsewhere avoid /responses where possible, as it may be missing."""
    if model.root_client.base_url.host == "api.openai.com":
        return model
    if not model.model_name.startswith("gpt-6"):
        return model.model_copy(update={"use_responses_api": False})
    if "none" in (model.profile or {}).get("reasoning_effort_levels", ["none"]):
        # On /chat/completions, gpt-6 takes tools only with its reasoning off.
        return model.model_copy(update={"use_responses_api": False, "reasoning_effort": "none"})
    return model


class ChatGemini(ChatOpenAI):
    """Sends each tool call's thought signature back, which Gemini requires and ChatOpenAI drops."""

    def _create_chat_result(self, response: Any, generation_info: Any = None) -> Any:
        result = super()._create_chat_result(response, generation_info)
        self._keep_signature(response.model_dump(warnings=False)["choices"][0]["message"], result.generations[0])
        return result

    def _convert_chunk_to_generation_chunk(self, chunk: Any, *args: Any, **kwargs: Any) -> Any:
        generation = super()._convert_chunk_to_generation_chunk(chunk, *args, **kwargs)
        if generation and chunk.get("choices"):
            self._keep_signature(chunk["choices"][0]["delta"], generation)
        return generation

    def _keep_signature(self, received: Any, generation: Any) -> None:
        """Copy the signatures of the tool calls that were received onto LangChain's message."""
        for call in received.get("tool_calls") or ():
            if signature := (call.get("extra_content") or {}).get("google", {}).get("thought_signature"):
                generation.message.additional_kwargs.setdefault("thought_signatures", []).append(signature)

    def _get_request_payload(self, input_: Any, **kwargs: Any) -> Any:
        payload = super()._get_request_payload(input_, **kwargs)
        for message, sent in zip(self._convert_input(input_).to_messages(), payload["messages"], strict=True):
            # A call that Gemini did not make has no signature, and gets the value that Google gives for that case.
            signatures = message.additional_kwargs.get("thought_signatures") or ["skip_thought_signature_validator"]
            for call, signature in zip(sent.get("tool_calls", ()), signatures, strict=False):
                call["extra_content"] = {"google": {"thought_signature": signature}}
        return payload


class OpenAICache(AgentMiddleware):
    """Asks GPT-5.6 and later to cache the system prompt, and to keep its cache for `ttl`. List this middleware last."""

    def __init__(self, ttl: str = "30m") -> None:
        self.ttl = ttl

    def wrap_model_call(self, request: Any, handler: Any) -> Any:
        model, prompt = request.model, request.system_message
        if self.ttl != "30m" and isinstance(model, ChatOpenAI):
            # OpenAI sells the longer lifetime only on /responses.
            if model.use_responses_api or model.root_client.base_url.host == "api.openai.com":
                model = model.model_copy(update={"prompt_cache_options": {"ttl": self.ttl}, "use_responses_api": True})
            else:
                warnings.warn("The cache lasts only 30 minutes here, unless use_responses_api is set.", stacklevel=1)
        is_long_enough = prompt and count_tokens_approximately([prompt], tools=request.tools) > 500
        if is_long_enough and isinstance(model, ChatOpenAI) and isinstance(prompt.content, str):
            # With a breakpoint of its own, the prompt stays cached when the history changes.
            block = {"type": "text", "text": prompt.content, "prompt_cache_breakpoint": {"mode": "explicit"}}
            prompt = prompt.model_copy(update={"content": [block]})
        return handler(request.override(model=model, system_message=prompt))

    async def awrap_model_call(self, request: Any, handler: Any) -> Any:
        return await self.wrap_model_call(request, handler)
