"""What each provider's prompt cache can read, and for how long. The figures are in caches.toml."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from memory_core.records.record import Data

Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Multiple = Annotated[float, Field(gt=0, allow_inf_nan=False)]

_LISTED = tomllib.loads(Path(__file__).with_name("caches.toml").read_text(encoding="utf-8"))["cache"]


class CacheRule(Data):
    """The defaults are the ideal cache, which comparisons saved without a rule were priced with."""

    provider: str = ""
    reads: Literal["prefix", "breakpoint", "unit"] = "prefix"
    step: int = Field(default=1, ge=1)
    look_back: int | None = None
    lifetime: Seconds | None = None
    """The one in force. None never expires."""
    usual_lifetime: Seconds | None = None
    assumed: bool = False
    write: Multiple = 1
    long_lifetime: Seconds | None = None
    long_write: Multiple = 1

    @property
    def extended(self) -> bool:
        """Whether the lifetime in force is longer than the usual one."""
        return self.usual_lifetime is not None and (self.lifetime or 0) > self.usual_lifetime

    @property
    def write_multiple(self) -> float:
        return self.long_write if self.extended and self.long_lifetime else self.write


def cache_of(model: str) -> tuple[CacheRule, int]:
    """The model's rule, and the shortest prefix that it caches."""
    name = model.rpartition("/")[2].lower().replace(".", "-")
    listed = next(entry for entry in _LISTED if re.search(entry["models"], name))
    minimum = next(tokens for pattern, tokens in listed["minimums"].items() if re.search(pattern, name))
    return CacheRule.model_validate(listed | {"lifetime": listed["usual_lifetime"]}), minimum
