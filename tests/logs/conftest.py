import json

import pytest

from memory_core.errors import InputError
from memory_core.logs.reader import read_conversations


@pytest.fixture(scope="session")
def read():
    """Reads bytes, text, or data as JSON."""

    def read(source, name=""):
        text = source if isinstance(source, str | bytes) else json.dumps(source)
        return read_conversations(text.encode() if isinstance(text, str) else text, name)

    return read


@pytest.fixture(scope="session")
def script_of(read):
    def script_of(source, name=""):
        [conversation] = read(source, name).conversations
        return conversation.script

    return script_of


@pytest.fixture(scope="session")
def pairs_of(script_of):
    return lambda source, name="": [(turn.user, turn.assistant) for turn in script_of(source, name).turns]


@pytest.fixture(scope="session")
def refusal(read):
    def refusal(source, name=""):
        with pytest.raises(InputError) as caught:
            read(source, name)
        return str(caught.value)

    return refusal
