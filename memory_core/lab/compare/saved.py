"""A comparison as a file: its scripts, records and prices, so that it reopens with no model call."""

from typing import Literal

from pydantic import Field, ValidationError

from memory_core.errors import InputError, first_problem
from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.compare.integrity import MAX_COUNT, fits_together
from memory_core.lab.compare.recording import Recording
from memory_core.lab.compare.run import Run
from memory_core.lab.compare.sample import Sample
from memory_core.lab.measure.prices import Pricing
from memory_core.logs.script import Script
from memory_core.records.record import Data
from memory_core.text.language import _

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
    today: int | None = Field(default=None, ge=0)
    sample: Sample | None = None
    conversations: tuple[_Conversation, ...] = Field(min_length=1)


def dump_comparison(comparison: Comparison) -> str:
    conversations = (
        _Conversation(number=number, script=row[0].script, runs=tuple(run.recording for run in row))
        for number, row in comparison.results.items()
    )
    file = _File(
        kind="memory-lab comparison",
        format=FORMAT,
        name=comparison.title,
        keep=comparison.keep,
        not_run=comparison.not_run,
        pricing=comparison.pricing,
        today=comparison.today,
        sample=comparison.sample,
        conversations=tuple(conversations),
    )
    return file.model_dump_json()


def load_comparison(data: bytes) -> Comparison:
    try:
        text = data.decode("utf-8-sig")
        if (found := _Version.model_validate_json(text).format) > FORMAT:
            raise InputError(
                _(
                    "This comparison was saved by a newer Memory Lab (format {format}). Upgrade to open it.",
                    format=found,
                )
            )
        file = _File.model_validate_json(text)
    except ValidationError as error:
        raise InputError(_("This is not a saved comparison ({cause}).", cause=first_problem(error))) from None
    except UnicodeDecodeError:
        raise InputError(_("This is not a saved comparison: it is not UTF-8 text.")) from None
    if damage := _damage(file):
        raise InputError(_("This saved comparison is damaged: {cause}.", cause=damage))
    results = {one.number: [Run(one.script, run) for run in one.runs] for one in file.conversations}
    return Comparison(file.name, results, file.pricing, file.keep, file.not_run, today=file.today, sample=file.sample)


def _damage(file: _File) -> str:
    if len({one.number for one in file.conversations}) < len(file.conversations):
        return _("two conversations have the same number")
    if file.today is not None and file.today >= len(file.conversations[0].runs):
        return _("its baseline is not among its strategies")
    if file.sample and (
        file.sample.numbers != sorted(one.number for one in file.conversations)
        or not all(0 < len(stratum.drawn) <= stratum.size <= MAX_COUNT for stratum in file.sample.strata)
    ):
        return _("its sample does not match its conversations")
    lineups = [[(run.strategy, run.all_settings) for run in one.runs] for one in file.conversations]
    for one, lineup in zip(file.conversations, lineups, strict=True):
        if lineup != lineups[0]:
            return _("conversation {number} has other strategies than the first", number=one.number)
        for place, run in enumerate(one.runs, 1):
            if not fits_together(one.script, run):
                return _(
                    "the records of conversation {number}, run {place}, do not fit together",
                    number=one.number,
                    place=place,
                )
    return ""
