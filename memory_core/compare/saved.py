"""A comparison as a file: its scripts, records and prices, so that it reopens with no model call."""

from typing import Literal

from pydantic import Field, ValidationError

from memory_core.compare.comparison import Comparison
from memory_core.compare.integrity import fits_together
from memory_core.compare.replay import Recording
from memory_core.compare.run import Run
from memory_core.errors import InputError, first_problem
from memory_core.measure.prices import Pricing
from memory_core.records import Data
from memory_core.scripts.readers import MAX_BYTES
from memory_core.scripts.script import Script

FORMAT = 1


class _Version(Data):
    kind: Literal["memory-lab comparison"]
    format: int = Field(ge=1)


class _Header(_Version):
    name: str


class _Conversation(Data):
    number: int = Field(ge=1)
    script: Script
    runs: tuple[Recording, ...] = Field(min_length=1)


class _File(_Header):
    keep: float = Field(ge=0, le=1)
    not_run: int = Field(default=0, ge=0)
    pricing: Pricing
    conversations: tuple[_Conversation, ...] = Field(min_length=1)


def dump_comparison(comparison: Comparison) -> str:
    conversations = (
        _Conversation(number=number, script=row[0].script, runs=tuple(result.recording for result in row))
        for number, row in comparison.results.items()
    )
    file = _File(
        kind="memory-lab comparison",
        format=FORMAT,
        name=comparison.title,
        keep=comparison.keep,
        not_run=comparison.not_run,
        pricing=comparison.pricing,
        conversations=tuple(conversations),
    )
    return file.model_dump_json()


def load_comparison(data: bytes) -> Comparison:
    if len(data) > 4 * MAX_BYTES:
        raise InputError(f"A saved comparison may be at most {4 * MAX_BYTES >> 20} MB.")
    try:
        text = data.decode("utf-8-sig")
        if (found := _Version.model_validate_json(text).format) > FORMAT:
            raise InputError(f"This comparison was saved by a newer Memory Lab (format {found}). Upgrade to open it.")
        file = _File.model_validate_json(text)
    except ValidationError as error:
        raise InputError(f"This is not a saved comparison ({first_problem(error)}).") from None
    except UnicodeDecodeError:
        raise InputError("This is not a saved comparison: it is not UTF-8 text.") from None
    if damage := _damage(file):
        raise InputError(f"This saved comparison is damaged: {damage}.")
    results = {one.number: [Run(one.script, run) for run in one.runs] for one in file.conversations}
    return Comparison(file.name, results, file.pricing, file.keep, file.not_run)


def _damage(file: _File) -> str:
    if len({one.number for one in file.conversations}) < len(file.conversations):
        return "two conversations have the same number"
    lineups = [[(run.strategy, run.all_settings) for run in one.runs] for one in file.conversations]
    for one, lineup in zip(file.conversations, lineups, strict=True):
        if lineup != lineups[0]:
            return f"conversation {one.number} has other strategies than the first"
        for place, run in enumerate(one.runs, 1):
            if not fits_together(one.script, run):
                return f"the records of conversation {one.number}, run {place}, do not fit together"
    return ""
