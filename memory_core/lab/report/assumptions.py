"""What a comparison's figures rest on."""

from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.compare.standing import Standing
from memory_core.lab.compare.verdict import decide
from memory_core.lab.measure.cache_words import cache_words
from memory_core.lab.measure.prices import TYPED, Price
from memory_core.lab.models.choice import describe_model
from memory_core.lab.strategies.choice import describe_settings
from memory_core.text.language import _, paragraph


def settings_words(standing: Standing) -> str:
    shown = {key: value for key, value in standing.setup.all_settings.items() if not key.endswith("prompt")}
    return describe_settings(shown | standing.settings, standing.strategy) or _("no settings")


def model_words(comparison: Comparison) -> str:
    setup = comparison.standings[0].setup
    values = {"model": describe_model(setup.model), "summariser": describe_model(setup.summariser)}
    replies = (
        _("Replies are the recorded ones.") if setup.replies == "recorded" else _("Replies are by {model}.", **values)
    )
    if setup.model == setup.summariser:
        return paragraph(replies, _("Summaries and answers are by {model}.", **values))
    return paragraph(replies, _("Answers are by {model}, and summaries by {summariser}.", **values))


def price_name(price: Price) -> str:
    return _(TYPED) if price.model == TYPED else price.model


def _rate(dollars: float) -> str:
    return f"${dollars:.2f}" if round(dollars, 2) == dollars else f"${dollars:g}"


def _price_words(price: Price) -> str:
    if not price.tiers:
        return _("No price is known for {model}.", model=price.model)
    rates = {name: _rate(getattr(price.tiers[0], name)) for name in ("input", "output", "cache_read", "cache_write")}
    listed = _(
        "Per million tokens, {model} ({source}) costs {input} for input, {output} for output, {cache_read} for a "
        "cache read and {cache_write} for a cache write.",
        model=price_name(price),
        source=_(price.source),
        **rates,
    )
    higher = (_("Requests above {size} tokens pay its higher rates.", size=f"{t.above:,}") for t in price.tiers[1:2])
    return paragraph(listed, *higher)


def assumptions(comparison: Comparison) -> list[str]:
    pricing, window = comparison.pricing, comparison.pricing.agent.window
    bar = f"{comparison.keep * 100:g}%"
    same = pricing.summariser.tiers == pricing.agent.tiers
    check = decide(comparison).bill_check
    lines = [
        _("A strategy qualifies if {bar} of the chats with something to check lose nothing.", bar=bar)
        if comparison.is_set
        else _(
            "A strategy qualifies if it keeps {bar} of the facts, and every detail that a tool call reused.", bar=bar
        ),
        _("Every request must fit the model's context window of {size} tokens.", size=f"{window:,}")
        if window
        else _("The model's context window is unknown, so no request was checked against it."),
        _price_words(pricing.agent),
        paragraph(
            _("The summariser has the same price.") if same else _price_words(pricing.summariser),
            _("Summaries are billed without caching."),
        ),
        cache_words(pricing),
        paragraph(check.words, check.cause) if check else "",
        _("A token is a piece of a word. They are the provider's counts when it reports them, and otherwise OpenAI's."),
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
