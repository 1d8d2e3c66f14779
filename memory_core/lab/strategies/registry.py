"""Every strategy by name: the built-in ones, and those from the user's plugin files."""

import importlib.util
import inspect
import os
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from functools import cache
from pathlib import Path

from memory_core.errors import InputError
from memory_core.lab.settings import environment
from memory_core.lab.strategies.built_in import BUILT_IN
from memory_core.lab.strategies.strategy import Helpers, Settings, Strategy
from memory_core.text.language import _

BASELINE = "keep-all"
AS_RAN = "as-ran"
"""The name of the run that a log itself holds. It is not a strategy."""
DEFAULT_NAMES = (BASELINE, "trim", "delete", "summarize")
"""The strategies that are compared when none is named."""
_SPARE_COLOURS = ("#8C6BD9", "#A6761D", "#7F9A1E")
"""The colours of stacks, plugins and a user's own middleware."""
_AS_RAN_COLOUR = "#6E87A5"
_chosen_plugins: dict[Path, Strategy] = {}
"""Plugins that take the place of those that the environment names."""


def load_plugins(paths: Iterable[str | os.PathLike[str]]) -> dict[Path, Strategy]:
    """Run plugin files, and return the strategy that each defines, by its file's full path."""
    return {Path(path).resolve(): _load_plugin(Path(path).resolve()) for path in paths}


def plugin_paths() -> tuple[str, ...]:
    """Return the plugin files in use: those that were chosen, or else those that the environment names."""
    return tuple(map(str, _chosen_plugins)) or tuple(filter(None, environment().plugins.split(os.pathsep)))


def chosen_plugins() -> dict[Path, Strategy]:
    """Return the plugins that `use_plugins` put in place of the environment's."""
    return dict(_chosen_plugins)


def use_plugins(plugins: dict[Path, Strategy]) -> None:
    """Use these plugins throughout the process, in place of those that the environment names."""
    if plugins != _chosen_plugins:
        _chosen_plugins.clear()
        _chosen_plugins.update(plugins)
        strategies.cache_clear()


@contextmanager
def using_plugins(plugins: dict[Path, Strategy]) -> Iterator[None]:
    """Use these plugins during a block. With none, the current ones stay."""
    before = chosen_plugins()
    use_plugins(plugins or before)
    try:
        strategies()  # Raises now if two have the same name.
        yield
    finally:
        use_plugins(before)


@cache
def strategies() -> dict[str, Strategy]:
    """Return the built-in strategies and the plugins' ones, by name."""
    by_name = {strategy.name: strategy for strategy in BUILT_IN}
    plugins = _chosen_plugins or load_plugins(plugin_paths())
    for path, strategy in plugins.items():
        if strategy.name in (*by_name, AS_RAN):
            raise InputError(
                _("Plugin {path}: there is already a strategy named {name}.", path=path, name=repr(strategy.name))
            )
        by_name[strategy.name] = strategy
    return by_name


def is_known(name: str) -> bool:
    """Tell whether a strategy can be built. A record may name a user's middleware, or a plugin not loaded now."""
    return all(part in strategies() for part in name.split("+"))


def reads_the_clock(name: str) -> bool:
    """Tell whether any part of a strategy depends on the time between requests."""
    return is_known(name) and any(strategies()[part].wants("clock") for part in name.split("+"))


def label_of(name: str) -> str:
    """Return a strategy's name on screen, in the user's language."""
    if name == AS_RAN:
        return _("As it ran")
    return " + ".join(_(strategies()[part].label) for part in name.split("+")) if is_known(name) else name


def gist_of(name: str) -> str:
    """Return a few words on what a strategy does, in the user's language."""
    return " + ".join(_(strategies()[part].gist) for part in name.split("+")) if is_known(name) else ""


def colour_of(name: str) -> str:
    """Return a strategy's colour in charts. One that names no colour always gets the same spare one."""
    if name == AS_RAN:
        return _AS_RAN_COLOUR
    if name in strategies() and strategies()[name].colour:
        return strategies()[name].colour
    return _SPARE_COLOURS[zlib.crc32(name.encode()) % len(_SPARE_COLOURS)]


def _load_plugin(path: Path) -> Strategy:
    """Run a plugin file and return its `STRATEGY`, or raise `InputError` with what is wrong."""
    module_name = f"memory_lab_plugin_{zlib.crc32(bytes(path))}"
    spec = importlib.util.spec_from_file_location(module_name, path)
    if not path.is_file() or spec is None or spec.loader is None:
        raise InputError(_("Plugin {path}: there is no such Python file.", path=path))
    module = sys.modules[module_name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise InputError(
            _("Plugin {path} failed to load: {cause}", path=path, cause=f"{type(error).__name__}: {error}")
        ) from error
    strategy = getattr(module, "STRATEGY", None)
    if not isinstance(strategy, Strategy):
        raise InputError(_("Plugin {path} must define STRATEGY = Strategy(...).", path=path))
    _check_plugin(path, strategy)
    return strategy


def _check_plugin(path: Path, strategy: Strategy) -> None:
    """Raise `InputError` if a plugin's strategy breaks the contract in docs/plugins.md."""
    if not re.fullmatch(r"[a-z][a-z0-9_-]*", strategy.name):
        raise InputError(_("Plugin {path}: a strategy's name takes lower-case letters, digits, - and _.", path=path))
    if not re.fullmatch(r"(#[0-9a-fA-F]{6})?", strategy.colour):
        raise InputError(_("Plugin {path}: write the colour as #RRGGBB.", path=path))
    if not (isinstance(strategy.settings, type) and issubclass(strategy.settings, Settings)):
        raise InputError(_("Plugin {path}: settings must be a subclass of Settings.", path=path))
    if required := [name for name, field in strategy.settings.model_fields.items() if field.is_required()]:
        raise InputError(_("Plugin {path}: the setting {name} needs a default.", path=path, name=repr(required[0])))
    try:
        helper_names = [helper.name for helper in fields(Helpers) if strategy.wants(helper.name)]
        keywords = [*helper_names, *strategy.settings.model_fields]
        if strategy.middleware is not None:
            inspect.signature(strategy.middleware).bind(**dict.fromkeys(keywords))
    except TypeError as error:
        raise InputError(
            _(
                "Plugin {path}: middleware must be a class or function that takes each setting ({cause}).",
                path=path,
                cause=error,
            )
        ) from error
