"""Facts for a conversation that has none of its own, found in its log.

This package judges the strategies, so it shares no code with them or with the stand-in.
"""

from memory_core.finder.passages import Passages
from memory_core.finder.proposal import estimate_proposal, propose_facts
from memory_core.finder.reused import reused_facts
from memory_core.finder.stated import stated_facts, told_facts
from memory_core.logs.script import Fact, Script

__all__ = ["estimate_proposal", "find_facts", "propose_facts", "with_found_facts"]


def find_facts(script: Script) -> tuple[Fact, ...]:
    """What the user stated, what the agent told them, then what it reused, each in the order of the log."""
    log = Passages(script)
    stated = stated_facts(log)
    reused = reused_facts(log, besides=stated)
    return (*stated, *told_facts(log, besides=[*stated, *reused]), *reused)


def with_found_facts(script: Script) -> Script:
    return script if script.facts or script.reviewed else script.model_copy(update={"facts": find_facts(script)})
