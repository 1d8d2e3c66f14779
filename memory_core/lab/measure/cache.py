"""Simulating a provider's prompt cache over a ledger: what each request reads, and what it writes."""

from itertools import pairwise
from math import exp, inf, log

from memory_core.lab.measure.ledger import NOBODY, OTHERS, UNKNOWN, Ledger, LedgerLine
from memory_core.lab.measure.prices import Price, Pricing
from memory_core.middleware.tokens import REQUEST_OVERHEAD
from memory_core.text.language import _, ngettext


def cache_use(ledger: Ledger, entries: list[LedgerLine], pricing: Pricing) -> list[tuple[float, float]]:
    """Tokens read and written by each request. With a share of breaks they are means, over all their placings."""
    if not pricing.caching:
        return [(0, 0)] * len(entries)
    cache = _Cache(ledger, entries, pricing)
    return [cache.send(number, entry) for number, entry in enumerate(entries)]


def cold_share(ledger: Ledger, pricing: Pricing) -> tuple[float, int]:
    """How many turns follow a break that empties the cache, and how many turns come after the first."""
    lifetime = pricing.agent.cache.lifetime
    pauses = [entry.pause_ms for before, entry in pairwise(ledger.entries()) if entry.turn != before.turn]
    known = [] if pricing.ignore_times else [pause for pause in pauses if pause != UNKNOWN]
    cold = sum(lifetime is not None and pause > lifetime * 1000 for pause in known)
    return cold + pricing.pauses * (len(pauses) - len(known)), len(pauses)


class _Cache:
    def __init__(self, ledger: Ledger, entries: list[LedgerLine], pricing: Pricing) -> None:
        self._entries, self._pricing, self._rule = entries, pricing, pricing.agent.cache
        self._shared, self._shared_at = ledger.shared, 0
        self._lifetime = inf if self._rule.lifetime is None else self._rule.lifetime * 1000
        self._now = self._emptied_at = 0
        self._risks = self._owed = 0.0
        self._breaks = ledger.breaks if ledger.break_share == pricing.pauses else ()
        self._sent_at: list[int] = []
        self._used_at: list[int] = []
        self._risks_at: list[float] = []
        """Minus the logarithm of the chance that no break has come before each request."""

    def send(self, number: int, entry: LedgerLine) -> tuple[float, float]:
        self._wait(number, entry)
        minimum, step = self._pricing.agent.cache_minimum, self._rule.step
        read = counted = 0.0
        # The longest match that survives is read. Each is more recent than the last, so likelier to have survived.
        for earlier, tokens in self._prefixes(entry) if self._rule.reads == "prefix" else self._breakpoints(entry):
            chance = 1 if earlier == OTHERS else exp(self._risks_at[earlier] - self._risks)
            # A provider's tokenizer may differ from ours, so the match is taken as a share of its count.
            tokens = tokens * entry.input_tokens // entry.counted_tokens // step * step
            if chance > counted:
                read += (chance - counted) * (tokens if tokens >= minimum else 0)
                counted = chance
        return read, entry.input_tokens - read if entry.input_tokens >= minimum else 0

    def _wait(self, number: int, entry: LedgerLine) -> None:
        if entry.pause_ms == UNKNOWN or self._pricing.ignore_times:
            if number > 0 and entry.turn != self._entries[number - 1].turn:
                self._risks -= log(max(1 - self._chance_of_a_break(entry), 1e-30))
        else:
            self._now += entry.pause_ms
            if entry.pause_ms > self._lifetime:
                self._emptied_at = number
        self._sent_at.append(self._now)
        self._used_at.append(self._now)
        self._risks_at.append(self._risks)

    def _chance_of_a_break(self, entry: LedgerLine) -> float:
        """One that the strategy acted on is certain. Later turns make up for it, so that the share stays the same."""
        share = self._pricing.pauses
        chance = 1 if entry.action and entry.turn in self._breaks else min(max(self._owed + share, 0), share)
        self._owed += share - chance
        return chance

    def _recent(self, earlier: int) -> bool:
        return earlier == OTHERS or (earlier != NOBODY and self._now - self._sent_at[earlier] <= self._lifetime)

    def _prefixes(self, entry: LedgerLine) -> list[tuple[int, int]]:
        start, self._shared_at = self._shared_at, self._shared_at + 2 * entry.shared_count
        pairs = zip(
            self._shared[start : self._shared_at : 2], self._shared[start + 1 : self._shared_at : 2], strict=True
        )
        found = [pair for pair in pairs if self._recent(pair[0])]
        return [*found, (OTHERS, entry.preamble_tokens)] if entry.preamble_from == OTHERS else found

    def _breakpoints(self, entry: LedgerLine) -> list[tuple[int, int]]:
        found = []
        look_back, child = self._rule.look_back or inf, entry
        while (earlier := child.extends) >= self._emptied_at:
            parent = self._entries[earlier]
            if entry.blocks - parent.blocks >= look_back:
                break
            if self._now - self._used_at[earlier] <= self._lifetime:
                self._used_at[earlier] = self._now
                reply = child.reply_tokens if self._rule.reads == "unit" else 0
                found.append((earlier, parent.counted_tokens - REQUEST_OVERHEAD + reply))
                break
            child = parent
        return [*found, (entry.preamble_from, entry.preamble_tokens)] if self._recent(entry.preamble_from) else found


def cache_words(pricing: Pricing) -> str:
    if not pricing.caching:
        return _("Prompt caching is off: every token sent is billed at the input price.")
    price = pricing.agent
    sentences = [_whose(price), _reads(price)]
    if price.cache_minimum:
        sentences.append(_("Nothing under {size} tokens is cached.", size=f"{price.cache_minimum:,}"))
    sentences += _lifetime(price)
    sentences.append(
        _("Other conversations are assumed to keep the system prompt and tools cached, even over a break.")
    )
    share = f"{pricing.pauses * 100:.3g}%"
    if pricing.ignore_times:
        sentences.append(_("Recorded times are set aside, and {share} of turns find the cache empty.", share=share))
    elif pricing.pauses:
        sentences.append(_("Of the turns with no recorded time, {share} find the cache empty.", share=share))
    else:
        sentences.append(_("A turn with no recorded time is taken to follow without a break."))
    if price.cache.provider == "Anthropic":
        sentences.append(
            _("Claude caches only through Anthropic's own API with cache_control, not its OpenAI-compatible one.")
        )
    return " ".join(sentences)


def length_words(seconds: float) -> str:
    if seconds and seconds % 3600 == 0:
        return ngettext("{n} hour", "{n} hours", int(seconds // 3600))
    if seconds and seconds % 60 == 0:
        return ngettext("{n} minute", "{n} minutes", int(seconds // 60))
    return ngettext("{n} second", "{n} seconds", round(seconds))


def _whose(price: Price) -> str:
    if price.cache.provider:
        return _("The prompt cache is simulated by {provider}'s rules.", provider=price.cache.provider)
    return _("The prompt cache is simulated by general rules, not this provider's own.")


def _reads(price: Price) -> str:
    if price.cache.reads == "prefix":
        return _("A request reads whatever opening it shares with an earlier one.")
    if price.cache.reads == "unit":
        return _("A request reads an earlier one and its reply only if it begins with all of that request.")
    return _("A request reads an earlier one only if it begins with all of it, so any edit loses the cached history.")


def _lifetime(price: Price) -> list[str]:
    rule = price.cache
    if rule.lifetime is None:
        return [_("Nothing expires.")]
    length = length_words(rule.lifetime)
    if rule.assumed:
        return [_("No lifetime is promised, so the cache is assumed to last {length} after each use.", length=length)]
    sentences = [_("The cache lasts {length} after each use.", length=length)]
    if rule.extended and rule.long_lifetime:
        longest = length_words(rule.long_lifetime)
        sentences.append(_("Writes pay the price of the cache of {length}, which has to be asked for.", length=longest))
        if rule.lifetime > rule.long_lifetime:
            sentences.append(_("The provider promises none longer than that."))
    return sentences
