"""A comparison's prediction, for checking later, and that check in words."""

from dataclasses import replace

from pydantic import ValidationError

from memory_core.errors import InputError
from memory_core.lab.compare.as_ran import logged_ledger, logged_model
from memory_core.lab.compare.comparison import NOISE, Comparison
from memory_core.lab.compare.prediction import Checked, Prediction, checked, predicted_turns
from memory_core.lab.compare.saved import is_saved, load_comparison
from memory_core.lab.measure.bill_check import FAR_LESS
from memory_core.lab.measure.calibration import TOLERANCE
from memory_core.lab.measure.table import turn_table
from memory_core.lab.report import money
from memory_core.lab.strategies.registry import label_of
from memory_core.records.record import Data
from memory_core.text.language import _, ngettext, paragraph


class _Earlier(Data):
    prediction: Prediction


def prediction_of(comparison: Comparison) -> Prediction | None:
    """Of the winner, unless no saving could be given."""
    winner, pricing, check = comparison.verdict.winner, comparison.pricing, comparison.verdict.bill_check
    if winner is None or winner.cost is None or (check and check.apart):
        return None
    conversations, baseline = [], comparison.baseline
    for number, run in winner.finished.items():
        today = (baseline if baseline and baseline.costs else winner).runs[number].ledger
        before, after = logged_ledger(run.worded.script) or today, replace(run.ledger, logged=())
        conversations.append(predicted_turns(turn_table(before, pricing), turn_table(after, pricing)))
    return Prediction(
        strategy=winner.strategy, model=_model(comparison), pricing=pricing, conversations=tuple(conversations)
    )


def _model(comparison: Comparison) -> str:
    return logged_model(row[0].worded.script for row in comparison.results.values())


def prediction_in(data: bytes) -> Prediction:
    """In the JSON of `compare`, or in a saved comparison."""
    try:
        found = (
            prediction_of(load_comparison(data))
            if is_saved(data)
            else _Earlier.model_validate_json(data.decode("utf-8-sig")).prediction
        )
    except (ValidationError, UnicodeDecodeError):
        found = None
    if found is None:
        raise InputError(_("It holds no prediction. Give the JSON of a comparison that named a winner and its cost."))
    return found


def check_of(comparison: Comparison) -> Checked | None:
    scripts = (row[0].worded.script for row in comparison.results.values())
    return checked(comparison.against, scripts) if comparison.against else None


def follow_up(comparison: Comparison) -> str:
    found, earlier = check_of(comparison), comparison.against
    if found is None or earlier is None:
        return ""
    if not found.conversations:
        return _("The prediction cannot be checked: no conversation here has usage and is as short as an earlier one.")
    sums = {"before": found.before_usd, "predicted": found.predicted.usd, "billed": found.billed.usd}
    amounts = {name: money.amount(comparison, usd / found.conversations) for name, usd in sums.items()}
    figures = ngettext(
        "Over {n} chat of like length, {unit}: {before} before, {predicted} predicted ({strategy}), {billed} billed.",
        "Over {n} chats of like length, {unit}: {before} before, {predicted} predicted ({strategy}), {billed} billed.",
        found.conversations,
        strategy=label_of(earlier.strategy),
        unit=money.unit(comparison),
        **amounts,
    )
    left_out = (
        _("Chats longer than any earlier one are left out: {count}.", count=found.too_long) if found.too_long else ""
    )
    if found.came_true:
        saves = found.predicted.usd < (1 - NOISE) * found.before_usd
        return paragraph(_("The saving came true.") if saves else _("The prediction came true."), figures, left_out)
    return paragraph(
        _("The prediction did not come true."), _reason(found, earlier, _model(comparison)), figures, left_out
    )


def _reason(found: Checked, earlier: Prediction, model: str) -> str:
    billed, predicted = found.billed, found.predicted
    shares = {"billed": f"{billed.read_share:.0%}", "predicted": f"{predicted.read_share:.0%}"}
    if billed.read_share < FAR_LESS * predicted.read_share:
        return _(
            "Prompt caching is probably off: {billed} of the input was read from the cache, not {predicted}.", **shares
        )
    if model and earlier.model and model != earlier.model:
        return _("The model has changed, from {earlier} to {model}.", earlier=earlier.model, model=model)
    if billed.input > (1 + TOLERANCE) * predicted.input:
        more = f"{billed.input / predicted.input - 1:.0%}"
        return _(
            "Requests are {more} larger: the strategy may not be running, or the prompt or the chats have grown.",
            more=more,
        )
    if billed.output > (1 + TOLERANCE) * predicted.output:
        return _("The model wrote more than before.")
    return _("The cache was missed more often: {billed} of the input was read from it, not {predicted}.", **shares)
