"""Carrying out a plan or a sweep in the foreground, and what `compare` and `tune` give back."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.progress import Progress

from memory_core.cli import tell
from memory_core.lab.compare.batch import Batch, Find
from memory_core.lab.compare.comparison import Comparison, Terms
from memory_core.lab.compare.plan import Plan
from memory_core.lab.compare.replay import Task
from memory_core.lab.compare.standing import Standing
from memory_core.lab.compare.sweep import Sweep, Tuning
from memory_core.lab.models.calls import Answers
from memory_core.lab.report import json_csv, losses, terminal
from memory_core.lab.report.tables import summary_table
from memory_core.lab.report.verdict_text import VerdictText, say, say_tuning
from memory_core.lab.settings import environment
from memory_core.lab.storage.storage import open_folder
from memory_core.lab.strategies.registry import chosen_plugins, using_plugins
from memory_core.text.language import _, ngettext, speaking

if TYPE_CHECKING:
    import pandas as pd


class Recommendation(str):
    """The verdict in words, with the fields that it has in the JSON."""

    strategy: str | None
    settings: dict[str, Any]

    @property
    def text(self) -> str:
        return str(self)


class _Result:
    """Names without an underscore are public."""

    def __init__(
        self, comparison: Comparison, standings: list[Standing], said: VerdictText, notes: list[str], lang: str
    ) -> None:
        self._comparison, self._standings, self._said, self._lang = comparison, standings, said, lang
        self._plugins = chosen_plugins()
        winner = comparison.verdict.winner
        self.verdict = Recommendation(said.text)
        self.verdict.strategy = winner.strategy if winner else None
        self.verdict.settings = dict(winner.settings) if winner else {}
        self.notes = notes
        """What reading the source left out."""
        self.failures = losses.failures(comparison)

    @contextmanager
    def _as_called(self) -> Iterator[None]:
        """The call's language and plugins ended with it, and labels need both."""
        with speaking(self._lang), using_plugins(self._plugins):
            yield

    @property
    def table(self) -> "pd.DataFrame":
        """A row for each strategy, with the keys of a summary in the JSON."""
        import pandas as pd

        with self._as_called():
            return pd.DataFrame(json_csv.summaries(self._comparison, self._standings))

    def _html(self, standings: list[Standing]) -> str:
        from memory_core.lab.report.markup import piece, stylesheet

        with self._as_called():
            table = "" if self._comparison.against else piece("table", summary_table(self._comparison, standings))
            small = "".join(piece("small", text) for text in self.notes)
            return f"<style>{stylesheet()}</style>{piece('verdict', self._said)}{table}{small}"


class CompareResult(_Result):
    def __init__(self, comparison: Comparison, notes: list[str], lang: str, required: Sequence[int]) -> None:
        super().__init__(comparison, comparison.standings, say(comparison), notes, lang)
        standings = [comparison.standings[place] for place in required]
        misread = comparison.verdict.finding == "misread"
        self.unmet = [standing.label for standing in standings if misread or not standing.qualifies(comparison.keep)]
        """The strategies in `require` that miss the bar."""

    def to_dict(self) -> dict[str, Any]:
        with self._as_called():
            return json_csv.comparison_data(self._comparison)

    def render(self, format: str = "table", turns: bool = False) -> str:
        with self._as_called():
            if format == "html":
                from memory_core.lab.report.markup import comparison_html

                return comparison_html(self._comparison)
            if format == "csv":
                return json_csv.comparison_csv(self._comparison)
            if format == "requests-csv":
                return json_csv.requests_csv(self._comparison)
            return (
                json_csv.as_json(self.to_dict())
                if format == "json"
                else terminal.comparison_text(self._comparison, turns)
            )

    def __repr__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        return self._html(self._standings)


class TuneResult(_Result):
    def __init__(self, tuning: Tuning, notes: list[str], lang: str) -> None:
        assert tuning.comparison is not None
        super().__init__(tuning.comparison, tuning.points, say_tuning(tuning), notes, lang)
        self._tuning = tuning
        self.failures += losses.failures(tuning.held_out) if tuning.held_out else []

    def to_dict(self) -> dict[str, Any]:
        with self._as_called():
            return json_csv.tuning_data(self._tuning)

    def render(self, format: str = "table") -> str:
        with self._as_called():
            return json_csv.as_json(self.to_dict()) if format == "json" else terminal.tuning_text(self._tuning)

    def __repr__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        return self._html(self._tuning.frontier)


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
    on_disk = plan.paid and not env.shared
    batch = Batch(answers=Answers(open_folder(env.home) / "answers") if on_disk else None)

    def more(find: Find) -> list[Task]:
        tasks = plan.pending(find, terms)
        if progress and tasks and batch.tasks and (so_far := plan.outcome(find, terms)):
            count = f"{len(so_far.results):,}"
            tell(_("After {count} conversations: {verdict}", count=count, verdict=say(so_far).advice))
        return tasks

    _run(batch, more, progress)
    comparison = plan.outcome(batch.result, terms)
    assert comparison is not None
    yield comparison
    batch.forget_answers(batch.tasks)


def tuned(sweep: Sweep, terms: Terms, progress: bool) -> Tuning:
    batch = Batch()
    _run(batch, lambda find: sweep.pending(find, terms), progress)
    return sweep.outcome(batch.result, terms)
