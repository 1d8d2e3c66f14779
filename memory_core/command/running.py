"""Carrying out a plan or a sweep in the foreground, and writing its result."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress

from memory_core.command.output import tell
from memory_core.lab.compare.batch import Batch, Find
from memory_core.lab.compare.comparison import Comparison, Terms
from memory_core.lab.compare.plan import Plan
from memory_core.lab.compare.replay import Task
from memory_core.lab.compare.sweep import Sweep
from memory_core.lab.compare.tuning import Tuning
from memory_core.lab.compare.verdict import decide
from memory_core.lab.models.calls import Answers
from memory_core.lab.report.verdict_text import say
from memory_core.lab.settings import environment
from memory_core.lab.storage.folder import open_folder
from memory_core.text.language import _, ngettext


def _run(batch: Batch, more: Callable[[Find], list[Task]], progress: bool) -> None:
    console = Console(stderr=True, force_jupyter=False)
    with Progress(console=console, auto_refresh=False, redirect_stdout=False, disable=not progress) as display:
        bar = display.add_task("", total=1)

        def move() -> None:
            words = ngettext("Replaying {n} run", "Replaying {n} runs", len(batch.tasks))
            display.update(bar, description=words, completed=batch.progress, refresh=True)

        batch.run(move, more)
        move()


@contextmanager
def compared(plan: Plan, terms: Terms, progress: bool) -> Iterator[Comparison]:
    """What a real model answered is kept until the block has ended well, so that doing it all again costs nothing."""
    env = environment()
    on_disk = not plan.model.offline and not env.shared
    batch = Batch(answers=Answers(open_folder(env.home) / "answers") if on_disk else None)

    def more(find: Find) -> list[Task]:
        tasks = plan.pending(find, terms)
        if progress and tasks and batch.tasks and (so_far := plan.comparison(find, terms)):
            count = f"{len(so_far.results):,}"
            tell(_("After {count} conversations: {verdict}", count=count, verdict=say(decide(so_far)).headline))
        return tasks

    _run(batch, more, progress)
    comparison = plan.comparison(batch.result, terms)
    assert comparison is not None
    yield comparison
    batch.forget_answers(batch.tasks)


def tuned(sweep: Sweep, terms: Terms, progress: bool) -> Tuning:
    batch = Batch()
    _run(batch, lambda find: sweep.pending(find, terms), progress)
    return Tuning(sweep, batch.result, terms)
