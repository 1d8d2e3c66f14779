"""The words and small tables that the pages, the HTML report and the command line share."""

from dataclasses import dataclass, replace
from itertools import groupby
from statistics import median

from memory_core.clean_text import counted, shorten
from memory_core.compare.comparison import Comparison, Standing
from memory_core.compare.run import Run
from memory_core.compare.tuning import Tuning
from memory_core.compare.verdict import decide
from memory_core.matching import mentions
from memory_core.measure.facts import FactResult, Status
from memory_core.measure.prices import Price, per_thousand
from memory_core.models.choice import STAND_IN, describe_model
from memory_core.records import Message, Parts
from memory_core.strategies.choice import describe_settings
from memory_core.strategies.registry import strategies
from memory_core.terms import sentences
from memory_core.transcript import Transcript, holds

Table = list[dict[str, str]]

STATUS_WORDS: dict[Status, str] = {
    "unsaid": "Not said yet",
    "sent": "In the prompt",
    "carried": "In a summary or later message",
    "stale": "Only the outdated value",
    "unknown": "Summarised, cannot tell",
    "lost": "Lost",
}


@dataclass(frozen=True)
class Card:
    """Each figure is a value and the words after it."""

    figures: list[tuple[str, str]]
    problems: list[str]


def card(standing: Standing, keep: float) -> Card:
    if not standing.finished:
        return Card([], [f"Failed: {next(iter(standing.errors.values()))}"])
    kept, checked, unit = standing.tally
    problems = []
    if len(standing.runs) > 1:
        figures = [(f"{kept} of {checked}", "chats lose nothing")] if checked else []
        prompt = (f"{standing.prompt_at(0.5):,}", "largest prompt, median")
        problems += [f"{counted(len(standing.errors), 'run')} failed"] if standing.errors else []
        problems += [] if standing.fits else ["Outgrows the window"]
    else:
        result = standing.run
        figures = [(f"{kept} of {checked}", f"{unit} kept")] if checked else []
        judged = [fact.answered for fact in result.facts if fact.answered is not None]
        figures += [(f"{sum(judged)} of {len(judged)}", "answered correctly")] if judged else []
        prompt = (f"{standing.bill.largest_prompt:,}", "tokens, largest prompt")
        problems += [f"{counted(len(result.missing), 'needed value')} missing"] if result.missing else []
        problems += [] if standing.fits else [f"Outgrows the window at turn {standing.bill.overflows_at}"]
    if checked and not problems and not standing.qualifies(keep):
        problems.append(f"Below the {keep * 100:g}% bar")
    unit = "per 1,000 chats (mean)" if len(standing.runs) > 1 else "per 1,000 chats"
    return Card([*figures, (per_thousand(standing.cost), unit), prompt], problems)


def insights(comparison: Comparison, rivals: str = "strategy") -> str:
    """What a room asks on seeing the cards: why less can cost more, and what would change the verdict."""
    notes = []
    baseline, pricing = comparison.baseline, comparison.pricing
    if baseline and baseline.cost is not None and pricing.caching and rivals == "strategy":
        dearer = (s for s in comparison.standings if (s.cost or 0) > baseline.cost and _sent(s) < _sent(baseline))
        if found := next(dearer, None):
            notes.append(f"{found.label} sends fewer tokens yet costs more: each cut loses the cache's discount.")
    other = replace(comparison, pricing=pricing.model_copy(update={"caching": not pricing.caching}))
    now, then = decide(comparison).winner, decide(other).winner
    if now and then and now.label != then.label:
        notes.append(f"{'Without' if pricing.caching else 'With'} caching, {then.label} would win.")
    if any(standing.missing_values for standing in comparison.standings):
        notes.append("A needed value is one that a later tool call used, such as an order number.")
    if any(standing.offline_summary for standing in comparison.standings):
        notes.append(f"Summaries are by {STAND_IN}.")
    return " ".join(notes)


def _sent(standing: Standing) -> int:
    return sum(row.input_tokens for outcome in standing.finished for row in outcome.rows)


def fate(result: Run, fact: FactResult) -> str:
    if fact.kept:
        return "✓ kept"
    if fact.lost_at is None:
        return "never said"
    when = f"at turn {fact.lost_at}" if fact.lost_at <= len(result.script.turns) else "when asked"
    if fact.status == "unknown":
        return f"? summarised {when}"
    return f"✕ lost {when}" + (", outdated value left" if fact.status == "stale" else "")


def evidence(fact: FactResult, history: list[Message]) -> str:
    """The sentence of a request that holds the fact, or its outdated value."""
    phrases = fact.fact.expect if fact.kept else fact.fact.stale if fact.status == "stale" else ()
    said = (part for message in history for sentence in sentences(message.searchable) for part in sentence.split(', "'))
    return next((f"“{shorten(part, 140)}”" for part in said if mentions(part, phrases)), "")


def answer_words(fact: FactResult) -> str:
    if fact.answered is None:
        return ""
    return "Answered correctly" if fact.answered else "Outdated answer" if fact.outdated else "Wrong answer"


def history_words(transcript: Transcript, history: Parts, until: int | None = None) -> str:
    """Such as "a summary and turns 1, 7–9"."""
    numbers = [turn.number for turn in transcript.turns[:until] if holds(history, turn.said.start)]
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    spans = ", ".join(str(run[0]) if len(run) == 1 else f"{run[0]}–{run[-1]}" for run in runs)
    turns = f"turn{'s' * (len(numbers) > 1)} {spans}" if 0 < len(runs) <= 8 else counted(len(numbers), "turn")
    return f"a summary and {turns}" if transcript.summaries(history) else turns


def facts_table(comparison: Comparison) -> Table:
    standings = [standing for standing in comparison.standings if standing.run.facts]
    results = {standing.label: standing.run for standing in standings}
    return [
        {"Fact": fact.ask}
        | {
            label: ", ".join(filter(None, [fate(result, result.facts[n]), answer_words(result.facts[n]).lower()]))
            for label, result in results.items()
        }
        for n, fact in enumerate(standings[0].run.script.facts if standings else ())
    ]


def missing_values(comparison: Comparison) -> list[str]:
    return [value.sentence(s.label) for s in comparison.standings for value in s.run.missing]


def cost_table(comparison: Comparison) -> Table:
    rows = []
    baseline = comparison.baseline
    for standing in (standing for standing in comparison.standings if not standing.errors):
        outcome = standing.bill
        sent = sum(row.input_tokens for row in outcome.rows)
        line = {
            "Strategy": standing.label,
            "Per 1,000 chats": per_thousand(outcome.cost),
            "Tokens sent": f"{sent:,}",
            "From cache": f"{sum(row.cached_tokens for row in outcome.rows) / max(sent, 1):.0%}",
        }
        if reported := [row for row in outcome.rows if row.reported_cached_tokens is not None]:
            hits = sum(row.reported_cached_tokens or 0 for row in reported)
            line["Cache hits reported"] = f"{hits / max(sum(row.input_tokens for row in reported), 1):.0%}"
        line["Summariser's tokens"] = f"{sum(r.summary_input_tokens + r.summary_output_tokens for r in outcome.rows):,}"
        if baseline and baseline.cost is not None:
            after = outcome.cheaper_after(baseline.bill)
            cheaper = "no" if after is None else f"after turn {after}" if after else "from turn 1"
            line["Cheaper than Keep all"] = (
                "" if standing is baseline else "unknown" if outcome.cost is None else cheaper
            )
        if comparison.pricing.agent.window:
            line["Outgrows the window"] = f"at turn {outcome.overflows_at}" if outcome.overflows_at else "no"
        if seconds := [row.seconds for row in outcome.rows if row.seconds is not None]:
            line["Median turn"] = f"{median(seconds):.1f} s"
        rows.append(line)
    return rows


def set_table(comparison: Comparison) -> Table:
    rows = []
    for standing in comparison.standings:
        checked = standing.checkable
        with_facts = [result for result in checked if result.facts_checked]
        with_values = [result for result in checked if result.needed]
        lost_fact = sum(result.facts_kept < result.facts_checked for result in with_facts)
        missed_value = sum(bool(result.missing) for result in with_values)
        sizes = [standing.prompt_at(share) for share in (0.5, 0.95)]
        rows.append(
            {
                "Strategy": standing.label,
                "Lost something": _share(sum(bool(result.losses) for result in checked), len(checked)),
                **({"Lost a fact": _share(lost_fact, len(with_facts))} if with_facts and with_values else {}),
                **({"Missed a value": _share(missed_value, len(with_values))} if with_facts and with_values else {}),
                "Nothing to check": str(len(standing.finished) - len(checked)),
                "Per 1,000 chats: median / 95th pct": " / ".join(
                    per_thousand(standing.cost_at(share)) for share in (0.5, 0.95)
                ),
                "Largest prompt: median / 95th pct": " / ".join(f"{n:,}" for n in sizes if n is not None),
            }
        )
    return rows


def _share(count: int, whole: int) -> str:
    return f"{count / whole:.0%} ({count} of {whole})" if whole else "nothing to check"


def worst_table(comparison: Comparison, most: int = 10) -> Table:
    return [
        {"#": str(number), "Opens with": shorten(comparison.results[number][0].script.turns[0].user, 70)}
        | {s.label: "failed" if number in s.errors else f"{s.runs[number].losses} lost" for s in comparison.standings}
        for number in comparison.worst()[:most]
    ]


def failures(comparison: Comparison) -> list[str]:
    return [
        f"{standing.label} failed{f' on conversation {number}' if comparison.is_set else ''}: {error}"
        for standing in comparison.standings
        for number, error in standing.errors.items()
    ]


def points_table(standings: list[Standing], keep: float) -> Table:
    return [
        {
            "Setting": standing.label,
            "Kept": "{} of {} {}".format(*standing.tally),
            "Needed values missing": str(standing.missing_values),
            "Per 1,000 chats": per_thousand(standing.cost),
            "Meets the bar": "✓ yes" if standing.qualifies(keep) else "✕ no",
        }
        for standing in standings
    ]


def scenario_table(tuning: Tuning) -> Table:
    rows: dict[str, dict[str, str]] = {}
    for scenario in tuning.scenarios:
        winner = scenario.verdict.winner
        words = f"{winner.label}: {per_thousand(winner.cost)}" if winner else "no winner"
        row = rows.setdefault(scenario.length, {"Length": scenario.length})
        row["Winner with caching" if scenario.caching else "Winner without caching"] = words
    return list(rows.values())


def settings_words(standing: Standing) -> str:
    """Its budget, and whatever else was changed."""
    run = standing.recording
    budget = {key: run.all_settings.get(key) for key in ("max_tokens", "max_turns")}
    known = strategies().get(run.strategy)
    return describe_settings(budget | run.settings) or (known.gist.lower() if known else "")


def model_words(comparison: Comparison) -> str:
    run = comparison.standings[0].recording
    model, summariser = describe_model(run.model), describe_model(run.summariser)
    replies = "Replies are the script's recorded ones" if run.replies == "recorded" else f"Replies by {model}"
    helpers = (
        f"summaries and answers by {model}" if model == summariser else f"answers by {model}, summaries by {summariser}"
    )
    return f"{replies}; {helpers}."


def _rate(dollars: float) -> str:
    return f"${dollars:.2f}" if round(dollars, 2) == dollars else f"${dollars:g}"


def _price_words(role: str, price: Price) -> str:
    if not price.tiers:
        return f"{role} is priced as {price.model}, whose price is unknown."
    rates = price.tiers[0]
    longer = "".join(f" Requests above {tier.above:,} tokens pay its higher rates." for tier in price.tiers[1:2])
    return (
        f"{role} is priced as {price.model} ({price.source}), per million tokens: {_rate(rates.input)} input, "
        f"{_rate(rates.output)} output, {_rate(rates.cache_read)} cache read, "
        f"{_rate(rates.cache_write)} cache write.{longer}"
    )


def assumptions(comparison: Comparison) -> list[str]:
    pricing = comparison.pricing
    cache = (
        "The prompt cache is simulated. A request reads the longest run of whole messages that began an earlier "
        f"request, if that is {pricing.agent.cache_minimum:,} tokens or more, and writes the rest. Each conversation "
        "starts with only the system prompt and tools cached, and nothing expires: users who pause for long "
        "would hit the cache less."
    )
    same = pricing.summariser.tiers == pricing.agent.tiers
    return [
        model_words(comparison),
        _price_words("The agent", pricing.agent),
        ("The summariser has the same price." if same else _price_words("The summariser", pricing.summariser))
        + " Its requests are billed without caching.",
        cache if pricing.caching else "Prompt caching is off: every token sent is billed at the input price.",
        "Tokens are the provider's figures when it reports them, and otherwise counted with OpenAI's o200k_base.",
        "A fact is kept when its text is in the request that asks for it, which is not the same as a correct "
        "answer. Those questions are not part of the cost.",
        "What a summary keeps and costs depends on the model that writes it. What the other strategies send does not.",
    ]
