"""How the stand-in summarises: it finds the conversation in a prompt, and extracts the sentences with most detail.

Sentences are judged by their shape (digits, capitals, cue words), never by which name or number they hold.
"""

import heapq
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from xml.sax.saxutils import unescape

from langchain_core.messages import BaseMessage

from memory_core.lab.stand_in.phrases import is_own_reply
from memory_core.middleware.tokens import compact_json, count_text
from memory_core.text.cleaning import shorten
from memory_core.text.matching import UNSPACED, sentences

_QUESTION = re.compile(
    r"[?？]\s*$|^(?:please )?(?:remind|tell) me\b|什么|多少|哪(?!怕)|吗|是谁|几[岁点号]"
    r"|^(?:whats?|who|where|when|which|why|how|(?:do|did|am|can) (?:i|you)|is my)\b(?!.*[.!]$)"
    r"|^(?:what|who|where|when|which|why|how)(?:['’]s| is| are| was| do| does| did)\b",
    re.IGNORECASE,
)
_SPEAKER = re.compile(r"(User|Assistant|Tool|Call|Note): ")
_WEIGHT = {"User": 3.0, "Assistant": 1.0, "Tool": 1.0, "Call": 0.5, "Note": 3.0}
_DETAIL = re.compile(r"[\w@.:/-]*[\d@][\w@.:/-]*(?<![.:])|(?<=[a-z,] )[A-Z][a-z]+", re.ASCII)
_LASTING = re.compile(
    r"\b(my|our|i am|i'm|always|never|must|only|don't|do not|can't|prefer|remember|actually|instead)\b"
    r"|我|一定|必须|不要|不能|别|只|记住|以后|改",
    re.IGNORECASE,
)
_PIECE = re.compile(rf"[{UNSPACED}]|\d{{1,3}}|[^\W\d_{UNSPACED}]{{1,7}}|[^\w\s]{{1,2}}|_")


@dataclass(frozen=True)
class _Sentence:
    line: str
    weight: float
    details: frozenset[str]
    lasting: bool
    length: int

    def worth(self, known: set[str]) -> float:
        return self.weight * (0.1 + min(len(self.details - known), 3) + 1.5 * self.lasting) / (self.length + 8)


def summarise(conversation: str, max_tokens: int) -> str:
    candidates = _candidates(conversation)
    known: set[str] = set()
    queue = [(-sentence.worth(known), index) for index, sentence in enumerate(candidates)]
    heapq.heapify(queue)
    chosen: list[int] = []
    room = max_tokens
    while queue:
        promised, index = heapq.heappop(queue)
        sentence = candidates[index]
        if sentence.length > room:
            continue
        if sentence.worth(known) < -promised:  # A chosen sentence has covered some of its details.
            heapq.heappush(queue, (-sentence.worth(known), index))
            continue
        chosen.append(index)
        known |= sentence.details
        room -= sentence.length
    while chosen:
        summary = "\n".join(candidates[index].line for index in sorted(chosen))
        if count_text(summary) <= max_tokens:
            return summary
        chosen.pop()
    return "(No detail fitted.)"


def _candidates(conversation: str) -> list[_Sentence]:
    found: dict[str, _Sentence] = {}
    speaker, own = "User", False
    for line in conversation.splitlines():
        if label := _SPEAKER.match(line):
            speaker, line = label[1], line[label.end() :]
            own = speaker == "Assistant" and is_own_reply(line)  # Its quotes would bring back what was dropped.
        for whole in () if own else sentences(line):
            text = shorten(whole, 400)
            labelled = f"{speaker}: {text}"
            found[labelled] = _Sentence(
                labelled,
                _WEIGHT[speaker] * (0.3 if is_question(text) else 1),
                frozenset(_DETAIL.findall(text)),
                speaker == "User" and _LASTING.search(text) is not None,
                len(_PIECE.findall(labelled)) + 1,
            )
    return list(found.values())


def is_question(sentence: str) -> bool:
    return _QUESTION.search(sentence) is not None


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
