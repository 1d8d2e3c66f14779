"""The offline stand-in: deterministic rules, not an LLM. It knows only the request it is given."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any
from zlib import crc32

from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool

from memory_core.lab.stand_in.answering import answer, question_to_look_up
from memory_core.lab.stand_in.phrases import ACKNOWLEDGEMENTS, SAVED, TOOL_SAID
from memory_core.lab.stand_in.reading import is_receipt
from memory_core.lab.stand_in.recorded_summaries import recorded_summary
from memory_core.lab.stand_in.summarising import is_question, read_prompt, summarise
from memory_core.middleware.words import content_words, is_chinese, terms
from memory_core.records.record import LOOK_UP
from memory_core.text.cleaning import shorten
from memory_core.text.language import N_, _
from memory_core.text.matching import casefolded, sentences

_Call = tuple[str, dict[str, Any]]

CHARACTERS_READ = 2000
"""Only this many characters of a message are searched for a request to use a tool."""
MOST_CALLS = 8
_SETTING = re.compile(
    r"(?:\bset|\band|,) my ([\w ]+?) (?:preference )?to (.+?)(?=,? and (?:set )?my |, my |[.!]?$)"
    r"|把(?:我的)?(\w+?)(?:设为|设置为|设成)([^，。]+)",
    re.IGNORECASE,
)
_ABOUT_ME = re.compile(r"^(?:\w+,? ){0,3}?(?:i|my)\b|^(?:请记住[，：]?|其实|现在)?我", re.IGNORECASE)
_CLAUSE = re.compile(r",? (?:and|but) (?=(?:I|i|my)\b)|(?<=[^，]{4})，(?=我)")
# Only these say beyond doubt which single thing they give a value for.
_SINGLE_VALUE_TOPICS = {
    r"\b[Mm]y name is (?:now )?[A-Z]|我的名字(?:[是叫]|改[成为])": "name",
    r"\b[Ii](?: now| just|['’]ve| have)* (?:live in|moved to) [A-Z]|^我(?:现在)?(?:住在|搬到)": "home",
    r"\b[Ii](?:['’]m| am)(?: now)? \d+ years old|^我今年\d+岁": "age",
    r"\b[Mm]y (?:new )?(email|phone|address|birthday|budget)(?: number| address)? is (?:now )?\S*[\d@]": r"\1",
    r"\b[Mm]y favou?rite (\w+) is (?!not\b|also\b)": r"favourite \1",
    r"^我的(邮箱|电话|手机号|地址|生日|预算)(?:是|改[成为])": r"\1",
}
_TOPICS = (N_("name"), N_("home"), N_("age"), N_("email"), N_("phone"), N_("address"), N_("birthday"), N_("budget"))
_POLITE_OPENING = r"(?:\s|,|please|now|(?:can|could|would|will) you|请|帮我|你能|麻烦)*"
_TOOL_WORDS = {
    "查": "look up",
    "用户": "user",
    "资料|账[户号]|my (?:account|profile)": "user details",
    "会话": "session",
    "状态": "state",
    "读": "read",
}


def _plan_calls(text: str, tools: list[dict[str, Any]]) -> list[_Call]:
    """Return the tool calls that the user's words ask for and supply the arguments of.

    The tools that set a preference and save a memory are recognised by their parameters, and the others by their names.
    """
    text = text[:CHARACTERS_READ] if tools else ""
    by_parameters = {frozenset(_properties(tool)): tool["name"] for tool in tools}
    setter = by_parameters.get(frozenset({"name", "value"}))
    if setter and (settings := _settings_in(text)):
        return [(setter, {"name": name, "value": value}) for name, value in settings]
    if calls := [call for tool in tools if (call := _asked_for(text, tool))]:
        return calls
    if saver := by_parameters.get(frozenset({"topic", "fact"})):
        return [(saver, {"topic": _topic(fact), "fact": fact}) for fact in _facts_about_the_user(text)]
    return []


def _settings_in(text: str) -> list[tuple[str, str]]:
    """Return the name and value of each preference that the user asks to set."""
    if not re.search(r"\bset my\b|设", text, re.IGNORECASE):
        return []
    matches = (match for sentence in sentences(text) for match in _SETTING.findall(sentence))
    return [((name or name_zh).lower(), value or value_zh) for name, value, name_zh, value_zh in matches]


def _facts_about_the_user(text: str) -> list[str]:
    """Return the clauses in which users state something about themselves."""
    statements = [sentence for sentence in sentences(text) if not is_question(sentence)]
    clauses = [clause for sentence in statements for clause in _CLAUSE.split(sentence)]
    return [clause for clause in clauses if _ABOUT_ME.match(clause) and terms(clause)][:MOST_CALLS]


def _properties(tool: dict[str, Any]) -> dict[str, Any]:
    """Return a tool's parameters by name, or nothing if its schema is malformed."""
    properties = (tool.get("parameters") or {}).get("properties")
    return properties if isinstance(properties, dict) else {}


def _asked_for(text: str, tool: dict[str, Any]) -> _Call | None:
    """Return a call of the tool if one sentence asks for it. Its arguments are the quoted or numbered values."""
    if not any(_requests_tool(sentence, tool["name"]) for sentence in sentences(text)):
        return None
    values = [
        quoted or numbered for quoted, numbered in re.findall(r'["“]([^"”]+)["”]|([\w-]*\d[\w-]*)', text, re.ASCII)
    ]
    required = (tool.get("parameters") or {}).get("required") or []
    if len(values) < len(required):
        return None
    return tool["name"], dict(zip(required, values, strict=False))


def _requests_tool(sentence: str, tool_name: str) -> bool:
    """Tell whether a sentence orders what a tool's name says, or asks about the thing that it names."""
    for pattern, english in _TOOL_WORDS.items():
        sentence = re.sub(pattern, f" {english} ", sentence, flags=re.IGNORECASE)
    verb, _underscore, subject = tool_name.partition("_")
    name_terms, sentence_terms = terms(tool_name), terms(sentence)
    is_an_order = re.match(rf"{_POLITE_OPENING}{re.escape(verb)}\b", sentence, re.IGNORECASE) is not None
    if is_an_order and 3 * len(name_terms & sentence_terms) >= 2 * len(name_terms):
        return True
    return is_question(sentence) and len(terms(subject)) > 1 and terms(subject) <= sentence_terms


def _topic(fact: str) -> str:
    """Choose the topic to save a fact under.

    Saving under a topic replaces what it held, so only a fact with a single value, such as a name, gets a shared topic.
    Any other gets a topic that is its alone.
    """
    for pattern, topic in _SINGLE_VALUE_TOPICS.items():
        if match := re.search(pattern, fact):
            return match.expand(topic)
    same = re.sub(
        r"no longer |不再|[.!。！]+$", "", casefolded(fact)
    )  # Taking a fact back in its own words replaces it.
    return f"{' '.join(content_words(same)[:3])[:30]} ({crc32(same.encode(errors='replace')) % 16**4:04x})"


def topic_words(topic: str) -> str:
    """Return a memory's topic as the page shows it. A topic that is one fact's alone adds nothing, so it gives ""."""
    if topic.startswith("favourite "):
        return _("favourite {thing}", thing=topic.partition(" ")[2])
    if topic in _TOPICS:
        return _(topic)
    return "" if re.search(r"\([0-9a-f]{4}\)$", topic) else topic


class OfflineModel(BaseChatModel):
    """The stand-in as a LangChain chat model."""

    summarises: bool = False
    """Whether it is a strategy's summariser, which takes any prompt as a request to summarise a conversation."""
    stands_in_for: str = ""
    """The model that a log was billed for, if any."""

    @property
    def _llm_type(self) -> str:
        """Name the kind of model. LangChain's summariser goes by this to count more tokens for Claude."""
        return "anthropic-chat-stand-in" if "claude" in self.stands_in_for else "offline-stand-in"

    def bind_tools(
        self, tools: Sequence[dict[str, Any] | type | Callable[..., Any] | BaseTool], **kwargs: Any
    ) -> Runnable[LanguageModelInput, AIMessage]:
        return self.bind(tools=[convert_to_openai_tool(tool)["function"] for tool in tools])

    def _generate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **kwargs: Any
    ) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=self._reply(messages, kwargs.get("tools", [])))])

    def _stream(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **kwargs: Any
    ) -> Iterator[ChatGenerationChunk]:
        reply = self._reply(messages, kwargs.get("tools", []))
        for word in re.findall(r"\S+\s*", reply.text):
            yield ChatGenerationChunk(message=AIMessageChunk(content=word))
        calls: list[Any] = [
            {"id": call["id"], "name": call["name"], "args": json.dumps(call["args"]), "index": index}
            for index, call in enumerate(reply.tool_calls)
        ]
        yield ChatGenerationChunk(message=AIMessageChunk(content="", tool_call_chunks=calls))

    def _reply(self, messages: list[BaseMessage], tools: list[dict[str, Any]]) -> AIMessage:
        """Reply as the agent or, as a summariser, with a recorded summary if one matches the request."""
        if not self.summarises:
            return reply_to(messages, tools)
        if summary := recorded_summary(messages):
            return AIMessage(summary, response_metadata={"recorded": True})
        return AIMessage(summarise(*read_prompt(messages)))


def reply_to(messages: list[BaseMessage], tools: list[dict[str, Any]]) -> AIMessage:
    """Reply to a request as the agent: with a summary if one is asked for, with tool calls, or with an answer.

    Args:
        messages: The whole request.
        tools: The tools on offer, as OpenAI's function schemas.
    """
    last = messages[-1]
    if last.text.startswith("<conversation>\n"):
        return AIMessage(summarise(*read_prompt(messages)))
    if last.type == "tool":
        return AIMessage(_after_tools(messages))
    calls = _plan_calls(last.text, [tool for tool in tools if tool["name"] != LOOK_UP])
    can_look_up = any(tool["name"] == LOOK_UP for tool in tools)
    if can_look_up and not calls and (question := question_to_look_up(last.text, messages[:-1])):
        calls = [(LOOK_UP, {"words": " ".join(content_words(question)) or question})]
    if calls:
        numbered = [
            {"id": f"call_{len(messages)}_{index}", "name": name, "args": args}
            for index, (name, args) in enumerate(calls)
        ]
        return AIMessage("", tool_calls=numbered)
    return AIMessage(answer(last, messages[:-1]))


def _after_tools(messages: list[BaseMessage]) -> str:
    """Write the reply that follows tool results: answer from a look-up, quote the results, or confirm a save."""
    last_call = max((index for index, message in enumerate(messages) if message.type == "ai"), default=0)
    last_question = max((index for index, message in enumerate(messages) if message.type == "human"), default=0)
    chinese = is_chinese(messages[last_question].text)
    if messages[-1].name == LOOK_UP:
        return answer(messages[last_question], [messages[-1], *messages[:last_question]])
    results: list[str] = list(dict.fromkeys(result.text for result in messages[last_call + 1 :]))
    if not all(map(is_receipt, results)):
        return TOOL_SAID[chinese].format(shorten(" ".join(result[:2000] for result in results), 1000))
    reply = answer(messages[last_question], messages[:last_question])  # Saving answered no question.
    return SAVED[chinese] if any(reply in pair for pair in ACKNOWLEDGEMENTS) else reply
