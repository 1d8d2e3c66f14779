"""A strategy's card: what it keeps, what it costs, and why it does not qualify."""

from collections.abc import Iterator
from dataclasses import dataclass

from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.compare.sample import Interval
from memory_core.lab.compare.standing import Standing
from memory_core.lab.report import money
from memory_core.lab.strategies.registry import gist_of
from memory_core.text.language import _, ngettext


@dataclass(frozen=True)
class Card:
    subtitle: str
    figures: list[tuple[str, str]]
    """Each is a value and the words after it."""
    problems: list[str]


def card(comparison: Comparison, standing: Standing) -> Card:
    today = comparison.today is not None and standing is comparison.baseline
    subtitle = _("What you run today") if today else gist_of(standing.strategy)
    if standing.failed:
        return Card(subtitle, [], [_("Failed: {error}", error=next(iter(standing.errors.values())))])
    right, asked = standing.answers
    figures = [
        *([kept(comparison, standing)] if standing.tally.checked else []),
        *([(out_of(right, asked), _("answered correctly"))] if asked else []),
        (money.amount(comparison, standing.cost), money.unit(comparison)),
    ]
    return Card(subtitle, figures, list(problems(comparison, standing)))


def out_of(count: int, whole: int) -> str:
    return _("{count} of {whole}", count=f"{count:,}", whole=f"{whole:,}")


def give_or_take(share: Interval) -> str:
    """As a range where a margin would run past none or all."""
    if share.margin <= min(share.value, 1 - share.value):
        return f"{share.value:.0%} ± {share.margin * 100:.0f}"
    return f"{share.value:.0%} ({share.low * 100:.0f}–{share.high * 100:.0f})"


def kept(comparison: Comparison, standing: Standing) -> tuple[str, str]:
    count, checked, unit = standing.tally
    words = {
        "conversations": _("chats lose nothing"),
        "facts": _("facts kept"),
        "needed values": _("reused details kept"),
    }
    if comparison.sample and (share := standing.score_interval):
        return give_or_take(share), words[unit]
    return out_of(count, checked), words[unit]


def problems(comparison: Comparison, standing: Standing) -> Iterator[str]:
    missing = 0 if comparison.is_set else standing.missing_values
    if standing.dropped:
        yield _("The server dropped history")
    if not standing.fits:
        turn = None if comparison.is_set else standing.bill.overflows_at
        yield _("Too long for the model at turn {turn}", turn=turn) if turn else _("Too long for the model")
    if missing:
        yield ngettext("Lost {n} detail that it needed", "Lost {n} details that it needed", missing)
    elif standing.untested:
        yield _("Its cuts were never tested")
    elif standing.forgets(comparison.keep):
        yield _("Below the {bar} bar", bar=f"{comparison.keep * 100:g}%")
