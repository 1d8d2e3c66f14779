"""Turning the command line's flags, or the API's keywords, into what they name. All of it before any run starts."""

import io
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memory_core.cli import tell
from memory_core.cli.outputs import Name
from memory_core.errors import InputError
from memory_core.lab.settings import environment
from memory_core.logs.caveats import Caveats
from memory_core.logs.columns import parse_columns
from memory_core.logs.refusals import at
from memory_core.logs.script import Script, as_ran, seconds_of
from memory_core.logs.source import Source, open_source
from memory_core.text.language import _, listed, os_reason, paragraph

if TYPE_CHECKING:  # `convert` and a mistyped file name should not wait for LangChain.
    from memory_core.lab.compare.prediction import Prediction
    from memory_core.lab.measure.prices import Pricing
    from memory_core.lab.models.model_choice import ModelChoice
    from memory_core.lab.strategies.choice import Choice

NOTES_TOLD = 30


@dataclass(frozen=True)
class Selection:
    """The conversations that a command was given."""

    title: str
    scripts: dict[int, Script]
    sampled: bool
    notes: list[str]
    among: int
    caveats: Caveats
    source: Source

    @property
    def has_usage(self) -> bool:
        return any(map(as_ran, self.scripts.values()))

    def to_find_facts(self, facts: str) -> Collection[int]:
        return self.scripts.keys() if one_of("--facts", facts, ("found", "given")) == "found" else ()


def one_of(flag: str, value: str, options: Sequence[str]) -> str:
    if value not in options:
        raise InputError(_("{flag} takes one of: {options}.", flag=flag, options=listed(options)))
    return value


def check(keep: float, volume: int | None) -> None:
    if not 0 <= keep <= 1:
        raise InputError(_("--keep is a share from 0 to 1, such as 0.9."))
    if volume is not None and volume < 1:
        raise InputError(_("--volume is a number of conversations a month, from 1."))


def _bytes_of(flag: str, path: Name | None) -> bytes:
    try:
        return Path(path).read_bytes() if path else b""
    except OSError as error:
        raise InputError(_("{flag}: {path}: {cause}.", flag=flag, path=path, cause=os_reason(error))) from None


def prompt_in(path: Name | None) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(_bytes_of("--system", path)), encoding="utf-8-sig").read().strip()
    except UnicodeDecodeError:
        raise InputError(_("--system: save {path} as UTF-8 text.", path=path)) from None


def read_log(
    names: Name | Sequence[Name],
    conversation: int | str,
    system: Name | None,
    tools: Name | None,
    aloud: bool,
    figures_only: bool = False,
    needs_usage: bool = False,
    columns: str | Mapping[str, Any] | None = None,
) -> Selection:
    which = str(conversation).lower()
    if which not in ("all", "sample") and not (which.isdecimal() and len(which) < 10):
        raise InputError(_("--conversation takes a number from 1, all or sample."))
    paths = [os.fspath(one) for one in ([names] if isinstance(names, str | os.PathLike) else names)]
    source = open_source(*paths, databases=not environment().shared, columns=parse_columns(columns))
    if system or tools:
        source = source.supplied(prompt_in(system), _bytes_of("--tools", tools))
    number = int(which) if which.isdecimal() else None
    scripts = source.scripts if number is None else {number: source.pick(number)}
    lacks_usage = needs_usage and not any(map(as_ran, scripts.values()))
    scripts, caveats = source.to_compare(scripts, needs_usage and not lacks_usage)
    caveats += (("no usage", 1),) if lacks_usage else ()
    notes = source.notes(number, remedy=_("See --system and --tools."))
    if notes and figures_only:  # They name fields and threads.
        notes = [_("Notes on reading the log: {count}. Run it without --figures-only to see them.", count=len(notes))]
    if len(notes) > NOTES_TOLD:
        notes[NOTES_TOLD:] = [_("And {count} more notes like these.", count=f"{len(notes) - NOTES_TOLD:,}")]
    if number and len(source.scripts) > 1:
        whole = len(source.reading.conversations)
        notes.append(_("Using conversation {number} of {whole}. See --conversation.", number=number, whole=whole))
    for note in notes if aloud else ():
        tell(note)
    among = len(source.reading.conversations) if number else 1
    return Selection(source.title, scripts, which == "sample", notes, among, caveats, source)


def prediction_at(path: Name | None) -> "Prediction | None":
    from memory_core.lab.report.follow_up import prediction_in

    data = _bytes_of("--against", path)
    with at("--against"):
        return prediction_in(data) if path else None


def plugins_in_use(paths: Iterable[Name] | None) -> AbstractContextManager[None]:
    if not paths:
        return nullcontext()
    from memory_core.lab.strategies.registry import loaded, using_plugins

    return using_plugins(loaded(paths))


def line_up(
    specs: Iterable[str] | None, own: Mapping[str, Callable[[Any], Any]], baseline: str
) -> tuple[list["Choice"], int | None]:
    """The strategies to compare, and the place of the one that is run today."""
    from memory_core.lab.strategies.choice import own_choice, parse_baseline, parse_choice
    from memory_core.lab.strategies.registry import DEFAULT_NAMES

    specs = DEFAULT_NAMES if specs is None else [specs] if isinstance(specs, str) else specs
    theirs = {name: own_choice(name, build) for name, build in own.items()}
    choices = [*map(parse_choice, specs), *theirs.values()]
    if baseline:
        today = theirs.get(baseline) or parse_baseline(baseline)
        choices += [] if any(choice.key == today.key for choice in choices) else [today]
        return choices, [choice.key for choice in choices].index(today.key)
    if not choices:
        raise InputError(_("Name at least one strategy."))
    return choices, None


def untried(specs: object, choices: Sequence["Choice"]) -> tuple[str, ...]:
    """Our own strategies that the default line-up leaves out."""
    from memory_core.lab.strategies.built_in import BUILT_IN

    ours = [strategy.name for strategy in BUILT_IN if not strategy.name.startswith("langchain")]
    return tuple(name for name in ours if specs is None and all(choice.name != name for choice in choices))


def required(names: Iterable[str], choices: Sequence["Choice"]) -> list[int]:
    """Their places. A bare name stands for each of that strategy's settings."""
    from memory_core.lab.strategies.choice import parse_choice

    places = []
    for name in names:
        found = [place for place, choice in enumerate(choices) if choice.name == name]
        found = found or [place for place, choice in enumerate(choices) if choice.key == parse_choice(name).key]
        if not found:
            raise InputError(
                _("--require: {name} is not among the strategies compared. Add it with --strategy.", name=name)
            )
        places += found
    return places


def model_of(model: str, base_url: str, summariser: str, checkpointer: str) -> "ModelChoice":
    from memory_core.lab.models.model_choice import named_model
    from memory_core.lab.storage.checkpointers import LABELS, check_available

    chosen = named_model(model, base_url, summariser)
    check_available(one_of("--checkpointer", checkpointer, list(LABELS)))
    return chosen


def pricing_of(
    price_as: str,
    summariser: str,
    no_cache: bool,
    window: int | None,
    pauses: float,
    cache_lifetime: str | float | None,
    aloud: bool,
    scripts: Collection[Script] = (),
) -> "Pricing":
    """Turn the flags into terms. With `--price-as log`, each request is priced as the model that answered it."""
    from memory_core.lab.compare.as_ran import following_logs, logged_lifetime
    from memory_core.lab.measure.prices import list_pricing

    is_as_logged, provider = price_as.strip().lower() == "log", ""
    if is_as_logged:
        price_as, provider = _model_of_log(scripts, aloud)
    if not 0 <= pauses <= 1:
        raise InputError(_("--pauses is a share from 0 to 1, such as 0.1."))
    if window is not None and window < 1:
        raise InputError(_("--window is a number of tokens, from 1."))
    try:
        lifetime = None if cache_lifetime is None else seconds_of(cache_lifetime)
    except ValueError:
        raise InputError(_("--cache-lifetime is a length of time, such as 90s, 20m, 2h or 3d.")) from None
    lifetime = logged_lifetime(scripts, price_as) if lifetime is None else lifetime
    pricing = list_pricing(price_as, summariser, not no_cache, window, pauses, lifetime, provider)
    pricing = following_logs(pricing, scripts, models=is_as_logged, lifetimes=cache_lifetime is None)
    if aloud and pricing.agent.near:
        tell(
            paragraph(
                _("No price is known for {model}.", model=price_as),
                _("Did you mean {names}?", names=listed(pricing.agent.near)),
            )
        )
    return pricing


def _model_of_log(scripts: Collection[Script], aloud: bool) -> tuple[str, str]:
    """Return the most used model that has a price, and its provider. A log that names none gets the default."""
    from memory_core.lab.compare.as_ran import logged_models
    from memory_core.lab.measure.prices import DEFAULT_MODEL, list_price

    named = logged_models(scripts)
    if priced := [(model, provider) for model, provider in named if list_price(model, provider).tiers]:
        return priced[0]
    if named:
        raise InputError(_("--price-as log: no price is known for {model}. Name another model.", model=named[0][0]))
    if aloud:
        tell(_("The log names no model, so it is priced as {model}. See --price-as.", model=DEFAULT_MODEL))
    return DEFAULT_MODEL, ""
