"""Starting replays from a page and following them. Free ones start by themselves; paid ones wait for a button."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime

import streamlit as st

from memory_core.clean_text import counted
from memory_core.compare.batch import Batch
from memory_core.compare.comparison import Comparison
from memory_core.compare.plan import Plan, estimate
from memory_core.compare.replay import Task
from memory_core.compare.run import Run
from memory_core.compare.saved import dump_comparison
from memory_core.errors import InputError
from memory_core.measure.prices import Pricing, dollars
from memory_core.report.wording import failures
from memory_core.ui import show
from memory_core.ui.workspace import workspace
from memory_core.workspace.jobs import Job

FINISHED_BATCHES_KEPT = 8


def _key(tasks: Sequence[Task]) -> int:
    return hash(tuple(task.key for task in tasks))


def _start(tasks: Sequence[Task], then: Callable[[Batch], None] = lambda batch: None) -> Job[Batch]:
    space = workspace()
    turns = sum(task.size for task in tasks)
    if turns > space.limits.turns_in_a_job:
        raise InputError(f"This would replay {turns:,} turns, and the limit is {space.limits.turns_in_a_job:,}.")
    with space.lock:
        earlier = space.batches.get(_key(tasks))
        if earlier and earlier.running and not earlier.work.cancelled.is_set():
            return earlier
        batch = Batch(tasks, space.results)

        def run() -> None:
            batch.run()
            then(batch)

        job = space.batches[_key(tasks)] = Job(batch, run, tasks[0].model, space.slots)
        for key in [key for key, old in space.batches.items() if not old.running][:-FINISHED_BATCHES_KEPT]:
            del space.batches[key]
    return job


def offline_job(tasks: Sequence[Task], purpose: str) -> Job[Batch]:
    """Moving a control abandons what this tab last started for the same purpose."""
    space, key = workspace(), _key(tasks)
    previous = st.session_state.get(f"job-{purpose}", key)
    st.session_state[f"job-{purpose}"] = key
    if previous != key and (old := space.batches.get(previous)) and old.running:
        space.batches.pop(previous, None)
        old.work.cancelled.set()
        old.finished.wait(2)
    return space.batches.get(key) or _start(tasks)


def progress_row(job: Job[Batch], text: str) -> Callable[[], object]:
    """A progress bar with Cancel. Call the result to move the bar."""
    with st.container(horizontal=True, vertical_alignment="center"):
        bar = st.progress(job.work.progress, text)
        st.button("Cancel", key=f"cancel-{id(job)}", on_click=job.work.cancelled.set)
    return lambda: bar.progress(job.work.progress, text)


def follow(job: Job[Batch], text: str) -> None:
    slot = st.empty()
    if not job.finished.wait(0.25):
        with slot:
            move = progress_row(job, text)
        while not job.finished.wait(0.15):
            move()
        slot.empty()


def offer_to_go_on(job: Job[Batch], restart: Callable[[], object] | None = None) -> None:
    """After a cancel or a failure. Runs that finished are not repeated."""
    batch = job.work
    results = [result for task in batch.tasks if (result := batch.result(task))]
    if job.error:
        show.error(job.error)
    elif not batch.complete:
        show.notice("Stopped before the end. Resuming keeps what is done.")
    if not batch.complete or any(result.recording.error for result in results):
        label = "Retry what failed" if batch.complete else "Resume"
        st.button(label, key=f"again-{id(job)}", on_click=show.action(restart or (lambda: _start(batch.tasks))))


def run_plan(plan: Plan, title: str, pricing: Pricing, keep: float, purpose: str) -> Comparison | None:
    """None until there is something to show."""

    def compared(name: str, results: dict[int, list[Run]]) -> Comparison:
        return Comparison(name, results, pricing, keep, not_run=len(plan.scripts) - len(results))

    def start_paid() -> Job[Batch]:
        space = workspace()

        def keep_it(batch: Batch) -> None:
            results = plan.results(batch)
            if any(not result.recording.error for row in results.values() for result in row):
                name = f"{title}, {plan.model.name}, {datetime.now():%d %b %H:%M}"
                space.save(name, lambda free: dump_comparison(compared(free, results)))

        return _start(plan.tasks, keep_it)

    if plan.model.offline:
        job: Job[Batch] | None = offline_job(plan.tasks, purpose)
    else:
        job = workspace().batches.get(_key(plan.tasks))
        if job is None and Batch(plan.tasks, workspace().results).complete:
            job = _start(plan.tasks)
    if job is None:
        _offer(plan, purpose, start_paid)
        return None
    follow(job, f"Replaying {counted(len(plan.scripts), 'conversation')} through each strategy…")
    results = plan.results(job.work)
    comparison = compared(title, results) if results else None
    for failure in list(dict.fromkeys(failures(comparison)))[:5] if comparison else ():
        show.error(failure)
    offer_to_go_on(job, None if plan.model.offline else start_paid)
    return comparison


def _offer(plan: Plan, purpose: str, start: Callable[[], object]) -> None:
    done = workspace().results
    columns = zip(plan.choices, zip(*plan.rows.values(), strict=True), strict=True)
    unpaid = replace(plan, choices=[choice for choice, tasks in columns if any(t.key not in done for t in tasks)])
    rehearsal = unpaid.rehearsal()
    job = offline_job(rehearsal.tasks, f"{purpose}-estimate")
    follow(job, "Working out what it would cost…")
    if not job.work.complete:
        offer_to_go_on(job)
        return
    found = estimate(unpaid, rehearsal.results(job.work))
    price = "Its price is unknown." if found.cost is None else f"That is about {dollars(found.cost)} at list price."
    show.notice(
        f"This run asks {plan.model.name} about {counted(found.requests, 'time')}, for about {found.tokens:,} "
        f"tokens. {price} The result is saved, so it can be shown again for free."
    )
    st.button("Run with the real model", type="primary", key=f"pay-{purpose}", on_click=show.action(start))
