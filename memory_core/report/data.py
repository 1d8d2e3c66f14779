"""A comparison or a tuning as JSON and CSV, for other programs."""

import csv
import io
import json
from dataclasses import asdict, fields
from typing import Any

from memory_core.compare.comparison import Comparison, Standing
from memory_core.compare.run import Bill, Run
from memory_core.compare.tuning import Tuning
from memory_core.compare.verdict import Verdict, decide
from memory_core.measure.table import Row


def comparison_json(comparison: Comparison) -> str:
    return _dump(
        runs=[
            _run(number, standing.runs[number], standing.bills[number])
            for number in comparison.results
            for standing in comparison.standings
        ],
        verdict=_verdict(decide(comparison)),
        strategies=[_standing(standing, comparison.keep) for standing in comparison.standings],
        pricing=comparison.pricing.model_dump(),
    )


def tuning_json(tuning: Tuning, held_out: Comparison | None) -> str:
    def listed(standings: list[Standing]) -> list[dict[str, Any]]:
        return [_standing(standing, tuning.keep) for standing in standings]

    return _dump(
        verdict=_verdict(tuning.verdict_after(held_out)),
        points=listed(tuning.points),
        frontier=listed(tuning.frontier),
        neighbours=listed(tuning.neighbours),
        tuned_on=list(tuning.sweep.tuned_on),
        held_out=listed(held_out.standings) if held_out else None,
        scenarios=[
            {"length": scenario.length, "caching": scenario.caching, "verdict": _verdict(scenario.verdict)}
            for scenario in tuning.scenarios
        ],
        pricing=tuning.pricing.model_dump(),
    )


def _dump(**content: Any) -> str:
    return json.dumps({"format": 1, **content}, ensure_ascii=False, indent=1) + "\n"


def _run(number: int, result: Run, outcome: Bill) -> dict[str, Any]:
    return {
        "conversation": number,
        **result.recording.model_dump(exclude={"records", "questions", "error"}),
        "error": result.recording.error or None,
        "turns": [asdict(row) for row in outcome.rows],
        "facts": [
            {
                "ask": f.fact.ask,
                "status": f.status,
                "answered": f.answered,
                "lost_at": f.lost_at,
                "by_turn": f.by_turn,
            }
            for f in result.facts
        ],
        "needed_values": [
            {
                "turn": value.turn,
                "value": value.value,
                "missing": value.missing,
                "dropped_at": value.dropped_at,
            }
            for value in result.needed
        ],
    }


def _standing(standing: Standing, keep: float) -> dict[str, Any]:
    kept, checked, unit = standing.tally
    return {
        "strategy": standing.strategy,
        "settings": standing.settings,
        "qualifies": standing.qualifies(keep),
        "kept": kept,
        "checked": checked,
        "unit": unit,
        "missing_values": standing.missing_values,
        "nothing_to_check": len(standing.finished) - len(standing.checkable),
        "failed": len(standing.errors),
        "cost_usd": standing.cost,
        "median_cost_usd": standing.cost_at(0.5),
        "p95_cost_usd": standing.cost_at(0.95),
        "median_largest_prompt": standing.prompt_at(0.5),
        "p95_largest_prompt": standing.prompt_at(0.95),
    }


def _verdict(verdict: Verdict) -> dict[str, Any]:
    run = verdict.winner.recording if verdict.winner else None
    return {
        "strategy": run.strategy if run else None,
        "settings": run.settings if run else {},
        "text": verdict.text,
    }


def comparison_csv(comparison: Comparison) -> str:
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(["conversation", "strategy", "settings", *(field.name for field in fields(Row)), "user"])
    for number in comparison.results:
        for standing in comparison.standings:
            outcome, run = standing.bills[number], standing.runs[number].recording
            for row, turn in zip(outcome.rows, standing.runs[number].script.turns, strict=False):
                settings = json.dumps(run.settings, ensure_ascii=False)
                writer.writerow(map(_as_text, [number, run.strategy, settings, *asdict(row).values(), turn.user]))
    return out.getvalue()


def _as_text(cell: Any) -> Any:
    """Spreadsheets run a cell that starts like a formula, unless an apostrophe comes first."""
    is_formula = isinstance(cell, str) and (cell.lstrip().startswith(tuple("=+-@＝＋－＠")) or cell[:1].isspace())
    return f"'{cell}" if is_formula else cell
