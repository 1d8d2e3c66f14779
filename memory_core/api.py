"""Memory Lab from Python. The command line is a thin layer over this, and its flags are the keywords here."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from typing import Any, BinaryIO, Literal

from langchain_core.language_models import BaseChatModel

from memory_core.cli import inputs, tell
from memory_core.cli.outputs import check_output, write
from memory_core.cli.results import CompareResult, TuneResult, compared, tuned
from memory_core.lab.compare.comparison import DEFAULT_KEEP, Terms
from memory_core.lab.compare.local_run import rehearse_and_time, with_keep_all
from memory_core.lab.compare.plan import Plan
from memory_core.lab.compare.sweep import Sweep
from memory_core.lab.measure.prices import DEFAULT_MODEL
from memory_core.lab.measure.proxy_cache import as_sold_at
from memory_core.lab.models.local.terminal import download_and_load
from memory_core.lab.report.losses import quoting_words
from memory_core.lab.strategies.registry import AS_RAN, BASELINE
from memory_core.text.language import speaking

__all__ = ["CompareResult", "TuneResult", "compare", "tune"]

Path = str | PathLike[str]


def compare(
    source: Path | Sequence[Path],
    *,
    strategies: Iterable[str] | None = None,
    middleware: Mapping[str, Callable[[BaseChatModel], Any]] | None = None,
    baseline: str = "",
    require: str | Iterable[str] = (),
    checkpointer: str = "memory",
    model: str = "",
    summariser: str = "",
    base_url: str = "",
    replies: Literal["recorded", "live"] = "recorded",
    price_as: str = DEFAULT_MODEL,
    no_cache: bool = False,
    cache_lifetime: str | float | None = None,
    pauses: float = 0.0,
    volume: int | None = None,
    keep: float = DEFAULT_KEEP,
    window: int | None = None,
    conversation: int | str | None = None,
    facts: Literal["found", "given"] = "found",
    system: Path | None = None,
    tools: Path | None = None,
    columns: str | Mapping[str, Any] | None = None,
    against: Path | None = None,
    figures_only: bool = False,
    format: Literal["table", "json", "csv", "requests-csv", "html"] = "table",
    turns: bool = False,
    out: Path | BinaryIO | None = None,
    plugins: Iterable[Path] = (),
    lang: str = "en",
    progress: bool = False,
) -> CompareResult:
    """Replays conversations through several strategies, and says which to ship.

    `middleware` adds your own: each value is called with a summariser model, and gives a list of LangChain middleware.
    """
    plugins = list(plugins)
    with speaking(inputs.one_of("--lang", lang, ("en", "zh"))), inputs.plugins_in_use(plugins):
        inputs.one_of("--format", format, ("table", "json", "csv", "requests-csv", "html"))
        inputs.one_of("--replies", replies, ("recorded", "live"))
        inputs.check(keep, volume)
        check_output(out, source, system, tools, against, plugins)
        require = list(filter(None, [require] if isinstance(require, str) else require))
        which = ("sample" if require or against else 1) if conversation is None else conversation
        needs_usage = baseline.strip().lower() == AS_RAN
        log = inputs.read_log(source, which, system, tools, progress, figures_only, needs_usage, columns)
        baseline = BASELINE if needs_usage and not log.has_usage else baseline
        choices, today = inputs.line_up(strategies, middleware or {}, baseline)
        required = inputs.required(require, choices)
        chosen = inputs.model_of(model, base_url, summariser, checkpointer)
        choices, summariser = with_keep_all(choices, chosen), "" if chosen.local else summariser
        pricing = inputs.pricing_of(
            price_as, summariser, no_cache, window, pauses, cache_lifetime, progress, log.scripts.values()
        )
        pricing = as_sold_at(chosen.base_url, pricing)
        plan = Plan(
            log.scripts,
            choices,
            chosen,
            replies,
            checkpointer,
            log.sampled,
            log.to_find_facts(facts),
            pricing,
        )
        untried, earlier = inputs.untried(strategies, choices), inputs.prediction_at(against)
        terms = Terms(
            log.title, pricing, keep, volume, today, log.among, untried, log.caveats, earlier, not figures_only
        )
        if chosen.local:
            download_and_load(chosen.name, progress)
            if progress:
                tell(rehearse_and_time(plan))
        with speaking("en" if format == "json" else lang), compared(plan, terms, progress) as comparison:
            result = CompareResult(comparison, log.notes, lang, required)
            write(lambda: result.render(format, turns), out, format)
            if progress and format in ("csv", "json") and not figures_only:
                tell(quoting_words(comparison))
        return result


def tune(
    source: Path | Sequence[Path],
    *,
    keep: float = DEFAULT_KEEP,
    price_as: str = DEFAULT_MODEL,
    no_cache: bool = False,
    cache_lifetime: str | float | None = None,
    pauses: float = 0.0,
    volume: int | None = None,
    window: int | None = None,
    conversation: int | str = "all",
    facts: Literal["found", "given"] = "found",
    system: Path | None = None,
    tools: Path | None = None,
    columns: str | Mapping[str, Any] | None = None,
    figures_only: bool = False,
    format: Literal["table", "json"] = "table",
    out: Path | BinaryIO | None = None,
    plugins: Iterable[Path] = (),
    lang: str = "en",
    progress: bool = False,
) -> TuneResult:
    """Tries many settings of every strategy offline, and recommends the cheapest that remembers enough."""
    plugins = list(plugins)
    with speaking(inputs.one_of("--lang", lang, ("en", "zh"))), inputs.plugins_in_use(plugins):
        inputs.one_of("--format", format, ("table", "json"))
        inputs.check(keep, volume)
        check_output(out, source, system, tools, plugins)
        log = inputs.read_log(source, conversation, system, tools, progress, figures_only, columns=columns)
        pricing = inputs.pricing_of(
            price_as, "", no_cache, window, pauses, cache_lifetime, progress, log.scripts.values()
        )
        sweep = Sweep(log.scripts, log.sampled, log.to_find_facts(facts), pricing)
        terms = Terms(
            log.title, pricing, keep, volume, among=log.among, caveats=log.caveats, has_words=not figures_only
        )
        result = TuneResult(tuned(sweep, terms, progress), log.notes, lang)
        write(lambda: result.render(format), out, format)
        return result
