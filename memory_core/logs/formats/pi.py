"""Handles what is particular to pi's sessions, which are otherwise read like Claude Code's transcripts."""

from typing import Any

from memory_core.logs.fields import as_text, mapping, mappings

_Line = dict[str, Any]

_ADDED_ENTRIES = ("branch_summary", "custom_message")
_ADDED_ROLES = ("bashExecution", "custom", "hookMessage")


def is_pi(lines: list[_Line]) -> bool:
    """Return whether the lines of one session open with pi's header."""
    return lines[0].get("type") == "session" and "cwd" in lines[0]


def as_message_line(line: _Line) -> _Line:
    """Rewrite a compaction, or an entry that pi sends in the user's name, as Claude Code writes such a message."""
    if line.get("type") == "compaction" and "summary" in line:
        return line | {"isCompactSummary": True, "message": {"role": "user", "content": line["summary"]}}
    message = mapping(line, "message")
    is_added = line.get("type") in _ADDED_ENTRIES or message.get("role") in _ADDED_ROLES
    if is_added and not message.get("excludeFromContext"):
        return line | {"isMeta": True, "message": {"role": "user", "content": "[automatic message]"}}
    return line


def newest_branch(lines: list[_Line]) -> set[str] | None:
    """Return the ids from the last entry back to the first, or None when the entries do not form such a tree."""
    parents = {as_text(line.get("id")): as_text(line["parentId"]) for line in lines if "parentId" in line}
    branch: set[str] = set()
    current = next(reversed(parents), "")
    while current in parents and current not in branch:
        branch.add(current)
        current = parents[current]
    return branch if branch and not current else None


def retained_tail(compaction: _Line) -> list[_Line]:
    """Return, as lines, the copies of the kept messages that a newer compaction holds."""
    return [as_message_line({"message": message}) for message in mappings(compaction.get("retainedTail"))]


def first_kept_place(compaction: _Line, place_by_id: dict[str, int]) -> int | None:
    """Return the index of the first line that stays in the requests after a compaction, or None if it names none.

    Args:
        compaction: The compaction's line. The first version of pi gave the index itself, and later ones give an id.
        place_by_id: The index of each of the session's lines, by its id.
    """
    if isinstance(place := compaction.get("firstKeptEntryIndex"), int):
        return place
    first_kept = as_text(compaction.get("firstKeptEntryId"))
    return place_by_id.get(first_kept) if first_kept else None
