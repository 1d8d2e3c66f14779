"""Every strategy by name: the built-in ones, and those from the user's plugin files."""

import importlib.util
import inspect
import os
import re
import sys
from functools import cache
from pathlib import Path

from memory_core.errors import InputError
from memory_core.settings import environment
from memory_core.strategies import clear_tools, delete, keep_all, retrieve, summarize, trim
from memory_core.strategies.strategy import Settings, Strategy

BASELINE = "keep-all"
BUILT_IN = (
    keep_all.STRATEGY,
    trim.STRATEGY,
    delete.STRATEGY,
    summarize.STRATEGY,
    clear_tools.STRATEGY,
    retrieve.STRATEGY,
)
DEFAULT_NAMES = (BASELINE, "trim", "delete", "summarize")


@cache
def strategies() -> dict[str, Strategy]:
    """Plugins are named in the environment, so that worker processes load the same ones."""
    found = {strategy.name: strategy for strategy in BUILT_IN}
    for number, path in enumerate(filter(None, environment().plugins.split(os.pathsep))):
        strategy = _load_plugin(Path(path), f"memory_lab_plugin_{number}")
        if strategy.name in found:
            raise InputError(f"Plugin {path}: there is already a strategy named {strategy.name!r}.")
        found[strategy.name] = strategy
    return found


def label_of(name: str) -> str:
    """Stored records may name a plugin that is not loaded now."""
    return strategies()[name].label if name in strategies() else name


def _load_plugin(path: Path, module_name: str) -> Strategy:
    spec = importlib.util.spec_from_file_location(module_name, path)
    if not path.is_file() or spec is None or spec.loader is None:
        raise InputError(f"Plugin {path}: there is no such Python file.")
    module = sys.modules[module_name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise InputError(f"Plugin {path} failed to load: {type(error).__name__}: {error}") from error
    strategy = getattr(module, "STRATEGY", None)
    if not isinstance(strategy, Strategy):
        raise InputError(f"Plugin {path} must define STRATEGY = Strategy(...).")
    if not re.fullmatch(r"[a-z][a-z0-9_-]*", strategy.name):
        raise InputError(f"Plugin {path}: a strategy's name takes lower-case letters, digits, - and _.")
    if not (isinstance(strategy.settings, type) and issubclass(strategy.settings, Settings)):
        raise InputError(f"Plugin {path}: settings must be a subclass of Settings.")
    if required := [name for name, field in strategy.settings.model_fields.items() if field.is_required()]:
        raise InputError(f"Plugin {path}: the setting {required[0]!r} needs a default.")
    try:
        keywords = [*filter(strategy.wants, ("model", "count_tokens")), *strategy.settings.model_fields]
        if strategy.middleware is not None:
            inspect.signature(strategy.middleware).bind(**dict.fromkeys(keywords))
    except TypeError as error:
        raise InputError(f"Plugin {path}: middleware must be a class that takes each setting ({error}).") from error
    return strategy
