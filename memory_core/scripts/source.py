"""The conversations to compare, from a bundled name, a file or the browser."""

from dataclasses import dataclass
from pathlib import Path

from memory_core.clean_text import well_formed
from memory_core.errors import InputError
from memory_core.scripts.bundled import NAMES, bundled
from memory_core.scripts.readers import MAX_BYTES, Conversation, Reading, read_conversations
from memory_core.scripts.script import Script


@dataclass(frozen=True)
class Source:
    title: str
    reading: Reading

    @property
    def scripts(self) -> dict[int, Script]:
        """By their place in the file, without the records that could not be read."""
        return {found.number: found.script for found in self.reading.conversations if found.script}

    def pick(self, number: int) -> Script:
        conversations = self.reading.conversations
        if not 1 <= number <= len(conversations):
            raise InputError(f"There is no conversation {number}: the file holds {len(conversations)}.")
        if number not in self.scripts:
            raise InputError(f"Conversation {number} cannot be read: {conversations[number - 1].error}")
        return self.scripts[number]

    def notes(self, only: int | None = None) -> list[str]:
        """Everything that reading left out."""
        notes = [f"Left out: {', '.join(self.reading.left_out)}."] if self.reading.left_out else []
        for found in self.reading.conversations:
            if found.error and only is None:
                notes.append(f"Conversation {found.number} was skipped: {found.error}")
            if found.left_out and only in (None, found.number):
                notes.append(f"Conversation {found.number}, left out: {', '.join(found.left_out)}.")
        return notes


def source_of(script: Script) -> Source:
    return Source(script.title or "Untitled", Reading("script", (Conversation(1, script),)))


def read_source(data: bytes, name: str) -> Source:
    reading = read_conversations(data, name)
    only = reading.conversations[0].script if len(reading.conversations) == 1 else None
    return Source((only.title if only else "") or well_formed(name) or "Pasted text", reading)


def open_source(name: str) -> Source:
    path = Path(name)
    if name in NAMES and not path.is_file():
        return source_of(bundled(name))
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}. The bundled scripts are {', '.join(NAMES)}.") from None
    return read_source(data, path.name)
