"""Finds facts to check in a conversation that has none of its own.

This package judges the strategies, so it shares no code with them or with the stand-in.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from memory_core.finder.passages import Passages
from memory_core.finder.proposal import estimate_proposal, propose_facts
from memory_core.finder.reused import reused_facts
from memory_core.finder.stated import stated_facts
from memory_core.finder.told import told_facts
from memory_core.logs.columns import parse_columns
from memory_core.logs.script import Fact, Script
from memory_core.logs.source import open_source

__all__ = ["estimate_proposal", "find_facts", "load_script", "propose_facts", "with_found_facts"]


def load_script(source: str | Path, conversation: int = 1, columns: str | Mapping[str, Any] | None = None) -> Script:
    """Read one conversation as a script. Raise InputError, which names the cause, if it cannot be read.

    Args:
        source: A bundled script's name, a file, a folder, a zip archive or a PostgreSQL URL.
        conversation: Which of its conversations to return, from 1.
        columns: What a table's columns hold, or which speaker is the user, as for --columns.
    """
    return open_source(source, columns=parse_columns(columns)).pick(conversation)


def find_facts(script: Script) -> tuple[Fact, ...]:
    """Return what the user stated, then what the agent told them, then what it reused, each in the log's order.

    Args:
        script: The conversation to search, as `load_script` returns it. Any facts that it has are ignored.
    """
    log = Passages(script)
    stated = stated_facts(log)
    reused = reused_facts(log, besides=stated)
    told = told_facts(log, besides=[*stated, *reused])
    return (*stated, *told, *reused)


def with_found_facts(script: Script) -> Script:
    """Return the script with facts found for it, unless it has some already or the user has reviewed it."""
    return script if script.facts or script.reviewed else script.model_copy(update={"facts": find_facts(script)})
