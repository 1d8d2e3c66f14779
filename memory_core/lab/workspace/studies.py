"""Comparisons and sweeps that run in the background.

A free one runs only while a page is watching it. One that calls a real model runs to its end, and is then saved.
"""

import threading
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime
from time import monotonic
from typing import Any, Generic

from memory_core.errors import InputError
from memory_core.lab.compare.comparison import Comparison, Terms
from memory_core.lab.compare.plan import Experiment, Outcome, Plan
from memory_core.lab.compare.run import Run
from memory_core.lab.compare.runner import Runner
from memory_core.lab.models.answers import Answers
from memory_core.lab.workspace.jobs import Job, Limits
from memory_core.logs.source import is_bundled
from memory_core.text.language import _

FINISHED_KEPT = 8
UNWATCHED_SECONDS = 8


class RunCache(OrderedDict[tuple[str, ...], Run]):
    """Finished runs, by their keys. The oldest are dropped once the cache holds too many turns."""

    def __init__(self, max_turns: int) -> None:
        super().__init__()
        self._room = max_turns
        self._lock = threading.Lock()

    def __setitem__(self, key: tuple[str, ...], run: Run) -> None:
        """Keep a run, and drop the oldest ones while there is no room."""
        with self._lock:
            self._room -= 0 if key in self else len(run.script.turns)
            super().__setitem__(key, run)
            while self._room < 0 and len(self) > 1:
                self._room += len(self.popitem(last=False)[1].script.turns)


@dataclass(eq=False)
class Study(Generic[Outcome]):
    """One comparison or sweep, with the replays that are carrying it out."""

    experiment: Experiment[Outcome]
    terms: Terms
    runner: Runner
    last_seen: float = field(default_factory=monotonic)
    """When a page last looked at the study."""
    cancelled: bool = False
    """Whether the user stopped it. A study that stopped because no page was watching starts again by itself."""
    saved_as: str = ""
    """The name under which a paid result was saved."""
    _outcomes: dict[tuple[Terms, int], Outcome] = field(default_factory=dict)

    def cancel(self) -> None:
        """Stop the replays until the user resumes them."""
        self.cancelled = True
        self.runner.stop()

    def outcome(self, terms: Terms) -> Outcome:
        """Return the result so far. The last three are kept, so that a rerun reuses what they have worked out."""
        key = (terms, len(self.runner.runs))
        if (known := self._outcomes.get(key)) is None:
            known = self.experiment.outcome(self.runner.result, terms)
            self._outcomes = dict([*list(self._outcomes.items())[-2:], (key, known)])
        return known


class Studies:
    """A workspace's running and recently finished studies."""

    def __init__(
        self,
        limits: Limits,
        slots: list[threading.Semaphore],
        bundled_runs: RunCache,
        answers: Answers,
        save: Callable[[Comparison], str],
        paid_before: Callable[[Plan], Comparison | None],
    ) -> None:
        """Start with no studies.

        Args:
            limits: The workspace's limits.
            slots: The semaphores that limit how many jobs run at once.
            bundled_runs: The whole server's cache, since offline runs of the bundled scripts are the same for everyone.
            answers: The real models' answers that have been paid for.
            save: Saves a comparison, and returns the name that it got.
            paid_before: Finds the saved comparison of a plan, if there is one.
        """
        self._limits, self._slots, self._answers, self._save = limits, slots, answers, save
        self._paid_before = paid_before
        self._runs, self._bundled_runs = RunCache(limits.turns_cached), bundled_runs
        self._jobs: dict[int, Job[Study[Any]]] = {}
        self._lock = threading.RLock()

    def find(self, experiment: Experiment[Outcome]) -> Job[Study[Outcome]] | None:
        """Return the job for this comparison or sweep, if one is running or has recently ended."""
        return self._jobs.get(experiment.key)

    def running_paid_jobs(self) -> list[Job[Study[Any]]]:
        """Return the running jobs that call a real model."""
        return [job for job in list(self._jobs.values()) if job.work.experiment.paid and job.running]

    def paid_for(self, plan: Plan) -> Runner:
        """Return a runner that holds what is already answered for a plan, in saved comparisons too. It is not run."""
        saved = self._paid_before(plan)
        for number, row in saved.results.items() if saved else ():
            self._runs.update((task.key, run) for task, run in zip(plan.row(number), row, strict=False) if run.sound)
        return Runner(plan.tasks, self._runs, self._answers)

    def watch(self, experiment: Experiment[Outcome], terms: Terms) -> Job[Study[Outcome]]:
        """Return the job for free work, and note that a page is watching it.

        The job is started if it is new, had stopped for want of a watcher, or needs more replays on these terms.
        """
        with self._lock:
            job = self.find(experiment)
            if job is None:
                return self.start(experiment, terms)
            study = job.work
            ended_on_other_terms = study.terms != terms and not job.running
            study.last_seen, study.terms = monotonic(), terms
            if study.cancelled or job.error:
                return job
            if study.runner.stopped or (ended_on_other_terms and study.experiment.pending(study.runner.result, terms)):
                job.finished.wait(2)
                return self.start(experiment, terms)
            return job

    def abandon(self, key: int) -> None:
        """Stop a free study that the page no longer shows. A paid one goes on."""
        if (job := self._jobs.get(key)) and job.running and not job.work.experiment.paid:
            job.work.runner.stop()
            job.finished.wait(2)

    def start(self, experiment: Experiment[Outcome], terms: Terms) -> Job[Study[Outcome]]:
        """Start or resume a study. Runs that finished, and answers that were paid for, are not asked for again."""
        if experiment.most_turns > self._limits.turns_in_a_job:
            turns, limit = f"{experiment.most_turns:,}", f"{self._limits.turns_in_a_job:,}"
            raise InputError(_("This would replay {turns} turns, and the limit is {limit}.", turns=turns, limit=limit))
        with self._lock:
            earlier = self.find(experiment)
            if earlier and earlier.running and not earlier.work.runner.stopped:
                return earlier
            if earlier and not earlier.work.experiment.paid:
                experiment = earlier.work.experiment  # It is the same work, with its tasks already made.
            study = Study(experiment, terms, Runner((), self._cache_for(experiment), self._answers))
            done = dict(earlier.work.runner.runs) if earlier else {}
            study.runner.runs |= {key: run for key, run in done.items() if run.sound}
            model = experiment.paid.model if experiment.paid else None
            self._jobs.pop(experiment.key, None)
            job = self._jobs[experiment.key] = Job(study, lambda: self._carry_out(study), model, self._slots)
            finished = [key for key, old in self._jobs.items() if not old.running]
            for key in finished[:-FINISHED_KEPT]:
                del self._jobs[key]
        return job

    def _cache_for(self, experiment: Experiment[Any]) -> RunCache:
        """Return the whole server's cache for free runs of the bundled scripts, and otherwise this workspace's."""
        same_for_all = not experiment.paid and all(map(is_bundled, experiment.scripts.values()))
        return self._bundled_runs if same_for_all else self._runs

    def _carry_out(self, study: Study[Any]) -> None:
        """Run a study's replays, and save the result if it was paid for and has not been saved before."""

        def stop_if_unwatched() -> None:
            if not study.experiment.paid and monotonic() - study.last_seen > UNWATCHED_SECONDS:
                study.runner.stop()

        study.runner.run(stop_if_unwatched, lambda find: study.experiment.pending(find, study.terms))
        if (plan := study.experiment.paid) and study.runner.complete:
            comparison = plan.outcome(study.runner.result, study.terms)
            if not study.runner.tasks and (saved := self._paid_before(plan)):
                study.saved_as = saved.title
            elif comparison and not all(run.error for run in study.runner.runs.values()):
                name = f"{study.terms.title}, {plan.model.name}, {datetime.now():%Y-%m-%d %H:%M}"
                name = name if study.runner.sound else _("{name} (with failures)", name=name)
                study.saved_as = self._save(replace(comparison, title=name, plan=plan.fingerprint))
                study.runner.forget_answers(plan.tasks)
