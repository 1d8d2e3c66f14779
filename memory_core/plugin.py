"""The names that a plugin file may import. Everything else in this package is internal."""

from memory_core.lab.strategies.strategy import Settings, Strategy
from memory_core.middleware.turns import split_turns

__all__ = ["Settings", "Strategy", "split_turns"]
