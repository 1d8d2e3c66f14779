"""A strategy's card, and the small tables that the pages, the report and the terminal share."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median

from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.compare.sampling import Interval
from memory_core.lab.compare.standing import Standing
from memory_core.lab.measure.prices import dollars
from memory_core.lab.report import losses, money
from memory_core.lab.strategies.registry import gist_of
from memory_core.records.record import OFFLINE, is_local
from memory_core.text.cleaning import shorten
from memory_core.text.language import _, listed, ngettext

Table = list[dict[str, str]]


def summary_table(comparison: Comparison, standings: list[Standing] | None = None) -> Table:
    """Set out each strategy's score, cost and whether it qualifies. Columns that are empty are left out.

    Args:
        comparison: The comparison.
        standings: The rows, if not all of its strategies.
    """
    rows = []
    for standing in comparison.standings if standings is None else standings:
        right, asked = standing.answers
        shown = card(comparison, standing, counted=True)
        row = {_("Strategy"): standing.label}
        if standing.tally.checked and not standing.unmeasured:
            value, words = score(standing)
            row[_("Chats that lost nothing") if comparison.is_set else words.capitalize()] = (
                _("{count} shortened", count=value) if comparison.is_set and standing.cuts else value
            )
        if standing.facts_looked_up:
            row[_("Facts looked up")] = f"{standing.facts_looked_up:,}"
        hidden = standing.hidden
        if hidden.gone and not standing.unmeasured:
            row[_("Not sent: user / agent / tools")] = " / ".join(losses.percents(hidden, hidden.gone).values())
        if hidden.shelved:
            row[_("Shelved: user / agent / tools")] = " / ".join(losses.percents(hidden, hidden.shelved).values())
        if asked:
            row[_("Answered correctly")] = _out_of(right, asked)
        row[money.heading(comparison)] = cost_words(comparison, standing)
        row |= _against_the_baseline(comparison, standing)
        problems = shorten(listed(shown.problems), 80) or _("Nothing to check")
        row[_("Qualifies")] = "✓" if standing.qualifies(comparison.keep) else f"{shown.mark} {problems}"
        rows.append(row)
    last = [money.heading(comparison), *_against_the_baseline(comparison, comparison.standings[0]), _("Qualifies")]
    columns = sorted(dict.fromkeys(name for row in rows for name in row), key=lambda name: name in last)
    filled = [name for name in columns if any(row.get(name) for row in rows)]
    return [{name: row.get(name, "") for name in filled} for row in rows]


def cost_words(comparison: Comparison, standing: Standing) -> str:
    """Write a strategy's cost, as a range when it depends on how much the model looks up."""
    figures = comparison.figures(standing)
    return money.amount(comparison, figures.cost, figures.cost_high)


def _against_the_baseline(comparison: Comparison, standing: Standing) -> dict[str, str]:
    """Return the cell that says how much more or less a strategy costs than the baseline, under its heading."""
    baseline, figures = comparison.baseline, comparison.figures(standing)
    if baseline is None or baseline.cost is None:
        return {}
    heading = _("Against {strategy}", strategy=baseline.label) if comparison.today is None else _("Against today")
    if standing is baseline or figures.saving is None:
        return {heading: ""}
    gap = money.Gap(comparison, figures)
    if gap.is_nothing:
        return {heading: _("the same")}
    if gap.goes_either_way:
        return {heading: _("{saved} less to {added} more", **gap.ends)}
    return {heading: _("{amount} less", amount=gap.amount) if gap.high > 0 else _("{amount} more", amount=gap.amount)}


def facts_table(comparison: Comparison) -> Table:
    """Set out what became of each fact under each strategy, for one conversation."""
    runs = {standing.label: standing.run for standing in losses.with_facts(comparison.standings)}
    return [
        {_("Fact"): losses.fact_label(fact)}
        | {
            label: listed(
                filter(None, [losses.fate(run, run.facts[index]), losses.answer_words(run.facts[index]).lower()])
            )
            for label, run in runs.items()
        }
        for index, fact in enumerate(comparison.standings[0].run.script.facts if runs else ())
    ]


def cost_table(comparison: Comparison) -> Table:
    """Break down each strategy's cost, for one conversation."""
    table = []
    keep_all = comparison.keep_all
    for standing in (standing for standing in comparison.standings if not standing.failed):
        bill, rows = standing.bill, standing.bill.rows
        line = {
            _("Strategy"): standing.label,
            money.heading(comparison): cost_words(comparison, standing),
            **_against_the_baseline(comparison, standing),
            _("Tokens sent"): f"{standing.spending.input_tokens:,.0f}",
            _("From cache"): f"{standing.spending.cached_share:.0%}",
        }
        if reported := [row for row in rows if row.reported_cached_tokens is not None]:
            hits = sum(row.reported_cached_tokens or 0 for row in reported)
            line[_("Cache hits reported")] = f"{hits / max(sum(row.input_tokens for row in reported), 1):.0%}"
        line[_("Summariser's tokens")] = (
            f"{sum(row.summary_input_tokens + row.summary_output_tokens for row in rows):,}"
        )
        line[_("Largest request")] = f"{bill.largest_prompt:,}"
        if keep_all and keep_all.cost is not None:
            after = bill.cheaper_after(keep_all.bill)
            cheaper = _("no") if after is None else _("after turn {turn}", turn=after) if after else _("from turn 1")
            line[_("Cheaper than Keep all")] = "" if standing is keep_all or bill.cost is None else cheaper
        if seconds := [row.seconds for row in rows if row.seconds is not None]:
            line[_("Typical wait")] = _("{seconds} s", seconds=f"{median(seconds):.1f}")
        table.append(line)
    return table


def set_table(comparison: Comparison) -> Table:
    """Set out each strategy's losses, costs and largest requests over a set of conversations."""
    rows = []
    for standing in comparison.standings:
        share, cost = standing.score_interval, standing.cost_interval
        sizes = [standing.prompt_at(0.5), standing.prompt_at(0.95)]
        lost = _("nothing to check")
        if standing.unmeasured:
            lost = _("not measured")
        elif share:
            lost = _likely(*(f"{1 - value:.0%}" for value in (share.value, share.high, share.low)))
        to_come = money.amount(comparison, cost.low, cost.high) if cost else ""
        rows.append(
            {
                _("Strategy"): standing.label,
                _("Chats shortened"): f"{len(standing.changed):,}",
                _("Of those, losing something"): lost if standing.cuts else "",
                _("Chats with nothing to check"): f"{standing.unchecked:,}",
                money.heading(comparison): cost_words(comparison, standing),
                **_against_the_baseline(comparison, standing),
                _("Likely cost of future chats"): to_come,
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
        | {standing.label: lost_words(standing, number) for standing in comparison.standings}
        for number, script in scripts.items()
    ]


def lost_words(standing: Standing, number: int) -> str:
    """Say how many checks a strategy fails in one conversation."""
    run = standing.runs[number]
    if standing.unmeasured:
        return _("not measured")
    return _("failed") if run.error else _("{count} lost", count=run.checks.losses)


def turns_table(comparison: Comparison) -> Table:
    """Set out the tokens stored, the tokens sent and the cost of each turn under each strategy."""
    rows: dict[int, dict[str, str]] = {}
    for standing in comparison.standings:
        for row in standing.bill.rows:
            cell = f"{row.stored_tokens:,} / {row.sent_tokens:,} / {dollars(row.cost_usd)}{' !' * row.over_budget}"
            rows.setdefault(row.turn, {_("Turn"): str(row.turn)})[standing.label] = cell
    return list(rows.values())


@dataclass(frozen=True)
class Card:
    """What a strategy's card shows under its name."""

    subtitle: str
    figures: list[tuple[str, str]]
    """Each is a value and the words after it."""
    problems: list[str]
    mark: str = "✕"
    """A question mark, when it lacks evidence and has done nothing wrong."""


def card(comparison: Comparison, standing: Standing, counted: bool = False) -> Card:
    """Sum a strategy up for its card. With `counted`, a problem says how much was lost."""
    today = comparison.today is not None and standing is comparison.baseline
    subtitle = _("What you run today") if today else gist_of(standing.strategy)
    if comparison.verdict.advises_caching and not today:
        subtitle = _("With prompt caching")
    if standing.failed:
        return Card(subtitle, [], [_("Failed: {error}", error=next(iter(standing.errors.values())))])
    cost = _card_cost(comparison, standing)
    answers = _answers(comparison, standing)
    if standing.unmeasured:
        if problems := list(_failures(comparison, standing)):
            return Card(subtitle, [*answers, cost], problems)
        return Card(subtitle, [*answers, cost], [_why_unmeasured(standing)], "?")
    figures = [
        *([_card_score(comparison, standing)] if standing.tally.checked else []),
        *answers,
        cost,
    ]
    if problems := list(_problems(comparison, standing, counted)):
        return Card(subtitle, figures, problems)
    return Card(subtitle, figures, list(_doubts(comparison, standing)), "?")


def _card_cost(comparison: Comparison, standing: Standing) -> tuple[str, str]:
    """Return the cost for a card. The high end of a range goes with the small words, since a card is narrow."""
    figures = comparison.figures(standing)
    if figures.cost is None:
        return "?", _("price unknown")
    low, high = money.amount(comparison, figures.cost), money.amount(comparison, figures.cost_high)
    unit = money.unit(comparison)
    return low, unit if low == high else _("to {amount} {unit}", amount=high, unit=unit)


def _answers(comparison: Comparison, standing: Standing) -> list[tuple[str, str]]:
    """Give a real model's score. A small model errs even with everything in sight, so Keep all's stands beside it."""
    (right, asked), whole = standing.answers, comparison.keep_all
    if not asked:
        return []
    if is_local(standing.setup.model) and whole and whole is not standing and whole.answers[1]:
        return [(_out_of(right, asked), _("answered correctly (Keep all: {count})", count=whole.answers[0]))]
    return [(_out_of(right, asked), _("answered correctly"))]


def _why_unmeasured(standing: Standing) -> str:
    """Say, for a card, why what a strategy forgets is not known."""
    if not standing.weak_model:
        return _("What it forgets is not measured")
    return _("Needs a real model to judge") if standing.weak_model == OFFLINE else _("Needs a larger model to judge")


def _card_score(comparison: Comparison, standing: Standing) -> tuple[str, str]:
    """Return the score for a card, with how many facts had to be looked up."""
    value, words = score(standing)
    if standing.facts_looked_up and not comparison.is_set:
        words = _("{words}, {n} by looking up", words=words, n=standing.facts_looked_up)
    return value, words


def _out_of(count: int, whole: int) -> str:
    return _("{count} of {whole}", count=f"{count:,}", whole=f"{whole:,}")


def _give_or_take(share: Interval) -> str:
    """Write a share with its margin, or as a range where the margin would run past none or all."""
    if share.margin <= min(share.value, 1 - share.value):
        return f"{share.value:.0%} ± {share.margin * 100:.0f}"
    return f"{share.value:.0%} ({share.low * 100:.0f}–{share.high * 100:.0f})"


def score(standing: Standing) -> tuple[str, str]:
    """Return a strategy's score, and the words that follow it."""
    count, checked, unit = standing.tally
    words = {
        "conversations": _("shortened chats lost nothing") if standing.cuts else _("chats lost nothing"),
        "facts": _("facts kept"),
        "needed values": _("reused details kept"),
        "quotes": _("copied texts kept"),
    }
    if standing.sample.population > len(standing.runs) and (share := standing.score_interval):
        return _give_or_take(share), words[unit]
    return _out_of(count, checked), words[unit]


def _failures(comparison: Comparison, standing: Standing) -> Iterator[str]:
    """Name what rules a strategy out, whatever it remembers."""
    if standing.dropped:
        yield _("The server dropped history")
    if standing.summary_errors:
        yield _("Its summariser failed")
    if not standing.fits:
        turn = None if comparison.is_set else standing.bill.overflows_at
        yield _("Too long for the model at turn {turn}", turn=turn) if turn else _("Too long for the model")


def _problems(comparison: Comparison, standing: Standing, counted: bool) -> Iterator[str]:
    """Name each reason why a strategy does not qualify. With `counted`, say how much it lost."""
    yield from _failures(comparison, standing)
    missing = 0 if comparison.is_set else standing.missing_values
    scores_low = comparison.is_set or standing.score < comparison.keep - 1e-9
    if not counted and scores_low and standing.forgets(comparison.keep):
        yield _("Forgets too much")
    elif missing:
        yield ngettext("Lost {n} detail that it needed", "Lost {n} details that it needed", missing)
    elif standing.misses_quotes(comparison.keep):
        copied = standing.missing_quotes
        yield ngettext("Lost the text that {n} call copied", "Lost the text that {n} calls copied", copied)
    elif standing.forgets(comparison.keep):
        yield _("Remembers less than {bar}", bar=f"{comparison.keep * 100:g}%")


def _doubts(comparison: Comparison, standing: Standing) -> Iterator[str]:
    """Say why a strategy that failed no check still cannot win, if that is so."""
    if standing.untested:
        yield _("Nothing tested what it left out")
    elif standing.unproven(comparison.keep):
        is_cheaper = comparison.verdict.winner and standing in comparison.verdict.contenders
        yield _("Cheaper, but unproven") if is_cheaper and standing.cost is not None else _("Unproven")
