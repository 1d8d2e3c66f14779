"""A comparison or a tuning as JSON and CSV, for other programs. Neither changes with the language."""

import csv
import io
import json
from dataclasses import asdict, fields
from itertools import groupby
from typing import Any

from memory_core.lab.compare.comparison import Comparison, Verdict
from memory_core.lab.compare.sampling import Interval
from memory_core.lab.compare.standing import Standing
from memory_core.lab.compare.sweep import Tuning
from memory_core.lab.measure.hidden import Hidden
from memory_core.lab.measure.table import Row
from memory_core.lab.report.follow_up import check_of, prediction_of
from memory_core.lab.report.verdict_text import VerdictText, say, say_tuning
from memory_core.text.language import speaking

MAP_SHARES = (0, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1)
_LATER_COLUMNS = ("look_ups",)
"""They follow `user`, so that every released column keeps its place."""
_BY_REQUEST = ("first_request", "last_request", "sent_tokens_by_request")
_FIRST_COLUMNS = [field.name for field in fields(Row) if field.name not in _LATER_COLUMNS]


@speaking("en")
def comparison_data(comparison: Comparison) -> dict[str, Any]:
    sample, check, said = comparison.sample, comparison.verdict.bill_check, say(comparison)
    prediction, found, caching = prediction_of(comparison), check_of(comparison), comparison.caching_saving
    return {
        "format": 1,
        "runs": [_run(number, standing) for number in comparison.results for standing in comparison.standings],
        "verdict": _verdict(comparison.verdict, said),
        "export": said.export or None,
        "strategies": summaries(comparison),
        "pricing": comparison.pricing.model_dump(mode="json"),
        "volume": comparison.volume,
        "sample": sample and {"conversations": len(sample.numbers), "of": sample.population},
        "billed": check
        and {
            "our_usd": check.ours.usd or None,
            "billed_usd": check.billed.usd or None,
            "ratio": check.ratio,
            "reproduced": not check.apart,
            "caching_saving_usd": caching and caching.value,
        },
        "caveats": list(said.caveats),
        "prediction": prediction and prediction.model_dump(mode="json"),
        "against": found
        and {
            "conversations": found.conversations,
            "came_true": found.came_true if found.conversations else None,
            "before_usd": found.before_usd,
            "predicted_usd": found.predicted.usd,
            "billed_usd": found.billed.usd,
        },
        "quotes_conversations": comparison.has_words,
    }


@speaking("en")
def tuning_data(tuning: Tuning) -> dict[str, Any]:
    swept, chart = tuning.comparison, tuning.map
    assert swept
    cells = (
        [(turns, share, chart.cell(turns, share)) for turns in chart.lengths for share in MAP_SHARES] if chart else []
    )
    return {
        "format": 1,
        "verdict": _verdict(swept.verdict, say_tuning(tuning)),
        "points": summaries(swept, tuning.points),
        "frontier": summaries(swept, tuning.frontier),
        "neighbours": summaries(swept, tuning.neighbours),
        "tuned_on": list(tuning.sweep.tuned_on),
        "held_out": summaries(tuning.held_out) if tuning.held_out else None,
        "scenarios": [
            {
                "length": one.length,
                "caching": one.caching,
                "verdict": _verdict(one.verdict, say(one.verdict.comparison)),
            }
            for one in tuning.scenarios
        ],
        "map": [
            {"turns": turns, "pauses": share, **_named(cell.standing if cell else None), "cost_usd": cell and cell.cost}
            for turns, share, cell in cells
        ],
        "pricing": swept.pricing.model_dump(mode="json"),
        "volume": swept.volume,
        "quotes_conversations": swept.has_words,
    }


def as_json(data: dict[str, Any]) -> str:
    return json.dumps(data, ensure_ascii=False, indent=1) + "\n"


def _run(number: int, standing: Standing) -> dict[str, Any]:
    run = standing.runs[number]
    fit = run.ledger.calibration
    return {
        "conversation": number,
        "thread": run.script.thread or None,
        **run.setup.model_dump(include={"strategy", "settings", "all_settings", "model", "summariser", "replies"}),
        "error": run.error or None,
        "summary_errors": run.summary_errors,
        "history_dropped": run.dropped is not None,
        "calibration": fit and {"fixed_tokens": fit.fixed, "ratio": fit.ratio, "output_ratio": fit.output_ratio},
        "turns": [asdict(row) for row in run.priced(standing.pricing).rows],
        "facts": [
            {
                "ask": f.fact.ask,
                "origin": f.fact.origin,
                "quote": f.fact.quote or None,
                "source": list(run.script.source_turns(f.fact)),
                "used_at": f.fact.used_at and list(f.fact.used_at),
                "status": f.status,
                "answered": f.answered,
                "lost_at": f.lost_at,
                "by_turn": list(f.by_turn),
            }
            for f in run.facts
        ],
        "needed_values": [
            {"turn": value.turn, "value": value.value, "missing": value.missing, "dropped_at": value.dropped_at}
            for value in run.needed
        ],
        "quotes": [{"turn": quote.turn, "missing": quote.missing or None} for quote in run.quotes],
        **_hidden(run.hidden_after()),
    }


def summaries(comparison: Comparison, standings: list[Standing] | None = None) -> list[dict[str, Any]]:
    return [_summary(comparison, standing) for standing in (comparison.standings if standings is None else standings)]


def _summary(comparison: Comparison, standing: Standing) -> dict[str, Any]:
    right, asked = standing.answers
    return {
        **_named(standing),
        "qualifies": None if standing.weak_model else standing.qualifies(comparison.keep),
        **standing.tally._asdict(),
        "share": standing.score if standing.tally.checked else None,
        "share_interval": _ends(standing.score_interval),
        "looked_up": standing.facts_looked_up,
        "missing_values": standing.missing_values,
        "quotes": standing.quotes,
        "missing_quotes": standing.missing_quotes,
        **_hidden(standing.hidden),
        "unmeasured": standing.unmeasured,
        "unproven": standing.unproven(comparison.keep),
        "changed": len(standing.changed),
        "answered": right if asked else None,
        "nothing_to_check": standing.unchecked,
        "failed": len(standing.errors),
        "cost_usd": standing.cost,
        "cost_interval_usd": _ends(standing.cost_interval),
        "monthly_usd": comparison.monthly(standing.cost),
        "monthly_saving_usd": comparison.monthly(comparison.saving(standing)),
        "saving_interval_usd": None if comparison.saving(standing) is None else _ends(comparison.gain(standing)),
        "median_cost_usd": standing.cost_at(0.5),
        "p95_cost_usd": standing.cost_at(0.95),
        "median_largest_prompt": standing.prompt_at(0.5),
        "p95_largest_prompt": standing.prompt_at(0.95),
    }


def _hidden(hidden: Hidden) -> dict[str, Any]:
    return {"hidden": hidden.shares(hidden.hidden), "within_reach": hidden.shares(hidden.shelved)}


def _ends(interval: Interval | None) -> list[float] | None:
    return [interval.low, interval.high] if interval else None


def _named(standing: Standing | None) -> dict[str, Any]:
    return {
        "strategy": standing.strategy if standing else None,
        "settings": dict(standing.settings) if standing else {},
    }


def _verdict(verdict: Verdict, said: VerdictText) -> dict[str, Any]:
    return {**_named(verdict.winner), "text": said.text}


def comparison_csv(comparison: Comparison) -> str:
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(["conversation", "strategy", "settings", *_FIRST_COLUMNS, "user", *_LATER_COLUMNS, *_BY_REQUEST])
    for number, runs in comparison.results.items():
        for run in runs:
            settings = json.dumps(run.setup.settings, ensure_ascii=False)
            bill = run.priced(comparison.pricing)
            requests = (list(own) for _turn, own in groupby(bill.request_rows, lambda row: row.turn))
            for row, turn, own in zip(bill.rows, run.script.turns, requests, strict=False):
                first, later = ([getattr(row, name) for name in names] for names in (_FIRST_COLUMNS, _LATER_COLUMNS))
                later += [own[0].request, own[-1].request, " ".join(str(one.sent_tokens) for one in own)]
                writer.writerow(map(_as_text, [number, run.setup.strategy, settings, *first, turn.user, *later]))
    return out.getvalue()


def _as_text(cell: Any) -> Any:
    """Spreadsheets run a cell that starts like a formula, unless an apostrophe comes first."""
    is_formula = isinstance(cell, str) and (cell.lstrip().startswith(tuple("=+-@＝＋－＠")) or cell[:1].isspace())
    return f"'{cell}" if is_formula else cell
