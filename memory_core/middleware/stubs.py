"""The stubs that Condense sends in place of shelved text."""

import re
from functools import lru_cache
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage

from memory_core.middleware.blocks import THINKING_BLOCKS, blocks_of, readable

LOOK_UP = "look_up_shelved"
ANY_STUB = re.compile(r"\[Shelved\b(?:[^\]\n]{0,40}?\brefs? \d+)?")
LONG_ARGUMENT = 200
"""A string in a call's arguments gets a stub when it has more characters than this."""
LONG_REMARK = 400
"""The text beside a call gets a stub when it has more characters than this."""
PREVIEW, PASTE_PREVIEW = 60, 300
"""The most characters of its text that a stub shows, and the same for each end of a user's long message."""
SENTENCE_END = re.compile(r"[.!?](?=\s)|[。！？]|(?=\n)")


def stub_of(message: AnyMessage, ref: int, tokens: int, description: str = "") -> AnyMessage:
    """Return a copy of the message with stubs in place of its long texts.

    Args:
        message: The message to shorten.
        ref: The number that looks the message up.
        tokens: The size of the whole message.
        description: A line to show in place of the text's opening.
    """
    text = readable(message)
    if message.type == "ai":
        return reply_stub(message, ref, description)
    if message.type == "human":
        # A question may stand at either end of a long paste.
        ends = f"It begins: {opening(text, PASTE_PREVIEW)}… It ends: …{closing(text, PASTE_PREVIEW)}"
        stub = stub_text(f"message of {tokens} tokens", ref, text, description or ends)
    elif message.name == LOOK_UP:
        stub = "[Shelved. Look it up again.]"
    else:
        stub = stub_text(f"result of {tokens} tokens", ref, text, description)
    return message.model_copy(update={"content": stub})


def reply_stub(reply: AIMessage, ref: int, description: str) -> AIMessage:
    """Shorten a reply's text and its calls' arguments. The calls themselves and signed thinking stay."""
    text = readable(reply)
    if not reply.tool_calls or len(text) > LONG_REMARK:
        text = stub_text("reply", ref, text, description)
    calls = [call | {"args": argument_stubs(call["args"], ref)} for call in reply.tool_calls]
    # OpenAI holds its reasoning by id, and refuses it without the items that followed it.
    thinking = [block for block in blocks_of(reply, THINKING_BLOCKS) if "id" not in block]
    blocks = [*thinking, *([{"type": "text", "text": text}] if text else [])]
    return reply.model_copy(update={"content": blocks if thinking else text, "tool_calls": calls})


def argument_stubs(value: Any, ref: int) -> Any:
    """Replace each long string within an argument by a stub, so that lists and objects keep their types."""
    if isinstance(value, dict):
        return {name: argument_stubs(item, ref) for name, item in value.items()}
    if isinstance(value, list):
        return [argument_stubs(item, ref) for item in value]
    return stub_text("argument", ref, value) if isinstance(value, str) and len(value) > LONG_ARGUMENT else value


def stub_text(kind: str, ref: int, text: str, description: str = "") -> str:
    """Write one stub, which shows the description or else how the text begins."""
    return f"[Shelved {kind}, ref {ref}. {description or f'It begins: {opening(text, PREVIEW)}…'}]"


def opening(text: str, length: int) -> str:
    """Return up to `length` characters from the start, so that no word or number is shown in part."""
    start = text.lstrip()[: length + 1]
    if len(start) <= length:
        return start
    sentence_ends = [match.end() for match in SENTENCE_END.finditer(start) if length // 3 <= match.end() <= length]
    if sentence_ends:
        return start[: sentence_ends[-1]]
    return re.sub(r"(?:[\w@.+-]+(?: \d+)*|.)\Z", "", start, flags=re.ASCII | re.DOTALL).rstrip()


def closing(text: str, length: int) -> str:
    """Return up to `length` characters from the end, starting at a sentence or else at a word."""
    end = text.rstrip()[-length:]
    first_end = SENTENCE_END.search(end[:-1]) or re.match(r"[!-~]*(?: \d+)*", end)
    return end[first_end.end() if first_end else 0 :].lstrip()


@lru_cache(maxsize=8192)  # A long history sends hundreds in every request. They hold only numbers.
def range_note(first: int, last: int, role: type[AIMessage | HumanMessage] = HumanMessage) -> AnyMessage:
    """Return the note that stands for all the messages from ref `first` to ref `last`."""
    which = f"refs {first} to {last}" if last > first else f"ref {first}"
    return role(f"[Shelved here, to be looked up: {which}.]", additional_kwargs={"lc_source": "note"})
