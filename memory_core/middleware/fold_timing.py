"""Decides when a fold is worth its price. All costs here are in input tokens at the full price."""

from dataclasses import dataclass, replace

from memory_core.middleware.folding import Folding
from memory_core.middleware.layout import Layout, request_tokens
from memory_core.middleware.shelf import Shelf

CACHE_READ, CACHE_WRITE, LONG_CACHE_WRITE, OUTPUT = 0.1, 1.25, 2.0, 4.0
"""What a token is taken to cost, as a multiple of the input price. Caches of 1 to 12 hours are sold at a premium."""
FETCHED_BACK = 0.3
"""The share of shelved text that the agent is expected to look up again, which counts in the price of a fold."""
SHARE_AT_RISK = 0.05
"""The share of a conversation's cost that folds may put at risk. Hidden thinking and cache misses make a real bill
larger than what is counted here, so this comes to about 3% of one."""
GRACE_SECONDS = 600
"""Providers often keep a cache somewhat longer than they promise, so a fold within this time of its end is a risk."""


@dataclass(frozen=True)
class FoldTiming:
    """Folds once that pays, and once the conversation can afford it. Nobody knows how long a conversation will last.

    A fold *pays* once not folding has cost as much as the fold would. The conversation can *afford* it if, were it to
    end right after the fold, it would have cost little more than with nothing shelved.
    """

    fold_tokens: int
    """The least old text that is worth a fold. A quarter of it is enough once the cache has expired."""
    cache_seconds: float
    reading_price: float
    """What a fold pays for each token that it shelves, for a model to describe it."""

    @property
    def write_price(self) -> float:
        return LONG_CACHE_WRITE if 3600 <= self.cache_seconds <= 12 * 3600 else CACHE_WRITE

    def next_shelf(self, folding: Folding, unfolded: Layout, prompt_tokens: int, now: float) -> Shelf:
        """Return the shelf for a request, with a fold if the history is over the limit or one is worth its price.

        Args:
            folding: Works out the folds that are possible.
            unfolded: The request as it would be without a new fold.
            prompt_tokens: The size of the system prompt and the tools.
            now: The time in seconds.
        """
        shelf, size = unfolded.shelf, unfolded.tokens
        pause = float("inf") if shelf.sent_at is None else now - shelf.sent_at
        is_cold = pause >= self.cache_seconds
        is_surely_cold = pause >= self.cache_seconds + GRACE_SECONDS or not self.cache_seconds
        folded = replace(folding.stub_old_steps(shelf, unfolded.whole_steps), offers_tool=True)
        old_steps = [step for step in unfolded.whole_steps if step.ref not in folded.kept_whole]
        old_tokens = sum(step.tokens for step in old_steps)
        saving = max(old_tokens - request_tokens(old_steps, folded), 0)
        is_large = old_tokens >= self.fold_tokens / (4 if is_cold else 1) and saving > old_tokens / 10

        # A fold makes the provider cache the history again, and the prompt too if the tool list changes.
        rewritten = size - saving + (0 if shelf.offers_tool else prompt_tokens)
        write_premium = self.write_price - CACHE_READ
        price = saving * (FETCHED_BACK * self.write_price + self.reading_price)
        price += 0 if is_cold else rewritten * write_premium
        overpaid = shelf.overpaid + saving * (self.write_price if is_cold else CACHE_READ)

        new_tokens = sum(step.tokens for step in unfolded.history.since_last_request)
        at_risk = 0 if is_surely_cold else (rewritten - new_tokens) * write_premium - saving * CACHE_READ
        allowance = shelf.allowance + self._earned(unfolded, prompt_tokens, is_surely_cold)

        if size > folding.limit and size > folding.most_tokens():
            shelf, overpaid, allowance = folding.enforce_limit(folded), 0, allowance - at_risk
        elif is_large and overpaid >= price and (is_surely_cold or at_risk <= allowance):
            shelf, overpaid, allowance = folded, 0, allowance - at_risk
        return replace(shelf, sent_at=now, overpaid=round(overpaid), allowance=round(allowance))

    def _earned(self, request: Layout, prompt_tokens: int, is_cold: bool) -> float:
        """Return how much more a fold may lose, now that this request has been made. See `Shelf.allowance`.

        That is what stubs save in the request, and a small share of its cost.
        A look-up would not have been made with nothing shelved, so the request that follows one takes its cost away.
        """
        new_steps = request.history.since_last_request
        new_tokens = sum(step.tokens for step in new_steps)
        old_price = self.write_price if is_cold else CACHE_READ
        cost = prompt_tokens * CACHE_READ  # Other conversations may have kept the prompt cached.
        cost += (request.tokens - new_tokens) * old_price + new_tokens * self.write_price
        latest_reply = new_steps[0]
        if latest_reply.messages[0].type == "ai":  # The first request follows no reply.
            cost += latest_reply.sizes[0] * OUTPUT
        if latest_reply.is_look_up:
            return -cost
        saved = (request.history.tokens - request.tokens) * old_price
        return saved + SHARE_AT_RISK * (cost + saved)
