"""Comparisons and sweeps that run beside the pages. Free ones run while watched; paid ones until they end."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime
from time import monotonic
from typing import Any, Generic

from memory_core.errors import InputError
from memory_core.lab.compare.batch import Batch
from memory_core.lab.compare.comparison import Comparison, Terms
from memory_core.lab.compare.plan import Experiment, Outcome, Plan
from memory_core.lab.compare.run import Run
from memory_core.lab.models.calls import Answers
from memory_core.lab.workspace.jobs import Job, Limits
from memory_core.logs.source import is_bundled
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
class Study(Generic[Outcome]):
    subject: Experiment[Outcome]
    terms: Terms
    batch: Batch
    seen: float = field(default_factory=monotonic)
    cancelled: bool = False
    """By the user. One that stopped for want of a watcher starts again by itself."""
    saved_as: str = ""
    _outcomes: dict[tuple[Terms, int], Outcome] = field(default_factory=dict)

    def cancel(self) -> None:
        self.cancelled = True
        self.batch.stop()

    def outcome(self, terms: Terms) -> Outcome:
        """The same object from one rerun to the next, which keeps what it has worked out."""
        key = (terms, len(self.batch.runs))
        if (known := self._outcomes.get(key)) is None:
            known = self.subject.outcome(self.batch.result, terms)
            self._outcomes = dict([*list(self._outcomes.items())[-2:], (key, known)])
        return known


class Studies:
    def __init__(
        self,
        limits: Limits,
        slots: list[threading.Semaphore],
        bundled_runs: RunCache,
        answers: Answers,
        save: Callable[[Comparison], str],
        paid_before: Callable[[Plan], Comparison | None],
    ) -> None:
        """`bundled_runs` is the whole server's, since offline runs of the bundled scripts are the same for all."""
        self._limits, self._slots, self._answers, self._save = limits, slots, answers, save
        self._paid_before = paid_before
        self._runs, self._bundled_runs = RunCache(limits.turns_cached), bundled_runs
        self._jobs: dict[int, Job[Study[Any]]] = {}
        self._lock = threading.RLock()

    def find(self, subject: Experiment[Outcome]) -> Job[Study[Outcome]] | None:
        return self._jobs.get(subject.key)

    def spending(self) -> list[Job[Study[Any]]]:
        return [job for job in list(self._jobs.values()) if job.work.subject.paid and job.running]

    def paid_for(self, plan: Plan) -> Batch:
        """What has been answered already, without asking for more. A saved comparison's runs count too."""
        saved = self._paid_before(plan)
        for number, row in saved.results.items() if saved else ():
            self._runs.update((task.key, run) for task, run in zip(plan.row(number), row, strict=False) if run.sound)
        return Batch(plan.tasks, self._runs, self._answers)

    def watch(self, subject: Experiment[Outcome], terms: Terms) -> Job[Study[Outcome]]:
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
        if (job := self._jobs.get(key)) and job.running and not job.work.subject.paid:
            job.work.batch.stop()
            job.finished.wait(2)

    def start(self, subject: Experiment[Outcome], terms: Terms) -> Job[Study[Outcome]]:
        """Runs that finished, and answers that were paid for, are not asked for again."""
        if subject.most_turns > self._limits.turns_in_a_job:
            turns, limit = f"{subject.most_turns:,}", f"{self._limits.turns_in_a_job:,}"
            raise InputError(_("This would replay {turns} turns, and the limit is {limit}.", turns=turns, limit=limit))
        with self._lock:
            earlier = self.find(subject)
            if earlier and earlier.running and not earlier.work.batch.stopped:
                return earlier
            subject = earlier.work.subject if earlier and not earlier.work.subject.paid else subject
            study = Study(subject, terms, Batch((), self._cache_for(subject), self._answers))
            done = dict(earlier.work.batch.runs) if earlier else {}
            study.batch.runs |= {key: run for key, run in done.items() if run.sound}
            model = subject.paid.model if subject.paid else None
            self._jobs.pop(subject.key, None)
            job = self._jobs[subject.key] = Job(study, lambda: self._carry_out(study), model, self._slots)
            for key in [key for key, old in self._jobs.items() if not old.running][:-FINISHED_KEPT]:
                del self._jobs[key]
        return job

    def _cache_for(self, subject: Experiment[Any]) -> RunCache:
        same_for_all = not subject.paid and all(map(is_bundled, subject.scripts.values()))
        return self._bundled_runs if same_for_all else self._runs

    def _carry_out(self, study: Study[Any]) -> None:
        def stop_if_unwatched() -> None:
            if not study.subject.paid and monotonic() - study.seen > UNWATCHED_SECONDS:
                study.batch.stop()

        study.batch.run(stop_if_unwatched, lambda find: study.subject.pending(find, study.terms))
        if (plan := study.subject.paid) and study.batch.complete:
            comparison = plan.outcome(study.batch.result, study.terms)
            if not study.batch.tasks and (saved := self._paid_before(plan)):
                study.saved_as = saved.title
            elif comparison and not all(run.error for run in study.batch.runs.values()):
                name = f"{study.terms.title}, {plan.model.name}, {datetime.now():%Y-%m-%d %H:%M}"
                name = name if study.batch.sound else _("{name} (with failures)", name=name)
                study.saved_as = self._save(replace(comparison, title=name, plan=plan.fingerprint))
                study.batch.forget_answers(plan.tasks)
