"""The scripts that ship with the app. All are model-written."""

from functools import cache
from pathlib import Path

from memory_core.logs.readers import read_conversations
from memory_core.logs.script import Script

NAMES = ("support", "trip-zh", "on-call", "requirements-zh", "tutor", "renovation", "coding")


@cache
def bundled(name: str) -> Script:
    path = Path(__file__).parent / "library" / f"{name}.yaml"
    script = read_conversations(path.read_bytes(), path.name).conversations[0].script
    assert script is not None
    return script
