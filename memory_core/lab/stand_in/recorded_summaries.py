"""Summaries that a real model wrote for the bundled scripts, played back as their recorded replies are.

The files in summaries/ hold one for each request that Summarize makes at its default settings. The model saw that
request and nothing else, and its first attempt was kept. docs/development.md says how to record them again.
"""

import json
from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from pathlib import Path

import yaml
from langchain_core.messages import BaseMessage

FOLDER = Path(__file__).parent / "summaries"


def request_digest(request: Sequence[BaseMessage]) -> str:
    """Return a hash that changes when any role or character of the request does."""
    return sha256(json.dumps([(message.type, message.text) for message in request]).encode()).hexdigest()


@cache
def summaries_by_digest() -> dict[str, str]:
    """Read every recorded summary, keyed by the digest of the request that it answers."""
    files = (yaml.safe_load(path.read_bytes()) for path in sorted(FOLDER.glob("*.yaml")))
    return {entry["request"]: entry["summary"] for entries in files for entry in entries}


def recorded_summary(request: Sequence[BaseMessage]) -> str | None:
    """Return the summary that was written for exactly this request, or None if there is none."""
    return summaries_by_digest().get(request_digest(request))
