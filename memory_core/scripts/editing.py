"""A script as rows that a person can edit, and back."""

import re
from typing import Any

from memory_core.errors import InputError
from memory_core.scripts.readers import parse_script
from memory_core.scripts.script import Script

Rows = list[dict[Any, Any]]
SEPARATOR = " | "


def turn_rows(script: Script) -> Rows:
    return [
        {
            "turn": number,
            "user": turn.user,
            "assistant": turn.assistant or "",
            "tools": ", ".join(call.name for step in turn.steps for call in step.calls),
        }
        for number, turn in enumerate(script.turns, 1)
    ]


def fact_rows(script: Script) -> Rows:
    return [
        {
            "ask": fact.ask,
            "expect": SEPARATOR.join(fact.expect),
            "stale": SEPARATOR.join(fact.stale),
            "source": ", ".join(map(str, fact.source)),
        }
        for fact in script.facts
    ]


def _text(cell: Any) -> str:
    """An empty cell comes as None or NaN."""
    return cell if isinstance(cell, str) else ""


def edited(script: Script, title: str, system: str, turns: Rows, facts: Rows) -> Script:
    """Rows keep their first `turn` number, by which tool calls and facts follow them when others are removed."""
    originals = dict(enumerate(script.turns, 1))
    kept = [row for row in turns if row["turn"] in originals or _text(row["user"]) or _text(row["assistant"])]
    moved = {int(row["turn"]): place for place, row in enumerate(kept, 1) if row["turn"] in originals}
    new_turns = []
    for row in kept:
        old = originals.get(row["turn"])
        unanswered = "" if old and old.assistant == "" else None
        steps = [step.model_dump() for step in old.steps] if old else []
        new_turns.append(
            {"user": _text(row["user"]), "assistant": _text(row["assistant"]) or unanswered, "steps": steps}
        )
    new_facts = [
        {
            "ask": _text(row["ask"]),
            "expect": _alternatives(row["expect"]),
            "stale": _alternatives(row["stale"]),
            "source": _source(number, _text(row["source"]), moved),
        }
        for number, row in enumerate(facts, 1)
        if any(map(_text, row.values()))
    ]
    return parse_script(
        script.model_dump() | {"title": title, "system": system, "turns": new_turns, "facts": new_facts}
    )


def _alternatives(cell: Any) -> list[str]:
    return [part.strip() for part in _text(cell).split(SEPARATOR) if part.strip()]


def _source(fact: int, text: str, moved: dict[int, int]) -> list[int]:
    named = re.findall(r"[^\s,，;]+", text)
    if wrong := [word for word in named if not word.isdecimal() or int(word) not in moved]:
        raise InputError(f"Fact {fact} is said in turn {wrong[0]}, but no turn has that number.")
    return [moved[int(word)] for word in named]
