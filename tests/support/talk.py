"""One chat thread, driven as the page drives it."""

from typing import Annotated, NotRequired

import pytest
from langchain.agents.middleware import AgentMiddleware, AgentState
from langchain.agents.middleware.types import PrivateStateAttr

from memory_core.lab.agent.agent import Listener
from memory_core.lab.agent.chats import Chats
from memory_core.lab.agent.conversion import to_plain
from memory_core.lab.models.model_choice import ModelChoice
from memory_core.lab.storage.checkpointers import LABELS
from memory_core.lab.strategies.choice import parse_choice

on_every_checkpointer = pytest.mark.parametrize("checkpointer", list(LABELS), indirect=True)


class Talk:
    def __init__(self, chats, model=None, strategy="keep-all", id=None, **created):
        self.chats, self.model, self.strategy = chats, model or ModelChoice(), strategy
        self.id = id or chats.create(parse_choice(strategy), **created).id

    def say(self, *texts, strategy=None, model=None, **options):
        """Gives the last reply."""
        options.setdefault("listener", Listener(on_token=lambda token: None))
        for text in texts:
            self.chats.send(self.id, text, parse_choice(strategy or self.strategy), model or self.model, **options)
        return self.chats.thread(self.entry).transcript.said[-1].text

    def fork(self, sequence, strategy="keep-all"):
        return Talk(self.chats, self.model, strategy, self.chats.fork(self.id, sequence, parse_choice(strategy)).id)

    def edit(self, **fields):
        self.chats.edit_state(self.id, self.state.model_copy(update=fields))

    @property
    def entry(self):
        return self.chats.catalogue.get(self.id)

    @property
    def thread(self):
        """Read afresh from the database."""
        return Chats(self.chats.storage).thread(self.entry)

    @property
    def state(self):
        return self.thread.checkpoints[-1].state

    @property
    def asked(self):
        return [message.text for message in self.thread.transcript.said if message.role == "user"]

    @property
    def stored(self):
        return [message.text for message in self.thread.messages()]

    def assert_state_matches_records(self):
        thread = self.thread
        assert list(map(to_plain, thread.messages())) == thread.transcript.messages(thread.transcript.stored)


def user_lines(request):
    return [message["content"] for message in request["messages"] if message["role"] == "user"]


def system_of(request):
    return request["messages"][0]["content"]


def files_holding(folder, text):
    return [path.name for path in folder.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


def current_turn(messages):
    return messages[max(index for index, message in enumerate(messages) if message.type == "human") :]


class NotesState(AgentState):
    notes: NotRequired[Annotated[list[str], PrivateStateAttr]]


class PrivateNotes(AgentMiddleware):
    """Sends only the current turn, and the user's earlier words from state that no caller can pass in."""

    state_schema = NotesState

    def wrap_model_call(self, request, handler):
        prompt = "\n".join(["Notes:", *request.state.get("notes", [])])
        return handler(request.override(system_prompt=prompt, messages=current_turn(request.messages)))

    def after_agent(self, state, runtime):
        return {"notes": [*state.get("notes", []), current_turn(state["messages"])[0].text]}
