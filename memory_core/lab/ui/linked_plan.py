"""From a link to what its page replays and back, so it gives the figures that its sender saw, or says why not."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import streamlit as st

from memory_core.lab.compare.comparison import Comparison, Terms
from memory_core.lab.compare.local_run import with_keep_all
from memory_core.lab.compare.plan import Plan
from memory_core.lab.compare.prediction import Prediction
from memory_core.lab.compare.replay import Replies
from memory_core.lab.compare.standing import Standing
from memory_core.lab.compare.sweep import Sweep
from memory_core.lab.measure.prices import Pricing, list_pricing
from memory_core.lab.measure.proxy_cache import as_sold_at
from memory_core.lab.models.model_choice import ModelChoice
from memory_core.lab.report.follow_up import prediction_of
from memory_core.lab.storage.checkpointers import LABELS, offered
from memory_core.lab.strategies.choice import Choice
from memory_core.lab.strategies.registry import AS_RAN
from memory_core.lab.ui import link, show
from memory_core.lab.ui.controls import sources
from memory_core.lab.ui.controls.price_controls import linked_terms
from memory_core.lab.ui.controls.sources import Chosen
from memory_core.lab.ui.controls.strategy_controls import link_choice, link_names, linked_baseline
from memory_core.lab.ui.controls.what_if_controls import linked_length, real_length
from memory_core.lab.ui.visitor import workspace
from memory_core.text.language import _

_UNSAVED = "-"


def replay_controls() -> tuple[Replies, str]:
    replies = {"recorded": _("As recorded in the script"), "live": _("Written by the model")}
    usable = offered()
    options = {"options": list(replies), "format_func": replies.get}
    live = link.linked(st.radio, _("Replies"), "replies", "recorded", link.one_of(replies), **options) == "live"
    options = {"options": usable, "format_func": lambda name: _(LABELS[name])}
    checkpointer = link.linked(st.radio, _("Replayed on"), "replay_on", "memory", link.one_of(usable), **options)
    return "live" if live else "recorded", checkpointer


def plan_and_terms(
    chosen: Chosen,
    choices: Sequence[Choice],
    model: ModelChoice,
    replies: Replies = "recorded",
    checkpointer: str = "memory",
) -> tuple[Plan, Terms]:
    sweep, terms = sweep_and_terms(chosen)
    terms = replace(terms, pricing=as_sold_at(model.base_url, terms.pricing))
    choices = list(
        {choice.key: choice for choice in [*with_keep_all(choices, model), *filter(None, [sweep.today])]}.values()
    )
    place = [choice.key for choice in choices].index(sweep.today.key) if sweep.today else None
    length = cut if (cut := linked_length(chosen)) < real_length(chosen) else None  # A longer one is projected.
    caveats = (*terms.caveats, *([("length", length)] if length else []))
    plan = Plan(sweep.scripts, choices, model, replies, checkpointer, True, chosen.unreviewed, terms.pricing, length)
    plan = plan if model.free else _paid_plan(plan, terms.pricing)
    return plan, replace(terms, today=place, caveats=caveats, against=_linked_prediction(chosen))


def _paid_plan(plan: Plan, terms: Pricing) -> Plan:
    """Give a paid run its own model's cache and the breaks in force, unless it was already paid for with others."""
    studies, own = workspace().studies, list_pricing(plan.model.name)
    in_force = {"pauses": terms.pauses, "ignore_times": terms.ignore_times}
    options = [in_force, st.session_state.get("paid-breaks", {}), {}]
    plans = [replace(plan, pricing=own.model_copy(update=breaks)) for breaks in options]
    if len({one.key for one in plans}) > 1:
        for breaks, one in zip(options, plans, strict=True):
            if studies.find(one) or studies.paid_for(one).complete:
                st.session_state["paid-breaks"] = breaks
                return one
    return plans[0]


def sweep_and_terms(chosen: Chosen) -> tuple[Sweep, Terms]:
    today, terms = linked_baseline(chosen), linked_terms(chosen)
    scripts, caveats = chosen.source.to_compare(chosen.scripts, needs_usage=bool(today and today.name == AS_RAN))
    caveats = chosen.saved.caveats if chosen.saved else caveats
    return Sweep(scripts, True, chosen.unreviewed, terms.pricing, today), replace(terms, caveats=caveats)


def against_control(chosen: Chosen) -> None:
    if chosen.has_usage and (names := list(workspace().saved)):
        titles = {"": _("None")} | {name: name for name in names}
        hint = _("A comparison that you saved before the change. Its prediction is set beside this log's bill.")
        against = link.read("against", "", link.one_of(titles))
        show.picker(
            _("Check an earlier prediction"),
            "against",
            titles,
            against,
            lambda new: link.write(against=new or None),
            help=hint,
        )


def _linked_prediction(chosen: Chosen) -> Prediction | None:
    name = link.read("against", "", link.one_of(workspace().saved)) if chosen.has_usage else ""
    found = prediction_of(workspace().open_saved(name)) if name else None
    if name and not found:
        show.flash(_("That comparison named no winner with a cost, so it has no prediction to check."))
    return found


def as_saved(chosen: Chosen) -> Comparison | None:
    """A saved comparison on the link's terms, unless the link asks for its conversations to be replayed afresh."""
    if not (saved := chosen.saved) or link.read("afresh", "", str) == chosen.name:
        return None
    named, ran = linked_baseline(chosen), [(s.strategy, s.settings) for s in saved.standings]
    usual = saved.today if chosen.saved_terms else None
    today = ran.index((named.name, named.given)) if named and (named.name, named.given) in ran else usual
    return _view(saved, tuple(chosen.scripts), replace(linked_terms(chosen), today=today))


@lru_cache(maxsize=2)
def _view(saved: Comparison, numbers: tuple[int, ...], terms: Terms) -> Comparison:
    shown = saved if len(numbers) == len(saved.results) else replace(saved.only(numbers), title=terms.title)
    return replace(shown, pricing=terms.pricing, volume=terms.volume, keep=terms.keep, today=terms.today)


def saved_words(chosen: Chosen, shown: Comparison) -> str:
    saved = chosen.saved or shown
    if (shown.pricing, shown.keep, shown.volume) == (saved.pricing, saved.keep, saved.volume or shown.volume):
        return _("Shown as it was saved. No model is called.")
    return _("Saved runs, on other terms. No model is called.")


def note_paid_result(plan: Plan | None) -> None:
    """A link never carries the model, so it names the saved copy of what the model gave."""
    job = workspace().studies.find(plan) if plan else None
    st.session_state["paid-link-is-ours"] = True
    link.write(paid=((job and job.work.saved_as) or _UNSAVED) if plan and plan.paid else None)


def open_paid_result() -> None:
    name = link.read("paid", "", str)
    if not name or st.session_state.get("paid-link-is-ours"):
        return
    link.write(paid=None)
    if name in workspace().saved:
        link.write(script=sources.SAVED + name, own_terms=sources.SAVED + name, length=None)
    elif name != _UNSAVED or not workspace().studies.spending():
        show.flash(_("This link was made with a real model, and no saved result of that run is here."))


def way_back_to_saved(chosen: Chosen) -> None:
    if chosen.saved:
        st.button(_("Show it as it was saved"), type="tertiary", on_click=lambda: link.write(afresh=None))


def open_in_compare(standing: Standing, chosen: Chosen, length: int | None = None, breaks: float | None = None) -> None:
    """As the sweep ran it: afresh, on the recorded replies, and with the length and breaks of a place on its map."""
    if not standing.run.is_read:
        link_choice(standing.choice)
        link_names([standing.strategy])
    link.write(replies=None, afresh=chosen.name if chosen.saved else None, length=length)
    link.write(**{} if breaks is None else {chosen.key("pauses"): breaks})
    show.go_to("compare")
