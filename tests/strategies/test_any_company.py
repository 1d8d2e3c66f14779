"""Each strategy with LangChain's other middleware, in both orders, alone and as a subgraph, on random conversations."""

import random
import re

import pytest
from langchain.agents.middleware import (
    HumanInTheLoopMiddleware,
    ModelCallLimitMiddleware,
    ModelFallbackMiddleware,
    ModelRetryMiddleware,
    PIIMiddleware,
    TodoListMiddleware,
    ToolCallLimitMiddleware,
    ToolRetryMiddleware,
    ToolSearchMiddleware,
)
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.tools import tool
from langgraph.types import Command

from memory_core.middleware import ClearTools, Condense, CondenseByModel, Delete, Retrieve, Summarize, Trim
from memory_core.middleware.stubs import LOOK_UP
from tests.support.scripted import Clock, Conversation, Scripted, call, masking, prose, read_page, selector, text_of

STRATEGIES = {
    "trim": lambda size, writer, clock: Trim(max_tokens=size, cut_to=0.5),
    "delete": lambda size, writer, clock: Delete(max_tokens=size),
    "summarize": lambda size, writer, clock: Summarize(writer, max_tokens=size, summary_tokens=50),
    "retrieve": lambda size, writer, clock: Retrieve(max_tokens=size),
    "clear-tools": lambda size, writer, clock: ClearTools(max_tokens=size, keep_results=0),
    "condense": lambda size, writer, clock: Condense(fold_tokens=size // 4, limit_tokens=size, clock=clock),
    "by-model": lambda size, writer, clock: CondenseByModel(writer, limit_tokens=size, clock=clock),
}
KEEP_EVERY_TURN = {"clear-tools", "condense", "by-model"}
ADDRESS, SEALED, REASON = "mara.quill@example.org", "Zm9v" * 100, "The account is frozen. " + prose(120)
COMPACTED = [{"type": "compaction", "encrypted_content": SEALED}, {"type": "text", "text": prose(150)}]
PLACEHOLDER = re.compile(r"\[Shelved[^\]]*\]|\[cleared\]")
TASKS = ("read", "write", "refund", "find", "compact", "paste")


def company(pick):
    """Return middleware that the checks rely on, with a few others, in a random order."""
    needed = [
        pick.choice([masking(), masking(keeps_ids=False), PIIMiddleware("email")]),
        HumanInTheLoopMiddleware({"refund": True}),
        ToolSearchMiddleware(searchable_tools=["book_ferry"], loading="dispatch"),
        selector("read_page"),
    ]
    optional = [
        ModelRetryMiddleware(initial_delay=0, on_failure="error"),
        ModelFallbackMiddleware(Scripted()),
        ModelCallLimitMiddleware(run_limit=9),
        ToolCallLimitMiddleware(run_limit=9),
        ToolRetryMiddleware(initial_delay=0),
        TodoListMiddleware(),
    ]
    chosen = needed + pick.sample(optional, 2)
    return pick.sample(chosen, len(chosen))


def act(messages):
    """Do the task that the user names. To copy is to save a placeholder, as a careless model would."""
    task = messages[-1].text.partition(" ")[0] if messages[-1].type == "human" else ""
    replies = {
        "read": lambda: call("read_page", n=1),
        "write": lambda: call("save", content=prose(400)),
        "refund": lambda: call("refund", euros=900),
        "find": lambda: call("tool_search", query="ferry"),
        "compact": lambda: AIMessage(COMPACTED),
        "copy": lambda: call("save", content=" ".join(["A copy:", *PLACEHOLDER.findall(text_of(messages))[:1]])),
    }
    return replies[task]() if task in replies else "Done."


def play(name, seed, is_first, nested):
    """Run one random conversation and check each request. Return the requests, as text."""
    pick, clock, saved = random.Random(f"{name}{seed}"), Clock(), []
    model, writer, others = Scripted(act=act), Scripted(act=lambda _: "In short."), company(pick)
    strategy = STRATEGIES[name](pick.choice([1200, 2400]), writer, clock)
    tools = [
        read_page,
        tool("save", description="Saves.")(lambda content: saved.append(content) or "Saved."),
        tool("refund", description="Refunds.")(lambda euros: "Accepted. " + prose(150)),
        tool("book_ferry", description="Books a ferry. " + prose(100))(lambda cabin_class: "Booked."),
    ]
    edit = {"type": "edit", "edited_action": {"name": "refund", "args": {"euros": 45}}}
    decision, decided = pick.choice([(edit, '"euros": 45'), ({"type": "reject", "message": REASON}, REASON)])
    middleware = [strategy, *others] if is_first else [*others, strategy]
    chat = Conversation(model, middleware, tools, clock, nested, is_async=seed % 2 == 1)
    lasting = []
    for number, task in enumerate([*pick.sample(TASKS, len(TASKS)), "read", "copy"]):
        clock.now += pick.choice([1, 4000])
        start, question = len(model.requests), f"Is this turn {number}?"
        text = f"{task} for {ADDRESS} {prose(2500 if task == 'paste' else 5)}. {question}"
        if "__interrupt__" in chat.send({"messages": [HumanMessage(text)]}):
            chat.send(Command(resume={"decisions": [decision]}))
        for request, offered in zip(model.requests[start:], model.offered[start:], strict=True):
            sent = text_of(request)
            assert "[Shelved" not in sent or LOOK_UP in offered, "a stub comes with its tool"
            assert text.partition(ADDRESS)[2] in sent, "the question stays"
            assert name not in KEEP_EVERY_TURN or all(part in sent for part in lasting), "decisions and schemas stay"
            assert all(one.content == COMPACTED for one in request if SEALED in str(one.content)), (
                "blocks are unchanged"
            )
        fetched = {"read": [prose(1500, 1)], "refund": [decided], "find": ["cabin_class"]}.get(task, [])
        is_over_the_limit = task == "read" and getattr(strategy, "limit_tokens", 2400) < 1500
        assert is_over_the_limit or all(part in model.sent for part in fetched), "what was just fetched stays"
        lasting += [SEALED] if task == "compact" else [] if task == "read" else fetched
    assert not PLACEHOLDER.search(" ".join(saved)), "no tool runs on a placeholder"
    assert bool(PLACEHOLDER.search(model.sent)) == (name in KEEP_EVERY_TURN), "and the model did try that"
    read = "".join(map(text_of, writer.requests))
    assert "mara" not in read and SEALED not in read, "the summariser sees no more than the model"
    assert bool(read) == (name in ("summarize", "by-model"))
    assert name == "clear-tools" or prose(2500) not in model.sent, "the strategy acted"
    return [re.sub(r"call_\d+", "", text_of(request)) for request in model.requests + writer.requests]


@pytest.mark.filterwarnings("ignore:The middleware .* is in beta")
@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 8))])
@pytest.mark.parametrize("is_first", [True, False], ids=["first", "last"])
@pytest.mark.parametrize("name", STRATEGIES)
def test_the_rules_hold_in_any_company_and_a_subgraph_sends_the_same(name, is_first, seed):
    assert play(name, seed, is_first, nested=False) == play(name, seed, is_first, nested=True)
