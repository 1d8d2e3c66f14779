"""Comparisons and sweeps that run beside the pages. Free ones run while watched; paid ones until they end."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime
from time import monotonic

from memory_core.errors import InputError
from memory_core.lab.compare.batch import Batch
from memory_core.lab.compare.comparison import Comparison, Terms
from memory_core.lab.compare.plan import Plan
from memory_core.lab.compare.run import Run
from memory_core.lab.compare.sweep import Sweep
from memory_core.lab.compare.tuning import Tuning
from memory_core.lab.models.calls import Answers
from memory_core.lab.workspace.jobs import Job
from memory_core.lab.workspace.limits import Limits
from memory_core.logs.bundled import NAMES, bundled
from memory_core.text.language import _

FINISHED_KEPT = 8
UNWATCHED_SECONDS = 8


class RunCache(OrderedDict[tuple[str, ...], Run]):
    """Drops the oldest runs once it holds too many turns."""

    def __init__(self, max_turns: int) -> None:
        super().__init__()
        self._room = max_turns
        self._lock = threading.Lock()

    def __setitem__(self, key: tuple[str, ...], run: Run) -> None:
        with self._lock:
            self._room -= 0 if key in self else len(run.script.turns)
            super().__setitem__(key, run)
            while self._room < 0 and len(self) > 1:
                self._room += len(self.popitem(last=False)[1].script.turns)


@dataclass(eq=False)
class Study:
    subject: Plan | Sweep
    terms: Terms
    batch: Batch
    seen: float = field(default_factory=monotonic)
    cancelled: bool = False
    """By the user. One that stopped for want of a watcher starts again by itself."""
    saved_as: str = ""
    _read: dict[tuple[Terms, int], Comparison | Tuning | None] = field(default_factory=dict)

    @property
    def paid(self) -> bool:
        return isinstance(self.subject, Plan) and not self.subject.model.offline

    def cancel(self) -> None:
        self.cancelled = True
        self.batch.stop()

    def _reading(self, terms: Terms) -> Comparison | Tuning | None:
        """The same object from one rerun to the next, which keeps what it has worked out."""
        key, subject, find = (terms, len(self.batch.runs)), self.subject, self.batch.result
        if (known := self._read.get(key)) is None:
            known = subject.comparison(find, terms) if isinstance(subject, Plan) else Tuning(subject, find, terms)
            self._read = dict([*list(self._read.items())[-2:], (key, known)])
        return known

    def comparison(self, terms: Terms) -> Comparison | None:
        found = self._reading(terms)
        return found if isinstance(found, Comparison) else None

    def tuning(self, terms: Terms) -> Tuning:
        found = self._reading(terms)
        assert isinstance(found, Tuning)
        return found


class Studies:
    def __init__(
        self,
        limits: Limits,
        slots: list[threading.Semaphore],
        bundled_runs: RunCache,
        answers: Answers,
        save: Callable[[Comparison], str],
    ) -> None:
        """`bundled_runs` is the whole server's, since offline runs of the bundled scripts are the same for all."""
        self._limits, self._slots, self._answers, self._save = limits, slots, answers, save
        self._runs, self._bundled_runs = RunCache(limits.turns_cached), bundled_runs
        self._jobs: dict[int, Job[Study]] = {}
        self._lock = threading.RLock()

    def find(self, subject: Plan | Sweep) -> Job[Study] | None:
        return self._jobs.get(subject.key)

    def spending(self) -> list[Job[Study]]:
        return [job for job in list(self._jobs.values()) if job.work.paid and job.running]

    def paid_for(self, plan: Plan) -> Batch:
        """What has been answered already, without asking for more."""
        return Batch(plan.tasks, self._runs, self._answers)

    def watch(self, subject: Plan | Sweep, terms: Terms) -> Job[Study]:
        """For offline work. Starts it, or takes it up again if these terms need more of it."""
        with self._lock:
            job = self.find(subject)
            if job is None:
                return self.start(subject, terms)
            study = job.work
            study.seen, judged, study.terms = monotonic(), study.terms, terms
            if study.cancelled or job.error:
                return job
            if study.batch.stopped or (
                judged != terms and not job.running and study.subject.pending(study.batch.result, terms)
            ):
                job.finished.wait(2)
                return self.start(subject, terms)
            return job

    def abandon(self, key: int) -> None:
        if (job := self._jobs.get(key)) and job.running and not job.work.paid:
            job.work.batch.stop()
            job.finished.wait(2)

    def start(self, subject: Plan | Sweep, terms: Terms) -> Job[Study]:
        """Runs that finished, and answers that were paid for, are not asked for again."""
        if subject.most_turns > self._limits.turns_in_a_job:
            turns, limit = f"{subject.most_turns:,}", f"{self._limits.turns_in_a_job:,}"
            raise InputError(_("This would replay {turns} turns, and the limit is {limit}.", turns=turns, limit=limit))
        with self._lock:
            earlier = self.find(subject)
            if earlier and earlier.running and not earlier.work.batch.stopped:
                return earlier
            subject = earlier.work.subject if earlier and not earlier.work.paid else subject
            study = Study(subject, terms, Batch((), self._cache_for(subject), self._answers))
            done = dict(earlier.work.batch.runs) if earlier else {}
            study.batch.runs |= {key: run for key, run in done.items() if not (run.error or run.dropped)}
            model = subject.model if isinstance(subject, Plan) else None
            self._jobs.pop(subject.key, None)
            job = self._jobs[subject.key] = Job(study, lambda: self._carry_out(study), model, self._slots)
            for key in [key for key, old in self._jobs.items() if not old.running][:-FINISHED_KEPT]:
                del self._jobs[key]
        return job

    def _cache_for(self, subject: Plan | Sweep) -> RunCache:
        offline = isinstance(subject, Sweep) or subject.model.offline
        shipped = {id(bundled(name)) for name in NAMES}
        return self._bundled_runs if offline and shipped.issuperset(map(id, subject.scripts.values())) else self._runs

    def _carry_out(self, study: Study) -> None:
        def stop_if_unwatched() -> None:
            if not study.paid and monotonic() - study.seen > UNWATCHED_SECONDS:
                study.batch.stop()

        study.batch.run(stop_if_unwatched, lambda find: study.subject.pending(find, study.terms))
        if study.paid and study.batch.complete and study.batch.tasks and isinstance(study.subject, Plan):
            comparison = study.comparison(study.terms)
            if comparison and not all(run.error for run in study.batch.runs.values()):
                name = f"{study.terms.title}, {study.subject.model.name}, {datetime.now():%Y-%m-%d %H:%M}"
                name = name if study.batch.sound else _("{name} (with failures)", name=name)
                study.saved_as = self._save(replace(comparison, title=name))
                study.batch.forget_answers(study.subject.tasks)
