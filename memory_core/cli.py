"""The command line. Commands import what they need when they run, so that --help is instant."""

import gc
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from memory_core.clean_text import counted, printable
from memory_core.errors import InputError, LabError

if TYPE_CHECKING:
    from memory_core.compare.batch import Batch
    from memory_core.compare.replay import Task
    from memory_core.scripts.script import Script

HELP_FLAGS = ["-h", "--help"]

app = typer.Typer(
    help="Shows how an LLM agent remembers, and which memory strategy to ship. With no command, serves the app.",
    context_settings={"help_option_names": HELP_FLAGS},
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

SourceName = Annotated[str, typer.Argument(metavar="SOURCE", help="A bundled script's name, or a file.")]
Plugins = Annotated[
    list[Path] | None, typer.Option("--plugin", help="A Python file with your own strategy. Repeatable.")
]
PriceAs = Annotated[str, typer.Option(metavar="MODEL", help="The model whose prices are used.")]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Price without prompt caching.")]
Keep = Annotated[float, typer.Option(help="The share of facts, or of a set's conversations, to keep: 0 to 1.")]
Window = Annotated[int | None, typer.Option(min=1, help="Context window in tokens. Default: the model's.")]
Which = Annotated[str, typer.Option(metavar="N|all", help="For a file that holds several, from 1.")]
Out = Annotated[Path | None, typer.Option(dir_okay=False, help="Write the result to this file.")]


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def serve(context: typer.Context, plugin: Plugins = None) -> None:
    """Serve the app. Further flags go to Streamlit."""
    _register(plugin)
    from streamlit.web import cli

    package = Path(__file__).parent
    site = package / "site" if (package / "site").is_dir() else package.parent
    cli.main(["run", str(site / "app.py"), *context.args], prog_name="streamlit")


@app.command()
def compare(
    source: SourceName,
    strategy: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME[:key=value,...]", help="Repeatable. Default: keep-all, trim, delete, summarize."),
    ] = None,
    checkpointer: Literal["memory", "sqlite", "postgres"] = "memory",
    model: Annotated[str, typer.Option(metavar="NAME", help="Default: the offline stand-in.")] = "",
    summariser: Annotated[str, typer.Option(metavar="NAME", help="A cheaper model for summaries.")] = "",
    base_url: Annotated[str, typer.Option(metavar="URL", help="Default: OPENAI_BASE_URL, or OpenAI.")] = "",
    replies: Literal["recorded", "live"] = "recorded",
    price_as: PriceAs = "gpt-6-luna",
    no_cache: NoCache = False,
    keep: Keep = 0.9,
    window: Window = None,
    conversation: Which = "1",
    format: Literal["table", "json", "csv", "html"] = "table",
    out: Out = None,
    plugin: Plugins = None,
) -> None:
    """Replay a conversation through several strategies, and say which to ship."""
    _check(keep, out)
    title, scripts = _read(source, conversation)
    _register(plugin)
    from memory_core.compare.comparison import Comparison
    from memory_core.compare.plan import Plan
    from memory_core.measure.prices import list_pricing
    from memory_core.models.choice import ModelChoice, real_model
    from memory_core.report import data, html, terminal, wording
    from memory_core.storage.checkpointers import check_available
    from memory_core.strategies.choice import parse_choice
    from memory_core.strategies.registry import DEFAULT_NAMES

    choices = [parse_choice(spec) for spec in strategy or DEFAULT_NAMES]
    offline = model in ("", "offline") and not base_url and not summariser
    chosen = ModelChoice() if offline else real_model(model, base_url, summariser)
    check_available(checkpointer)
    plan = Plan(scripts, choices, chosen, replies, checkpointer)
    pricing = list_pricing(price_as, summariser, not no_cache, window)
    comparison = Comparison(title, plan.results(_run(plan.tasks)), pricing, keep)
    writers = {
        "table": terminal.comparison_text,
        "json": data.comparison_json,
        "csv": data.comparison_csv,
        "html": html.comparison_html,
    }
    # Excel reads a CSV file as UTF-8 only when it has a byte-order mark.
    _write(writers[format](comparison), out, "utf-8-sig" if format == "csv" and out else "utf-8")
    if failures := wording.failures(comparison):
        raise LabError("\n".join(failures))


@app.command()
def tune(
    source: SourceName,
    keep: Keep = 0.9,
    price_as: PriceAs = "gpt-6-luna",
    no_cache: NoCache = False,
    window: Window = None,
    conversation: Which = "all",
    format: Literal["table", "json"] = "table",
    out: Out = None,
    plugin: Plugins = None,
) -> None:
    """Try many settings of every strategy offline, and recommend the cheapest that remembers enough."""
    _check(keep, out)
    title, scripts = _read(source, conversation)
    _register(plugin)
    from memory_core.compare.comparison import Comparison
    from memory_core.compare.sweep import Sweep
    from memory_core.compare.tuning import Tuning
    from memory_core.measure.prices import list_pricing
    from memory_core.report import data, terminal, wording

    sweep = Sweep(scripts)
    tuning = Tuning(sweep, _run(sweep.tasks), list_pricing(price_as, "", not no_cache, window), keep)
    plan = tuning.held_out_plan
    held_out = Comparison(title, plan.results(_run(plan.tasks)), tuning.pricing, keep) if plan else None
    _write((data.tuning_json if format == "json" else terminal.tuning_text)(tuning, held_out), out)
    if failures := [line for found in (tuning.comparison, held_out) if found for line in wording.failures(found)]:
        raise LabError("\n".join(failures))


@app.command()
def convert(
    file: Annotated[str, typer.Argument(metavar="FILE", help="Any readable conversation file.")],
    conversation: Which = "all",
    out: Out = None,
    plugin: Plugins = None,
) -> None:
    """Print a conversation file as a script. Several conversations become several YAML documents."""
    from memory_core.scripts.writer import script_to_yaml

    _register(plugin)
    _write("---\n".join(map(script_to_yaml, _read(file, conversation)[1].values())), out)


def _check(keep: float, out: Path | None) -> None:
    """Before the run, which may cost money."""
    if not 0 <= keep <= 1:
        raise InputError("--keep is a share from 0 to 1, such as 0.9.")
    if out and not os.access(out if os.access(out, os.F_OK) else f"{out.parent}/.", os.W_OK):
        raise InputError(f"--out: {out} cannot be written. Does its folder exist?")


def _read(name: str, conversation: str) -> tuple[str, dict[int, "Script"]]:
    from memory_core.scripts.source import open_source

    if conversation.lower() != "all" and not (conversation.isdecimal() and len(conversation) < 10):
        raise InputError("--conversation takes a number from 1, or all.")
    source = open_source(name)
    number = int(conversation) if conversation.isdecimal() else None
    scripts = source.scripts if number is None else {number: source.pick(number)}
    for note in source.notes(number):
        _tell(note)
    if len(scripts) < len(source.scripts):
        _tell(f"Using conversation {number} of {len(source.reading.conversations)}. See --conversation.")
    return source.title, scripts


def _register(plugins: list[Path] | None) -> None:
    if plugins:
        os.environ["MEMORY_LAB_PLUGINS"] = os.pathsep.join(str(path.resolve()) for path in plugins)
        from memory_core.strategies.registry import strategies

        strategies.cache_clear()
        strategies()


def _run(tasks: list["Task"]) -> "Batch":
    from rich.console import Console
    from rich.progress import Progress

    from memory_core.compare.batch import Batch

    gc.freeze()  # Spares every collection, and the exit, a walk through the libraries' objects.
    batch = Batch(tasks)
    # With no refresh thread, the batch can fork its workers.
    with Progress(console=Console(stderr=True), auto_refresh=False, redirect_stdout=False) as progress:
        bar = progress.add_task(f"Replaying {counted(len(tasks), 'run')}", total=1)
        batch.run(lambda: progress.update(bar, completed=batch.progress, refresh=True))
    return batch


def _write(text: str, out: Path | None, encoding: str = "utf-8") -> None:
    if out is None:
        sys.stdout.buffer.write(text.encode(encoding))
        sys.stdout.buffer.flush()  # Now, so that a closed pipe ends the command quietly.
        return
    try:
        out.write_bytes(text.encode(encoding))
    except OSError as error:
        raise InputError(f"--out: {out} cannot be written: {error.strerror}.") from None


def _tell(text: str) -> None:
    print(printable(text), file=sys.stderr)


def main() -> None:
    args = sys.argv[1:]
    commands = [arg for arg in args if arg in ("serve", "compare", "tune", "convert")]
    if commands and args[0].startswith("--plugin"):
        args.remove(commands[0])
        args.insert(0, commands[0])
    elif not args or (args[0].startswith("-") and args[0] not in HELP_FLAGS):
        args.insert(0, "serve")
    try:
        app(args, prog_name="memory-lab")
    except LabError as error:
        _tell(f"Error: {error}")
        sys.exit(2 if isinstance(error, InputError) else 1)
