"""What a run forgot, in words."""

from collections import Counter
from collections.abc import Iterable, Iterator
from math import ceil

from memory_core.lab.compare.candidate import Candidate
from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.compare.run import Run
from memory_core.lab.measure.facts import FactResult
from memory_core.lab.measure.hidden import Hidden, Sentence, Speaker, is_prose
from memory_core.lab.measure.needed import NeededValue
from memory_core.lab.measure.quotes import Quote
from memory_core.lab.measure.trail import KEPT, Status
from memory_core.logs.script import Fact, Script
from memory_core.records.record import Parts
from memory_core.records.transcript import Transcript, holds
from memory_core.text.cleaning import shorten
from memory_core.text.language import N_, _, labelled, listed, ngettext, paragraph

STATUS_WORDS: dict[Status, str] = {
    "unsaid": N_("Not said yet"),
    "sent": N_("The model reads it"),
    "carried": N_("In a summary or later message"),
    "looked-up": N_("Looked up"),
    "shelved": N_("Shelved"),
    "stale": N_("Only the outdated value"),
    "unknown": N_("Summarised, cannot tell"),
    "lost": N_("Lost"),
}
SPEAKER_WORDS: dict[Speaker, str] = {"user": N_("User"), "agent": N_("Agent"), "tools": N_("Tools")}
MOST_SPANS_NAMED = 8


def with_facts(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Keep the strategies whose first conversation has facts, and whose forgetting was measured."""
    return [candidate for candidate in candidates if candidate.run.facts and not candidate.memory.unmeasured]


def idle_words(comparison: Comparison) -> str:
    """Name the strategies that never had to shorten anything, or return "" if there are none."""
    names = [candidate.label for candidate in comparison.idle]
    return _("Never had to act here: {names}.", names=listed(names)) if names else ""


def quoting_words(comparison: Comparison) -> str:
    """Warn that an output quotes the conversations, unless it holds figures only."""
    warning = _("This quotes the conversations. Figures only (--figures-only) leaves their words out.")
    return warning if comparison.has_words else ""


def fact_label(fact: Fact, length: int = 200) -> str:
    """Label a fact with its question or, if the app found it, with the words that it was found in."""
    if fact.origin == "found" and fact.quote:
        return _("Found: {words}", words=shorten(fact.quote or fact.ask, length))
    return shorten(fact.ask, length)


def conversation_label(number: int, script: Script) -> str:
    """Label a conversation with its number, and with its thread's id if the log has one."""
    return f"{number} · {shorten(script.thread, 40)}" if script.thread else str(number)


def fate(run: Run, fact: FactResult) -> str:
    """Say what became of a fact, and when."""
    if fact.is_within_reach:
        return _("✓ can be looked up")
    if fact.kept:
        return _("✓ looked up") if fact.status == "looked-up" else _("✓ kept")
    if fact.status == "shelved":
        return _("? shelved, and not found")
    if fact.lost_at is None:
        return _("never said")
    when_asked = fact.lost_at > len(run.script.turns)
    if fact.status == "unknown":
        return _("? summarised when asked") if when_asked else _("? summarised at turn {turn}", turn=fact.lost_at)
    lost = _("✕ lost when asked") if when_asked else _("✕ lost at turn {turn}", turn=fact.lost_at)
    if run.goes_by_request and not when_asked:
        kept = [request for request, status in enumerate(fact.by_request, 1) if status in (*KEPT, "unsaid")]
        lost = _("✕ lost at request {request}, in turn {turn}", request=max(kept, default=0) + 1, turn=fact.lost_at)
    return listed([lost, _("outdated value left")]) if fact.status == "stale" else lost


def answer_words(fact: FactResult) -> str:
    """Say how a real model answered a fact's question, or return "" if none was asked."""
    if fact.answered is None:
        return ""
    if fact.answered:
        return _("Answered correctly")
    return _("Outdated answer") if fact.outdated else _("Wrong answer")


def history_words(transcript: Transcript, history: Parts, until: int | None = None) -> str:
    """Say which turns a request's history holds, such as "a summary and turns 1, 7–9"."""
    numbers = [turn.number for turn in transcript.turns[:until] if holds(history, turn.said.start)]
    spans = _spans(numbers)
    if 0 < len(spans) <= MOST_SPANS_NAMED:
        turns = ngettext("turn {spans}", "turns {spans}", len(numbers), spans=listed(spans))
    else:
        turns = ngettext("{n} turn", "{n} turns", len(numbers))
    if transcript.summaries(history):
        return _("a summary and {turns}", turns=turns)
    has_notes = any(isinstance(part, int) and transcript.other[part].role == "note" for part in history)
    return _("notes and {turns}", turns=turns) if has_notes else turns


def _spans(numbers: list[int]) -> list[str]:
    """Write rising numbers with each unbroken stretch as a range, so that 1, 7, 8, 9 gives "1" and "7–9"."""
    present = set(numbers)
    firsts = [number for number in numbers if number - 1 not in present]
    lasts = [number for number in numbers if number + 1 not in present]
    return [str(first) if first == last else f"{first}–{last}" for first, last in zip(firsts, lasts, strict=True)]


def value_sentence(value: NeededValue, strategy: str) -> str:
    """Say which value a tool call needed after the strategy had dropped it."""
    return _(
        "At turn {turn} the agent needed {name} {value}, which {strategy} dropped at turn {dropped}.",
        turn=value.turn,
        name=value.name.removesuffix("_ids").removesuffix("_id").replace("_", " "),
        value=shorten(value.value, 80),
        strategy=strategy,
        dropped=value.dropped_at,
    )


def quote_sentence(quote: Quote, strategy: str) -> str:
    """Say which line the agent copied from text that the strategy no longer sent."""
    return _(
        "At turn {turn} the agent copied “{line}”, which {strategy} no longer sent.",
        turn=quote.turn,
        line=shorten(quote.missing, 80),
        strategy=strategy,
    )


def missing_values(comparison: Comparison) -> list[str]:
    """Describe each value and each copied line that a tool call needed, and that a strategy had dropped."""
    candidates = [
        candidate for candidate in comparison.candidates if comparison.has_words and not candidate.memory.unmeasured
    ]
    values = [value_sentence(value, candidate.label) for candidate in candidates for value in candidate.run.missing]
    return values + [
        quote_sentence(quote, candidate.label)
        for candidate in candidates
        for quote in candidate.run.quotes
        if quote.missing
    ]


def percents(hidden: Hidden, counts: Counter[Speaker]) -> dict[str, str]:
    """Write each speaker's share of these sentences, rounded up so that a little never reads as none."""
    return {speaker: f"{ceil(100 * share - 1e-9)}%" for speaker, share in hidden.shares(counts).items()}


def hidden_words(candidate: Candidate) -> str:
    """Say how much of each speaker's text a strategy has hidden or shelved by the end."""
    hidden = candidate.memory.hidden
    gone = _(
        "By the end, {strategy} hides {user} of the user's sentences, {agent} of the agent's "
        "and {tools} of the tools'.",
        strategy=candidate.label,
        **percents(hidden, hidden.gone),
    )
    shelved = _(
        "By the end, {strategy} shelves {user} of the user's sentences, {agent} of the agent's "
        "and {tools} of the tools', for the agent to look up.",
        strategy=candidate.label,
        **percents(hidden, hidden.shelved),
    )
    return paragraph(shelved if hidden.shelved else "", gone if hidden.gone else "")


def sentence_words(sentence: Sentence) -> str:
    """Quote a hidden sentence, with its speaker and turn."""
    who = _("{speaker}, turn {turn}", speaker=_(SPEAKER_WORDS[sentence.speaker]), turn=sentence.turn)
    return labelled(who, f"“{shorten(sentence.text, 110)}”")


def example(candidate: Candidate) -> str:
    """Give one real loss from the conversation that loses most, or else the number of failed checks."""
    if not _count_losses(candidate) or candidate.memory.unmeasured:
        return ""
    checks = candidate.memory.checks
    number = max(checks, key=lambda conversation: checks[conversation].losses)
    run = candidate.runs[number]
    may_quote = run.with_words is run
    words = next(_readable_losses(run, candidate.label), "") if may_quote else ""
    if not words:
        return _failed_checks_words(candidate)
    if len(candidate.runs) == 1:
        return words
    return _("Conversation {which}: {loss}", which=conversation_label(number, run.script), loss=words)


def _count_losses(candidate: Candidate) -> int:
    """Count the checks that a strategy fails, over all the conversations."""
    return sum(checks.losses for checks in candidate.memory.checks.values())


def _failed_checks_words(candidate: Candidate) -> str:
    failed = _count_losses(candidate)
    return ngettext("{strategy} fails {n} check.", "{strategy} fails {n} checks.", failed, strategy=candidate.label)


def _readable_losses(run: Run, name: str) -> Iterator[str]:
    """Describe a run's losses, the clearest first. The finder's own questions and raw JSON are left out."""
    unkept = [result for result in run.facts if result.lost_at is not None]
    lost = [result.fact for result in unkept if result.status not in ("unknown", "shelved")]
    for fact in lost:
        if fact.origin == "given" and not fact.used_at:
            yield _("With {strategy}, the agent can no longer answer “{ask}”", strategy=name, ask=shorten(fact.ask, 90))
    yield from (value_sentence(value, name) for value in run.missing if is_prose(f"{value.name} {value.value}"))
    yield from (quote_sentence(quote, name) for quote in run.quotes if is_prose(quote.missing))
    for fact in sorted(lost, key=lambda fact: bool(fact.used_at)):
        if is_prose(quote := fact.quote or (fact.ask if fact.origin == "given" else "")):
            yield _("With {strategy}, the agent forgets “{quote}”", strategy=name, quote=shorten(quote, 90))
    for result in unkept:
        if result.fact.origin == "given":
            ask = shorten(result.fact.ask, 90)
            yield _("With {strategy}, we cannot tell whether the agent can answer “{ask}”", strategy=name, ask=ask)


def examples(candidates: Iterable[Candidate]) -> list[str]:
    """Give one loss for each strategy that lost anything, and say how many more it has."""
    first_losses = ((candidate, example(candidate)) for candidate in candidates)
    return [paragraph(loss, _more_losses_words(candidate, loss)) for candidate, loss in first_losses if loss]


def _more_losses_words(candidate: Candidate, first_loss: str) -> str:
    """Say how many checks a strategy fails besides the one described, unless `first_loss` is already their count."""
    more = _count_losses(candidate) - 1
    if not more or first_loss == _failed_checks_words(candidate):
        return ""
    if len(candidate.runs) == 1:
        return ngettext("It fails {n} more check.", "It fails {n} more checks.", more)
    return ngettext(
        "Across all the chats, it fails {n} more check.", "Across all the chats, it fails {n} more checks.", more
    )


def failures(comparison: Comparison) -> list[str]:
    """Say why each failed run failed."""
    return [
        _("{strategy} failed on conversation {number}: {error}", strategy=candidate.label, number=number, error=error)
        if comparison.is_set
        else _("{strategy} failed: {error}", strategy=candidate.label, error=error)
        for candidate in comparison.candidates
        for number, error in candidate.errors.items()
    ]
