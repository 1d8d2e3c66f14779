"""Check connection: the kinds of request that a chat makes, as small as they can be."""

from collections.abc import Iterator
from contextlib import contextmanager

from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage

from memory_core.errors import LabError
from memory_core.lab.agent.failures import explain
from memory_core.lab.models.calls import Calls
from memory_core.lab.models.choice import ModelChoice
from memory_core.text.language import labelled

_TOOL = {"name": "ping", "description": "Checks the line.", "parameters": {"type": "object", "properties": {}}}


def check_connection(choice: ModelChoice) -> None:
    """The model gets tools, and a call that it did not make, and must stream: where providers' rules differ."""
    choice = choice.through(Calls(patience=0))
    history = [
        SystemMessage("Be brief."),
        HumanMessage("Check the line, then reply with OK."),
        AIMessage("", tool_calls=[{"id": "call_ping", "name": "ping", "args": {}}]),
        ToolMessage("The line works.", tool_call_id="call_ping"),
    ]
    with _naming(choice.name, choice):
        list(choice.build(choice.name).bind_tools([_TOOL]).stream(history))
    if choice.summariser != choice.name:
        with _naming(choice.summariser, choice):
            choice.build(choice.summariser).invoke("Reply with OK.")
    with _naming(choice.embedding_model, choice):
        if embeddings := choice.embeddings():
            embeddings.embed_query("OK")


@contextmanager
def _naming(name: str, choice: ModelChoice) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise LabError(labelled(name, explain(error, choice))) from None
