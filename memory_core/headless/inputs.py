"""Checks the command line's flags, or the API's keywords, and turns them into objects before any replay starts."""

import io
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memory_core.errors import InputError
from memory_core.headless.outputs import PathName, print_note
from memory_core.lab.settings import environment
from memory_core.logs.caveats import Caveats
from memory_core.logs.columns import parse_columns
from memory_core.logs.refusals import locating_errors
from memory_core.logs.script import Script, as_ran, seconds_of
from memory_core.logs.source import Source, open_source
from memory_core.text.language import _, listed, os_reason, paragraph

if TYPE_CHECKING:  # `convert` and a mistyped file name should not wait for LangChain.
    from memory_core.lab.compare.prediction import Prediction
    from memory_core.lab.measure.prices import Pricing
    from memory_core.lab.models.model_choice import ModelChoice
    from memory_core.lab.strategies.choice import Choice

MAX_NOTES = 30


@dataclass(frozen=True)
class Selection:
    """The conversations that a command was given."""

    title: str
    """What results call the source."""
    scripts: dict[int, Script]
    """The chosen conversations, by their numbers in the source."""
    sampled: bool
    """Whether the user allowed a sample of a large set."""
    notes: list[str]
    """What reading the source left out or assumed."""
    among: int
    """How many conversations the source holds when one was picked from it, and otherwise 1."""
    caveats: Caveats
    """What the log lacks, where that changes its costs."""
    source: Source
    """All that was read, the conversations that were not chosen included."""

    @property
    def has_usage(self) -> bool:
        """Tell whether the log has token counts for any chosen conversation."""
        return any(map(as_ran, self.scripts.values()))

    def numbers_needing_facts(self, facts: str) -> Collection[int]:
        """Return the numbers of the conversations whose facts may be found automatically, under `--facts`."""
        checked_option("--facts", facts, ("found", "given"))
        return self.scripts.keys() if facts == "found" else ()


def checked_option(flag: str, value: str, options: Sequence[str]) -> str:
    """Return a flag's value, and raise `InputError` if it is not among the options."""
    if value not in options:
        raise InputError(_("{flag} takes one of: {options}.", flag=flag, options=listed(options)))
    return value


def check_keep_and_volume(keep: float, volume: int | None) -> None:
    """Raise `InputError` if `--keep` or `--volume` is out of range."""
    if not 0 <= keep <= 1:
        raise InputError(_("--keep is a share from 0 to 1, such as 0.9."))
    if volume is not None and volume < 1:
        raise InputError(_("--volume is a number of conversations a month, from 1."))


def _read_bytes(flag: str, path: PathName | None) -> bytes:
    """Return the content of the file that a flag names, or nothing if the flag was not given."""
    try:
        return Path(path).read_bytes() if path else b""
    except OSError as error:
        raise InputError(_("{flag}: {path}: {cause}.", flag=flag, path=path, cause=os_reason(error))) from None


def read_system_prompt(path: PathName | None) -> str:
    """Return the text of the `--system` file, or an empty text if the flag was not given."""
    data = _read_bytes("--system", path)
    try:
        # Unlike `decode`, reading as a text file also turns Windows line endings into "\n".
        return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read().strip()
    except UnicodeDecodeError:
        raise InputError(_("--system: save {path} as UTF-8 text.", path=path)) from None


def read_log(
    names: PathName | Sequence[PathName],
    conversation: int | str,
    system: PathName | None,
    tools: PathName | None,
    print_notes: bool,
    figures_only: bool = False,
    needs_usage: bool = False,
    columns: str | Mapping[str, Any] | None = None,
) -> Selection:
    """Read a source, and select the conversations to work on.

    Args:
        names: A bundled script's name, or files, folders and databases.
        conversation: A conversation's number, "all" or "sample".
        system: A file with the system prompt, for conversations that lack one.
        tools: A file with tool definitions, for conversations that lack them.
        print_notes: Whether to print the notes on reading to standard error.
        figures_only: Whether to withhold those notes, which name fields and threads.
        needs_usage: Whether to keep only the conversations that have token counts, if any have.
        columns: What a table's columns hold, as `--columns` takes it.
    """
    wanted = str(conversation).lower()
    number = _conversation_number(wanted)

    paths = [os.fspath(name) for name in ([names] if isinstance(names, str | os.PathLike) else names)]
    source = open_source(*paths, databases=not environment().shared, columns=parse_columns(columns))
    if system or tools:
        source = source.supplied(read_system_prompt(system), _read_bytes("--tools", tools))
    scripts = source.scripts if number is None else {number: source.pick(number)}

    lacks_usage = needs_usage and not any(map(as_ran, scripts.values()))
    scripts, caveats = source.to_compare(scripts, needs_usage and not lacks_usage)
    if lacks_usage:
        caveats += (("no usage", 1),)

    notes = _reading_notes(source, number, figures_only)
    if print_notes:
        for note in notes:
            print_note(note)
    among = len(source.reading.conversations) if number else 1
    return Selection(source.title, scripts, wanted == "sample", notes, among, caveats, source)


def _conversation_number(wanted: str) -> int | None:
    """Return the number that `--conversation` gives, or None for "all" and "sample"."""
    if wanted in ("all", "sample"):
        return None
    if not wanted.isdecimal() or len(wanted) >= 10:
        raise InputError(_("--conversation takes a number from 1, all or sample."))
    return int(wanted)


def _reading_notes(source: Source, number: int | None, figures_only: bool) -> list[str]:
    """Return what the user should know about how the source, or its conversation with that number, was read."""
    notes = source.notes(number, remedy=_("See --system and --tools."))
    if notes and figures_only:
        notes = [_("Notes on reading the log: {count}. Run it without --figures-only to see them.", count=len(notes))]
    if len(notes) > MAX_NOTES:
        notes[MAX_NOTES:] = [_("And {count} more notes like these.", count=f"{len(notes) - MAX_NOTES:,}")]
    if number and len(source.scripts) > 1:
        total = len(source.reading.conversations)
        notes.append(_("Using conversation {number} of {whole}. See --conversation.", number=number, whole=total))
    return notes


def read_prediction(path: PathName | None) -> "Prediction | None":
    """Return the prediction in the `--against` file, or None if the flag was not given."""
    from memory_core.lab.report.follow_up import prediction_in

    data = _read_bytes("--against", path)
    with locating_errors("--against"):
        return prediction_in(data) if path else None


def plugins_in_use(paths: Iterable[PathName] | None) -> AbstractContextManager[None]:
    """Load plugin files, and return a context in which their strategies can be chosen."""
    if not paths:
        return nullcontext()
    from memory_core.lab.strategies.registry import load_plugins, using_plugins

    return using_plugins(load_plugins(paths))


def strategies_to_compare(
    specs: Iterable[str] | None, middleware: Mapping[str, Callable[[Any], Any]], baseline: str
) -> tuple[list["Choice"], int | None]:
    """Return the strategies to compare, and the baseline's index among them if a baseline is named.

    Args:
        specs: Strategies as `--strategy` takes them, or None for the default four.
        middleware: The caller's own strategies: each name, with a function that builds its middleware.
        baseline: The strategy that is run today. It is added if it is not among the others.
    """
    from memory_core.lab.strategies.choice import own_choice, parse_baseline, parse_choice
    from memory_core.lab.strategies.registry import DEFAULT_NAMES

    if specs is None:
        specs = DEFAULT_NAMES
    elif isinstance(specs, str):
        specs = [specs]
    custom = {name: own_choice(name, build) for name, build in middleware.items()}
    choices = [*map(parse_choice, specs), *custom.values()]
    if not baseline:
        if not choices:
            raise InputError(_("Name at least one strategy."))
        return choices, None
    baseline_choice = custom.get(baseline) or parse_baseline(baseline)
    keys = [choice.key for choice in choices]
    if baseline_choice.key in keys:
        return choices, keys.index(baseline_choice.key)
    return [*choices, baseline_choice], len(choices)


def untried_strategies(choices: Sequence["Choice"]) -> tuple[str, ...]:
    """Return the names of this project's own strategies that are not among the choices."""
    from memory_core.lab.strategies.built_in import OUR_NAMES

    compared = {choice.name for choice in choices}
    return tuple(name for name in OUR_NAMES if name not in compared)


def required_indexes(names: Iterable[str], choices: Sequence["Choice"]) -> list[int]:
    """Return the indexes of the choices that `--require` names. A bare name matches that strategy at any settings."""
    from memory_core.lab.strategies.choice import parse_choice

    indexes = []
    for name in names:
        matches = [index for index, choice in enumerate(choices) if choice.name == name]
        if not matches:
            key = parse_choice(name).key
            matches = [index for index, choice in enumerate(choices) if choice.key == key]
        if not matches:
            raise InputError(
                _("--require: {name} is not among the strategies compared. Add it with --strategy.", name=name)
            )
        indexes += matches
    return indexes


def read_model(model: str, base_url: str, summariser: str, checkpointer: str) -> "ModelChoice":
    """Return the model that the flags name. Raise `InputError` if it or the checkpointer cannot be used."""
    from memory_core.lab.models.model_choice import named_model
    from memory_core.lab.storage.checkpointers import LABELS, check_available

    model_choice = named_model(model, base_url, summariser)
    check_available(checked_option("--checkpointer", checkpointer, list(LABELS)))
    return model_choice


def read_pricing(
    price_as: str,
    *,
    summariser: str = "",
    no_cache: bool = False,
    window: int | None = None,
    pauses: float = 0.0,
    cache_lifetime: str | float | None = None,
    scripts: Collection[Script] = (),
    print_notes: bool = False,
) -> "Pricing":
    """Return the prices and cache rules that the flags of the same names ask for.

    Args:
        price_as: The model whose prices are used. With "log", each request is priced as the model that answered it.
        summariser: The model that summaries are priced as, if that is another.
        no_cache: Whether to price without prompt caching.
        window: A context window in tokens, in place of the model's own.
        pauses: The share of turns that follow a break, among those whose pause is not known.
        cache_lifetime: Seconds, or a text such as "5m". The default is the log's, or else the provider's.
        scripts: The conversations, whose logs may name their models and cache lifetimes.
        print_notes: Whether to say on standard error when the model is unknown or had to be assumed.
    """
    from memory_core.lab.compare.as_ran import following_logs, logged_lifetime
    from memory_core.lab.measure.prices import list_pricing

    uses_logged_models = price_as.strip().lower() == "log"
    model, provider = _model_of_log(scripts, print_notes) if uses_logged_models else (price_as, "")
    if not 0 <= pauses <= 1:
        raise InputError(_("--pauses is a share from 0 to 1, such as 0.1."))
    if window is not None and window < 1:
        raise InputError(_("--window is a number of tokens, from 1."))
    lifetime = logged_lifetime(scripts, model) if cache_lifetime is None else _lifetime_seconds(cache_lifetime)
    pricing = list_pricing(model, summariser, not no_cache, window, pauses, lifetime, provider)
    pricing = following_logs(pricing, scripts, models=uses_logged_models, lifetimes=cache_lifetime is None)
    if print_notes and pricing.agent.near:
        unknown = _("No price is known for {model}.", model=model)
        print_note(paragraph(unknown, _("Did you mean {names}?", names=listed(pricing.agent.near))))
    return pricing


def _lifetime_seconds(cache_lifetime: str | float) -> float:
    """Return `--cache-lifetime` in seconds, or raise `InputError`."""
    try:
        return seconds_of(cache_lifetime)
    except ValueError:
        raise InputError(_("--cache-lifetime is a length of time, such as 90s, 20m, 2h or 3d.")) from None


def _model_of_log(scripts: Collection[Script], print_notes: bool) -> tuple[str, str]:
    """Return the most used model that has a price, and its provider. A log that names none gets the default."""
    from memory_core.lab.compare.as_ran import logged_models
    from memory_core.lab.measure.prices import DEFAULT_MODEL, list_price

    named = logged_models(scripts)
    if priced := [(model, provider) for model, provider in named if list_price(model, provider).tiers]:
        return priced[0]
    if named:
        raise InputError(_("--price-as log: no price is known for {model}. Name another model.", model=named[0][0]))
    if print_notes:
        print_note(_("The log names no model, so it is priced as {model}. See --price-as.", model=DEFAULT_MODEL))
    return DEFAULT_MODEL, ""
