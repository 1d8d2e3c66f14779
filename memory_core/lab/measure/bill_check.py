"""Our figure for a conversation beside the usage that its log says was billed."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

from memory_core.lab.measure.prices import Price, Pricing, cache_of, dollars
from memory_core.lab.measure.table import Row
from memory_core.logs.script import Script
from memory_core.text.language import _

TOLERANCE = 0.15


@dataclass(frozen=True)
class BillCheck:
    """Every field is a sum, so that the checks of a set add up: `sum(checks, BillCheck())`."""

    conversations: int = 0
    our_input_tokens: int = 0
    billed_input_tokens: int = 0
    our_usd: float = 0
    billed_usd: float = 0
    """The log's tokens at the same prices as ours. Both are 0 when the price is unknown."""
    size_usd: float = 0
    output_usd: float = 0
    """What the input's size and the output add to the gap. The cache accounts for the rest."""
    without_system: int = 0
    without_times: int = 0
    other_cache: int = 0
    """Conversations billed under other cache rules than those priced."""

    def __add__(self, other: "BillCheck") -> "BillCheck":
        sums: dict[str, Any] = {one.name: getattr(self, one.name) + getattr(other, one.name) for one in fields(self)}
        return BillCheck(**sums)

    @property
    def ratio(self) -> float:
        """Ours as a share of the bill: of its cost, or of its input tokens when no price is known."""
        if self.billed_usd:
            return self.our_usd / self.billed_usd
        return self.our_input_tokens / self.billed_input_tokens if self.billed_input_tokens else 1

    @property
    def apart(self) -> bool:
        return abs(self.ratio - 1) > TOLERANCE

    @property
    def words(self) -> str:
        share = f"{self.ratio:.0%}"
        if self.billed_usd:
            return _(
                "Keeping everything comes to {ours} here, which is {share} of the {billed} that the log's own usage "
                "costs at the same prices.",
                ours=dollars(self.our_usd),
                share=share,
                billed=dollars(self.billed_usd),
            )
        return _(
            "Keeping everything sends {ours} tokens here, which is {share} of the {billed} that the log was billed.",
            ours=f"{self.our_input_tokens:,}",
            share=share,
            billed=f"{self.billed_input_tokens:,}",
        )

    @property
    def cause(self) -> str:
        """The likely one, or nothing when the two are close."""
        if not self.apart:
            return ""
        low = self.ratio < 1
        cache_usd = self.billed_usd - self.our_usd - self.size_usd - self.output_usd
        largest = (max if low else min)(self.size_usd, self.output_usd, cache_usd)
        if largest == self.size_usd:
            if not low:
                return _("The agent probably shortens its history already, or the log lacks some requests' usage.")
            if self.without_system:
                return _("The log has no system prompt, which was probably billed with every request.")
            return _("The log probably leaves out part of each request, such as tool definitions or pictures.")
        if largest == self.output_usd:
            if low:
                return _("More output was billed than the log shows, probably the model's hidden reasoning.")
            return _("Less output was billed than the log shows, so it probably lacks some requests' usage.")
        if self.other_cache:
            return _("The log is from a model with another kind of cache. Price it as that model.")
        if not low:
            return _("The real cache was read more often, so it probably lasts longer than assumed.")
        if self.without_times:
            return _(
                "The real cache was missed more often. The log has no times, so say how often people take a break."
            )
        return _("The real cache was missed more often: it may be off, or the start of the prompt may keep changing.")


def check_bill(script: Script, rows: Sequence[Row], pricing: Pricing) -> BillCheck | None:
    """`rows` are those of keep-all on the recorded replies. None when the log holds no usage."""
    billed, sent = script.billed, sum(row.input_tokens for row in rows)
    if billed is None or not billed.input_tokens or not sent:
        return None
    output = sum(row.output_tokens for row in rows)
    read, written = sum(row.cached_tokens for row in rows), sum(row.cache_write_tokens for row in rows)
    # What the log does not say is taken to be as in the simulation.
    scale = billed.input_tokens / sent
    billed_read = read * scale if billed.cached_tokens is None else min(billed.cached_tokens, billed.input_tokens)
    billed_written: float | None = billed.cache_write_tokens
    if billed_written is None:
        billed_written = (billed.input_tokens - billed_read) * written / max(sent - read, 1)
    # Totals do not say which requests reached a higher tier, so both sides pay the first.
    price = Price(model="", tiers=pricing.agent.tiers[:1])
    our_input = price.cost(sent, 0, read, written) or 0
    billed_input = price.cost(billed.input_tokens, 0, billed_read, billed_written) or 0
    our_output, billed_output = price.cost(0, output) or 0, price.cost(0, billed.output_tokens or output) or 0
    theirs, ours = cache_of(billed.model)[0], pricing.agent.cache
    return BillCheck(
        conversations=1,
        our_input_tokens=sent,
        billed_input_tokens=billed.input_tokens,
        our_usd=our_input + our_output,
        billed_usd=billed_input + billed_output,
        size_usd=our_input * (scale - 1),
        output_usd=billed_output - our_output,
        without_system=not script.system,
        without_times=all(turn.pauses[0] is None for turn in script.turns[1:]) and len(script.turns) > 1,
        other_cache=bool(theirs.provider) and (theirs.provider, theirs.reads) != (ours.provider, ours.reads),
    )
