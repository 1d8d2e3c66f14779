"""Conversations from the files that people have, recognised by their content."""

from memory_core.errors import InputError
from memory_core.scripts.readers.json_text import load_json
from memory_core.scripts.readers.reading import MAX_BYTES, Conversation, Reading
from memory_core.scripts.readers.script_data import parse_script
from memory_core.scripts.readers.yaml_text import load_yaml

__all__ = ["MAX_BYTES", "Conversation", "Reading", "parse_script", "read_conversations"]


def read_conversations(data: bytes, name: str = "") -> Reading:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("This is not UTF-8 text. Save it as UTF-8.") from None
    documents = load_json(text) if text.lstrip().startswith("{") else load_yaml(text)
    return Reading("script", tuple(Conversation(n, parse_script(d)) for n, d in enumerate(documents, 1)))
