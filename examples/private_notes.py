"""A strategy that keeps its memory in a private field of the thread's state."""

from typing import Annotated, NotRequired

from langchain.agents.middleware import AgentMiddleware, AgentState
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.messages import HumanMessage, RemoveMessage

from memory_core.plugin import Strategy, split_turns


class NotesState(AgentState):
    user_notes: NotRequired[Annotated[list[str], PrivateStateAttr]]


class PrivateNotes(AgentMiddleware):
    """Stores the last two turns. Of older ones it keeps the user's words, and sends them as one note."""

    state_schema = NotesState

    def before_model(self, state, runtime):
        """Remove the old turns from the state, and add what the user said in them to the notes."""
        old = [message for turn in split_turns(state["messages"])[:-2] for message in turn]
        notes = [*state.get("user_notes", []), *(message.text for message in old if message.type == "human")]
        return {"messages": [RemoveMessage(id=message.id) for message in old], "user_notes": notes} if old else None

    def wrap_model_call(self, request, handler):
        return handler(self.with_notes(request))

    async def awrap_model_call(self, request, handler):
        return await handler(self.with_notes(request))

    def with_notes(self, request):
        """Return the request with the notes as its first message."""
        if not (notes := request.state.get("user_notes")):
            return request
        note = HumanMessage("\n".join(["Earlier, the user said:", *notes]), additional_kwargs={"lc_source": "note"})
        return request.override(messages=[note, *request.messages])


STRATEGY = Strategy(
    name="private-notes", label="Private notes", gist="Notes in its own state", middleware=PrivateNotes, removes=True
)
