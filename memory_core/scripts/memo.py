"""Working something out once for each script. Scripts are frozen, but too large and nested to hash."""

import weakref
from collections.abc import Callable
from functools import wraps
from typing import TypeVar

from memory_core.scripts.script import Script

T = TypeVar("T")


def per_script(compute: Callable[[Script], T]) -> Callable[[Script], T]:
    """The result is kept for as long as its script lives, so it must not refer to that script."""
    known: dict[int, T] = {}

    @wraps(compute)
    def once(script: Script) -> T:
        if id(script) not in known:
            known[id(script)] = compute(script)
            weakref.finalize(script, known.pop, id(script), None)
        return known[id(script)]

    return once
