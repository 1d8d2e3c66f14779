import asyncio
import json

import pytest
from langchain.agents.middleware import SummarizationMiddleware
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage, get_buffer_string

from memory_core.lab.stand_in.model import OfflineModel
from memory_core.lab.stand_in.summarising import summarise
from memory_core.middleware.tokens import count_text

HELPER = OfflineModel(summarises=True)
CHAT = [
    HumanMessage("My order is 48213 & it's late."),
    AIMessage("It left Leeds on 3 May."),
    HumanMessage("我住在成都。"),
    AIMessage("We will send it there."),
]
LINES = "User: My order is 48213 & it's late.\nAssistant: It left Leeds on 3 May.\nUser: 我住在成都。\n"
LINES += "Assistant: We will send it there."
RULES = "Summarise for Team 7. Always keep my numbers."


@pytest.mark.parametrize(
    "prompt",
    [
        [SystemMessage(RULES), HumanMessage(f"<conversation>\n{LINES}\n</conversation>")],
        f"{RULES}\n\n{get_buffer_string(CHAT)}\n\nAnswer in 3 Bullet points.",
        f"{RULES}\n<chat>{get_buffer_string(CHAT)}</chat>\nAnswer in 3 Bullet points.",
        f"{RULES} {get_buffer_string(CHAT, format='xml')} Answer in 3 Bullet points.",
        f"{RULES}: {CHAT}",
        f"{RULES}\n{json.dumps([{'role': m.type, 'content': m.text} for m in CHAT])}",
        RULES + "\n" + "\n".join(f"{m.type}: {m.text}" for m in CHAT),
        [SystemMessage(f"{RULES}\n{get_buffer_string(CHAT)}"), HumanMessage("Go on, Robot 9.")],
        [SystemMessage(RULES), *CHAT],
        [HumanMessage(RULES), *CHAT],
        [*CHAT, HumanMessage("Write 3 Notes on the above.")],
    ],
)
def test_it_summarises_the_conversation_and_not_the_instructions(prompt):
    assert HELPER.invoke(prompt).text == LINES == asyncio.run(HELPER.ainvoke(prompt)).text


def test_bare_lines_are_summarised_without_the_instructions():
    assert HELPER.invoke(f"{RULES}\nMy code is 7391.\nI am Bo.").text == "User: My code is 7391.\nUser: I am Bo."


def test_langchains_middleware_keeps_a_fact_through_two_summaries():
    middleware = SummarizationMiddleware(HELPER, trigger=("messages", 2), keep=("messages", 1))
    call = AIMessage("", tool_calls=[{"id": "1", "name": "track", "args": {"id": "Z9"}}])
    first = [*CHAT, call, ToolMessage("Van <12>", tool_call_id="1"), HumanMessage("Fine.")]
    summary = middleware.before_model({"messages": first}, None)["messages"][1]
    again = [summary, AIMessage("Bye."), HumanMessage("Wait.")]
    text = asyncio.run(middleware.abefore_model({"messages": again}, None))["messages"][1].text
    assert text.partition("\n\n")[2] == f'{LINES}\nCall: track {{"id": "Z9"}}\nTool: Van <12>\nAssistant: Bye.'


def test_the_length_comes_from_the_instructions_and_not_from_the_conversation():
    lines = "\n".join(f"User: Part {n} takes at most 900 tokens." for n in range(99))
    summary = HELPER.invoke(f"Summarise in under 50 tokens.\n\n{lines}").text
    assert summary == summarise(lines, 50) and count_text(summary) <= 50
