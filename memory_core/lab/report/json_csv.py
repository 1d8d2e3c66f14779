"""A comparison or a tuning as JSON and CSV, for other programs. Neither changes with the language."""

import csv
import io
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, fields
from itertools import groupby, product
from typing import Any

from memory_core.lab.compare.cache_report import CacheReport
from memory_core.lab.compare.candidate import Candidate
from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.compare.prediction import Checked
from memory_core.lab.compare.run import Run
from memory_core.lab.compare.sampling import Interval
from memory_core.lab.compare.sweep import Tuning
from memory_core.lab.compare.verdict import Verdict
from memory_core.lab.compare.winner_map import WinnerMap
from memory_core.lab.measure.costing import Row, price_requests, request_rows, turn_rows
from memory_core.lab.measure.hidden import Hidden
from memory_core.lab.report.follow_up import check_of, prediction_of
from memory_core.lab.report.verdict_text import VerdictText, describe_tuning, describe_verdict
from memory_core.text.language import speaking

MAP_SHARES = (0, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1)
_COUNTS = [field.name for field in fields(Row) if field.name != "look_ups"]
TURN_COLUMNS = (
    "conversation",
    "strategy",
    "settings",
    *_COUNTS,
    "user",
    "look_ups",
    "first_request",
    "last_request",
    "sent_tokens_by_request",
)


@speaking("en")
def comparison_data(comparison: Comparison) -> dict[str, Any]:
    """Return what `compare --format json` prints."""
    sample, verdict_text = comparison.sample, describe_verdict(comparison)
    prediction, check = prediction_of(comparison), check_of(comparison)
    return {
        "format": 1,
        "runs": [_run(number, candidate) for number in comparison.results for candidate in comparison.candidates],
        "verdict": _verdict(comparison.verdict, verdict_text),
        "export": verdict_text.export or None,
        "strategies": summaries(comparison),
        "pricing": comparison.pricing.model_dump(mode="json"),
        "volume": comparison.volume,
        "sample": sample and {"conversations": len(sample.numbers), "of": sample.population},
        "terms": verdict_text.terms,
        "billed": comparison.cache_report and _billed(comparison.cache_report),
        "caveats": list(verdict_text.caveats),
        "prediction": prediction and prediction.model_dump(mode="json"),
        "against": _prediction_check(check) if check else None,
        "quotes_conversations": comparison.has_words,
    }


@speaking("en")
def tuning_data(tuning: Tuning) -> dict[str, Any]:
    """Return what `tune --format json` prints."""
    swept = tuning.comparison
    assert swept
    return {
        "format": 1,
        "verdict": _verdict(swept.verdict, describe_tuning(tuning)),
        "points": summaries(swept, tuning.points),
        "frontier": summaries(swept, tuning.frontier),
        "neighbours": summaries(swept, tuning.neighbours),
        "tuned_on": list(tuning.sweep.tuned_on),
        "held_out": summaries(tuning.held_out) if tuning.held_out else None,
        "map": _map_cells(tuning.map) if tuning.map else [],
        "pricing": swept.pricing.model_dump(mode="json"),
        "volume": swept.volume,
        "quotes_conversations": swept.has_words,
    }


def _map_cells(winner_map: WinnerMap) -> list[dict[str, Any]]:
    """Describe the winner at each length of conversation and each share of turns after a break."""
    cells = []
    for turns, share in product(winner_map.lengths, MAP_SHARES):
        cell = winner_map.cell(turns, share)
        winner = _strategy_and_settings(cell.candidate if cell else None)
        cells.append({"turns": turns, "pauses": share, **winner, "cost_usd": cell.cost if cell else None})
    return cells


def as_json(data: dict[str, Any]) -> str:
    return json.dumps(data, ensure_ascii=False, indent=1) + "\n"


def _prediction_check(check: Checked) -> dict[str, Any]:
    """Describe how an earlier prediction compares with what this log was billed."""
    return {
        "conversations": check.conversations,
        "outcome": check.outcome,
        "came_true": check.came_true,
        "before_usd": check.before_usd,
        "predicted_usd": check.predicted.usd,
        "billed_usd": check.billed.usd,
    }


def _billed(report: CacheReport) -> dict[str, Any]:
    """Describe what the log was billed, and what a better cache would have saved."""
    cost, cached, longer = report.cost, report.cost_with_caching, report.longer_lifetime
    return {
        "billed_usd": report.billed,
        "caching_saving_usd": None if cost is None or cached is None else cost - cached,
        "cache_miss_usd": report.miss_cost,
        "cache_misses": [
            {"conversation": number, **asdict(miss)} for number, misses in report.misses.items() for miss in misses
        ],
        "longer_cache": longer and cost and {"seconds": longer[0], "saving_usd": cost - longer[1]},
    }


def _run(number: int, candidate: Candidate) -> dict[str, Any]:
    """Describe one strategy's run of one conversation, turn by turn and fact by fact."""
    run = candidate.runs[number]
    log = run.requests.log
    return {
        "conversation": number,
        "thread": run.script.thread or None,
        **run.setup.model_dump(include={"strategy", "settings", "all_settings", "model", "summariser", "replies"}),
        "error": run.error or None,
        "summary_errors": run.summary_errors,
        "history_dropped": run.dropped is not None,
        "calibration": log
        and {
            "fixed_tokens": log.first.head_tokens,
            "ratio": log.sizes.ratio,
            "thinking_tokens": sum(log.sizes.thinking),
        },
        "turns": [asdict(row) for row in turn_rows(run.requests, candidate.pricing)],
        "facts": [
            {
                "ask": result.fact.ask,
                "origin": result.fact.origin,
                "quote": result.fact.quote or None,
                "source": list(run.script.source_turns(result.fact)),
                "used_at": result.fact.used_at and list(result.fact.used_at),
                "status": result.status,
                "answered": result.answered,
                "lost_at": result.lost_at,
                "by_turn": list(result.by_turn),
            }
            for result in run.facts
        ],
        "needed_values": [
            {"turn": value.turn, "value": value.value, "missing": value.missing, "dropped_at": value.dropped_at}
            for value in run.needed
        ],
        "quotes": [{"turn": quote.turn, "missing": quote.missing or None} for quote in run.quotes],
        **_hidden_shares(run.hidden_after()),
    }


def summaries(comparison: Comparison, candidates: list[Candidate] | None = None) -> list[dict[str, Any]]:
    """Sum up these strategies, or all of the comparison's, over its conversations."""
    return [
        _summary(comparison, candidate) for candidate in (comparison.candidates if candidates is None else candidates)
    ]


def _summary(comparison: Comparison, candidate: Candidate) -> dict[str, Any]:
    """Describe one strategy's score, cost and saving over all the conversations."""
    (right, asked), figures = candidate.memory.answers, comparison.figures(candidate)
    return {
        **_strategy_and_settings(candidate),
        "qualifies": None if candidate.memory.weak_model else candidate.qualifies(comparison.keep),
        **candidate.memory.tally._asdict(),
        "share": candidate.memory.score if candidate.memory.tally.checked else None,
        "share_interval": _low_and_high(candidate.memory.score_interval),
        "looked_up": candidate.memory.facts_looked_up,
        "kept_without_look_ups": candidate.memory.facts_without_look_ups[0],
        "missing_values": candidate.memory.missing_values,
        "quotes": candidate.memory.quotes,
        "missing_quotes": candidate.memory.missing_quotes,
        **_hidden_shares(candidate.memory.hidden),
        "unmeasured": candidate.memory.unmeasured,
        "unproven": candidate.memory.unproven(comparison.keep),
        "changed": len(candidate.memory.changed),
        "answered": right if asked else None,
        "nothing_to_check": candidate.memory.unchecked,
        "failed": len(candidate.errors),
        "cost_usd": figures.cost,
        "cost_high_usd": figures.cost_high,
        "saving_usd": figures.saving,
        "saving_low_usd": figures.saving_low,
        "cost_interval_usd": _low_and_high(candidate.costs.interval),
        "monthly_usd": comparison.monthly(figures.cost),
        "monthly_saving_usd": comparison.monthly(figures.saving),
        "saving_interval_usd": _future_saving_range(comparison, candidate),
        "median_cost_usd": candidate.costs.percentile(0.5),
        "p95_cost_usd": candidate.costs.percentile(0.95),
        "median_largest_prompt": candidate.costs.prompt_percentile(0.5),
        "p95_largest_prompt": candidate.costs.prompt_percentile(0.95),
    }


def _future_saving_range(comparison: Comparison, candidate: Candidate) -> list[float] | None:
    """Return the likely range of a saving on future chats: its own range, widened by how much a set's chats differ."""
    figures, switch = comparison.figures(candidate), comparison.verdict.switch_to(candidate)
    if switch is None or figures.baseline is None or figures.saving is None or figures.saving_low is None:
        return None
    margin = min(switch.margin, 1) * figures.baseline
    return [figures.saving_low - margin, min(figures.saving + margin, figures.baseline)]


def _hidden_shares(hidden: Hidden) -> dict[str, Any]:
    """Describe the share of each speaker's sentences that is hidden, and the share that can be looked up."""
    return {"hidden": hidden.shares(hidden.hidden), "within_reach": hidden.shares(hidden.shelved)}


def _low_and_high(interval: Interval | None) -> list[float] | None:
    return [interval.low, interval.high] if interval else None


def _strategy_and_settings(candidate: Candidate | None) -> dict[str, Any]:
    return {
        "strategy": candidate.strategy if candidate else None,
        "settings": dict(candidate.settings) if candidate else {},
    }


def _verdict(verdict: Verdict, verdict_text: VerdictText) -> dict[str, Any]:
    return {**_strategy_and_settings(verdict.winner), "text": verdict_text.text}


def comparison_csv(comparison: Comparison) -> str:
    """Write a row for each turn of each run."""
    rows = []
    for names, run in _runs(comparison):
        all_requests = request_rows(run.requests, comparison.pricing)
        requests_by_turn = (list(requests) for _turn, requests in groupby(all_requests, lambda row: row.turn))
        turns = turn_rows(run.requests, comparison.pricing)
        for row, turn, requests in zip(turns, run.script.turns, requests_by_turn, strict=False):
            sizes = " ".join(str(request.sent_tokens) for request in requests)
            numbers = {"first_request": requests[0].request, "last_request": requests[-1].request}
            rows.append(names | asdict(row) | numbers | {"user": turn.user, "sent_tokens_by_request": sizes})
    return _csv(TURN_COLUMNS, rows)


def requests_csv(comparison: Comparison) -> str:
    """Write a row for each billed request of each run, look-ups included."""
    rows, report = [], comparison.cache_report
    for names, run in _runs(comparison):
        misses = report.misses.get(names["conversation"], []) if report and run.is_from_log else []
        by_request = {miss.request: miss for miss in misses}
        billed = (request for request in price_requests(run.requests, comparison.pricing) if request.line.billed)
        for number, request in enumerate(billed, 1):
            line, miss = request.line, by_request.get(number)
            rows.append(
                names
                | {
                    "turn": line.turn,
                    "request": number,
                    "model": request.price.model,
                    "pause_seconds": line.pause,
                    "sent_messages": line.sent_messages,
                    "input_tokens": request.input_tokens,
                    "cached_tokens": round(request.read),
                    "cache_write_tokens": round(request.written),
                    "output_tokens": request.output_tokens,
                    "summary_input_tokens": sum(call[0] for call in request.summary_calls),
                    "summary_output_tokens": sum(call[1] for call in request.summary_calls),
                    "cost_usd": request.cost,
                    "action": line.action,
                    "look_up": line.look_up,
                    "cache_miss": miss and miss.cause,
                    "cache_miss_usd": miss and miss.cost_usd,
                }
            )
    return _csv(list(rows[0]) if rows else [], rows)


def _runs(comparison: Comparison) -> Iterator[tuple[dict[str, Any], Run]]:
    """Give each run with the cells that name it."""
    for number, runs in comparison.results.items():
        for run in runs:
            settings = json.dumps(run.setup.settings, ensure_ascii=False)
            yield {"conversation": number, "strategy": run.setup.strategy, "settings": settings}, run


def _csv(columns: Sequence[str], rows: list[dict[str, Any]]) -> str:
    """Write these columns of the rows as CSV that is safe to open in a spreadsheet."""
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(columns)
    writer.writerows([_as_text(row[column]) for column in columns] for row in rows)
    return out.getvalue()


def _as_text(cell: Any) -> Any:
    """Put an apostrophe before a cell that starts like a formula, which a spreadsheet would otherwise run."""
    is_formula = isinstance(cell, str) and (cell.lstrip().startswith(tuple("=+-@＝＋－＠")) or cell[:1].isspace())
    return f"'{cell}" if is_formula else cell
