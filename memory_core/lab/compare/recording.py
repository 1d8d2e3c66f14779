"""What a replay leaves behind: plain data, from which every figure is derived."""

from typing import Any, Literal

from pydantic import JsonValue

from memory_core.records.record import Data, Record

Replies = Literal["recorded", "live"]


class Recording(Data):
    strategy: str
    settings: dict[str, Any]
    """Those that were given."""
    all_settings: dict[str, Any]
    label: str = ""
    model: str
    summariser: str
    provider: str = ""
    replies: Replies
    records: tuple[Record, ...] = ()
    questions: tuple[Record, ...] = ()
    """One for each fact that has no `used_at`, each following the last of `records`."""
    private: dict[str, JsonValue] | None = {}
    """The strategy's own state after the last turn, to continue from. None when it is not plain JSON."""
    error: str = ""
