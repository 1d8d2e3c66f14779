"""The one place where a verdict is put into words: what to do, what it saves, and the main risk."""

from dataclasses import dataclass, replace

from memory_core.lab.compare.comparison import NOISE, Comparison, Verdict
from memory_core.lab.compare.sampling import Interval
from memory_core.lab.compare.standing import Standing
from memory_core.lab.compare.sweep import Tuning
from memory_core.lab.compare.winner_map import WinnerMap
from memory_core.lab.report import how_sure, losses, money
from memory_core.lab.report.follow_up import follow_up
from memory_core.lab.report.remarks import counts_words, insights
from memory_core.lab.report.shipping import export_command
from memory_core.lab.strategies.registry import BASELINE
from memory_core.logs.caveats import DOUBTS, caveat_words
from memory_core.records.record import OFFLINE
from memory_core.text.cleaning import shorten
from memory_core.text.language import _, ngettext, paragraph


@dataclass(frozen=True)
class VerdictText:
    advice: str
    saving: str = ""
    risk: str = ""
    first: tuple[str, ...] = ()
    """What has to be read before the three lines."""
    caveats: tuple[str, ...] = ()
    """What changes the dollars, and so is never shown apart from them."""
    terms: str = ""
    """The model and the volume that the dollars are for."""
    how_sure: tuple[str, ...] = ()
    hidden: tuple[str, ...] = ()
    """A few of the sentences that are hidden, drawn by lot."""
    export: str = ""
    """The command that prints the winner's code, as it was priced."""

    @property
    def code(self) -> str:
        return _("Its code: {command}", command=self.export) if self.export else ""

    @property
    def text(self) -> str:
        return paragraph(*self.first, self.advice, self.saving, self.risk, *self.caveats, *self.how_sure, self.code)


def say(comparison: Comparison, chart: WinnerMap | None = None) -> VerdictText:
    """`chart` is the map to read its reach from, if there is a better one than that of its own strategies."""
    verdict, first = comparison.verdict, [follow_up(comparison)]
    if not (comparison.is_set or comparison.among == 1 or comparison.not_run):
        only = _("Only conversation {number} of {whole} was compared.")
        first.insert(0, only.format(number=min(comparison.results), whole=comparison.among))
    said = _with_a_winner(verdict, verdict.winner) if verdict.winner else _without_one(verdict)
    if comparison.caching_saving and not verdict.winner:
        said = VerdictText(_("Turn on prompt caching."), _from_caching(comparison), paragraph(said.advice, said.risk))
    sure, hidden = list(how_sure.cautions(verdict)) if verdict.finished else [], tuple[str, ...]()
    if verdict.finding not in ("misread", "all failed", "nothing to check"):
        reach = how_sure.reach_words(verdict, chart or WinnerMap(comparison)) if verdict.winner else ""
        sure = [how_sure.basis(verdict), counts_words(comparison), reach, insights(comparison), *sure]
        if hiding := next(
            (s for s in (verdict.winner, verdict.unproven) if s and s.hidden.hidden and not s.unmeasured), None
        ):
            hidden = tuple(map(losses.sentence_words, hiding.hidden.drawn))
            sure.append(losses.hides(hiding))
    return replace(
        said,
        first=tuple(filter(None, first)),
        caveats=(*caveats_of(comparison), *_cheaper_but_not_judged(verdict)),
        terms=how_sure.priced_as(comparison),
        how_sure=tuple(words for words in sure if words and words not in said.risk),
        hidden=hidden,
    )


def _cheaper_but_not_judged(verdict: Verdict) -> list[str]:
    rival, winner = verdict.cheaper_but_not_judged, verdict.winner
    if rival is None or winner is None:
        return []
    if rival.cost is None or winner.cost is None:
        return [how_sure.unmeasured_words(rival)]
    if rival.weak_model == OFFLINE:
        return [_("{strategy} would be the cheapest, but a real model is needed to judge it.", strategy=rival.label)]
    return [_("{strategy} would be the cheapest, but a larger model is needed to judge it.", strategy=rival.label)]


def caveats_of(comparison: Comparison) -> tuple[str, ...]:
    caveats = caveat_words(comparison.caveats)
    if (check := comparison.verdict.bill_check) and check.apart:
        caveats.append(paragraph(check.words, check.cause))
    return tuple(caveats)


def say_tuning(tuning: Tuning) -> VerdictText:
    if tuning.comparison is None:
        return VerdictText(_("No results yet."))
    said, checked = say(tuning.comparison, tuning.map), tuning.checked
    if not tuning.swept:
        tried = len(tuning.points)
        stopped = ngettext(
            "It was stopped early, after {n} setting.", "It was stopped early, after {n} settings.", tried
        )
        said = replace(said, first=(*said.first, stopped))
    if checked and not checked.qualifies(tuning.terms.keep):
        risk = _("The conversations held out of the sweep have nothing to check it on.")
        if (checked.telling and not checked.untested) or checked.failed:
            risk = paragraph(
                _("It does not meet the bar on the conversations held out of the sweep."), losses.example(checked)
            )
        said = replace(said, risk=risk, how_sure=(said.risk, *said.how_sure))
    return said


def _without_one(verdict: Verdict) -> VerdictText:
    none = _("No saving can be given.")
    if verdict.finding == "misread":
        doubts = paragraph(*caveat_words(verdict.comparison.caveats, DOUBTS))
        remedy = _(
            "See how it was read with convert, or on Your chats. Any log can be turned into OpenAI messages first."
        )
        return VerdictText(_("No verdict. {doubts}", doubts=doubts), none, remedy)
    if verdict.finding == "all failed":
        return VerdictText(_("No verdict: every strategy failed."), none, _("Fix the cause and run it again."))
    if verdict.finding == "nothing to check":
        remedy = _("Cost alone would favour forgetting. Add facts to check, or use longer conversations.")
        return VerdictText(_("No verdict: there is nothing to check for forgetting."), none, remedy)
    if verdict.finding == "price unknown":
        advice = _(
            "No winner, because a price is unknown. These remember enough: {names}.",
            names=how_sure.names_of(verdict.qualified),
        )
    elif waiting := verdict.cheaper_but_not_judged:
        return VerdictText(_("No verdict yet."), none, how_sure.unmeasured_words(waiting))
    elif any(s.remembers(verdict.comparison.keep) and not s.fits for s in verdict.finished):
        advice = _("No strategy qualifies: none both remembers enough and fits what the model can read.")
    else:
        advice = _("No strategy qualifies: none is shown to remember enough.")
    return VerdictText(
        advice, none, _loss_of_a_rival(verdict) or _("Add the facts that matter, or try other settings.")
    )


def _with_a_winner(verdict: Verdict, winner: Standing) -> VerdictText:
    comparison, name, check = verdict.comparison, winner.label, verdict.bill_check
    advice = _("Switch to {strategy}: it is the cheapest that remembers enough.", strategy=name)
    if comparison.caching_saving:
        then = _("Turn on prompt caching, then switch to {strategy}.", strategy=name)
        advice = _("Turn on prompt caching, and change nothing else.") if verdict.stays else then
    elif verdict.is_close:
        advice = _("Stay as you are; the difference is within the noise.")
    elif verdict.stays and comparison.today is None and winner.strategy == BASELINE:
        advice = _("Keep all of the conversation: nothing cheaper is shown to remember enough.")
    elif verdict.stays:
        advice = _("Stay as you are: nothing cheaper is shown to remember enough.")
    elif comparison.baseline is None or comparison.baseline.unmeasured or (check and check.apart):
        advice = _("{strategy} is the cheapest that is shown to remember enough.", strategy=name)
    return VerdictText(advice, _saving(verdict, winner), _risk(verdict, winner), export=export_command(winner))


def _saving(verdict: Verdict, winner: Standing) -> str:
    comparison = verdict.comparison
    today, gain = comparison.baseline, comparison.gain(winner)
    if verdict.bill_check and verdict.bill_check.apart:
        return _("No saving is given, because we cannot reproduce the log's bill.")
    if winner.cost is None:
        return _("Its price is unknown.")
    if comparison.caching_saving:
        return paragraph(
            _from_caching(comparison), "" if verdict.stays or not gain else _then(comparison, winner, gain)
        )
    if verdict.stays or today is None or gain is None or not today.simulated_cost:
        cost = today.cost if today and verdict.stays else winner.cost
        return _("It costs {cost}.", cost=money.priced(comparison, cost))
    values = {
        "cost": _range(comparison, gain),
        "share": f"{abs(gain.value) / today.simulated_cost:.0%}",
        "today": today.label,
    }
    if gain.holds(0) and max(-gain.low, gain.high) > NOISE * today.simulated_cost:
        return _either_way(comparison, winner, gain)
    if gain.holds(0) or values["share"] == "0%":
        return _("It costs about the same as {today}.", **values)
    if gain.value > 0:
        return _("It saves {cost} ({share}) against {today}.", **values)
    return _("It adds {cost} ({share}) against {today}.", **values)


def _either_way(comparison: Comparison, winner: Standing, gain: Interval) -> str:
    saved, added = money.amount(comparison, gain.high), money.priced(comparison, abs(gain.low))
    return _(
        "{strategy} may save up to {saved}, or add up to {added}.", strategy=winner.label, saved=saved, added=added
    )


def _range(comparison: Comparison, interval: Interval) -> str:
    low, high = (interval.low, interval.high) if interval.value > 0 else (-interval.high, -interval.low)
    return money.priced(comparison, max(low, 0), high)


def _from_caching(comparison: Comparison) -> str:
    check, saved = comparison.verdict.bill_check, comparison.caching_saving
    assert check and saved
    values = {"cost": _range(comparison, saved), "share": f"{1 - check.ours.usd / check.billed.usd:.0%}"}
    return _("Caching saves {cost} ({share}): the log shows little or none.", **values)


def _then(comparison: Comparison, winner: Standing, gain: Interval) -> str:
    values = {"strategy": winner.label, "cost": _range(comparison, gain)}
    if gain.holds(0):
        is_small = max(-gain.low, gain.high) <= NOISE * (winner.cost or 0)
        return (
            _("{strategy} then costs about the same.", **values) if is_small else _either_way(comparison, winner, gain)
        )
    return (
        _("{strategy} then saves {cost} more.", **values)
        if gain.value > 0
        else _("{strategy} then adds {cost}.", **values)
    )


def _risk(verdict: Verdict, winner: Standing) -> str:
    today = verdict.comparison.baseline
    drawn = [shorten(sentence.text, 70) for sentence in winner.hidden.drawn]
    such_as = _("For example: “{sentence}”", sentence=drawn[0]) if drawn else ""
    if loss := losses.example(winner):
        return paragraph(_("The risk is what it forgets."), loss)
    if winner.hidden.gone:
        return paragraph(_("The risk is old text that it no longer sends."), such_as)
    if winner.hidden.shelved:
        fetched = (one.fact for run in winner.finished.values() for one in run.facts if one.status == "looked-up")
        if verdict.comparison.has_words and (fact := next(fetched, None)):
            such_as = _("For example: “{sentence}”", sentence=shorten(fact.quote or fact.ask, 70))
        return paragraph(_("The risk is that the agent must think to look old text up."), such_as)
    if today and today.unmeasured:
        return how_sure.unmeasured_words(today)
    if loss := _loss_of_a_rival(verdict):
        return paragraph(_("Cuts are the risk."), loss)
    longest = max(len(run.script.turns) for run in winner.runs.values())
    return ngettext(
        "The risk is in longer chats: the longest here has {n} turn.",
        "The risk is in longer chats: the longest here has {n} turns.",
        longest,
    )


def _loss_of_a_rival(verdict: Verdict) -> str:
    """Return an example of a lost fact, preferring one from the baseline."""
    rivals = sorted(verdict.finished, key=lambda s: s is not verdict.comparison.baseline)
    return next(filter(None, map(losses.example, rivals)), "")
