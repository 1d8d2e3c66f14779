"""How fast a local model has been on this computer, and how long a job would take at that speed."""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from pydantic import BaseModel

from memory_core.lab.models.local.files import models_folder
from memory_core.lab.storage.storage import write_private_text
from memory_core.text.language import _, ngettext

WEIGHT_OF_EARLIER_REQUESTS = 0.9


class Timing(BaseModel):
    """The tokens that a model read and wrote, and the seconds that each took. Cached tokens are not counted."""

    read: float = 0
    read_seconds: float = 0
    written: float = 0
    written_seconds: float = 0


def _timing_file(name: str) -> Path:
    return models_folder() / f"speed-{sha256(name.encode(errors='replace')).hexdigest()[:16]}.json"


def measured_timing(name: str) -> Timing:
    """Return a local model's running totals, in which recent requests weigh most. They are zero until it has run."""
    with suppress(OSError, ValueError):
        return Timing.model_validate_json(_timing_file(name).read_bytes())
    return Timing()


def note_timing(name: str, request: Timing) -> None:
    """Add one request to a local model's running totals, which last over restarts."""
    earlier = measured_timing(name).model_dump()
    totals = {field: total * WEIGHT_OF_EARLIER_REQUESTS + getattr(request, field) for field, total in earlier.items()}
    with suppress(OSError):  # A full disk must not cost a reply.
        models_folder().mkdir(parents=True, exist_ok=True)
        write_private_text(_timing_file(name), Timing(**totals).model_dump_json())


def seconds_for(name: str, tokens_read: int, tokens_written: int) -> float | None:
    """Estimate how long a job takes, or return None if the model has never been loaded on this computer.

    Args:
        name: The local model's full name.
        tokens_read: The input tokens of all of the job's requests.
        tokens_written: The tokens of all of its replies.
    """
    timing = measured_timing(name)
    if not (timing.read and timing.written):
        return None
    return tokens_read * timing.read_seconds / timing.read + tokens_written * timing.written_seconds / timing.written


def time_estimate(name: str, tokens_read: int, tokens_written: int) -> str:
    """Say in one sentence how long a job takes. The arguments are those of `seconds_for`."""
    seconds = seconds_for(name, tokens_read, tokens_written)
    if seconds is None:
        return _("The time that it takes is not known until the model has loaded on this computer.")
    return _("At the speed measured on this computer, it takes about {time}.", time=_duration_words(seconds))


def _duration_words(seconds: float) -> str:
    """Write a length of time in whole seconds, minutes or hours."""
    if seconds < 90:
        return ngettext("{n} second", "{n} seconds", max(1, round(seconds)))
    if seconds < 90 * 60:
        return ngettext("{n} minute", "{n} minutes", round(seconds / 60))
    return ngettext("{n} hour", "{n} hours", round(seconds / 3600))
