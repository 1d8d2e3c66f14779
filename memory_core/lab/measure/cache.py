"""Simulates a provider's prompt cache over a run's requests: what each one reads, and what it writes.

A *break* is a pause that outlasts the cache. Where pauses are unknown, a share of the turns is taken to follow one, and
the tokens read are then expected values. A request's *head* is its system prompt and tools.
"""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from math import exp, inf, log

from memory_core.lab.measure.prices import CacheRule, Price, Pricing
from memory_core.lab.measure.request_table import BilledRequest, RequestLine, RequestTable
from memory_core.middleware.tokens import REQUEST_OVERHEAD
from memory_core.text.language import _, ngettext


def count_turns_after_breaks(table: RequestTable, pricing: Pricing) -> tuple[float, int]:
    """Return how many turns follow a break that empties the cache, and how many turns come after the first."""
    model, has_hour_cache = (table.log.first.model, table.log.has_hour_cache) if table.log else ("", None)
    lifetime = pricing.price_of(model, has_hour_cache).cache.lifetime
    pauses = [line.pause for before, line in pairwise(table.lines) if line.turn != before.turn]
    known = [] if pricing.ignore_times else [pause for pause in pauses if pause is not None]
    cold = sum(lifetime is not None and pause > lifetime for pause in known)
    return cold + pricing.pauses * (len(pauses) - len(known)), len(pauses)


@dataclass(slots=True)
class _Cached:
    """Describes an earlier request that the cache may still hold."""

    line: RequestLine
    used_at: float
    hazard: float
    """The cache's `_hazard` when this was written, from which the chance of a break since then follows."""


class Cache:
    """Simulates one conversation's prompt cache. Give `send` each of the run's requests in order."""

    def __init__(self, table: RequestTable, pricing: Pricing) -> None:
        self._pricing = pricing
        self._breaks = table.breaks if table.break_share == pricing.pauses else ()
        self._follows_log = bool(table.log and not table.log.caching_was_off)
        self._by_head: dict[int, list[_Cached]] = defaultdict(list)
        """For each system prompt and set of tools: the requests that the latest one began with, and that one."""
        self._now = self._waited = 0.0
        """In seconds: the time of the latest billed request, and the pauses since then."""
        self._owed_breaks = 0.0
        """How far the breaks that were priced so far fall short of the chosen share."""
        self._hazard = 0.0
        """Minus the logarithm of the chance that no break has come so far."""
        self._turn = 0
        """The turn of the latest request, or 0 before the first."""

    def send(self, line: RequestLine, price: Price, input_tokens: int) -> tuple[float, float]:
        """Return the tokens that a request reads and writes. With a share of breaks, these are means.

        Args:
            line: The request.
            price: The model that it is priced as, whose rules apply.
            input_tokens: Its size in that model's tokens.
        """
        self._wait(line)
        if not line.billed:
            return 0, 0
        rule, logged = price.cache, line.logged if self._follows_log else None
        lifetime = inf if rule.lifetime is None else rule.lifetime
        logged_outcome = logged if line.shares_logged_miss else None
        if logged_outcome and logged_outcome.was_warm and lifetime >= logged_outcome.lifetime:
            self._waited = min(self._waited, lifetime)  # The log shows that the cache outlasted this pause.
        if logged_outcome and logged_outcome.cause == "break" and self._waited <= lifetime:
            logged_outcome = None  # With this lifetime, that pause is no break.
        self._now, self._waited = self._now + self._waited, 0.0

        size = REQUEST_OVERHEAD + line.head_tokens + line.history_tokens
        read = chance_of_longer_match = 0.0
        # The longest match that survives is read. Each is more recent than the last, so likelier to have survived.
        for place, (chance, opening) in enumerate([*self._readable_openings(line, rule, lifetime), (1.0, 0)]):
            in_model_tokens = max(opening, 0) * input_tokens // max(size, 1)
            tokens: float = in_model_tokens // rule.step * rule.step
            tokens = tokens if tokens >= price.cache_minimum else 0
            if logged_outcome:
                tokens = _read_as_logged(tokens, line, logged_outcome, input_tokens, is_longest=place == 0)
            read += max(chance - chance_of_longer_match, 0) * min(tokens, input_tokens)
            chance_of_longer_match = max(chance, chance_of_longer_match)
        self._by_head[line.head_number].append(_Cached(line, self._now, self._hazard))

        # What the log's request neither read nor wrote came after its last breakpoint, and is not written here either.
        if logged and logged.written is not None and logged.cache_provider == rule.provider:
            never_cached = logged.input_tokens - (logged.read or 0) - logged.written
            return read, max(0, input_tokens - read - never_cached) if logged.written else 0
        return read, input_tokens - read if input_tokens >= price.cache_minimum else 0

    def _wait(self, line: RequestLine) -> None:
        """Let the pause before a request pass. An unknown pause between turns adds to the chance of a break."""
        if line.pause is not None and not self._pricing.ignore_times:
            self._waited += line.pause
        elif self._turn and line.turn != self._turn:
            self._hazard -= log(max(1 - self._chance_of_a_break(line), 1e-30))
        self._turn = line.turn

    def _chance_of_a_break(self, line: RequestLine) -> float:
        """Return the chance that a turn follows a break.

        A break that the strategy acted on is certain. Later turns make up for it, so that the share stays the same.
        """
        share = self._pricing.pauses
        is_certain = line.action and line.turn in self._breaks
        chance = 1 if is_certain else min(max(self._owed_breaks + share, 0), share)
        self._owed_breaks += share - chance
        return chance

    def _readable_openings(self, line: RequestLine, rule: CacheRule, lifetime: float) -> list[tuple[float, int]]:
        """List what the request could read, longest first: the chance that no break emptied it, and its size."""
        earlier, readable = self._by_head[line.head_number], []
        if earlier and not self._is_unexpired(earlier[-1], lifetime):
            earlier.clear()
        # Other conversations send the first request's system prompt and tools too, and keep them cached.
        if line.head_number == 0:
            head_chance = 1.0
        elif earlier:
            head_chance = self._chance_of_no_break_since(earlier[-1])
        else:
            head_chance = 0.0
        if rule.reads == "prefix":
            readable = [(cached, min(line.shared_tokens, cached.line.history_tokens)) for cached in earlier]
            earlier.clear()
        elif whole := self._longest_whole_request(line, rule, lifetime):
            whole.used_at = self._now  # A read renews its lifetime.
            with_reply = whole.line.history_tokens + whole.line.reply_tokens
            reads_reply = rule.reads == "unit" and line.shared_tokens >= with_reply
            readable = [(whole, with_reply if reads_reply else whole.line.history_tokens)]
        matches = [
            (self._chance_of_no_break_since(cached), min(cached.line.head_tokens, line.head_tokens) + size)
            for cached, size in readable
        ]
        return [*matches, (head_chance, line.head_tokens)]

    def _longest_whole_request(self, line: RequestLine, rule: CacheRule, lifetime: float) -> _Cached | None:
        """Find the longest earlier request that this one begins with, within the provider's look-back."""
        earlier = self._by_head[line.head_number]
        while earlier and not line.extends and earlier[-1].line.history_tokens > line.shared_tokens:
            earlier.pop()
        for cached in reversed(earlier):
            if line.blocks - cached.line.blocks >= (rule.look_back or inf):
                break
            if self._is_unexpired(cached, lifetime):
                return cached
        return None

    def _is_unexpired(self, cached: _Cached, lifetime: float) -> bool:
        """Return whether an earlier request was last used within the lifetime."""
        return self._now - cached.used_at <= lifetime + 1e-6

    def _chance_of_no_break_since(self, cached: _Cached) -> float:
        """Return the chance that no break has emptied the cache since an earlier request was written."""
        return exp(cached.hazard - self._hazard)


def _read_as_logged(read: float, line: RequestLine, logged: BilledRequest, size: int, is_longest: bool) -> float:
    """Correct a simulated read by how far the log's request at the same step read more or less than the rules say.

    Args:
        read: The tokens that the rules say that this request reads.
        line: This request.
        logged: The log's request at the same step.
        size: This request's input tokens.
        is_longest: Whether `read` is the longest of its matches, which alone may be raised.
    """
    if logged.read is None or logged.expected_read is None:
        return read
    missed = logged.expected_read - logged.read
    if missed <= 0:
        read_more = min(read - missed, size - (logged.input_tokens - logged.read))
        return max(read, read_more) if is_longest and line.extends == logged.extends else read
    # The log's agent lost the cache by a cut that this strategy did not make. Any other cause hits every strategy.
    if line.extends and logged.cause == "history cut":
        return read
    if logged.read <= logged.head_tokens:
        return min(read, logged.read)
    share = missed / (logged.expected_read - logged.head_tokens)
    if share > 0.5:  # Most of the history was missed, so most of a longer one would be too.
        missed = max(missed, share * (read - line.head_tokens))
    return max(read - missed, min(read, line.head_tokens))


def cache_words(pricing: Pricing) -> str:
    """Describe the cache that is simulated, for the list of assumptions."""
    if not pricing.caching:
        return _("Prompt caching is off: every token sent is billed at the input price.")
    price = pricing.agent
    sentences = [_rules_sentence(price), _reads_sentence(price)]
    if price.cache_minimum:
        sentences.append(_("Nothing under {size} tokens is cached.", size=f"{price.cache_minimum:,}"))
    sentences += _lifetime_sentences(price)
    sentences.append(_("Unless a log shows otherwise, other conversations keep the system prompt and tools cached."))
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
    """Write a length of time in the largest unit that divides it, such as "5 minutes"."""
    if seconds and seconds % 3600 == 0:
        return ngettext("{n} hour", "{n} hours", int(seconds // 3600))
    if seconds and seconds % 60 == 0:
        return ngettext("{n} minute", "{n} minutes", int(seconds // 60))
    return ngettext("{n} second", "{n} seconds", round(seconds))


def _rules_sentence(price: Price) -> str:
    """Say whose cache rules are simulated."""
    if price.cache.provider:
        return _("The prompt cache is simulated by {provider}'s rules.", provider=price.cache.provider)
    return _("The prompt cache is simulated by general rules, not this provider's own.")


def _reads_sentence(price: Price) -> str:
    """Say how much of an earlier request a later one can read."""
    if price.cache.reads == "prefix":
        return _("A request reads whatever opening it shares with an earlier one.")
    if price.cache.reads == "unit":
        return _("A request reads an earlier one and its reply only if it begins with all of that request.")
    return _("A request reads an earlier one only if it begins with all of it, so any edit loses the cached history.")


def _lifetime_sentences(price: Price) -> list[str]:
    """Say how long the cache lasts, and what a longer lifetime costs."""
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
