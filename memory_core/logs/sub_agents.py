"""Decides what becomes of a sub-agent's own transcript: it is read when it is all there is, and otherwise skipped."""

from dataclasses import replace

from memory_core.logs.reading import Contents, Conversation, MessageLog
from memory_core.logs.refusals import only_a_sub_agent
from memory_core.text.language import _


class SubAgentLog(MessageLog):
    """Marks the transcript of an agent that another agent started."""


def has_own_conversation(contents: Contents) -> bool:
    """Return whether a file holds anything readable that is not a sub-agent's."""
    readable = (item for item in contents.items if isinstance(item, MessageLog) or item.script)
    return not contents.is_guess and not all(isinstance(item, SubAgentLog) for item in readable)


def skip_sub_agents(contents: Contents) -> None:
    """Replace each sub-agent's log with the reason why it is not among the user's conversations."""
    refusal = Conversation(0, None, str(only_a_sub_agent()))
    contents.items = [refusal if isinstance(item, SubAgentLog) else item for item in contents.items]


def keep_sub_agents(contents: Contents) -> None:
    """Make each sub-agent's log a conversation of its own, which says whose it is."""
    warning = _("It is a sub-agent's transcript, so its user is the agent that started it.")
    contents.items = [
        replace(item, is_whole=True, warnings=(*item.warnings, warning)) if isinstance(item, SubAgentLog) else item
        for item in contents.items
    ]
