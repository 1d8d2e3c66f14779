"""Makes a comparison's prediction of what its winner will cost, and says whether a later log bears one out."""

from dataclasses import replace
from typing import NamedTuple

from pydantic import ValidationError

from memory_core.errors import InputError
from memory_core.lab.compare.as_ran import logged_model, logged_requests
from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.compare.prediction import Checked, Outcome, Prediction, checked, predicted_turns
from memory_core.lab.compare.saved import is_saved, load_comparison
from memory_core.lab.compare.savings import NOISE
from memory_core.lab.measure.costing import turn_rows
from memory_core.lab.report import money
from memory_core.lab.report.remarks import price_names
from memory_core.lab.report.terms import scripts_of
from memory_core.lab.strategies.registry import label_of
from memory_core.records.record import Data
from memory_core.text.language import N_, _, ngettext, paragraph

FAR_LESS = 0.5
"""Caching is probably off if the cache's share of the input is below this multiple of the predicted share."""
NOTABLY_MORE = 1.15
"""Tokens above this multiple of the prediction are named as the reason for a higher bill."""
_NOTHING_TO_CONFIRM: dict[Outcome, str] = {
    "not advised": N_("The earlier comparison advised no change."),
    "same log": N_("These are the very chats that the prediction was made from. Bring a log from after the change."),
    "no chats": N_("No chat here both records what it was billed and is as short as an earlier one."),
    "too short": N_("These chats are too short for the change to make a difference."),
    "not made": N_("This log shows no sign that the advised change was made."),
}


class _Earlier(Data):
    """The part of `compare`'s JSON that holds its prediction."""

    prediction: Prediction


class CheckText(NamedTuple):
    """The check of an earlier prediction, in the places of a verdict's three lines and its terms."""

    finding: str
    figures: str
    reason: str
    terms: str


def prediction_of(comparison: Comparison) -> Prediction | None:
    """Return what the winner is predicted to cost, or None when there is no winner with a cost."""
    verdict, pricing, baseline = comparison.verdict, comparison.pricing, comparison.baseline
    if (winner := verdict.winner) is None or winner.cost is None:
        return None
    today = baseline if baseline and baseline.costs.by_conversation else winner
    conversations = []
    for number, run in winner.finished.items():
        before = turn_rows(logged_requests(run.with_words.script) or today.runs[number].requests, pricing)
        # The prediction assumes that caching is on, even if the log had it off.
        after = turn_rows(replace(run.requests, uncached=False), pricing)
        high = turn_rows(replace(run.requests_high, uncached=False), pricing)
        conversations.append(predicted_turns(before, after, high))
    return Prediction(
        strategy=winner.strategy,
        advised=verdict.advises_switch or verdict.advises_caching,
        model=_model(comparison),
        pricing=pricing,
        conversations=tuple(conversations),
    )


def _model(comparison: Comparison) -> str:
    """Name the model that the comparison's logs were billed for, or return "" if they do not say."""
    return logged_model(scripts_of(comparison))


def prediction_in(data: bytes) -> Prediction:
    """Read the prediction from the JSON of `compare`, or from a saved comparison."""
    try:
        prediction = (
            prediction_of(load_comparison(data))
            if is_saved(data)
            else _Earlier.model_validate_json(data.decode("utf-8-sig")).prediction
        )
    except (ValidationError, UnicodeDecodeError):
        prediction = None
    if prediction is None:
        raise InputError(_("It holds no prediction. Give the JSON of a comparison that named a winner and its cost."))
    return prediction


def check_of(comparison: Comparison) -> Checked | None:
    """Check the earlier prediction that the comparison was given, if any, against its logs."""
    return checked(comparison.against, scripts_of(comparison)) if comparison.against else None


def check_text(comparison: Comparison) -> CheckText | None:
    """Put the check of an earlier prediction into words."""
    check, earlier = check_of(comparison), comparison.against
    if check is None or earlier is None:
        return None
    if check.came_true is None:
        return CheckText(_("There is nothing to confirm."), _(_NOTHING_TO_CONFIRM[check.outcome]), "", "")
    sums = {"before": check.before_usd, "predicted": check.predicted.usd, "billed": check.billed.usd}
    figures = ngettext(
        "Over {n} chat of like length, {unit}: {before} before, {predicted} predicted ({strategy}), {billed} billed.",
        "Over {n} chats of like length, {unit}: {before} before, {predicted} predicted ({strategy}), {billed} billed.",
        check.conversations,
        strategy=label_of(earlier.strategy),
        unit=money.unit(comparison),
        **{name: money.amount(comparison, usd / check.conversations) for name, usd in sums.items()},
    )
    if check.too_long:
        figures = paragraph(
            figures, _("Chats longer than any earlier one are left out: {count}.", count=check.too_long)
        )
    terms = _("Priced as {model}, on the earlier comparison's terms.", model=price_names(earlier.pricing))
    if not check.came_true:
        return CheckText(
            _("The prediction did not come true."), figures, _reason(check, earlier, _model(comparison)), terms
        )
    saves = check.predicted.usd < (1 - NOISE) * check.before_usd
    return CheckText(_("The saving came true.") if saves else _("The prediction came true."), figures, "", terms)


def _reason(check: Checked, earlier: Prediction, model: str) -> str:
    """Name the likeliest reason for a bill above the prediction."""
    billed, predicted = check.billed, check.predicted
    shares = {"billed": f"{billed.read_share:.0%}", "predicted": f"{predicted.read_share:.0%}"}
    if billed.read_share < FAR_LESS * predicted.read_share:
        return _(
            "Prompt caching is probably off: {billed} of the input was read from the cache, not {predicted}.", **shares
        )
    if model and earlier.model and model != earlier.model:
        return _("The model has changed, from {earlier} to {model}.", earlier=earlier.model, model=model)
    if billed.input > NOTABLY_MORE * predicted.input:
        more = f"{billed.input / predicted.input - 1:.0%}"
        return _(
            "Requests are {more} larger: the strategy may not be running, or the prompt or the chats have grown.",
            more=more,
        )
    if billed.output > NOTABLY_MORE * predicted.output:
        return _("The model wrote more than before.")
    return _("The cache was missed more often: {billed} of the input was read from it, not {predicted}.", **shares)
