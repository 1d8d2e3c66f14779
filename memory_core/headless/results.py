"""Runs a comparison or a sweep in the foreground, and holds the results that `compare` and `tune` return."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, get_args

from rich.console import Console
from rich.progress import Progress

from memory_core.headless.inputs import checked_option
from memory_core.headless.outputs import CompareFormat, TuneFormat, print_note
from memory_core.lab.compare.candidate import Candidate
from memory_core.lab.compare.comparison import Comparison, Terms
from memory_core.lab.compare.plan import Plan
from memory_core.lab.compare.runner import Find, Runner
from memory_core.lab.compare.sweep import Sweep, Tuning
from memory_core.lab.compare.task import Task
from memory_core.lab.models.answers import Answers
from memory_core.lab.report import json_csv, losses, terminal
from memory_core.lab.report.tables import summary_table
from memory_core.lab.report.verdict_text import VerdictText, describe_tuning, describe_verdict
from memory_core.lab.settings import environment
from memory_core.lab.storage.storage import open_folder
from memory_core.lab.strategies.registry import chosen_plugins, using_plugins
from memory_core.text.language import _, ngettext, speaking

if TYPE_CHECKING:
    import pandas as pd


class Recommendation(str):
    """The verdict in words, with the winning `strategy` and its `settings` as attributes, as in the JSON."""

    strategy: str | None
    settings: dict[str, Any]

    @property
    def text(self) -> str:
        """Return the verdict as a plain string."""
        return str(self)


class _Result:
    """What the results of `compare` and `tune` share. Names without an underscore are public.

    Attributes:
        verdict: Which strategy to ship, and why.
        notes: What reading the source left out.
        failures: A sentence for each run that failed.
    """

    def __init__(
        self,
        comparison: Comparison,
        candidates: list[Candidate],
        verdict_text: VerdictText,
        notes: list[str],
        lang: str,
    ) -> None:
        self._comparison = comparison
        self._candidates = candidates
        self._verdict_text = verdict_text
        self._lang = lang
        self._plugins = chosen_plugins()
        winner = comparison.verdict.winner
        self.verdict = Recommendation(verdict_text.text)
        self.verdict.strategy = winner.strategy if winner else None
        self.verdict.settings = dict(winner.settings) if winner else {}
        self.notes = notes
        self.failures = losses.failures(comparison)

    @contextmanager
    def _in_call_context(self) -> Iterator[None]:
        """Restore the language and plugins of the call that made this result, since strategies' labels need both."""
        with speaking(self._lang), using_plugins(self._plugins):
            yield

    @property
    def table(self) -> "pd.DataFrame":
        """Return a row for each strategy, with the keys of a summary in the JSON as columns."""
        import pandas as pd

        with self._in_call_context():
            return pd.DataFrame(json_csv.summaries(self._comparison, self._candidates))

    def _html(self, candidates: list[Candidate]) -> str:
        """Return the verdict, a table of the given strategies and the notes, as HTML for a notebook."""
        from memory_core.lab.report.markup import piece, stylesheet

        with self._in_call_context():
            table = "" if self._comparison.against else piece("table", summary_table(self._comparison, candidates))
            notes = "".join(piece("small", text) for text in self.notes)
            return f"<style>{stylesheet()}</style>{piece('verdict', self._verdict_text)}{table}{notes}"


class CompareResult(_Result):
    """The result of `compare`. It prints as the command's table.

    Attributes:
        unmet: The strategies in `require` that miss the bar.
    """

    def __init__(self, comparison: Comparison, notes: list[str], lang: str, required: Sequence[int]) -> None:
        super().__init__(comparison, comparison.candidates, describe_verdict(comparison), notes, lang)
        candidates = [comparison.candidates[index] for index in required]
        # Nothing counts as shown when the log was probably misread.
        is_misread = comparison.verdict.finding == "misread"
        self.unmet = [
            candidate.label for candidate in candidates if is_misread or not candidate.qualifies(comparison.keep)
        ]

    def to_dict(self) -> dict[str, Any]:
        """Return the data that `--format json` prints."""
        with self._in_call_context():
            return json_csv.comparison_data(self._comparison)

    def render(self, format: str = "table", turns: bool = False) -> str:
        """Return the result as text.

        Args:
            format: "table", "json", "csv", "requests-csv" or "html".
            turns: Whether the table adds each turn, each fact and the assumptions.
        """
        with self._in_call_context():
            checked_option("--format", format, get_args(CompareFormat))
            if format == "html":
                from memory_core.lab.report.markup import comparison_html

                return comparison_html(self._comparison)
            if format == "csv":
                return json_csv.comparison_csv(self._comparison)
            if format == "requests-csv":
                return json_csv.requests_csv(self._comparison)
            if format == "json":
                return json_csv.as_json(self.to_dict())
            return terminal.comparison_text(self._comparison, turns)

    def __repr__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        return self._html(self._candidates)


class TuneResult(_Result):
    """The result of `tune`. It prints as the command's table."""

    def __init__(self, tuning: Tuning, notes: list[str], lang: str) -> None:
        assert tuning.comparison is not None
        super().__init__(tuning.comparison, tuning.points, describe_tuning(tuning), notes, lang)
        self._tuning = tuning
        if tuning.held_out:
            self.failures += losses.failures(tuning.held_out)

    def to_dict(self) -> dict[str, Any]:
        """Return the data that `--format json` prints."""
        with self._in_call_context():
            return json_csv.tuning_data(self._tuning)

    def render(self, format: str = "table") -> str:
        """Return the result as text, in the format "table" or "json"."""
        with self._in_call_context():
            checked_option("--format", format, get_args(TuneFormat))
            return json_csv.as_json(self.to_dict()) if format == "json" else terminal.tuning_text(self._tuning)

    def __repr__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        return self._html(self._tuning.frontier)


def _run_with_progress(runner: Runner, next_tasks: Callable[[Find], list[Task]], progress: bool) -> None:
    """Replay tasks until `next_tasks` gives no more, and draw a progress bar if `progress` is set."""
    console = Console(stderr=True, force_jupyter=False)
    with Progress(console=console, auto_refresh=False, redirect_stdout=False, disable=not progress) as display:
        bar = display.add_task("", total=1)

        def update_bar() -> None:
            description = ngettext("Replaying {n} run", "Replaying {n} runs", len(runner.tasks))
            display.update(bar, description=description, completed=runner.progress, refresh=True)

        runner.run(update_bar, next_tasks)
        update_bar()


@contextmanager
def running_comparison(plan: Plan, terms: Terms, progress: bool) -> Iterator[Comparison]:
    """Replay a plan, and yield its comparison.

    A paid model's answers stay on disk until the block has ended without an error, so that a second try costs nothing.
    """
    env = environment()
    keeps_answers = plan.paid and not env.shared
    runner = Runner(answers=Answers(open_folder(env.home) / "answers") if keeps_answers else None)

    def next_tasks(find: Find) -> list[Task]:
        """Return the replays that are still needed. Before a sample grows, print the verdict so far."""
        tasks = plan.pending(find, terms)
        if progress and tasks and runner.tasks and (so_far := plan.outcome(find, terms)):
            count = f"{len(so_far.results):,}"
            print_note(
                _("After {count} conversations: {verdict}", count=count, verdict=describe_verdict(so_far).advice)
            )
        return tasks

    _run_with_progress(runner, next_tasks, progress)
    comparison = plan.outcome(runner.result, terms)
    assert comparison is not None
    yield comparison
    runner.forget_answers(runner.tasks)


def run_sweep(sweep: Sweep, terms: Terms, progress: bool) -> Tuning:
    """Replay the settings that a sweep tries, and return its outcome."""
    runner = Runner()
    _run_with_progress(runner, lambda find: sweep.pending(find, terms), progress)
    return sweep.outcome(runner.result, terms)
