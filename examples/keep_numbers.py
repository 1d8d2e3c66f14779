"""A plugin: a strategy with one setting, which sends the newest turns and older ones that hold a number."""

import re

from langchain.agents.middleware import AgentMiddleware
from pydantic import Field

from memory_core.plugin import Settings, Strategy, split_turns


class KeepNumbersSettings(Settings):
    recent: int = Field(3, ge=1, le=100, title="Recent turns", description="Always sent, the current one included.")


def user_gave_a_number(turn):
    return any(message.type == "human" and re.search(r"\d", message.text) for message in turn)


class KeepNumbers(AgentMiddleware):
    """Sends the newest turns, and older ones in which the user gave a number."""

    def __init__(self, recent):
        self.recent = recent

    def wrap_model_call(self, request, handler):
        turns = split_turns(request.messages)
        older, newest = turns[: -self.recent], turns[-self.recent :]
        kept = [turn for turn in older if user_gave_a_number(turn)]
        return handler(request.override(messages=[message for turn in kept + newest for message in turn]))


STRATEGY = Strategy(
    name="keep-numbers",
    label="Keep numbers",
    gist="Keeps turns with numbers",
    middleware=KeepNumbers,
    settings=KeepNumbersSettings,
    sweep=lambda max_tokens: [{"recent": 2}, {"recent": 6}],
)
