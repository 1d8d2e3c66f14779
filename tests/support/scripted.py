"""A scripted model in an ordinary agent, for tests of the middleware. Nothing here opens a socket."""

import asyncio
import itertools
import random
import re
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, LLMToolSelectorMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import RunnableLambda
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph

CONFIG = {"configurable": {"thread_id": "one"}, "recursion_limit": 200}
WORDS = ("harbour", "lantern", "invoice", "meadow", "copper", "ticket", "window", "garden", "parcel", "silver")
_call_ids = itertools.count()


def prose(words, seed=0):
    """Return about one token a word, with no sentence ends."""
    return " ".join(random.Random(seed).choices(WORDS, k=words))


def call(name, /, **args):
    return AIMessage("", tool_calls=[{"name": name, "args": args, "id": f"call_{next(_call_ids)}"}])


def text_of(messages):
    return "\n".join(
        f"{message.content} {[c['args'] for c in getattr(message, 'tool_calls', ())]}" for message in messages
    )


@tool
def read_page(n: int) -> str:
    """Reads a page."""
    return f"Page {n}. " + prose(1500, n)


def reader(messages):
    """Read a page for each "read N", and otherwise just answer."""
    asked = messages[-1].type == "human" and re.match(r"read (\d+)", messages[-1].text)
    return call("read_page", n=int(asked[1])) if asked else "Done."


def answering(replies):
    """Return a script that gives these replies to these user messages, and is otherwise the reader."""

    def act(messages):
        reply = replies.get(messages[-1].text)
        return reader(messages) if reply is None else reply(messages) if callable(reply) else reply.model_copy()

    return act


class Scripted(BaseChatModel):
    """Replies with `act(messages)`, and keeps each request's messages and tool names."""

    act: Any = reader
    requests: list = []
    offered: list = []
    _llm_type = "scripted"

    def bind_tools(self, tools, **options):
        return self.bind(names=[one["name"] if isinstance(one, dict) else one.name for one in tools])

    def with_structured_output(self, schema, **options):
        return RunnableLambda(self.act)

    def _generate(self, messages, stop=None, run_manager=None, names=(), **options):
        self.requests.append(messages)
        self.offered.append(list(names))
        reply = self.act(messages)
        return ChatResult(generations=[ChatGeneration(message=AIMessage(reply) if isinstance(reply, str) else reply)])

    @property
    def sent(self):
        return text_of(self.requests[-1])


def selector(*names, **options):
    return LLMToolSelectorMiddleware(model=Scripted(act=lambda _: {"tools": list(names)}), **options)


class Changing(AgentMiddleware):
    """Passes each request through `change`."""

    def __init__(self, change):
        self.change = change

    def wrap_model_call(self, request, handler):
        return handler(self.change(request))

    async def awrap_model_call(self, request, handler):
        return await handler(self.change(request))


def masking(keeps_ids=True):
    """Return middleware that hides mail addresses in each request."""

    def masked(message):
        content = re.sub(r"[\w.]+@\w+\.\w+", "[EMAIL]", text) if isinstance(text := message.content, str) else text
        return message.model_copy(update={"content": content} | ({} if keeps_ids else {"id": None}))

    return Changing(lambda request: request.override(messages=list(map(masked, request.messages))))


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


class Conversation:
    """An agent with a checkpointer: alone, or `nested` as the node of a graph that holds only the messages."""

    def __init__(self, model, middleware, tools=(read_page,), clock=None, nested=False, is_async=False, **options):
        self.clock, self.is_async = clock, is_async
        saver = InMemorySaver()
        self.agent = create_agent(
            model, tools, middleware=middleware, checkpointer=None if nested else saver, **options
        )
        if nested:
            graph = StateGraph(MessagesState).add_node("agent", self.agent)
            self.agent = graph.add_edge(START, "agent").compile(checkpointer=saver)

    def send(self, update):
        if self.is_async:
            return asyncio.run(self.agent.ainvoke(update, CONFIG, durability="exit"))
        return self.agent.invoke(update, CONFIG, durability="exit")

    def say(self, *texts):
        """Take a turn for each text, and return the stored messages."""
        return [self.send({"messages": [HumanMessage(text)]}) for text in texts][-1]["messages"]

    def say_later(self, text):
        """Take a turn once the prompt cache has expired."""
        self.clock.now += 4000
        return self.say(text)

    def read(self, pages):
        return self.say(*(f"read {n}" for n in range(pages)))
