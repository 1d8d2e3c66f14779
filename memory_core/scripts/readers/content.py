"""A message's content: text, or the blocks of OpenAI, Anthropic and LangChain."""

from typing import Any

from memory_core.scripts.readers.reading import quoted
from memory_core.scripts.readers.roles import role_of
from memory_core.scripts.readers.transcript import Transcript
from memory_core.scripts.script import json_text

_TEXT = ("text", "input_text", "output_text", "refusal", "audio_transcription")
_KINDS = {
    "image": "image(s)",
    "audio": "audio clip(s)",
    "thinking": "thinking block(s)",
    "reasoning": "thinking block(s)",
    "file": "attachment(s)",
    "document": "attachment(s)",
}


def add_content(transcript: Transcript, speaker: object, content: Any, call_id: str = "") -> None:
    """Adds the blocks in order, because one message can hold calls, their results and the reply."""
    if role_of(speaker) == "tool":
        transcript.say("tool", _result_text(transcript, content), call_id)
        return
    blocks = content if isinstance(content, list) else [content]
    waiting: list[Any] = []
    for block in blocks:
        kind = block_type(block)
        if kind == "tool_result":
            add_content(transcript, "tool", block.get("content"), block.get("tool_use_id") or "")
        elif kind in ("tool_use", "tool_call"):
            if text := _text(transcript, waiting):
                transcript.say(speaker, text)
            waiting = []
            transcript.call(block.get("name"), block.get("input", block.get("args")), block.get("id") or "")
        else:
            waiting.append(block)
    if waiting or not blocks:
        text = _text(transcript, waiting)
        only_media = not text.strip() and any(block_type(block) not in ("", *_TEXT) for block in waiting)
        if not only_media:
            transcript.say(speaker, text)
        elif role_of(speaker) == "user":
            # Without a stand-in the turn would vanish, and its reply would join the one before.
            transcript.say(speaker, "[attachment]")


def _result_text(transcript: Transcript, content: Any) -> str:
    """A result is blocks or the tool's own data, which may well have a "type" too."""
    if isinstance(content, list) and any(block_type(b) in (*_TEXT, "image", "image_url") for b in content):
        return _text(transcript, content)
    return "" if content is None else json_text(content)


def _text(transcript: Transcript, blocks: list[Any]) -> str:
    texts = []
    for block in blocks:
        kind = block_type(block)
        if kind in _TEXT:
            texts.append(block.get("text") or block.get("refusal") or "")
        elif kind:
            things = (thing for word, thing in _KINDS.items() if word in kind)
            transcript.left_out[next(things, f"block(s) of type {quoted(kind)}")] += 1
        elif block is not None:
            texts.append(json_text(block))
    return "\n\n".join(filter(None, texts))


def block_type(block: object) -> str:
    return str(block.get("type") or block.get("content_type") or "") if isinstance(block, dict) else ""
