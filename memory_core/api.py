"""The Python API: `compare` and `tune`. The commands of the same names call these, with their flags as keywords."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, BinaryIO, Literal, get_args

from langchain_core.language_models import BaseChatModel

from memory_core.headless import inputs
from memory_core.headless.outputs import CompareFormat, PathName, TuneFormat, check_output, print_note, write_result
from memory_core.headless.results import CompareResult, TuneResult, run_sweep, running_comparison
from memory_core.lab.compare.comparison import DEFAULT_KEEP, Terms
from memory_core.lab.compare.local_run import rehearse_and_time, with_keep_all
from memory_core.lab.compare.plan import Plan
from memory_core.lab.compare.sweep import Sweep
from memory_core.lab.measure.prices import DEFAULT_MODEL
from memory_core.lab.measure.proxy_cache import with_cache_available_at
from memory_core.lab.models.local.terminal import download_and_load
from memory_core.lab.report.losses import quoting_words
from memory_core.lab.strategies.registry import AS_RAN, BASELINE
from memory_core.text.language import speaking

__all__ = ["CompareResult", "TuneResult", "compare", "tune"]


def compare(
    source: PathName | Sequence[PathName],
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
    system: PathName | None = None,
    tools: PathName | None = None,
    columns: str | Mapping[str, Any] | None = None,
    against: PathName | None = None,
    figures_only: bool = False,
    format: CompareFormat = "table",
    turns: bool = False,
    out: PathName | BinaryIO | None = None,
    plugins: Iterable[PathName] = (),
    lang: str = "en",
    progress: bool = False,
) -> CompareResult:
    """Replay conversations through several strategies, and say which to ship.

    Args:
        source: A bundled script's name, or files, folders, a zip or a LangGraph database.
        strategies: Strategies as NAME[:key=value,...]. The default is keep-all, trim, delete and summarize.
        middleware: Your own strategies, by name. Each function is called with a summariser model, and returns a list
            of LangChain middleware.
        baseline: What you run today, or "as-ran" to read it from the log. The default is keep-all.
        require: Strategies that must qualify. The result's `unmet` lists those that do not.
        checkpointer: Where replays save their threads: "memory", "sqlite", "postgres" or "cosmos".
        model: A model at `base_url`, "local" or "local:NAME". The default is the offline stand-in.
        summariser: A cheaper model for summaries.
        base_url: The model's endpoint. The default is OPENAI_BASE_URL, or OpenAI.
        replies: With "live", the model writes each reply in place of the recorded one.
        price_as: The model whose prices are used, or "log" for the log's own.
        no_cache: Whether to price without prompt caching.
        cache_lifetime: Seconds, or a text such as "5m". The default is the provider's.
        pauses: For a log without times, the share of turns that follow a break.
        volume: Conversations a month, for costs a month.
        keep: The share of facts, or of a set's conversations, that a strategy must keep to qualify.
        window: The context window in tokens. The default is the priced model's.
        conversation: A number from 1, "all" or "sample". The default is 1, or "sample" with `require` or `against`.
        facts: With "given", no facts are found for a conversation that has none.
        system: A file with the system prompt, for a log that lacks it.
        tools: A file with tool definitions, for a log that lacks them.
        columns: What a table's columns hold, or which speaker is the user.
        against: An earlier comparison's JSON, to check whether its saving came true.
        figures_only: Whether to leave out every word of the conversations.
        format: The format that is written to `out`.
        turns: Whether the table adds each turn, each fact and the assumptions.
        out: A path or a binary stream for the result. Without it, nothing is written.
        plugins: Python files that define your own strategies.
        lang: The language of results and errors, "en" or "zh".
        progress: Whether to print notes and a progress bar to standard error.

    Raises:
        InputError: If an argument or the source is bad. A run that fails is listed in the result's `failures` instead.
    """
    plugins = list(plugins)
    with speaking(inputs.checked_option("--lang", lang, ("en", "zh"))), inputs.plugins_in_use(plugins):
        inputs.checked_option("--format", format, get_args(CompareFormat))
        inputs.checked_option("--replies", replies, ("recorded", "live"))
        inputs.check_keep_and_volume(keep, volume)
        check_output(out, source, system, tools, against, plugins)
        require = [require] if isinstance(require, str) else require
        require = [name for name in require if name]
        if conversation is None:
            conversation = "sample" if require or against else 1
        needs_usage = baseline.strip().lower() == AS_RAN
        log = inputs.read_log(
            source,
            conversation,
            system,
            tools,
            print_notes=progress,
            figures_only=figures_only,
            needs_usage=needs_usage,
            columns=columns,
        )
        if needs_usage and not log.has_usage:
            baseline = BASELINE

        choices, baseline_index = inputs.strategies_to_compare(strategies, middleware or {}, baseline)
        required = inputs.required_indexes(require, choices)
        model_choice = inputs.read_model(model, base_url, summariser, checkpointer)
        choices = with_keep_all(choices, model_choice)
        pricing = inputs.read_pricing(
            price_as,
            summariser="" if model_choice.local else summariser,
            no_cache=no_cache,
            window=window,
            pauses=pauses,
            cache_lifetime=cache_lifetime,
            scripts=log.scripts.values(),
            print_notes=progress,
        )
        pricing = with_cache_available_at(model_choice.base_url, pricing)
        needing_facts = log.numbers_needing_facts(facts)
        plan = Plan(log.scripts, choices, model_choice, replies, checkpointer, log.sampled, needing_facts, pricing)
        untried = inputs.untried_strategies(choices) if strategies is None else ()
        prediction = inputs.read_prediction(against)
        has_words = not figures_only
        terms = Terms(
            log.title, pricing, keep, volume, baseline_index, log.among, untried, log.caveats, prediction, has_words
        )

        if model_choice.local:
            download_and_load(model_choice.name, progress)
            if progress:
                print_note(rehearse_and_time(plan))
        # JSON is the same in every language, the errors of failed runs included.
        with speaking("en" if format == "json" else lang), running_comparison(plan, terms, progress) as comparison:
            result = CompareResult(comparison, log.notes, lang, required)
            write_result(lambda: result.render(format, turns), out, format)
            if progress and format in ("csv", "json") and not figures_only:
                print_note(quoting_words(comparison))
        return result


def tune(
    source: PathName | Sequence[PathName],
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
    system: PathName | None = None,
    tools: PathName | None = None,
    columns: str | Mapping[str, Any] | None = None,
    figures_only: bool = False,
    format: TuneFormat = "table",
    out: PathName | BinaryIO | None = None,
    plugins: Iterable[PathName] = (),
    lang: str = "en",
    progress: bool = False,
) -> TuneResult:
    """Try many settings of every strategy offline, and recommend the cheapest that remembers enough.

    Args:
        source: A bundled script's name, or files, folders, a zip or a LangGraph database.
        keep: The share of facts, or of a set's conversations, that a setting must keep to qualify.
        price_as: The model whose prices are used, or "log" for the log's own.
        no_cache: Whether to price without prompt caching.
        cache_lifetime: Seconds, or a text such as "5m". The default is the provider's.
        pauses: For a log without times, the share of turns that follow a break.
        volume: Conversations a month, for costs a month.
        window: The context window in tokens. The default is the priced model's.
        conversation: A number from 1, "all" or "sample".
        facts: With "given", no facts are found for a conversation that has none.
        system: A file with the system prompt, for a log that lacks it.
        tools: A file with tool definitions, for a log that lacks them.
        columns: What a table's columns hold, or which speaker is the user.
        figures_only: Whether to leave out every word of the conversations.
        format: The format that is written to `out`.
        out: A path or a binary stream for the result. Without it, nothing is written.
        plugins: Python files that define your own strategies, which are tuned too.
        lang: The language of results and errors, "en" or "zh".
        progress: Whether to print notes and a progress bar to standard error.

    Raises:
        InputError: If an argument or the source is bad. A run that fails is listed in the result's `failures` instead.
    """
    plugins = list(plugins)
    with speaking(inputs.checked_option("--lang", lang, ("en", "zh"))), inputs.plugins_in_use(plugins):
        inputs.checked_option("--format", format, get_args(TuneFormat))
        inputs.check_keep_and_volume(keep, volume)
        check_output(out, source, system, tools, plugins)
        log = inputs.read_log(
            source, conversation, system, tools, print_notes=progress, figures_only=figures_only, columns=columns
        )
        pricing = inputs.read_pricing(
            price_as,
            no_cache=no_cache,
            window=window,
            pauses=pauses,
            cache_lifetime=cache_lifetime,
            scripts=log.scripts.values(),
            print_notes=progress,
        )
        sweep = Sweep(log.scripts, log.sampled, log.numbers_needing_facts(facts), pricing)
        terms = Terms(
            log.title, pricing, keep, volume, among=log.among, caveats=log.caveats, has_words=not figures_only
        )
        result = TuneResult(run_sweep(sweep, terms, progress), log.notes, lang)
        write_result(lambda: result.render(format), out, format)
        return result
