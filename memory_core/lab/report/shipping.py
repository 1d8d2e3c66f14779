"""Gives the code of a strategy as a comparison replayed and priced it, and the command that prints that code."""

import shlex
from pathlib import Path

from memory_core.lab.compare.candidate import Candidate
from memory_core.lab.measure.prices import DEFAULT_MODEL, TYPED
from memory_core.lab.report.code import export_code
from memory_core.lab.strategies.built_in import BUILT_IN_NAMES
from memory_core.lab.strategies.registry import is_known, plugin_paths
from memory_core.logs.script import duration_text
from memory_core.records.record import OFFLINE, is_local


def _models(candidate: Candidate) -> tuple[str, str]:
    """Return the agent's and the summariser's models. For a free model, they are those that it is priced as."""
    setup, priced = candidate.setup, candidate.pricing
    if setup.model != OFFLINE and not is_local(setup.model):
        return setup.model, setup.summariser
    agent, summariser = (
        DEFAULT_MODEL if price.model == TYPED else price.model for price in (priced.agent, priced.summariser)
    )
    return agent, summariser


def code_of(candidate: Candidate, checkpointer: str) -> str:
    """Return the code of an agent with this strategy and kind of checkpointer. With "", only the middleware."""
    model, summariser = _models(candidate)
    return export_code(
        candidate.as_replayed,
        checkpointer or "sqlite",
        candidate.run.script.system,
        model,
        summariser,
        candidate.setup.provider,
        middleware_only=not checkpointer,
        pricing=candidate.pricing,
    )


def export_command(candidate: Candidate) -> str:
    """Return the command that prints a strategy's code, or "" for a user's own middleware."""
    if not is_known(candidate.strategy):
        return ""
    (model, summariser), pricing = _models(candidate), candidate.pricing
    words = ["memory-lab", "export", "--strategy", candidate.as_replayed.spec, "--model", model]
    words += ["--summariser", summariser] if summariser != model else []
    if not pricing.caching:
        words.append("--no-cache")
    elif (cache := pricing.agent.cache).lifetime not in (None, cache.usual_lifetime):
        words += ["--cache-lifetime", duration_text(cache.lifetime or 0)]
    plugins_used = set(candidate.strategy.split("+")) - BUILT_IN_NAMES
    if plugins_used:
        words += [word for path in plugin_paths() for word in ("--plugin", Path(path).name)]
    return shlex.join(words)
