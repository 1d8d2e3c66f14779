"""How the stand-in finds the conversation, and the length that is asked for, in any summariser's prompt."""

import re
from collections.abc import Iterator, Sequence
from xml.sax.saxutils import unescape

from langchain_core.messages import BaseMessage

from memory_core.middleware.blocks import compact_json

DEFAULT_SUMMARY_TOKENS = 400
_SPEAKERS = {
    **dict.fromkeys(("human", "user", "customer", "用户"), "User"),
    **dict.fromkeys(("ai", "assistant", "agent", "助手"), "Assistant"),
    **dict.fromkeys(("tool", "function", "工具"), "Tool"),
    "call": "Call",
    "note": "Note",
}
_ROLES = "|".join([*_SPEAKERS, "system"])
_OUR_FORMAT = re.compile(r"<conversation>\n(.*)\n</conversation>", re.DOTALL)
_XML = re.compile(r'<(?:message type|tool_call id="[^"<]*" name)="([^"<]*)">(?:\s*<content>)?([^<]*)')
_PRINTED = re.compile(
    rf"""(?:\b({_ROLES})Message\(content=|["'](?:role|type)["']: ["']({_ROLES})["'], ["']content["']: )"""
    r"""("(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')""",
    re.IGNORECASE,
)
_ESCAPE = re.compile(r"\\(u[0-9a-f]{4}|.)")
_LABEL = re.compile(
    rf"(?:^[-*\[ ]{{0,4}}|(?<=[:：] )|(?<=[>：]))({_ROLES})(?:Message)?[\]*]{{0,2}}(?:: |：)", re.I | re.M
)
_INSTRUCTION = re.compile(r"summar|recap|condense|tl;dr|总结|摘要|概括", re.IGNORECASE)
_HEADING = re.compile(r"\A[^\n]{0,80}summary[^\n]{0,80}:\s*\n", re.IGNORECASE)
_LIMIT = re.compile(r"(?:at most|under|within|more than|up to|不超过) ?(\d{1,7}) ?(?:个 ?)?(?:tokens|words|字)", re.I)


def read_prompt(messages: Sequence[BaseMessage]) -> tuple[str, int]:
    """Separate the conversation to be summarised from the instructions around it, whoever wrote the prompt.

    Returns the conversation as `User: ...` lines, and the tokens that its summary may take.
    """
    system = "\n".join(message.text for message in messages if message.type == "system")
    others = [message for message in messages if message.type != "system"]
    if len(others) == 1 and (ours := _OUR_FORMAT.fullmatch(others[0].text)) and not _XML.search(ours[1]):
        return ours[1], _token_limit(system)
    if all(message.type == "human" for message in others) and len(others) < 3:
        prompt = "\n\n".join(message.text for message in others)
        conversation, instructions = _messages_pasted_in(prompt)
        if not conversation:
            conversation, instructions = _messages_pasted_in(system)
            instructions += prompt
        if not conversation:
            conversation, instructions = _split_unlabelled(prompt, instructed=bool(system))
    else:
        conversation, instructions = _messages_passed(others, system)
    lines = (
        text if _LABEL.match(text) else f"{_SPEAKERS.get(role.lower(), 'Call')}: {text}"
        for role, whole in conversation
        if role.lower() != "system" and (text := _HEADING.sub("", whole).strip())
    )
    return "\n".join(lines), _token_limit(instructions, system if others else "")


def _token_limit(*instructions: str) -> int:
    """Return the summary's length from the first of the instructions that gives one, or else the default."""
    limits = next(filter(None, map(_LIMIT.findall, instructions)), None)
    return int(limits[-1]) if limits else DEFAULT_SUMMARY_TOKENS


def _messages_pasted_in(prompt: str) -> tuple[list[tuple[str, str]], str]:
    """Split a prompt into (speaker, text) pairs and instructions.

    The messages may be written as LangChain's XML, as printed objects or as labelled lines.
    """
    if matches := _XML.findall(prompt):
        known = {*_SPEAKERS, "system"}
        conversation = [(name, unescape(text if name in known else f"{name} {text}")) for name, text in matches]
        return conversation, _XML.sub("", prompt)
    if matches := _PRINTED.findall(prompt):
        return [
            (class_name or role, _ESCAPE.sub(_unescaped, text[1:-1])) for class_name, role, text in matches
        ], _PRINTED.sub("", prompt)
    before, *pieces = _LABEL.split(prompt)
    conversation, instructions = [], [before]
    for index in range(0, len(pieces), 2):
        first, *later = re.split(r"\n\n+|\n?(?=</\w+>)", pieces[index + 1])
        # Nothing marks where the last message ends, and prompts often close with more instructions.
        last = index == len(pieces) - 2
        kept = [] if last else [part for part in later if not _INSTRUCTION.search(part) and part.strip()[-1:] != ":"]
        conversation.append((pieces[index], "\n".join([first, *kept])))
        instructions += later if last else []
    return conversation, "\n".join(instructions)


def _unescaped(match: re.Match[str]) -> str:
    """Return the character that a backslash escape in a printed string stands for."""
    return chr(int(match[1][1:], 16)) if len(match[1]) > 1 else {"n": "\n", "t": " "}.get(match[1], match[1])


def _split_unlabelled(prompt: str, instructed: bool) -> tuple[list[tuple[str, str]], str]:
    """Split a prompt that names no speakers into (speaker, text) pairs and instructions.

    The instructions are whichever end speaks of summarising. If neither does, they are the start, unless a system
    prompt has already `instructed` the model.
    """
    parts = prompt.split("\n\n" if "\n\n" in prompt else "\n")
    if len(parts) == 1 and not instructed:
        parts = re.split(r"(?<=[:：])", prompt, maxsplit=1)
    ends: set[int] = set()
    if len(parts) > 1:
        ends = {index for index in (0, len(parts) - 1) if _INSTRUCTION.search(parts[index])}
        if not ends and not instructed:
            ends = {0}
    conversation = [("user", part) for index, part in enumerate(parts) if index not in ends]
    return conversation, "\n".join(parts[index] for index in sorted(ends))


def _messages_passed(messages: list[BaseMessage], system: str) -> tuple[list[tuple[str, str]], str]:
    """Split a request that holds the conversation as real messages into (speaker, text) pairs and instructions.

    The instructions come before or after the conversation, and may quote an earlier summary, which counts as part of
    it.
    """
    instructions = ""
    if messages[-1].type == "human" and (not system or _INSTRUCTION.search(messages[-1].text)):
        instructions, messages = messages[-1].text, messages[:-1]
    elif not system and _INSTRUCTION.search(messages[0].text) and "lc_source" not in messages[0].additional_kwargs:
        instructions, messages = messages[0].text, messages[1:]
    return [
        *_messages_pasted_in(system)[0],
        *_messages_pasted_in(instructions)[0],
        *_speakers_and_texts(messages),
    ], instructions


def _speakers_and_texts(messages: list[BaseMessage]) -> Iterator[tuple[str, str]]:
    """Yield each message, and each of its tool calls, as a speaker and a text."""
    for message in messages:
        yield message.type, message.text
        for call in getattr(message, "tool_calls", ()):
            yield "call", f"{call['name']} {compact_json(call['args'])}"
