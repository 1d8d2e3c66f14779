"""Saves a comparison as a file that reopens with no model call, and keeps such files in the data folder."""

import json
from collections.abc import Iterable, Iterator, MutableMapping
from hashlib import sha256
from math import inf
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from memory_core.errors import InputError, first_problem
from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.compare.prediction import Prediction
from memory_core.lab.compare.replay import RunData
from memory_core.lab.compare.run import Run
from memory_core.lab.compare.sampling import Sample
from memory_core.lab.measure.facts import asked_facts
from memory_core.lab.measure.prices import Pricing
from memory_core.lab.storage.storage import open_folder, write_private_text
from memory_core.logs.caveats import Caveats
from memory_core.logs.script import Script, per_script
from memory_core.records.record import Data, Message, Part, Record
from memory_core.records.transcript import Transcript
from memory_core.text.language import _

FORMAT = 1
MAX_COUNT = 10**9


class _Version(Data):
    kind: Literal["memory-lab comparison"]
    format: int = Field(ge=1)


class _Conversation(Data):
    number: int = Field(ge=1)
    script: Script
    runs: tuple[RunData, ...] = Field(min_length=1)


class _SavedComparison(_Version):
    """Defines the file. Its fields are those of `Comparison`, where `name` is called `title`."""

    plan: str = ""
    name: str
    volume: int | None = Field(default=None, ge=1, le=MAX_COUNT)
    among: int = Field(default=1, ge=1)
    keep: float = Field(ge=0, le=1)
    not_run: int = Field(default=0, ge=0)
    pricing: Pricing
    today: int | None = Field(default=None, ge=0)
    sample: Sample | None = None
    caveats: Caveats = ()
    against: Prediction | None = None
    conversations: tuple[_Conversation, ...] = Field(min_length=1)


def dump_comparison(comparison: Comparison) -> str:
    """Write a comparison as JSON. Only its terms and its runs' data are stored: every figure follows from them."""
    conversations = (
        _Conversation(number=number, script=row[0].script, runs=tuple(run.data for run in row))
        for number, row in comparison.results.items()
    )
    file = _SavedComparison(
        kind="memory-lab comparison",
        format=FORMAT,
        plan=comparison.plan,
        name=comparison.title,
        volume=comparison.volume,
        among=comparison.among,
        keep=comparison.keep,
        not_run=comparison.not_run,
        pricing=comparison.pricing,
        today=comparison.today,
        sample=comparison.sample,
        caveats=comparison.caveats,
        against=comparison.against,
        conversations=tuple(conversations),
    )
    return file.model_dump_json()


def dumped_bytes(comparison: Comparison) -> int:
    """Estimate the size of a comparison's file without writing it. The prices and a few names are left out."""
    return sum(_script_bytes(row[0].script) + sum(run.size for run in row) for row in comparison.results.values())


@per_script
def _script_bytes(script: Script) -> int:
    return len(script.model_dump_json().encode())


def is_saved(data: bytes) -> bool:
    """Return whether a file begins like a saved comparison."""
    return b'"memory-lab comparison"' in data[:200]


def was_made_by(text: str, fingerprint: str) -> bool:
    """Return whether a saved comparison came from the plan with a fingerprint."""
    return f'"plan":"{fingerprint}"' in text[:200]


def load_comparison(data: bytes) -> Comparison:
    """Open a saved comparison. Raise InputError if the file is something else, too new or damaged."""
    try:
        text = data.decode("utf-8-sig")
        if (version := _Version.model_validate_json(text).format) > FORMAT:
            raise InputError(
                _(
                    "This comparison was saved by a newer Memory Lab (format {format}). Upgrade to open it.",
                    format=version,
                )
            )
        file = _SavedComparison.model_validate_json(text)
    except ValidationError as error:
        raise InputError(_("This is not a saved comparison ({cause}).", cause=first_problem(error))) from None
    except UnicodeDecodeError:
        raise InputError(_("This is not a saved comparison: it is not UTF-8 text.")) from None
    if damage := _damage(file):
        raise InputError(_("This saved comparison is damaged: {cause}.", cause=damage))
    results = {
        conversation.number: [Run(conversation.script, run) for run in conversation.runs]
        for conversation in file.conversations
    }
    terms = {name: getattr(file, name) for name in ("keep", "not_run", "volume", "today", "sample", "among", "caveats")}
    return Comparison(file.name, results, file.pricing, plan=file.plan, against=file.against, **terms)


def _damage(file: _SavedComparison) -> str:
    """Describe the first way in which a file contradicts itself. Return an empty text if there is none."""
    if len({conversation.number for conversation in file.conversations}) < len(file.conversations):
        return _("two conversations have the same number")
    if file.today is not None and file.today >= len(file.conversations[0].runs):
        return _("its baseline is not among its strategies")
    if file.sample and (
        file.sample.numbers != sorted(conversation.number for conversation in file.conversations)
        or not all(0 < len(stratum.drawn) <= stratum.size <= MAX_COUNT for stratum in file.sample.strata)
    ):
        return _("its sample does not match its conversations")
    lineups = [[(run.strategy, run.settings) for run in conversation.runs] for conversation in file.conversations]
    for conversation, lineup in zip(file.conversations, lineups, strict=True):
        if lineup != lineups[0]:
            return _("conversation {number} has other strategies than the first", number=conversation.number)
        for place, run in enumerate(conversation.runs, 1):
            if not is_consistent(conversation.script, run):
                return _(
                    "the records of conversation {number}, run {place}, do not fit together",
                    number=conversation.number,
                    place=place,
                )
    return ""


def is_consistent(script: Script, run_data: RunData) -> bool:
    """Return whether a replay of the script could have left this data, so that its readers can trust it."""
    turns = [record for record in run_data.records if record.turn is not None]
    facts = asked_facts(script)
    is_complete = len(turns) == len(script.turns) and len(run_data.questions) == len(facts)
    stopped_early = run_data.error and len(turns) <= len(script.turns) and not run_data.questions
    if not (is_complete or stopped_early):
        return False
    transcript = Transcript()
    for record in run_data.records:
        if not _can_follow(transcript, record):
            return False
        transcript.add(record)
    asked = [*(turn.user for turn in script.turns[: len(turns)]), *(fact.ask for fact in facts if is_complete)]
    if not all(question.turn is not None and _can_follow(transcript, question) for question in run_data.questions):
        return False
    return asked == [record.said[0].text for record in (*turns, *run_data.questions)]


def _can_follow(before: Transcript, record: Record) -> bool:
    """Return whether a record could be the next in a transcript."""
    said_count, other_count = len(before.said) + len(record.said), len(before.other) + len(record.other)
    is_well_formed = (
        record.sequence == len(before.records)
        and _has_possible_numbers(record)
        and all(map(_has_readable_calls, (*record.said, *record.other)))
        and _are_in_range(record.stored, said_count, other_count)
    )
    if not is_well_formed:
        return False
    if record.turn is None:
        return not record.requests
    part_count, earliest_reply = len(before.last_history), len(before.said) + 1
    for request in record.requests:
        if not (earliest_reply <= request.reply < said_count and 0 <= request.reused <= part_count):
            return False
        part_count, earliest_reply = request.reused + len(request.parts), request.reply
        parts = [request.system, request.schemas, *request.parts]
        if part_count > said_count + other_count or not _are_in_range(parts, request.reply, other_count):
            return False
    used = sorted(request.reply for request in record.requests if not request.discarded)
    has_one_request_per_reply = used == sorted({request.reply for request in record.requests})
    return record.turn == len(before.turns) + 1 and bool(used) and has_one_request_per_reply


def _has_possible_numbers(record: Record) -> bool:
    """Return whether none of a record's counts and times is negative or absurdly large."""
    usages = [*record.summaries, *(request.usage for request in record.requests if request.usage)]
    counts = [
        record.seconds,
        *(message.tokens for message in (*record.said, *record.other)),
        *(request.memory_tokens for request in record.requests),
        *(count for usage in usages for count in (usage.input_tokens, usage.output_tokens, usage.cached_tokens or 0)),
    ]
    pauses = [request.pause or 0 for request in record.requests]
    return all(0 <= count <= MAX_COUNT for count in counts) and all(0 <= pause < inf for pause in pauses)


def _are_in_range(parts: Iterable[Part | None], said: int, other: int) -> bool:
    """Return whether parts refer only to the first `said` said messages and the first `other` other texts."""
    return all(
        0 <= part < other if isinstance(part, int) else 0 <= part[0] < part[1] <= said
        for part in parts
        if part is not None
    )


def _has_readable_calls(message: Message) -> bool:
    """Tell whether the arguments of each of a message's calls are a JSON object."""
    try:
        return all(isinstance(json.loads(call.args), dict) for call in message.calls)
    except (ValueError, RecursionError):
        return False


class _Named(Data):
    """Reads just the name of a saved comparison."""

    name: str


class SavedFolder(MutableMapping[str, str]):
    """Maps names to the JSON of saved comparisons, which have one file each in the data folder."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._folder = home / "comparisons"
        self._names: dict[Path, str] = {}

    def _path(self, name: str) -> Path:
        # A name may hold anything, so it is no file name.
        return self._folder / f"{sha256(name.encode()).hexdigest()[:16]}.json"

    def _files(self) -> dict[str, Path]:
        """Return the file of each saved comparison, by its name."""
        files = {}
        for path in sorted(self._folder.glob("*.json")):
            if path not in self._names:
                try:
                    name = _Named.model_validate_json(path.read_bytes()).name
                except (ValidationError, OSError):
                    name = ""
                # A file that was damaged or copied in is listed too, under its own name.
                self._names[path] = name if self._path(name) == path else path.name
            files[self._names[path]] = path
        return files

    def __getitem__(self, name: str) -> str:
        return self._files()[name].read_text(encoding="utf-8", errors="replace")

    def __setitem__(self, name: str, text: str) -> None:
        open_folder(self._home)
        self._folder.mkdir(exist_ok=True)
        write_private_text(self._path(name), text)
        self._names.pop(self._path(name), None)

    def __delitem__(self, name: str) -> None:
        self._files()[name].unlink()

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._files()))

    def __len__(self) -> int:
        return len(self._files())
