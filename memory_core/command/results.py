"""What `compare` and `tune` give back. Names without an underscore are public."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.compare.standing import Standing
from memory_core.lab.compare.tuning import Tuning
from memory_core.lab.compare.verdict import decide
from memory_core.lab.report import data, losses, terminal
from memory_core.lab.report.tables import summary_table
from memory_core.lab.report.verdict_text import VerdictText, say, say_tuning
from memory_core.text.language import speaking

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
    def __init__(
        self, comparison: Comparison, standings: list[Standing], said: VerdictText, notes: list[str], lang: str
    ) -> None:
        self._comparison, self._standings, self._said, self._lang = comparison, standings, said, lang
        winner = decide(comparison).winner
        self.verdict = Recommendation(said.text)
        self.verdict.strategy = winner.strategy if winner else None
        self.verdict.settings = dict(winner.settings) if winner else {}
        self.notes = notes
        """What reading the source left out."""
        self.failures = losses.failures(comparison)

    @property
    def table(self) -> "pd.DataFrame":
        """A row for each strategy, with the keys of a summary in the JSON."""
        import pandas as pd

        return pd.DataFrame(data.summaries(self._comparison, self._standings))

    def _html(self, standings: list[Standing]) -> str:
        from memory_core.lab.report.pieces import piece, stylesheet

        with speaking(self._lang):
            table = piece("table", summary_table(self._comparison, standings))
            small = "".join(piece("small", text) for text in [self._said.basis, *self.notes])
            return f"<style>{stylesheet()}</style>{piece('verdict', self._said)}{table}{small}"


class CompareResult(_Result):
    def __init__(
        self, comparison: Comparison, notes: list[str], lang: str, required: Sequence[int], tuning: Tuning | None
    ) -> None:
        super().__init__(comparison, comparison.standings, say(decide(comparison)), notes, lang)
        self._tuning = tuning
        standings = [comparison.standings[place] for place in required]
        self.unmet = [standing.label for standing in standings if not standing.qualifies(comparison.keep)]
        """The strategies in `require` that miss the bar."""

    def to_dict(self) -> dict[str, Any]:
        return data.comparison_data(self._comparison)

    def render(self, format: str = "table", turns: bool = False) -> str:
        with speaking(self._lang):
            if format == "html":
                from memory_core.lab.report.html import comparison_html

                return comparison_html(self._comparison, self._tuning)
            if format == "csv":
                return data.comparison_csv(self._comparison)
            return (
                data.as_json(self.to_dict()) if format == "json" else terminal.comparison_text(self._comparison, turns)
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
        return data.tuning_data(self._tuning)

    def render(self, format: str = "table") -> str:
        with speaking(self._lang):
            return data.as_json(self.to_dict()) if format == "json" else terminal.tuning_text(self._tuning)

    def __repr__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        return self._html(self._tuning.frontier)
