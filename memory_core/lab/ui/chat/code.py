"""A few lines of LangChain that build the agent that is chosen in the sidebar."""

import streamlit as st

from memory_core import middleware as library
from memory_core.lab.measure.prices import DEFAULT_MODEL
from memory_core.lab.models.model_choice import ModelChoice
from memory_core.lab.models.providers import OPTIONS
from memory_core.lab.report.checkpointer_code import CHECKPOINTER_CODE
from memory_core.lab.settings import OPENAI_URL
from memory_core.lab.strategies.choice import Choice
from memory_core.lab.ui import show
from memory_core.lab.ui.open_thread import OpenThread
from memory_core.text.language import N_, _, paragraph

_PLAIN = {
    "trim": """from langchain.agents.middleware import wrap_model_call
from langchain.messages import trim_messages
@wrap_model_call
def memory(request, handler):
    kept = trim_messages(request.messages, {window}
    return handler(request.override(messages=kept or request.messages[-1:]))""",
    "delete": """from langchain.agents.middleware import before_model
from langchain.messages import RemoveMessage, trim_messages
@before_model
def memory(state, runtime):
    kept = trim_messages(state["messages"], {window}
    old = state["messages"][: -max(len(kept), 1)]
    return {{"messages": [RemoveMessage(message.id) for message in old]}}""",
    "summarize": """from langchain.agents.middleware import SummarizationMiddleware
memory = SummarizationMiddleware({summariser},
    trigger={start}, keep=("messages", {kept}))""",
    "langchain-clear": """from langchain.agents.middleware import ClearToolUsesEdit, ContextEditingMiddleware
memory = ContextEditingMiddleware(edits=[
    ClearToolUsesEdit(trigger={trigger}, keep={keep}, exclude_tools={exclude_tools!r})])""",
}
_AGENT = """agent = create_agent({model}, checkpointer=checkpointer,
    {middleware}system_prompt={system!r})
thread = {{"configurable": {{"thread_id": {thread!r}}}}}
while text := input("> "):
    print(agent.invoke({{"messages": text}}, thread)["messages"][-1].text)"""
_IMPORT_INIT_CHAT_MODEL = "from langchain.chat_models import init_chat_model"
ESTIMATES = N_("It only estimates tokens, so it may cut at another turn.")
OWN_SUMMARY = N_(
    "LangChain's summary has its own instructions and length, and may come at another turn. "
    "Chat also puts an “OK.” reply between the summary and your next message."
)
OURS = N_("LangChain has nothing built in for this choice, so the code uses Memory Lab's own middleware.")


def _strategy(choice: Choice, summariser: str) -> tuple[str, str] | None:
    """Return code that defines `memory`, and how it differs from the app. `summariser` is a Python expression."""
    build, helpers, settings = choice.recipe
    turns = settings.get("max_turns")
    plain = _PLAIN.get(choice.name.replace("langchain-summarize", "summarize"))
    if plain and not choice.changed.keys() & {"keep_first", "cut_to", "prompt"}:
        size = turns or settings.get("max_tokens")
        counter = 'lambda some: sum(m.type == "human" for m in some))  # turns' if turns else '"approximate")'
        code = plain.format(
            window=f'max_tokens={size}, start_on="human",\n        token_counter={counter}',
            start=f'("messages", {2 * turns + 1})' if turns else f'("tokens", {size or settings.get("trigger")})',
            kept=settings.get("keep") or 2 * min(settings.get("keep_turns", 1), turns or size or 1) - 1,
            summariser=summariser,
            **settings,
        )
        return code, OWN_SUMMARY if choice.name == "summarize" else ESTIMATES if size and not turns else ""
    if build is None:
        return "", ""
    if getattr(library, name := getattr(build, "__name__", ""), None) is not build:
        return None
    is_name = not summariser.startswith("init_chat_model")
    built = f"init_chat_model({summariser})" if is_name else summariser
    arguments = [f"model={built}"] if "model" in helpers else []
    imports = f"{_IMPORT_INIT_CHAT_MODEL}\n" if arguments else ""
    arguments += [f"{key}={value!r}" for key, value in settings.items() if key in choice.changed]
    return f"{imports}from memory_core.middleware import {name}\nmemory = {name}({', '.join(arguments)})", OURS


def _is_elsewhere(model: ModelChoice) -> bool:
    return model.base_url not in ("", OPENAI_URL)


def _key_variable(model: ModelChoice) -> str:
    """Return the variable that the code reads its key from. OpenAI's key is never sent to another endpoint."""
    if not _is_elsewhere(model) or (model.key and model.uses_environment):
        return "OPENAI_API_KEY"
    return "API_KEY" if model.key else ""


def _models(model: ModelChoice) -> tuple[str, str, str]:
    """Return the code that sets up the endpoint, and the expressions for the agent's model and the summariser."""
    names = [DEFAULT_MODEL] * 2 if model.free else [model.name, model.summariser]
    agent, summariser = (repr(f"openai:{name}") for name in names)
    if not _is_elsewhere(model):
        return "", agent, summariser
    variable = _key_variable(model)
    key = f'os.environ["{variable}"]' if variable else '"none"'
    options = "".join(f", {name}={value!r}" for name, value in OPTIONS[model.provider].items())
    imports = f"import os\n{_IMPORT_INIT_CHAT_MODEL}" if variable else _IMPORT_INIT_CHAT_MODEL
    setup = f"{imports}\nendpoint = dict(base_url={model.base_url!r},\n    api_key={key}{options})\n"
    return setup, f"init_chat_model({agent}, **endpoint)", f"init_chat_model({summariser}, **endpoint)"


def snippet(chat: OpenThread) -> tuple[str, str] | None:
    """Return the code, and how its history differs from the app's. Typed text goes through repr, to stay data."""
    endpoint, model, summariser = _models(chat.model)
    if len(chat.choice.parts) > 1 or not (found := _strategy(chat.choice, summariser)):
        return None
    strategy, difference = found
    saver = CHECKPOINTER_CODE[chat.checkpointer]
    checkpointer = f"{saver.imports}\n{saver.setup}"
    lines = f"from langchain.agents import create_agent\n{endpoint}{checkpointer}\n\n{strategy}".splitlines()
    imports = {line for line in lines if line.startswith(("import ", "from "))}
    middleware = "middleware=[memory], " if strategy else ""
    agent = _AGENT.format(model=model, middleware=middleware, system=chat.entry.system or None, thread=chat.entry.id)
    rest = "\n".join(line for line in lines if line not in imports).strip()
    return "\n\n".join(["\n".join(sorted(imports, key=lambda line: (line[0] == "f", line))), rest, agent]), difference


def code_view(chat: OpenThread) -> None:
    if not (found := snippet(chat)):
        st.caption(_("A stack or a plugin has no short form. The command `memory-lab export` writes all of its code."))
        return
    st.container(key="code").code(found[0])
    show.html("small", _(found[1] or N_("It sends the same history as Chat.")))
    variable = _key_variable(chat.model)
    key = _("It reads its key from {variable}.", variable=variable) if variable else ""
    in_place = _("It asks {model} at OpenAI.", model=DEFAULT_MODEL) if chat.model.free else ""
    additions = _("Chat adds tools, state and long-term memories. The code starts an empty thread.")
    show.html("small", paragraph(additions, in_place, key))
