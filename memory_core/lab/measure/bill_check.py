"""What a log was billed, beside our figure for the same requests: whether we can reproduce it, and what it lacks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from memory_core.lab.measure.calibration import TOLERANCE
from memory_core.lab.measure.ledger import Ledger
from memory_core.lab.measure.prices import Price, Pricing, cache_of, dollars
from memory_core.lab.measure.table import Row, turn_table
from memory_core.logs.script import Script
from memory_core.text.language import _

FAR_LESS = 0.5
"""Of the cache reads that the provider's rules allow."""
WORTH_SAYING = 0.05


class _Sums:
    """Adds up field by field."""

    def __add__(self, other: Self) -> Self:
        return type(self)(**{name: value + getattr(other, name) for name, value in vars(self).items()})


@dataclass(frozen=True)
class Spent(_Sums):
    input: float = 0
    output: float = 0
    read: float = 0
    written: float = 0
    usd: float = 0
    """0 when the price is unknown."""

    @classmethod
    def over(cls, rows: Sequence[Row]) -> "Spent":
        each = (
            cls(r.input_tokens, r.output_tokens, r.cached_tokens, r.cache_write_tokens, r.cost_usd or 0) for r in rows
        )
        return sum(each, cls())

    @property
    def read_share(self) -> float:
        return self.read / self.input if self.input else 0


@dataclass(frozen=True)
class BillCheck(_Sums):
    """Every field is a sum, so that the checks of a set add up: `sum(checks, BillCheck())`."""

    billed: Spent = Spent()
    ours: Spent = Spent()
    """The same requests by our count, with the cache as its rules allow."""
    conversations: int = 0
    misfit_input: float = 0
    """The billed input of conversations whose requests our counts do not follow."""
    unfitted: int = 0
    """Conversations with only totals, to which nothing could be fitted."""
    without_times: int = 0
    priced_uncached: int = 0
    other_cache: int = 0
    """Conversations billed under other cache rules than those priced."""

    @property
    def _wrong_size(self) -> bool:
        """Errors in single requests may cancel out in the total."""
        misfits = self.misfit_input > TOLERANCE * self.billed.input
        return misfits or abs(self.ours.input / self.billed.input - 1) > TOLERANCE

    @property
    def lacks_caching(self) -> bool:
        """Some reads, but few, may also be down to breaks that the log does not show, or to another cache's rules."""
        is_sure = not self.billed.read or not (self.without_times or self.other_cache)
        is_worth = self.ours.usd < (1 - WORTH_SAYING) * self.billed.usd and not self._wrong_size
        return is_sure and is_worth and self.billed.read_share < FAR_LESS * self.ours.read_share

    @property
    def ratio(self) -> float:
        """Ours as a share of the bill: of its cost, or of its input tokens when the price or the caching is apart."""
        if self.billed.usd and not self.lacks_caching:
            return self.ours.usd / self.billed.usd
        return self.ours.input / self.billed.input

    @property
    def apart(self) -> bool:
        return self._wrong_size or abs(self.ratio - 1) > TOLERANCE

    @property
    def words(self) -> str:
        share = f"{self.ratio:.0%}"
        if self.apart and abs(self.ratio - 1) <= TOLERANCE:
            return _("Our figure for the log is near its bill in total, but our counts do not follow its requests.")
        if self.billed.usd and not self.lacks_caching:
            values = {"ours": dollars(self.ours.usd), "billed": dollars(self.billed.usd), "share": share}
            return _(
                "Our figure for the log is {ours}, which is {share} of the {billed} that its usage costs.", **values
            )
        values = {"ours": f"{self.ours.input:,.0f}", "billed": f"{self.billed.input:,.0f}", "share": share}
        return _("We count {ours} tokens in the log, which is {share} of the {billed} that it was billed.", **values)

    @property
    def cause(self) -> str:
        """The likely one, with what would mend it. Nothing when the two are close."""
        if not self.apart:
            return ""
        if self._wrong_size and self.unfitted:
            return _("The log has only totals. Give one with the usage of each request, so that counts can be fitted.")
        if self._wrong_size:
            return _("The agent was sent something else than the log shows. Give a log of the requests themselves.")
        if abs(self.ours.output - self.billed.output) > TOLERANCE * self.billed.output:
            return _("Other output was billed than the log shows, probably the model's hidden reasoning.")
        if self.other_cache:
            return _("The log is from a model with another kind of cache. Price it as that model.")
        if self.ratio > 1 and self.priced_uncached:
            return _("The log shows caching, but it is off in the prices. Turn it on there.")
        if self.ratio > 1:
            return _("The real cache was read more than we expect. It may last longer, or have a lower minimum.")
        if self.without_times:
            return _(
                "The real cache was missed more often. The log has no times, so say how often people take a break."
            )
        return _("The real cache was missed more often. Find what keeps changing in the prompt, then bring a new log.")


def check_requests(script: Script, read: Ledger, pricing: Pricing) -> BillCheck:
    """`read` is the ledger of the run as it ran."""
    billed, ours = (Spent.over(turn_table(one, pricing)) for one in (read, replace(read, logged=())))
    fits = read.calibration is not None and read.calibration.fits
    return _checked(
        script,
        script.as_ran.model if script.as_ran else "",
        pricing,
        billed,
        ours,
        misfit_input=0 if fits else billed.input,
    )


def check_totals(script: Script, rows: Sequence[Row], pricing: Pricing) -> BillCheck | None:
    """For a script with only totals. `rows` are those of keep-all on the recorded replies."""
    totals, ours = script.billed, Spent.over(rows)
    if totals is None or not totals.input_tokens or not ours.input:
        return None
    # What the log does not say is taken to be as in the simulation.
    sent, output = totals.input_tokens, totals.output_tokens or ours.output
    read = sent * ours.read_share if totals.cached_tokens is None else min(totals.cached_tokens, sent)
    written: float | None = totals.cache_write_tokens
    written = (sent - read) * ours.written / max(ours.input - ours.read, 1) if written is None else written
    # Totals do not say which requests reached a higher tier, so both sides pay the first.
    price = Price(model="", tiers=pricing.agent.tiers[:1])
    billed = Spent(sent, output, read, written, price.cost(sent, round(output), read, written) or 0)
    ours = replace(ours, usd=price.cost(round(ours.input), round(ours.output), ours.read, ours.written) or 0)
    return _checked(script, totals.model, pricing, billed, ours, unfitted=1)


def _checked(script: Script, model: str, pricing: Pricing, billed: Spent, ours: Spent, **more: Any) -> BillCheck:
    theirs, priced = cache_of(model)[0], pricing.agent.cache
    return BillCheck(
        billed,
        ours,
        conversations=1,
        priced_uncached=not pricing.caching,
        without_times=all(turn.pauses[0] is None for turn in script.turns[1:]) and len(script.turns) > 1,
        other_cache=bool(theirs.provider) and (theirs.provider, theirs.reads) != (priced.provider, priced.reads),
        **more,
    )
