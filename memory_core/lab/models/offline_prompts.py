"""Telling the conversation in a summariser's prompt from the instructions around it."""

import re
from collections.abc import Iterator, Sequence
from xml.sax.saxutils import unescape

from langchain_core.messages import BaseMessage

from memory_core.middleware.tokens import compact_json

DEFAULT_SUMMARY_TOKENS = 400
_SPEAKERS = {
    **dict.fromkeys(("human", "user", "customer", "用户"), "User"),
    **dict.fromkeys(("ai", "assistant", "agent", "助手"), "Assistant"),
    **dict.fromkeys(("tool", "function", "工具"), "Tool"),
    "call": "Call",
    "note": "Note",
}
_ROLES = "|".join([*_SPEAKERS, "system"])
_OWN = re.compile(r"<conversation>\n(.*)\n</conversation>", re.DOTALL)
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
    """The conversation as `User: ...` lines, and the tokens that its summary may take."""
    system = "\n".join(message.text for message in messages if message.type == "system")
    others = [message for message in messages if message.type != "system"]
    if len(others) == 1 and (own := _OWN.fullmatch(others[0].text)) and not _XML.search(own[1]):
        return own[1], _limit(system)
    if all(message.type == "human" for message in others) and len(others) < 3:
        prompt = "\n\n".join(message.text for message in others)
        said, instructions = _pasted(prompt)
        if not said:
            said, instructions = _pasted(system)
            instructions += prompt
        if not said:
            said, instructions = _unlabelled(prompt, instructed=bool(system))
    else:
        said, instructions = _passed(others, system)
    lines = (
        text if _LABEL.match(text) else f"{_SPEAKERS.get(role.lower(), 'Call')}: {text}"
        for role, whole in said
        if role.lower() != "system" and (text := _HEADING.sub("", whole).strip())
    )
    return "\n".join(lines), _limit(instructions, system if others else "")


def _limit(*instructions: str) -> int:
    limits = next(filter(None, map(_LIMIT.findall, instructions)), None)
    return int(limits[-1]) if limits else DEFAULT_SUMMARY_TOKENS


def _pasted(prompt: str) -> tuple[list[tuple[str, str]], str]:
    """Messages written into a prompt as LangChain's XML, as printed objects or as labelled lines."""
    if found := _XML.findall(prompt):
        known = {*_SPEAKERS, "system"}
        said = [(name, unescape(text if name in known else f"{name} {text}")) for name, text in found]
        return said, _XML.sub("", prompt)
    if found := _PRINTED.findall(prompt):
        return [(a or b, _ESCAPE.sub(_unescaped, text[1:-1])) for a, b, text in found], _PRINTED.sub("", prompt)
    before, *pieces = _LABEL.split(prompt)
    said, instructions = [], [before]
    for index in range(0, len(pieces), 2):
        first, *later = re.split(r"\n\n+|\n?(?=</\w+>)", pieces[index + 1])
        # Nothing marks where the last message ends, and prompts often close with more instructions.
        last = index == len(pieces) - 2
        kept = [] if last else [part for part in later if not _INSTRUCTION.search(part) and part.strip()[-1:] != ":"]
        said.append((pieces[index], "\n".join([first, *kept])))
        instructions += later if last else []
    return said, "\n".join(instructions)


def _unescaped(match: re.Match[str]) -> str:
    return chr(int(match[1][1:], 16)) if len(match[1]) > 1 else {"n": "\n", "t": " "}.get(match[1], match[1])


def _unlabelled(prompt: str, instructed: bool) -> tuple[list[tuple[str, str]], str]:
    """With no system prompt, the instructions are whichever end speaks of summarising, or else the start."""
    parts = prompt.split("\n\n" if "\n\n" in prompt else "\n")
    if len(parts) == 1 and not instructed:
        parts = re.split(r"(?<=[:：])", prompt, maxsplit=1)
    ends = {index for index in (0, len(parts) - 1) if _INSTRUCTION.search(parts[index])}
    ends = (ends or (set() if instructed else {0})) if len(parts) > 1 else set()
    said = [("user", part) for index, part in enumerate(parts) if index not in ends]
    return said, "\n".join(parts[index] for index in sorted(ends))


def _passed(messages: list[BaseMessage], system: str) -> tuple[list[tuple[str, str]], str]:
    """The messages themselves, with the instructions before or after them. Those may quote an earlier summary."""
    instructions = ""
    if messages[-1].type == "human" and (not system or _INSTRUCTION.search(messages[-1].text)):
        instructions, messages = messages[-1].text, messages[:-1]
    elif not system and _INSTRUCTION.search(messages[0].text) and "lc_source" not in messages[0].additional_kwargs:
        instructions, messages = messages[0].text, messages[1:]
    return [*_pasted(system)[0], *_pasted(instructions)[0], *_said(messages)], instructions


def _said(messages: list[BaseMessage]) -> Iterator[tuple[str, str]]:
    for message in messages:
        yield message.type, message.text
        for call in getattr(message, "tool_calls", ()):
            yield "call", f"{call['name']} {compact_json(call['args'])}"
