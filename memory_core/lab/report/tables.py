"""A strategy's card, and the small tables that the pages, the report and the terminal share."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median

from memory_core.lab.compare.candidate import Candidate
from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.compare.run import Run
from memory_core.lab.compare.sampling import Interval
from memory_core.lab.measure.facts import FactResult
from memory_core.lab.measure.prices import dollars
from memory_core.lab.report import losses, money
from memory_core.lab.strategies.registry import gist_of
from memory_core.records.record import OFFLINE, is_local
from memory_core.text.cleaning import shorten
from memory_core.text.language import _, listed, ngettext

Table = list[dict[str, str]]
"""Rows, each of which maps a column's heading to its cell."""


def summary_table(comparison: Comparison, candidates: list[Candidate] | None = None) -> Table:
    """Set out each strategy's score, cost and whether it qualifies. Columns that are empty are left out.

    Args:
        comparison: The comparison.
        candidates: The rows, if not all of its strategies.
    """
    listed_candidates = comparison.candidates if candidates is None else candidates
    rows = [_summary_row(comparison, candidate) for candidate in listed_candidates]
    last = [money.heading(comparison), *_against_the_baseline(comparison, comparison.candidates[0]), _("Qualifies")]
    columns = sorted(dict.fromkeys(name for row in rows for name in row), key=lambda name: name in last)
    filled = [name for name in columns if any(row.get(name) for row in rows)]
    return [{name: row.get(name, "") for name in filled} for row in rows]


def _summary_row(comparison: Comparison, candidate: Candidate) -> dict[str, str]:
    """Return the cells of `summary_table` that apply to one strategy."""
    memory, row = candidate.memory, {_("Strategy"): candidate.label}
    if memory.tally.checked and not memory.unmeasured:
        value, words = score(candidate)
        if comparison.is_set:
            row[_("Chats that lost nothing")] = _("{count} shortened", count=value) if memory.cuts else value
        else:
            row[words.capitalize()] = value
    if memory.facts_looked_up:
        row[_("Facts looked up")] = f"{memory.facts_looked_up:,}"
    hidden = memory.hidden
    if hidden.gone and not memory.unmeasured:
        row[_("Not sent: user / agent / tools")] = " / ".join(losses.percents(hidden, hidden.gone).values())
    if hidden.shelved:
        row[_("Shelved: user / agent / tools")] = " / ".join(losses.percents(hidden, hidden.shelved).values())
    right, asked = memory.answers
    if asked:
        row[_("Answered correctly")] = _out_of(right, asked)
    row[money.heading(comparison)] = cost_words(comparison, candidate)
    row |= _against_the_baseline(comparison, candidate)
    its_card = card(comparison, candidate, counted=True)
    problems = shorten(listed(its_card.problems), 80) or _("Nothing to check")
    row[_("Qualifies")] = "✓" if candidate.qualifies(comparison.keep) else f"{its_card.mark} {problems}"
    return row


def cost_words(comparison: Comparison, candidate: Candidate) -> str:
    """Write a strategy's cost, as a range when it depends on how much the model looks up."""
    figures = comparison.figures(candidate)
    return money.amount(comparison, figures.cost, figures.cost_high)


def _against_the_baseline(comparison: Comparison, candidate: Candidate) -> dict[str, str]:
    """Return the cell that says how much more or less a strategy costs than the baseline, under its heading."""
    baseline, figures = comparison.baseline, comparison.figures(candidate)
    if baseline is None or baseline.cost is None:
        return {}
    heading = _("Against {strategy}", strategy=baseline.label) if comparison.today is None else _("Against today")
    if candidate is baseline or figures.saving is None:
        return {heading: ""}
    gap = money.Gap(comparison, figures)
    if gap.is_nothing:
        return {heading: _("the same")}
    if gap.goes_either_way:
        return {heading: _("{saved} less to {added} more", **gap.ends)}
    return {heading: _("{amount} less", amount=gap.amount) if gap.high > 0 else _("{amount} more", amount=gap.amount)}


def facts_table(comparison: Comparison) -> Table:
    """Set out what became of each fact under each strategy, for one conversation."""
    runs = {candidate.label: candidate.run for candidate in losses.with_facts(comparison.candidates)}
    facts = comparison.candidates[0].run.script.facts if runs else ()
    return [
        {_("Fact"): losses.fact_label(fact)} | {label: _fact_cell(run, run.facts[index]) for label, run in runs.items()}
        for index, fact in enumerate(facts)
    ]


def _fact_cell(run: Run, fact: FactResult) -> str:
    """Say what became of a fact and, if a real model was asked about it, how that model answered."""
    return listed(filter(None, [losses.fate(run, fact), losses.answer_words(fact).lower()]))


def cost_table(comparison: Comparison) -> Table:
    """Break down each strategy's cost, for one conversation."""
    table = []
    keep_all = comparison.keep_all
    for candidate in (candidate for candidate in comparison.candidates if not candidate.failed):
        totals, rows = candidate.costs.first_totals, candidate.costs.turn_rows
        cells = {
            _("Strategy"): candidate.label,
            money.heading(comparison): cost_words(comparison, candidate),
            **_against_the_baseline(comparison, candidate),
            _("Tokens sent"): f"{candidate.costs.spending.input_tokens:,.0f}",
            _("From cache"): f"{candidate.costs.spending.cached_share:.0%}",
        }
        if reported := [row for row in rows if row.reported_cached_tokens is not None]:
            hits = sum(row.reported_cached_tokens or 0 for row in reported)
            cells[_("Cache hits reported")] = f"{hits / max(sum(row.input_tokens for row in reported), 1):.0%}"
        cells[_("Summariser's tokens")] = (
            f"{sum(row.summary_input_tokens + row.summary_output_tokens for row in rows):,}"
        )
        cells[_("Largest request")] = f"{totals.largest_prompt:,}"
        if keep_all and keep_all.cost is not None:
            after = totals.cheaper_after(keep_all.costs.first_totals)
            cheaper = _("no") if after is None else _("after turn {turn}", turn=after) if after else _("from turn 1")
            cells[_("Cheaper than Keep all")] = "" if candidate is keep_all or totals.cost is None else cheaper
        if seconds := [row.seconds for row in rows if row.seconds is not None]:
            cells[_("Typical wait")] = _("{seconds} s", seconds=f"{median(seconds):.1f}")
        table.append(cells)
    return table


def set_table(comparison: Comparison) -> Table:
    """Set out each strategy's losses, costs and largest requests over a set of conversations."""
    rows = []
    for candidate in comparison.candidates:
        share, cost = candidate.memory.score_interval, candidate.costs.interval
        sizes = [candidate.costs.prompt_percentile(0.5), candidate.costs.prompt_percentile(0.95)]
        lost = _("nothing to check")
        if candidate.memory.unmeasured:
            lost = _("not measured")
        elif share:
            lost = _likely(*(f"{1 - value:.0%}" for value in (share.value, share.high, share.low)))
        future_cost = money.amount(comparison, cost.low, cost.high) if cost else ""
        rows.append(
            {
                _("Strategy"): candidate.label,
                _("Chats shortened"): f"{len(candidate.memory.changed):,}",
                _("Share that lost something"): lost if candidate.memory.cuts else "",
                _("Chats with nothing to check"): f"{candidate.memory.unchecked:,}",
                money.heading(comparison): cost_words(comparison, candidate),
                **_against_the_baseline(comparison, candidate),
                _("Likely cost of future chats"): future_cost,
                _("Largest request in tokens: typical / top 1 in 20"): " / ".join(
                    f"{size:,}" for size in sizes if size is not None
                ),
            }
        )
    return rows


def _likely(value: str, low: str, high: str) -> str:
    return _("{value} (likely {low} to {high})", value=value, low=low, high=high)


def worst_table(comparison: Comparison, most: int = 10) -> Table:
    """List the conversations that lose most, with what each strategy loses in them."""
    scripts = {number: comparison.results[number][0].script for number in comparison.worst()[:most]}
    return [
        {_("Conversation"): losses.conversation_label(number, script)}
        | ({_("Opens with"): shorten(script.turns[0].user, 70)} if comparison.has_words else {})
        | {candidate.label: lost_words(candidate, number) for candidate in comparison.candidates}
        for number, script in scripts.items()
    ]


def lost_words(candidate: Candidate, number: int) -> str:
    """Say how many checks a strategy fails in one conversation."""
    run = candidate.runs[number]
    if candidate.memory.unmeasured:
        return _("not measured")
    return _("failed") if run.error else _("{count} lost", count=run.checks.losses)


def turns_table(comparison: Comparison) -> Table:
    """Set out the tokens stored, the tokens sent and the cost of each turn under each strategy."""
    rows: dict[int, dict[str, str]] = {}
    for candidate in comparison.candidates:
        for row in candidate.costs.turn_rows:
            cell = f"{row.stored_tokens:,} / {row.sent_tokens:,} / {dollars(row.cost_usd)}{' !' * row.over_budget}"
            rows.setdefault(row.turn, {_("Turn"): str(row.turn)})[candidate.label] = cell
    return list(rows.values())


@dataclass(frozen=True)
class Card:
    """What a strategy's card shows under its name."""

    subtitle: str
    figures: list[tuple[str, str]]
    """Each is a value and the words after it."""
    problems: list[str]
    mark: str = "✕"
    """The symbol before each problem. It is a question mark if the strategy failed nothing, but lacks evidence."""


def card(comparison: Comparison, candidate: Candidate, counted: bool = False) -> Card:
    """Sum a strategy up for its card. With `counted`, a problem says how much was lost."""
    is_today = comparison.today is not None and candidate is comparison.baseline
    subtitle = _("What you run today") if is_today else gist_of(candidate.strategy)
    if comparison.verdict.advises_caching and not is_today:
        subtitle = _("With prompt caching")
    if candidate.failed:
        return Card(subtitle, [], [_("Failed: {error}", error=next(iter(candidate.errors.values())))])
    cost = _card_cost(comparison, candidate)
    answers = _answers(comparison, candidate)
    if candidate.memory.unmeasured:
        if problems := list(_failures(comparison, candidate)):
            return Card(subtitle, [*answers, cost], problems)
        return Card(subtitle, [*answers, cost], [_why_unmeasured(candidate)], "?")
    figures = [
        *([_card_score(comparison, candidate)] if candidate.memory.tally.checked else []),
        *answers,
        cost,
    ]
    if problems := list(_problems(comparison, candidate, counted)):
        return Card(subtitle, figures, problems)
    return Card(subtitle, figures, list(_doubts(comparison, candidate)), "?")


def _card_cost(comparison: Comparison, candidate: Candidate) -> tuple[str, str]:
    """Return the cost for a card. The high end of a range goes with the small words, since a card is narrow."""
    figures = comparison.figures(candidate)
    if figures.cost is None:
        return "?", _("price unknown")
    low, high = money.amount(comparison, figures.cost), money.amount(comparison, figures.cost_high)
    unit = money.unit(comparison)
    return low, unit if low == high else _("to {amount} {unit}", amount=high, unit=unit)


def _answers(comparison: Comparison, candidate: Candidate) -> list[tuple[str, str]]:
    """Give a real model's score. A small model errs even with everything in sight, so Keep all's stands beside it."""
    (right, asked), keep_all = candidate.memory.answers, comparison.keep_all
    if not asked:
        return []
    keep_all_right, keep_all_asked = keep_all.memory.answers if keep_all and keep_all is not candidate else (0, 0)
    if is_local(candidate.setup.model) and keep_all_asked:
        return [(_out_of(right, asked), _("answered correctly (Keep all: {count})", count=keep_all_right))]
    return [(_out_of(right, asked), _("answered correctly"))]


def _why_unmeasured(candidate: Candidate) -> str:
    """Say, for a card, why what a strategy forgets is not known."""
    if not candidate.memory.weak_model:
        return _("What it forgets is not measured")
    return (
        _("Needs a real model to judge")
        if candidate.memory.weak_model == OFFLINE
        else _("Needs a larger model to judge")
    )


def _card_score(comparison: Comparison, candidate: Candidate) -> tuple[str, str]:
    """Return the score for a card, with how many facts had to be looked up."""
    value, words = score(candidate)
    if candidate.memory.facts_looked_up and not comparison.is_set:
        words = _("{words}, {n} by looking up", words=words, n=candidate.memory.facts_looked_up)
    return value, words


def _out_of(count: int, whole: int) -> str:
    return _("{count} of {whole}", count=f"{count:,}", whole=f"{whole:,}")


def _give_or_take(share: Interval) -> str:
    """Write a share with its margin, or as a range where the margin would run past none or all."""
    if share.margin <= min(share.value, 1 - share.value):
        return f"{share.value:.0%} ± {share.margin * 100:.0f}"
    return f"{share.value:.0%} ({share.low * 100:.0f}–{share.high * 100:.0f})"


def score(candidate: Candidate) -> tuple[str, str]:
    """Return a strategy's score, and the words that follow it."""
    count, checked, unit = candidate.memory.tally
    words = {
        "conversations": _("shortened chats lost nothing") if candidate.memory.cuts else _("chats lost nothing"),
        "facts": _("facts kept"),
        "needed values": _("reused details kept"),
        "quotes": _("copied texts kept"),
    }
    if candidate.sample.population > len(candidate.runs) and (share := candidate.memory.score_interval):
        return _give_or_take(share), words[unit]
    return _out_of(count, checked), words[unit]


def _failures(comparison: Comparison, candidate: Candidate) -> Iterator[str]:
    """Name what rules a strategy out, whatever it remembers."""
    if candidate.dropped:
        yield _("The server dropped history")
    if candidate.summary_errors and not is_local(candidate.memory.weak_model):
        yield _("Its summariser failed")
    if not candidate.fits:
        turn = None if comparison.is_set else candidate.costs.first_totals.overflows_at
        yield _("Too long for the model at turn {turn}", turn=turn) if turn else _("Too long for the model")


def _problems(comparison: Comparison, candidate: Candidate, counted: bool) -> Iterator[str]:
    """Name each reason why a strategy does not qualify. With `counted`, say how much it lost."""
    yield from _failures(comparison, candidate)
    missing = 0 if comparison.is_set else candidate.memory.missing_values
    scores_low = comparison.is_set or candidate.memory.score < comparison.keep - 1e-9
    if not counted and scores_low and candidate.memory.forgets(comparison.keep):
        yield _("Forgets too much")
    elif missing:
        yield ngettext("Lost {n} detail that it needed", "Lost {n} details that it needed", missing)
    elif candidate.memory.misses_quotes(comparison.keep):
        copied = candidate.memory.missing_quotes
        yield ngettext("Lost the text that {n} call copied", "Lost the text that {n} calls copied", copied)
    elif candidate.memory.forgets(comparison.keep):
        yield _("Remembers less than {bar}", bar=f"{comparison.keep * 100:g}%")


def _doubts(comparison: Comparison, candidate: Candidate) -> Iterator[str]:
    """Say why a strategy that failed no check still cannot win, if that is so."""
    if candidate.memory.untested:
        yield _("Nothing tested what it left out")
    elif candidate.memory.unproven(comparison.keep):
        is_cheaper = comparison.verdict.winner and candidate in comparison.verdict.contenders
        yield _("Cheaper, but unproven") if is_cheaper and candidate.cost is not None else _("Unproven")
