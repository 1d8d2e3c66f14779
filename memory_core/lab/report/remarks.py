"""Writes the remarks beside a verdict: its settings, models, prices and assumptions, and why less can cost more."""

from statistics import median

from memory_core.lab.compare.candidate import Candidate
from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.compare.savings import NOISE
from memory_core.lab.measure.cache import cache_words
from memory_core.lab.measure.prices import TYPED, Price, Pricing
from memory_core.lab.models.model_choice import describe_model
from memory_core.lab.strategies.choice import describe_settings
from memory_core.text.language import _, listed, paragraph


def settings_words(candidate: Candidate) -> str:
    """Describe a strategy's settings, with its prompt only if that was changed."""
    shown = {key: value for key, value in candidate.setup.all_settings.items() if not key.endswith("prompt")}
    return describe_settings(shown | candidate.settings, candidate.strategy) or _("no settings")


def model_words(comparison: Comparison) -> str:
    """Say who wrote the comparison's replies, summaries and answers."""
    setup = comparison.candidates[0].setup
    values = {"model": describe_model(setup.model), "summariser": describe_model(setup.summariser)}
    replies = (
        _("Replies are the recorded ones.") if setup.replies == "recorded" else _("Replies are by {model}.", **values)
    )
    if any(candidate.run.has_recorded_summaries for candidate in comparison.candidates):
        recorded = _("Summaries were model-written beforehand, each from the summariser's request alone.")
        if not any(candidate.memory.weak_model for candidate in comparison.candidates):
            return paragraph(replies, recorded, _("Answers are by {model}.", **values))
        return paragraph(
            replies, _("Answers, and summaries that were not model-written beforehand, are by {model}.", **values)
        )
    if setup.model == setup.summariser:
        return paragraph(replies, _("Summaries and answers are by {model}.", **values))
    return paragraph(replies, _("Answers are by {model}, and summaries by {summariser}.", **values))


def price_name(price: Price) -> str:
    """Name the model of a price, or say that it was typed in."""
    return _(TYPED) if price.model == TYPED else price.model


def price_names(pricing: Pricing) -> str:
    """Name the model that requests are priced as, or each model of a log that used several."""
    return listed(dict.fromkeys(price_name(price) for price in (pricing.agent, *pricing.logged_models)))


def _rate(dollars: float) -> str:
    """Write a price in dollars and cents, or with more decimals if it has them."""
    return f"${dollars:.2f}" if round(dollars, 2) == dollars else f"${dollars:g}"


def _price_words(price: Price) -> str:
    """State a model's prices, and where they come from."""
    if not price.tiers:
        return _("No price is known for {model}.", model=price.model)
    rates = {name: _rate(getattr(price.tiers[0], name)) for name in ("input", "output", "cache_read", "cache_write")}
    sentence = _(
        "Per million tokens, {model} ({source}) costs {input} for input, {output} for output, {cache_read} for a "
        "cache read and {cache_write} for a cache write.",
        model=price_name(price),
        source=_(price.source),
        **rates,
    )
    if len(price.tiers) == 1:
        return sentence
    size = f"{price.tiers[1].above:,}"
    return paragraph(sentence, _("Requests above {size} tokens pay its higher rates.", size=size))


def counts_words(comparison: Comparison) -> str:
    """Say where the sizes of the messages come from, unless they are simply our own count."""
    if logs := [log for row in comparison.results.values() if (log := row[0].requests.log)]:
        return paragraph(
            _("Each message's size is taken from how the log's bill grew, hidden thinking included."),
            _(
                "Every strategy also pays for the {fixed} tokens of instructions and tools in each request, and misses "
                "the cache where the log did.",
                fixed=f"{median(max(log.first.head_tokens, 0) for log in logs):,.0f}",
            ),
        )
    ratio = comparison.pricing.agent.token_ratio
    if ratio == 1:
        return ""
    return _("Claude's tokens are smaller, so counts are taken as {ratio} times OpenAI's.", ratio=f"{ratio:g}")


def assumptions(comparison: Comparison) -> list[str]:
    """List all that the figures take for granted."""
    pricing, window = comparison.pricing, comparison.pricing.agent.window
    bar = f"{comparison.keep * 100:g}%"
    has_same_price = pricing.summariser.tiers == pricing.agent.tiers
    lines = [
        _("A strategy qualifies if it loses nothing in {bar} of the chats that it shortens.", bar=bar)
        if comparison.is_set
        else _(
            "A strategy qualifies if it keeps {bar} of the facts, and every detail that a tool call reused.", bar=bar
        ),
        _("Where the agent copied earlier text, that text must still be sent {bar} of the time.", bar=bar),
        _("Every request must fit the model's context window of {size} tokens.", size=f"{window:,}")
        if window
        else _("The model's context window is unknown, so no request was checked against it."),
        _price_words(pricing.agent),
        *(_price_words(price) for price in pricing.logged_models if price.model != pricing.agent.model),
        paragraph(
            _("The summariser has the same price.") if has_same_price else _price_words(pricing.summariser),
            _("Summaries are billed without caching."),
        ),
        cache_words(pricing),
        paragraph(
            _("A token is a piece of a word."),
            counts_words(comparison) or _("Counts are the provider's when it reports them, and otherwise OpenAI's."),
        ),
        _(
            "A fact is kept when its text is in the request that needs it, which is not the same as a correct answer. "
            "The questions that test for it are not part of the cost."
        ),
        _("What a summary keeps and costs depends on the model that writes it."),
        _("Costs are those of the average chat. A likely range holds the true figure 19 times in 20.")
        if comparison.is_set
        else "",
    ]
    return list(filter(None, lines))


def insights(comparison: Comparison) -> str:
    """Say why sending less can cost more here, and whether caching decides the winner."""
    caching = comparison.pricing.caching
    winner, other_winner = comparison.verdict.winner, comparison.repriced(caching=not caching).verdict.winner
    sentence = ""
    if winner and other_winner and (winner.strategy, winner.settings) != (other_winner.strategy, other_winner.settings):
        sentence = _("Without caching, {strategy} would win.", strategy=other_winner.label)
        sentence = sentence if caching else _("With caching, {strategy} would win.", strategy=other_winner.label)
    return paragraph(why_less_costs_more(comparison), sentence)


def why_less_costs_more(comparison: Comparison) -> str:
    """Explain the first strategy that sends less than Keep all and still costs more. Empty if there is none."""
    keep_all = comparison.keep_all
    replayed = [candidate for candidate in comparison.candidates if not candidate.run.is_from_log]
    return next(filter(None, (_why_dearer(candidate, keep_all) for candidate in replayed)), "") if keep_all else ""


def _why_dearer(candidate: Candidate, keep_all: Candidate) -> str:
    """Say why a strategy sends less than Keep all and costs more, or return "" if it does not."""
    if candidate.cost is None or keep_all.cost is None or candidate.cost <= keep_all.cost * (1 + NOISE):
        return ""
    if candidate.costs.spending.input_tokens >= keep_all.costs.spending.input_tokens:
        return ""
    extra, summaries = candidate.cost - keep_all.cost, candidate.costs.spending.summariser_cost
    if summaries >= extra:
        return _(
            "{strategy} sends less yet costs more, because writing its summaries is billed too.",
            strategy=candidate.label,
        )
    if candidate.costs.spending.cached_share < keep_all.costs.spending.cached_share:
        return _(
            "{strategy} sends less yet costs more: providers discount text that they have just seen, and each cut "
            "loses that discount.",
            strategy=candidate.label,
        )
    return ""
