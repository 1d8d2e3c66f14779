"""The one place where a verdict is put into words: what to do, what it saves, and the main risk."""

from dataclasses import dataclass, replace

from memory_core.lab.compare.candidate import Candidate
from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.compare.savings import NOISE
from memory_core.lab.compare.sweep import Tuning
from memory_core.lab.compare.verdict import Verdict
from memory_core.lab.compare.winner_map import WinnerMap
from memory_core.lab.report import cache_text, how_sure, losses, money
from memory_core.lab.report.follow_up import check_text
from memory_core.lab.report.remarks import counts_words, insights
from memory_core.lab.report.shipping import export_command
from memory_core.lab.report.terms import caveats_of, scripts_of, terms_in_force
from memory_core.logs.caveats import DOUBTS, caveat_words
from memory_core.records.record import OFFLINE
from memory_core.text.cleaning import shorten
from memory_core.text.language import N_, _, listed, ngettext, paragraph

_NOT_JUDGED = ("misread", "all failed", "nothing to check")
"""The findings for which no strategy was held against the bar."""


@dataclass(frozen=True)
class VerdictText:
    """A verdict in words. The three main lines are `advice`, `saving` and `risk`."""

    advice: str
    saving: str = ""
    risk: str = ""
    first: tuple[str, ...] = ()
    """What has to be read before the three lines."""
    caveats: tuple[str, ...] = ()
    """What changes the dollars, and so is never shown apart from them."""
    terms: str = ""
    """Every term that the dollars are for."""
    how_sure: tuple[str, ...] = ()
    """The sentences under "How sure is this?"."""
    hidden: tuple[str, ...] = ()
    """A few of the sentences that are hidden, drawn at random."""
    export: str = ""
    """The command that prints the winner's code, as it was priced."""
    program: str = ""
    """The coding agent that wrote the log, which cannot run that code."""

    @property
    def code(self) -> str:
        """Say which command prints the winner's code, or return "" if there is none."""
        words = N_("Code for an agent of your own: {command}") if self.program else N_("Its code: {command}")
        return _(words, command=self.export) if self.export else ""

    @property
    def text(self) -> str:
        """Join the whole verdict into one paragraph."""
        terms = _("{terms}.", terms=self.terms) if self.terms else ""
        lines = (*self.first, self.advice, self.saving, self.risk, *self.caveats, terms, *self.how_sure, self.code)
        return paragraph(*lines)


def describe_verdict(comparison: Comparison, winner_map: WinnerMap | None = None) -> VerdictText:
    """Put a comparison's verdict into words. One that was given an earlier prediction says only how that turned out.

    Args:
        comparison: The comparison.
        winner_map: Says where another strategy would win. By default it is made from the comparison alone.
    """
    if check := check_text(comparison):
        return VerdictText(check.finding, check.figures, check.reason, caveats=tuple(filter(None, [check.terms])))
    verdict = comparison.verdict
    wording = _with_a_winner(comparison, verdict.winner) if verdict.winner else _without_a_winner(comparison)
    if verdict.advises_caching and not verdict.winner:
        wording = replace(wording, advice=_("Turn on prompt caching."), risk=paragraph(wording.advice, wording.risk))
    cache_advice = cache_text.cache_line(comparison)
    own_agent = own_agent_words(comparison) if verdict.advises_switch else ""
    caveats = (cache_advice, *caveats_of(comparison), *_cheaper_but_not_judged(verdict), own_agent)
    hiding = _one_that_hides_sentences(verdict)
    details = [*_how_sure(comparison, winner_map), losses.hidden_words(hiding) if hiding else ""]
    return replace(
        wording,
        first=_only_one_was_compared(comparison),
        caveats=tuple(filter(None, caveats)),
        terms=terms_in_force(comparison),
        how_sure=tuple(words for words in details if words and words not in wording.risk and words not in cache_advice),
        hidden=tuple(map(losses.sentence_words, hiding.memory.hidden.drawn)) if hiding else (),
        program=_program(comparison),
    )


def _only_one_was_compared(comparison: Comparison) -> tuple[str, ...]:
    """Warn that the comparison is of one conversation of a source that holds several, if that is so."""
    if comparison.is_set or comparison.among == 1 or comparison.not_run:
        return ()
    [number] = comparison.results
    return (_("Only conversation {number} of {whole} was compared.", number=number, whole=comparison.among),)


def _how_sure(comparison: Comparison, winner_map: WinnerMap | None) -> list[str]:
    """List what the verdict rests on, and then what could overturn it. Some of the sentences may be empty."""
    verdict = comparison.verdict
    cautions = list(how_sure.cautions(comparison)) if verdict.finished else []
    if verdict.finding in _NOT_JUDGED:
        return cautions
    return [
        how_sure.basis(comparison),
        counts_words(comparison),
        cache_text.misses_words(comparison),
        how_sure.other_winners_words(verdict, winner_map or WinnerMap(comparison)),
        insights(comparison),
        *cautions,
    ]


def _one_that_hides_sentences(verdict: Verdict) -> Candidate | None:
    """Return the winner, or else the cheaper but unproven strategy, if it is known to hide any sentences."""
    if verdict.finding in _NOT_JUDGED:
        return None
    for candidate in (verdict.winner, verdict.unproven):
        if candidate and not candidate.memory.unmeasured and candidate.memory.hidden.hidden:
            return candidate
    return None


def _program(comparison: Comparison) -> str:
    """Name the coding agents that wrote the logs, if any did."""
    return listed(dict.fromkeys(script.program for script in scripts_of(comparison) if script.program))


def own_agent_words(comparison: Comparison) -> str:
    """Say that the code cannot go into the coding agent that wrote the log. Empty for any other log."""
    if program := _program(comparison):
        return _("This advice is for an agent of your own: {program} cannot use these strategies.", program=program)
    return ""


def _cheaper_but_not_judged(verdict: Verdict) -> list[str]:
    """Warn that a strategy which could not be judged might beat the winner."""
    rival, winner = verdict.cheaper_but_not_judged, verdict.winner
    if rival is None or winner is None:
        return []
    if rival.cost is None or winner.cost is None:
        return [how_sure.unmeasured_words(rival)]
    if rival.memory.weak_model == OFFLINE:
        return [_("{strategy} would be the cheapest, but a real model is needed to judge it.", strategy=rival.label)]
    return [_("{strategy} would be the cheapest, but a larger model is needed to judge it.", strategy=rival.label)]


def describe_tuning(tuning: Tuning) -> VerdictText:
    """Put a sweep's verdict into words, with how the winner did on the conversations held out."""
    if tuning.comparison is None:
        return VerdictText(_("No results yet."))
    wording, checked = describe_verdict(tuning.comparison, tuning.map), tuning.checked
    if not tuning.swept:
        tried = len(tuning.points)
        stopped = ngettext(
            "It was stopped early, after {n} setting.", "It was stopped early, after {n} settings.", tried
        )
        wording = replace(wording, first=(*wording.first, stopped))
    if checked and not checked.qualifies(tuning.terms.keep):
        risk = _("The chats that were kept aside to test it have nothing to check.")
        if (checked.memory.evidence and not checked.memory.untested) or checked.failed:
            risk = paragraph(
                _("It forgets too much in the chats that were kept aside to test it."), losses.example(checked)
            )
        wording = replace(wording, risk=risk, how_sure=(wording.risk, *wording.how_sure))
    return wording


def _without_a_winner(comparison: Comparison) -> VerdictText:
    """Say why there is no winner, and what to do about it."""
    verdict, today = comparison.verdict, comparison.baseline
    no_saving = _("No saving can be given.")
    if today and today.run.is_from_log and today.cost is not None and not comparison.is_misread:
        no_saving = _("{strategy} costs {cost}.", strategy=today.label, cost=money.priced(comparison, today.cost))
    if verdict.finding == "misread":
        doubts = paragraph(*caveat_words(comparison.caveats, DOUBTS))
        remedy = _(
            "See how it was read with convert, or on Your chats. Any log can be turned into OpenAI messages first."
        )
        return VerdictText(_("No verdict. {doubts}", doubts=doubts), no_saving, remedy)
    if verdict.finding == "all failed":
        return VerdictText(_("No verdict: every strategy failed."), no_saving, _("Fix the cause and run it again."))
    if verdict.finding == "nothing to check":
        remedy = _("By cost alone, whatever forgets most would win. Add facts to check, or use longer chats.")
        return VerdictText(_("No verdict: there is nothing to check for forgetting."), no_saving, remedy)
    if verdict.finding == "price unknown":
        advice = _(
            "No winner, because a price is unknown. These remember enough: {names}.",
            names=how_sure.names_of(verdict.qualified),
        )
    elif not_judged := verdict.cheaper_but_not_judged:
        return VerdictText(_("No verdict yet."), no_saving, how_sure.unmeasured_words(not_judged))
    elif any(candidate.memory.remembers(verdict.keep) and not candidate.fits for candidate in verdict.finished):
        advice = _("No strategy qualifies: those that remember enough send more than the model can read.")
    else:
        advice = _("No strategy qualifies: none passed the memory checks.")
    return VerdictText(
        advice, no_saving, _loss_of_a_rival(verdict) or _("Add the facts that matter, or try other settings.")
    )


def _with_a_winner(comparison: Comparison, winner: Candidate) -> VerdictText:
    """Write the verdict's three lines, and the command that exports the winner."""
    saving = paragraph(_saving(comparison, winner), _length_words(comparison.verdict, winner))
    return VerdictText(_advice(comparison, winner), saving, _risk(comparison, winner), export=export_command(winner))


def _advice(comparison: Comparison, winner: Candidate) -> str:
    """Write the verdict's first line: what to do."""
    verdict, name = comparison.verdict, winner.label
    if verdict.advises_caching and verdict.advises_switch:
        return _("Turn on prompt caching, then switch to {strategy}.", strategy=name)
    if verdict.advises_caching:
        return _("Turn on prompt caching, and change nothing else.")
    if verdict.stays:
        is_named = comparison.today is not None
        words = N_("Stay as you are: {reason}.") if is_named else N_("Keep all of the conversation: {reason}.")
        return _(words, reason=_why_stay(verdict, winner))
    if comparison.baseline is None or winner.cost is None or comparison.baseline.cost is None:
        return _("{strategy} is the cheapest that passed the memory checks.", strategy=name)
    switch = comparison.verdict.switch_to(winner)
    if comparison.baseline.memory.forgets(comparison.keep) and switch and not switch.is_worth_it:
        return _("Switch to {strategy}: it may cost more, but what you run today forgets too much.", strategy=name)
    if verdict.advises_switch:
        return _("Switch to {strategy}: it is the cheapest that remembers enough.", strategy=name)
    return _("Switching would not save money.")


def _why_stay(verdict: Verdict, winner: Candidate) -> str:
    """Give the reason not to switch, as the end of a sentence."""
    if switch := verdict.declined:
        if switch.is_mixed and switch.share >= NOISE:
            return _("some chats would gain, and others lose")
        if not switch.low_end_saves:
            return _("any saving depends on how much the model looks up")
        return _("a switch would save very little")
    if any(rival is not winner and (rival.cost or 0) < (winner.cost or 0) for rival in verdict.finished):
        return _("no cheaper way passed the memory checks")
    return _("no other way here is cheaper") if winner.cost is not None else _("no other way passed the memory checks")


def _saving(comparison: Comparison, winner: Candidate) -> str:
    """Write the verdict's second line: what the winner costs, or saves against the baseline."""
    verdict, today = comparison.verdict, comparison.baseline
    figures = comparison.figures(winner)
    if figures.cost is None:
        return _("Its price is unknown.")
    if today is None or figures.saving is None or (verdict.stays and money.Gap(comparison, figures).is_nothing):
        return _("It costs {cost}.", cost=money.priced(comparison, figures.cost, figures.cost_high))
    gap, is_advised = money.Gap(comparison, figures), verdict.advises_switch or verdict.advises_caching
    values = {"cost": money.with_unit(comparison, gap.amount), "share": gap.share, "strategy": winner.label}
    if gap.goes_either_way:
        return _either_way(comparison, winner)
    if gap.is_nothing:
        return _("{strategy} costs the same as {today}.", today=today.label, **values)
    if gap.high > 0:
        words = (
            N_("It saves {cost} ({share}) against {today}.")
            if is_advised
            else N_("{strategy} saves {cost} ({share}) against {today}.")
        )
    else:
        words = (
            N_("It adds {cost} ({share}) against {today}.")
            if is_advised
            else N_("{strategy} adds {cost} ({share}) against {today}.")
        )
    return _(words, today=today.label, **values)


def _either_way(comparison: Comparison, candidate: Candidate) -> str:
    """Say how much a strategy may save or add, when that depends on how much the model looks up."""
    ends = money.Gap(comparison, comparison.figures(candidate)).ends
    return _(
        "{strategy} may save up to {saved}, or add up to {added}.",
        strategy=candidate.label,
        saved=ends["saved"],
        added=money.with_unit(comparison, ends["added"]),
    )


def _length_words(verdict: Verdict, winner: Candidate) -> str:
    """Say from what length the chats of a set gain, when the shorter ones do not."""
    switch = verdict.declined if verdict.stays else verdict.switch_to(winner)
    if switch is None or switch.gains_from is None:
        return ""
    values = {"strategy": switch.rival.label, "length": f"{switch.gains_from:,}"}
    if switch.counts_requests:
        return _("Only chats of {length} requests or more gain from {strategy}.", **values)
    return _("Only chats of {length} turns or more gain from {strategy}.", **values)


def _risk(comparison: Comparison, winner: Candidate) -> str:
    """Write the verdict's third line: the main risk in following its advice."""
    verdict, today = comparison.verdict, comparison.baseline
    if (switch := verdict.declined) and money.Gap(comparison, comparison.figures(switch.rival)).goes_either_way:
        return _either_way(comparison, switch.rival)
    if loss := losses.example(winner):
        return paragraph(_("The risk is what it forgets."), loss)
    if winner.memory.hidden.gone:
        return paragraph(_("The risk is old text that it no longer sends."), _such_as(winner))
    if winner.memory.hidden.shelved:
        return paragraph(_("The risk is that the model must think to look old text up."), _if_it_never_looks(winner))
    if today and today.memory.unmeasured:
        return how_sure.unmeasured_words(today)
    if loss := _loss_of_a_rival(verdict):
        return paragraph(_("Cutting loses things."), loss)
    longest = max(len(run.script.turns) for run in winner.runs.values())
    return ngettext(
        "Longer chats may need another answer: the longest here has {n} turn.",
        "Longer chats may need another answer: the longest here has {n} turns.",
        longest,
    )


def _if_it_never_looks(winner: Candidate) -> str:
    """Say what the winner keeps if the model never looks anything up."""
    kept, facts = winner.memory.facts_without_look_ups
    if facts and kept == facts and winner.costs.look_ups:
        return ngettext(
            "If it never does, it keeps {kept} of {n} fact, but not all the text that it worked from.",
            "If it never does, it keeps {kept} of {n} facts, but not all the text that it worked from.",
            facts,
            kept=f"{kept:,}",
        )
    if facts:
        return ngettext(
            "If it never does, it keeps {kept} of {n} fact.",
            "If it never does, it keeps {kept} of {n} facts.",
            facts,
            kept=f"{kept:,}",
        )
    return _such_as(winner)


def _such_as(winner: Candidate) -> str:
    """Quote one sentence that the winner hides, or return "" if it hides none."""
    example = next((sentence.text for sentence in winner.memory.hidden.drawn), "")
    return _("For example: “{sentence}”", sentence=shorten(example, 70)) if example else ""


def _loss_of_a_rival(verdict: Verdict) -> str:
    """Return an example of a lost fact, preferring one from the baseline."""
    rivals = sorted(verdict.finished, key=lambda candidate: candidate is not verdict.baseline)
    return next(filter(None, map(losses.example, rivals)), "")
