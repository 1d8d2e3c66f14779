"""A strategy that keeps its memory in the system prompt."""

from langchain.agents.middleware import AgentMiddleware
from langchain_core.messages import SystemMessage

from memory_core.plugin import Strategy, split_turns


class PromptNotes(AgentMiddleware):
    """Sends the last two turns, and lists what the user said before them in the system prompt."""

    def wrap_model_call(self, request, handler):
        return handler(self.rewrite(request))

    async def awrap_model_call(self, request, handler):
        return await handler(self.rewrite(request))

    def rewrite(self, request):
        """Return the request with its old turns replaced by a list in the system prompt."""
        turns = split_turns(request.messages)
        earlier = [f"- {message.text}" for turn in turns[:-2] for message in turn if message.type == "human"]
        if not earlier:
            return request
        prompt = "\n".join([request.system_prompt or "", "Earlier, the user said:", *earlier]).strip()
        newest = [message for turn in turns[-2:] for message in turn]
        return request.override(system_message=SystemMessage(prompt), messages=newest)


STRATEGY = Strategy(
    name="prompt-notes", label="Prompt notes", gist="Notes in the system prompt", middleware=PromptNotes
)
