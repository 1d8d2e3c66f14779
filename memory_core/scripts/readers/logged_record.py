"""A record that holds a list of messages, perhaps with a system prompt, tools and the response."""

from typing import Any

from memory_core.scripts.readers.content import add_content
from memory_core.scripts.readers.messages import add_messages, format_of, is_message
from memory_core.scripts.readers.transcript import Transcript

_LIST_KEYS = ("messages", "conversations", "conversation")
_SYSTEM_KEYS = ("system", "system_prompt", "instructions")
_TOOL_KEYS = ("tools", "functions")
_WRAPPER_KEYS = ("request", "body", "response", "values", "data")


class LoggedRecord:
    def __init__(self, record: object) -> None:
        fields: dict[str, Any] = record if isinstance(record, dict) else {"messages": record}
        fields = {key.strip().lower(): value for key, value in fields.items()}
        for key in _WRAPPER_KEYS:
            if isinstance(fields.get(key), dict):
                fields = fields.pop(key) | fields
        # A message is no record, even when its content lists people with a "role".
        keys = (*_LIST_KEYS, *(() if "role" in fields else fields))
        lists = [key for key in keys if _holds_messages(fields.get(key))]
        self.messages: list[Any] = fields.pop(lists[0]) if lists else []
        match fields.get("choices"):
            case [{"message": dict(reply)}] if lists:
                self.messages = [*self.messages, reply]
                del fields["choices"]
        self.fields = fields

    @property
    def format(self) -> str:
        name = format_of(self.messages)
        return "Anthropic messages" if name == "OpenAI messages" and "system" in self.fields else name

    @property
    def other_fields(self) -> list[str]:
        used = ("title", *_SYSTEM_KEYS, *_TOOL_KEYS)
        return [key for key, value in self.fields.items() if key not in used and value is not None]

    def transcript(self) -> Transcript:
        transcript = Transcript(self.fields.get("title"))
        for key in _SYSTEM_KEYS:
            add_content(transcript, "system", self.fields.get(key))
        for key in _TOOL_KEYS:
            transcript.offer(self.fields.get(key))
        add_messages(transcript, self.messages)
        return transcript


def _holds_messages(value: object) -> bool:
    return isinstance(value, list) and any(map(is_message, value[:100]))
