"""Writes the sentences under "How sure is this?": what a verdict rests on, and what could overturn it."""

from collections.abc import Iterable, Iterator

from memory_core.lab.compare.candidate import Candidate
from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.compare.verdict import Verdict
from memory_core.lab.compare.winner_map import ROWS, WinnerMap
from memory_core.lab.report.remarks import price_name
from memory_core.lab.report.tables import score
from memory_core.lab.strategies.registry import label_of
from memory_core.records.record import OFFLINE, is_local
from memory_core.text.language import N_, _, listed, ngettext, paragraph


def names_of(candidates: Iterable[Candidate]) -> str:
    """List the strategies' names. Of more than five, only the first three are named."""
    names = [candidate.label for candidate in candidates]
    if len(names) <= 5:
        return listed(names)
    return _("{names} and {count} more", names=listed(names[:3]), count=len(names) - 3)


def score_words(candidate: Candidate) -> str:
    """Write a strategy's score as a phrase, such as "9 of 10 facts kept"."""
    return " ".join(score(candidate))


def other_winners_words(verdict: Verdict, winner_map: WinnerMap) -> str:
    """Say at which lengths and shares of breaks another strategy would win."""
    winner, longest = verdict.winner, winner_map.longest
    if winner is None or longest == 1 or winner_map.strategy_at(longest) != winner.strategy:
        return ""
    sentences = _other_breaks_words(winner.strategy, winner_map)
    if shorter := winner_map.first_other(winner.strategy, ((turns, None) for turns in reversed(winner_map.lengths))):
        turns, _share, other = shorter
        use = label_of(other)
        sentences.append(
            ngettext("For chats of {n} turn, use {use}.", "For chats of up to {n} turns, use {use}.", turns, use=use)
        )
    return paragraph(*sentences, _("Chats of over {turns} turns were not measured.", turns=f"{longest:,}"))


def _other_breaks_words(winner: str, winner_map: WinnerMap) -> list[str]:
    """Say what would win in this strategy's place with more breaks, and with fewer. Empty if the map cannot tell."""
    longest, share_now = winner_map.longest, winner_map.share_here
    if not winner_map.knows_breaks or winner_map.strategy_at(longest, share_now) != winner:
        return []
    more = [share for share in ROWS if share > share_now]
    fewer = [share for share in reversed(ROWS) if share < share_now]
    sentences = []
    for shares, words in (
        (more, N_("Once {share} of turns follow a break, use {use}.")),
        (fewer, N_("If only {share} of turns follow a break, use {use}.")),
    ):
        if change := winner_map.first_other(winner, ((longest, share) for share in shares)):
            _turns, share, other = change
            sentences.append(_(words, share=f"{share:.0%}", use=label_of(other)))
    return sentences or [_("Of these, {winner} wins however often people take a break.", winner=label_of(winner))]


def basis(comparison: Comparison) -> str:
    """Say how many checks of which kinds the verdict rests on, and what it takes to qualify."""
    verdict, winner = comparison.verdict, comparison.verdict.winner
    most_checked = max(
        verdict.finished, key=lambda candidate: sum(checks.made for checks in candidate.memory.checks.values())
    )
    sentences = [_rests_on_words(comparison, most_checked), _unsaid_words(most_checked)]
    if winner and comparison.sample:
        sentences.append(_("With {strategy}, {score}.", strategy=winner.label, score=score_words(winner)))
    if comparison.is_set:
        bar = f"{comparison.keep * 100:g}%"
        sentences.append(_("To qualify, a strategy must lose nothing in {bar} of the chats that it shortens.", bar=bar))
    if winner:
        sentences.append(_answers(winner))
    if not comparison.pricing.agent.tiers:
        sentences.append(_no_price_words(comparison))
    return paragraph(*sentences, _untimed_words(comparison))


def _rests_on_words(comparison: Comparison, candidate: Candidate) -> str:
    """Say how many checks one strategy was put to, and in how many conversations."""
    evidence, count = _checks_words(candidate), len(candidate.finished)
    if not comparison.is_set:
        return _("It rests on {evidence} in one conversation.", evidence=evidence)
    if comparison.sample:
        numbers = {"count": f"{count:,}", "whole": f"{comparison.sample.population:,}"}
        return _("It rests on {evidence}, from {count} of {whole} conversations.", evidence=evidence, **numbers)
    return ngettext(
        "It rests on {evidence} in {n} conversation.",
        "It rests on {evidence} in {n} conversations.",
        count,
        evidence=evidence,
    )


def _checks_words(candidate: Candidate) -> str:
    """Count a strategy's checks by kind, as in "8 facts and 2 details that tool calls reused"."""
    all_checks, quotes = candidate.memory.checks.values(), candidate.memory.quotes
    facts = [fact for run in candidate.finished.values() for fact in run.facts]
    found = sum(result.fact.origin == "found" and result.status != "unsaid" for result in facts)
    given = sum(checks.facts for checks in all_checks) - found
    values = sum(checks.values for checks in all_checks)
    given_words = ngettext("{n} fact that you gave", "{n} facts that you gave", given)
    kinds = [
        (given, given_words if found else ngettext("{n} fact", "{n} facts", given)),
        (found, ngettext("{n} fact found in the log", "{n} facts found in the log", found)),
        (values, ngettext("{n} detail that a tool call reused", "{n} details that tool calls reused", values)),
        (quotes, ngettext("{n} call that copied earlier text", "{n} calls that copied earlier text", quotes)),
    ]
    *others, last = [words for count, words in kinds if count]
    return _("{facts} and {details}", facts=listed(others), details=last) if others else last


def _unsaid_words(candidate: Candidate) -> str:
    """Say how many facts could not be checked because a live model never said them, or return "" if none."""
    unsaid = sum(fact.status == "unsaid" for run in candidate.finished.values() for fact in run.facts)
    if not unsaid:
        return ""
    return ngettext(
        "{n} more fact is left out: the model never said it in its own replies.",
        "{n} more facts are left out: the model never said them in its own replies.",
        unsaid,
    )


def _answers(winner: Candidate) -> str:
    """Say how many questions a real model answered correctly under the winner, if it was asked any."""
    right, asked = winner.memory.answers
    if is_local(winner.setup.model):  # Its cards set each score beside Keep all's.
        return ""
    values = {"model": winner.setup.model, "right": right, "asked": asked, "strategy": winner.label}
    return _("With {strategy}, {model} answered {right} of {asked} correctly.", **values) if asked else ""


def _no_price_words(comparison: Comparison) -> str:
    """Say that the model has no known price, and suggest models with a similar name."""
    agent = comparison.pricing.agent
    suggestion = _("Did you mean {names}?", names=listed(agent.near)) if agent.near else ""
    return paragraph(_("No price is known for {model}.", model=price_name(agent)), suggestion)


def _untimed_words(comparison: Comparison) -> str:
    """Say so if the costs assume no breaks only because the conversations record no times."""
    pricing, runs = comparison.pricing, [row[0] for row in comparison.results.values()]
    is_untimed = any(not (run.requests.timed or run.requests.log) and len(run.script.turns) > 1 for run in runs)
    is_assumed = is_untimed and pricing.caching and not (pricing.pauses or pricing.ignore_times)
    return _("With no timestamps, the costs assume no breaks.") if is_assumed else ""


def _look_up_cost_words(comparison: Comparison, candidate: Candidate) -> str:
    """Say how a strategy's cost depends on how much the model looks up."""
    saving, needed = comparison.figures(candidate).saving, f"{round(candidate.costs.look_ups, 1):g}"
    if candidate.costs.look_ups:
        return _(
            "Look-ups that {strategy} needed in a chat: {needed}. Its cost runs from a model that fetches only that, "
            "to one that fetches three times as much.",
            strategy=candidate.label,
            needed=needed,
        )
    if not saving or saving < 0:
        return ""
    to_two_digits = float(f"{candidate.costs.look_ups_to_spend(saving):.2g}")
    most = f"{to_two_digits:,g}"
    return _("The recorded replies needed no look-up. The saving would be gone at about {most} in a chat.", most=most)


def _future_words(comparison: Comparison, winner: Candidate) -> str:
    """Say how far a set's saving can be expected to hold for other conversations."""
    switch = comparison.verdict.switch_to(winner)
    if not comparison.is_set or switch is None or comparison.verdict.stays:
        return ""
    each = {"low": f"{min(switch.shares.values()):z.0%}", "high": f"{max(switch.shares.values()):z.0%}"}
    return paragraph(
        _("The saving is estimated from a sample of your chats.")
        if comparison.sample
        else _("The saving is the plain sum over these chats."),
        _("Chat by chat it runs from {low} to {high}.", **each),
        _(
            "For chats still to come, allow {points} percentage points either way.",
            points=f"{100 * min(switch.margin, 1):.0f}",
        ),
    )


def unmeasured_words(candidate: Candidate) -> str:
    """Say why what a strategy forgets is not known."""
    if candidate.run.is_from_log:
        return _("What today's agent forgets is not measured: the log does not show all that it was sent.")
    if candidate.memory.weak_model == OFFLINE:
        words = N_("A real model is needed to judge {strategy}: the offline stand-in wrote its summaries.")
    else:
        words = N_("A larger model is needed to judge {strategy}: the one on this computer is too small.")
    return _(words, strategy=candidate.label)


def cautions(comparison: Comparison) -> Iterator[str]:
    """List what could overturn the verdict. Some of the sentences may be empty."""
    yield from _what_did_not_run(comparison)
    if comparison.verdict.finding != "nothing to check":
        yield from _doubts_about_the_results(comparison)


def _what_did_not_run(comparison: Comparison) -> Iterator[str]:
    """Say which strategies and conversations failed, were stopped or were never tried."""
    verdict = comparison.verdict
    if failed := [candidate for candidate in comparison.candidates if candidate.failed]:
        yield _("Left out after failing: {names}.", names=names_of(failed))
    if count := len(comparison.left_out):
        yield ngettext(
            "{n} of {whole} conversations is left out because a run of it failed.",
            "{n} of {whole} conversations are left out because a run of them failed.",
            count,
            whole=f"{len(comparison.results):,}",
        )
    if comparison.not_run:
        ran, whole = f"{len(comparison.results):,}", f"{len(comparison.results) + comparison.not_run:,}"
        yield _("It was stopped early: only {ran} of {whole} conversations ran.", ran=ran, whole=whole)
    if (cut_short := [candidate for candidate in verdict.finished if candidate.dropped]) and cut_short[0].dropped:
        yield paragraph(cut_short[0].dropped.message, _("So these cannot win: {names}.", names=names_of(cut_short)))
    for candidate in (candidate for candidate in verdict.finished if candidate.summary_errors):
        went_on = ngettext(
            "{strategy} cannot win: its summariser failed in {n} turn, which went on with no message replaced.",
            "{strategy} cannot win: its summariser failed in {n} turns, which went on with no message replaced.",
            len(candidate.summary_errors),
            strategy=candidate.label,
        )
        yield paragraph(went_on, candidate.summary_errors[0])
    if comparison.untried:
        yield _("Not tried: {names}. See --strategy, or tune.", names=listed(map(label_of, comparison.untried)))


def _doubts_about_the_results(comparison: Comparison) -> Iterator[str]:
    """Say where the checks or the costs of the runs that finished leave room for another winner."""
    verdict = comparison.verdict
    if unproven := verdict.unproven:
        yield paragraph(
            _("{strategy} is cheaper, but unproven.", strategy=unproven.label)
            if verdict.winner and verdict.winner.cost is not None
            else _("{strategy} is unproven.", strategy=unproven.label),
            _("It drops too much to be judged on automatic checks alone. Add the facts that matter."),
        )
    if untested := [candidate for candidate in verdict.contenders if candidate.memory.untested]:
        yield _(
            "No check could have caught what these leave out, so they cannot win: {names}.", names=names_of(untested)
        )
    cheapest = verdict.declined.rival if verdict.declined else verdict.winner
    if cheapest and cheapest.memory.hidden.shelved:
        yield _look_up_cost_words(comparison, cheapest)
    if verdict.winner:
        yield _future_words(comparison, verdict.winner)
    if comparison.baseline and comparison.baseline.memory.unmeasured:
        yield unmeasured_words(comparison.baseline)
    if verdict.answers_miss_the_bar:
        yield _("Too many of the winner's answers were wrong: the model was sent the facts, but did not use them.")
    if verdict.near_in_cost and not verdict.declined:
        yield _("These cost about the same as the winner: {names}.", names=names_of(verdict.near_in_cost))
    if verdict.near_the_bar:
        yield _(
            "With more chats, these could pass or fail the other way: {names}.", names=names_of(verdict.near_the_bar)
        )
    if verdict.priced_with_other_breaks:
        strategy = label_of(verdict.priced_with_other_breaks[0].strategy)
        yield _("{strategy} saves most when it sees a break, so with real times it may cost less.", strategy=strategy)
    if verdict.nothing_was_cut:
        yield _("These chats are so short that no strategy had to cut anything.")
    if verdict.has_unknown_facts:
        yield _("A summarised fact with no right answer cannot be checked, and counts as not kept.")
    if any(candidate.run.is_from_log and candidate.run.has_unbilled_summaries for candidate in verdict.finished):
        yield _("The log does not hold what its summaries cost, so today's real bill is higher than shown.")
