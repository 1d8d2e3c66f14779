"""Writes the few lines of LangChain that Chat shows for the chosen agent, and says how they differ from Chat."""

from typing import NamedTuple

from memory_core.lab.measure.prices import DEFAULT_MODEL
from memory_core.lab.models.model_choice import ModelChoice
from memory_core.lab.report.code_writer import CodeWriter, Endpoint
from memory_core.lab.settings import OPENAI_URL
from memory_core.lab.strategies.built_in import BUILT_IN_NAMES
from memory_core.lab.strategies.choice import Choice
from memory_core.text.language import N_

ESTIMATES = N_("It only estimates tokens, so it may cut at another turn.")
OWN_SUMMARY = N_(
    "LangChain's summary has its own instructions and length, and may come at another turn. "
    "Chat also puts an “OK.” reply between the summary and your next message."
)
OURS = N_("LangChain has nothing built in for this choice, so the code uses Memory Lab's own middleware.")
_SETTINGS_THAT_LANGCHAIN_LACKS = {"keep_first", "cut_to", "prompt"}

_TRIM = """@wrap_model_call
def memory(request, handler):
    kept = trim_messages(request.messages, {budget}
    return handler(request.override(messages=kept or request.messages[-1:]))"""
_DELETE = """@before_model
def memory(state, runtime):
    kept = trim_messages(state["messages"], {budget}
    old = state["messages"][: -max(len(kept), 1)]
    return {{"messages": [RemoveMessage(message.id) for message in old]}}"""
_BUDGET_IN_TURNS = """max_tokens={turns}, start_on="human",
        token_counter=lambda some: sum(m.type == "human" for m in some))  # turns"""
_BUDGET_IN_TOKENS = """max_tokens={tokens}, start_on="human",
        token_counter="approximate")"""
_SUMMARIZE = """memory = SummarizationMiddleware({model},
    trigger=("{unit}", {trigger}), keep=("messages", {keep}))"""
_CLEAR = """memory = ContextEditingMiddleware(edits=[
    ClearToolUsesEdit(trigger={trigger}, keep={keep}, exclude_tools={exclude_tools!r})])"""
_CHAT = """thread = {{"configurable": {{"thread_id": {thread_id}}}}}
while text := input("> "):
    print(agent.invoke({{"messages": text}}, thread)["messages"][-1].text)"""


class ShortCode(NamedTuple):
    """Holds a piece of code, and an untranslated sentence on how its history differs from Chat's, or ""."""

    code: str
    difference: str = ""


def short_code(choice: Choice, model: ModelChoice, checkpointer: str, system: str, thread_id: str) -> ShortCode | None:
    """Write a program that chats with this agent. Return None for a stack or a plugin, which has no short form.

    Args:
        choice: The strategy and its settings.
        model: The chosen model. The default one at OpenAI takes the place of a free one.
        checkpointer: Where the agent keeps its threads.
        system: The system prompt.
        thread_id: The thread that the program starts.
    """
    if choice.name not in BUILT_IN_NAMES:
        return None
    endpoint = Endpoint(model.base_url, key_variable(model)) if _is_other_than_openai(model) else None
    writer = CodeWriter(model.provider, short=True, endpoint=endpoint)
    name, summariser = (DEFAULT_MODEL, DEFAULT_MODEL) if model.free else (model.name, model.summariser)
    agent_model = writer.model(name)
    memory = _from_langchain(writer, choice, summariser) or _from_our_library(writer, choice, summariser)
    setup = writer.checkpointer(checkpointer)
    agent = writer.agent(agent_model, system, ["memory"] if memory.code else [])
    chat = _CHAT.format(thread_id=writer.literal(thread_id))
    blocks = [f"{writer.preamble()}\n{setup}", memory.code, f"agent = {agent}\n{chat}"]
    return ShortCode("\n\n".join(filter(None, blocks)), memory.difference)


def key_variable(model: ModelChoice) -> str:
    """Return the variable that the code reads its key from, or "". OpenAI's key is never sent to another endpoint."""
    if not _is_other_than_openai(model) or (model.key and model.uses_environment):
        return "OPENAI_API_KEY"
    return "API_KEY" if model.key else ""


def _is_other_than_openai(model: ModelChoice) -> bool:
    return model.base_url not in ("", OPENAI_URL)


def _from_langchain(writer: CodeWriter, choice: Choice, summariser: str) -> ShortCode | None:
    """Define `memory` with LangChain alone, or return None if LangChain has nothing like the strategy."""
    if choice.changed.keys() & _SETTINGS_THAT_LANGCHAIN_LACKS:
        return None
    settings = choice.settings
    turns, tokens = settings.get("max_turns"), settings.get("max_tokens")
    budget = _BUDGET_IN_TURNS.format(turns=turns) if turns else _BUDGET_IN_TOKENS.format(tokens=tokens)
    match choice.name:
        case "trim":
            writer.add_imports("from langchain.agents.middleware import wrap_model_call")
            writer.add_imports("from langchain.messages import trim_messages")
            return ShortCode(_TRIM.format(budget=budget), "" if turns else ESTIMATES)
        case "delete":
            writer.add_imports("from langchain.agents.middleware import before_model")
            writer.add_imports("from langchain.messages import RemoveMessage, trim_messages")
            return ShortCode(_DELETE.format(budget=budget), "" if turns else ESTIMATES)
        case "summarize":
            # LangChain counts messages: two for each turn, and one for the current turn, which has no reply yet.
            unit, trigger = ("messages", 2 * turns + 1) if turns else ("tokens", tokens)
            keep = 2 * min(settings["keep_turns"], turns or settings["max_tokens"]) - 1
            return ShortCode(_summarization(writer, summariser, unit, trigger, keep), OWN_SUMMARY)
        case "langchain-summarize":
            return ShortCode(_summarization(writer, summariser, "tokens", settings["trigger"], settings["keep"]))
        case "langchain-clear":
            writer.add_imports("from langchain.agents.middleware import ClearToolUsesEdit, ContextEditingMiddleware")
            return ShortCode(_CLEAR.format(**settings))
    return None


def _summarization(writer: CodeWriter, summariser: str, unit: str, trigger: object, keep: int) -> str:
    """Define `memory` as LangChain's summary, which starts at `trigger` of the `unit`, and keeps `keep` messages."""
    writer.add_imports("from langchain.agents.middleware import SummarizationMiddleware")
    return _SUMMARIZE.format(model=writer.model(summariser), unit=unit, trigger=trigger, keep=keep)


def _from_our_library(writer: CodeWriter, choice: Choice, summariser: str) -> ShortCode:
    """Define `memory` with a class of this project's library. Keep all has no middleware, and gets no code."""
    _assignments, calls = writer.strategy(choice, summariser)
    return ShortCode(f"memory = {calls[0]}", OURS) if calls else ShortCode("")
