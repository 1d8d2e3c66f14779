"""The commands and their flags. Each command imports what it needs when it runs, so that --help is instant."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any, Literal

import typer

from memory_core.cli.help_text import TranslatedCommand, TranslatedGroup
from memory_core.errors import LabError
from memory_core.headless.outputs import CompareFormat, TuneFormat, check_output, print_note, write_result
from memory_core.text.language import N_, _, listed, speaking

HELP_FLAGS = ["-h", "--help"]
# Exit codes, beside 1 for a failure and 2 for bad input.
REQUIREMENT_NOT_MET = 3
INTERRUPTED = 130

app = typer.Typer(
    cls=TranslatedGroup,
    help=N_("Shows how an LLM agent remembers, and which memory strategy to ship. With no command, serves the app."),
    context_settings={"help_option_names": HELP_FLAGS},
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

# The arguments and flags that several commands share.
Sources = Annotated[
    list[str],
    typer.Argument(
        metavar="SOURCE...", help=N_("A bundled script's name, files, a folder, a zip or a LangGraph database.")
    ),
]
Plugins = Annotated[
    list[Path] | None,
    typer.Option("--plugin", metavar="FILE", help=N_("A Python file with your own strategy. Repeatable.")),
]
Summariser = Annotated[str, typer.Option(metavar="NAME", help=N_("A cheaper model for summaries."))]
BaseUrl = Annotated[str, typer.Option(metavar="URL", help=N_("Default: OPENAI_BASE_URL, or OpenAI."))]
PriceAs = Annotated[
    str, typer.Option(metavar="MODEL", help=N_("The model whose prices are used, or log for the log's own."))
]
NoCache = Annotated[bool, typer.Option("--no-cache", help=N_("Price without prompt caching."))]
Lifetime = Annotated[str | None, typer.Option(metavar="TIME", help=N_("Such as 5m or 1h. Default: the provider's."))]
Pauses = Annotated[float, typer.Option(metavar="SHARE", help=N_("For a log without times: turns that follow a break."))]
Volume = Annotated[int | None, typer.Option(metavar="N", help=N_("Conversations a month, for costs a month."))]
Keep = Annotated[
    float, typer.Option(metavar="SHARE", help=N_("The share of facts, or of a set's conversations, to keep: 0 to 1."))
]
Window = Annotated[
    int | None, typer.Option(min=1, metavar="N", help=N_("Context window in tokens. Default: the model's."))
]
Conversation = Annotated[
    str | None, typer.Option(metavar="N|all|sample", help=N_("For a source that holds several, from 1."))
]
Facts = Annotated[
    Literal["found", "given"], typer.Option(help=N_("With given, none are found for a log that has none."))
]
System = Annotated[Path | None, typer.Option(metavar="FILE", help=N_("The system prompt, for a log that lacks it."))]
Tools = Annotated[Path | None, typer.Option(metavar="FILE", help=N_("Tool definitions, for a log that lacks them."))]
ColumnChoice = Annotated[
    str | None,
    typer.Option(
        metavar="KEY=VALUE,...",
        help=N_("A table's columns, as user=question,assistant=answer,id=chat, or who the user is, as user=Ana."),
    ),
]
FiguresOnly = Annotated[bool, typer.Option("--figures-only", help=N_("Leave out every word of the conversations."))]
Out = Annotated[Path | None, typer.Option(dir_okay=False, metavar="FILE", help=N_("Write the result to this file."))]
Lang = Annotated[Literal["en", "zh"], typer.Option(help=N_("The language of results, errors and this help."))]
CHECKPOINTER_OPTION = typer.Option(help=N_("Where threads are saved."))


@app.command(
    cls=TranslatedCommand,
    help=N_("Serve the app. Further flags go to Streamlit."),
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
)
def serve(
    context: typer.Context,
    plugin: Plugins = None,
    lang: Annotated[
        Literal["en", "zh"], typer.Option(help=N_("For errors and this help. Pages follow the browser."))
    ] = "en",
) -> None:
    if plugin:
        from memory_core.lab.strategies.registry import load_plugins, strategies, use_plugins

        use_plugins(load_plugins(plugin))
        strategies()  # Raises if two have the same name, so that the command ends before any page meets that.
    from streamlit.web import cli as streamlit_cli

    package = Path(__file__).parents[1]
    # A wheel holds the pages inside the package, and a checkout holds them beside it.
    site = package / "site" if (package / "site").is_dir() else package.parent
    streamlit_cli.main(["run", str(site / "app.py"), *context.args], prog_name="streamlit")


@app.command(cls=TranslatedCommand, help=N_("Replay a conversation through several strategies, and say which to ship."))
def compare(
    source: Sources,
    strategies: Annotated[
        list[str] | None,
        typer.Option(
            "--strategy",
            metavar="SPEC",
            help=N_("NAME[:key=value,...]; + stacks them. Repeatable. Default: keep-all, trim, delete, summarize."),
        ),
    ] = None,
    baseline: Annotated[
        str,
        typer.Option(
            metavar="SPEC", help=N_("What you run today, or as-ran to read it from the log. Default: keep-all.")
        ),
    ] = "",
    require: Annotated[list[str] | None, typer.Option(metavar="NAME", help=N_("Exit 3 if it misses the bar."))] = None,
    checkpointer: Annotated[Literal["memory", "sqlite", "postgres", "cosmos"], CHECKPOINTER_OPTION] = "memory",
    model: Annotated[
        str,
        typer.Option(
            metavar="NAME", help=N_("local, local:NAME, or a name at --base-url. Default: the offline stand-in.")
        ),
    ] = "",
    summariser: Summariser = "",
    base_url: BaseUrl = "",
    replies: Annotated[
        Literal["recorded", "live"], typer.Option(help=N_("With live, the model writes each reply."))
    ] = "recorded",
    price_as: PriceAs = "gpt-6-luna",
    no_cache: NoCache = False,
    cache_lifetime: Lifetime = None,
    pauses: Pauses = 0.0,
    volume: Volume = None,
    keep: Keep = 0.9,
    window: Window = None,
    conversation: Conversation = None,
    facts: Facts = "found",
    system: System = None,
    tools: Tools = None,
    columns: ColumnChoice = None,
    against: Annotated[
        Path | None, typer.Option(metavar="FILE", help=N_("An earlier comparison's JSON: did its saving come true?"))
    ] = None,
    figures_only: FiguresOnly = False,
    format: CompareFormat = "table",
    turns: Annotated[bool, typer.Option("--turns", help=N_("Add each turn, each fact and the assumptions."))] = False,
    out: Out = None,
    plugins: Plugins = None,
    lang: Lang = "en",
) -> None:
    flags = _api_keywords(locals() | {"strategies": strategies or None, "require": require or ()})
    api = _import_api()
    is_paid = model.partition(":")[0] not in ("", "offline", "local")
    with _stopping_replays(lang, is_paid):
        result = api.compare(**flags)
        if result.failures:
            raise LabError("\n".join(result.failures))
        if result.unmet:
            print_note(_("Required, but not shown to meet the bar: {names}.", names=listed(result.unmet)))
            raise typer.Exit(REQUIREMENT_NOT_MET)


@app.command(
    cls=TranslatedCommand,
    help=N_("Try many settings of every strategy offline, and recommend the cheapest that remembers enough."),
)
def tune(
    source: Sources,
    keep: Keep = 0.9,
    price_as: PriceAs = "gpt-6-luna",
    no_cache: NoCache = False,
    cache_lifetime: Lifetime = None,
    pauses: Pauses = 0.0,
    volume: Volume = None,
    window: Window = None,
    conversation: Conversation = "all",
    facts: Facts = "found",
    system: System = None,
    tools: Tools = None,
    columns: ColumnChoice = None,
    figures_only: FiguresOnly = False,
    format: TuneFormat = "table",
    out: Out = None,
    plugins: Plugins = None,
    lang: Lang = "en",
) -> None:
    flags = _api_keywords(locals())
    api = _import_api()
    with _stopping_replays(lang):
        if failures := api.tune(**flags).failures:
            raise LabError("\n".join(failures))


@app.command(
    cls=TranslatedCommand,
    help=N_("Print any readable conversation file as a script. Several conversations become several YAML documents."),
)
def convert(
    source: Sources,
    conversation: Conversation = "all",
    system: System = None,
    tools: Tools = None,
    columns: ColumnChoice = None,
    out: Out = None,
    plugin: Plugins = None,
    lang: Lang = "en",
) -> None:
    from memory_core.headless.inputs import plugins_in_use, read_log

    with speaking(lang), plugins_in_use(plugin):
        check_output(out or sys.stdout.buffer, source, system, tools, plugin)
        log = read_log(source, conversation or "all", system, tools, print_notes=True, columns=columns)
        write_result(lambda: log.source.to_yaml(log.scripts), out or sys.stdout.buffer)


@app.command(cls=TranslatedCommand, help=N_("Print the Python code of an agent with this strategy."))
def export(
    strategy: Annotated[str, typer.Option(metavar="SPEC", help=N_("NAME[:key=value,...], or several joined by +."))],
    middleware_only: Annotated[
        bool, typer.Option("--middleware-only", help=N_("Just the class, and the line to paste."))
    ] = False,
    checkpointer: Annotated[Literal["memory", "sqlite", "postgres"], CHECKPOINTER_OPTION] = "sqlite",
    model: Annotated[str, typer.Option(metavar="NAME", help=N_("The model that the code names."))] = "gpt-6-luna",
    summariser: Summariser = "",
    no_cache: NoCache = False,
    cache_lifetime: Lifetime = None,
    system: Annotated[Path | None, typer.Option(metavar="FILE", help=N_("The agent's system prompt."))] = None,
    out: Out = None,
    plugin: Plugins = None,
    lang: Lang = "en",
) -> None:
    from memory_core.headless.inputs import plugins_in_use, read_pricing, read_system_prompt
    from memory_core.lab.report.code import export_code
    from memory_core.lab.strategies.choice import parse_choice

    with speaking(lang), plugins_in_use(plugin):
        check_output(out or sys.stdout.buffer, system, plugin)
        choice = parse_choice(strategy)
        system_prompt = read_system_prompt(system)
        pricing = read_pricing(model, summariser=summariser, no_cache=no_cache, cache_lifetime=cache_lifetime)
        code = export_code(choice, checkpointer, system_prompt, model, summariser, "", middleware_only, pricing)
        write_result(lambda: code, out or sys.stdout.buffer)


def _import_api() -> ModuleType:
    """Import `memory_core.api` with the garbage collector kept away from the libraries' objects.

    They last until the process ends, and searching them again and again is a quarter of a small comparison's time.
    """
    gc.disable()
    try:
        from memory_core import api
    finally:
        gc.freeze()
        gc.enable()
    return api


def _api_keywords(flags: dict[str, Any]) -> dict[str, Any]:
    """Turn a command's parameters into the keywords of the API function that has the same name."""
    return flags | {"out": flags["out"] or sys.stdout.buffer, "plugins": flags["plugins"] or (), "progress": True}


@contextmanager
def _stopping_replays(lang: str, is_paid: bool = False) -> Iterator[None]:
    """Run a block that replays conversations, report Ctrl-C plainly, and stop every replay when the block ends.

    Args:
        lang: The language of the block's messages.
        is_paid: Whether a provider's model answers, so that its answers are kept for the next try.
    """
    from memory_core.lab.compare.runner import stop_all

    with speaking(lang):
        try:
            yield
        except KeyboardInterrupt:
            print_note(_("Stopped. The same command will pay only for what is missing.") if is_paid else _("Stopped."))
            raise typer.Exit(INTERRUPTED) from None
        finally:
            stop_all()
