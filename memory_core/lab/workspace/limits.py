"""How much one workspace may hold and run."""

from dataclasses import dataclass

from memory_core.logs.readers import MAX_BYTES
from memory_core.logs.script import MAX_TURNS


@dataclass(frozen=True)
class Limits:
    message_characters: int
    turns_in_a_thread: int
    threads: int
    upload_bytes: int
    """Of one file. Several, or an archive, may come to four times as much."""
    uploads: int
    saved: int
    saved_bytes: int
    """Of one saved comparison; on a shared server, of all of a visitor's together."""
    turns_in_a_job: int
    turns_cached: int
    jobs: int


OWN = Limits(100_000, MAX_TURNS, 10_000, MAX_BYTES, 50, 10_000, 1000 << 20, 10_000_000, 200_000, 32)
SHARED = Limits(2000, 200, 20, 2 << 20, 5, 5, 64 << 20, 25_000, 10_000, 3)
