"""Turns the page's link into what to replay and the terms to judge it on, or opens the saved result that it names.

A link gives its reader the figures that its sender saw, or says why it cannot.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import streamlit as st

from memory_core.lab.compare.candidate import Candidate
from memory_core.lab.compare.comparison import Comparison, Terms
from memory_core.lab.compare.local_run import with_keep_all
from memory_core.lab.compare.plan import Plan
from memory_core.lab.compare.prediction import Prediction
from memory_core.lab.compare.sweep import Sweep
from memory_core.lab.compare.task import Replies
from memory_core.lab.measure.prices import Pricing, list_pricing
from memory_core.lab.measure.proxy_cache import with_cache_available_at
from memory_core.lab.models.model_choice import ModelChoice
from memory_core.lab.report.follow_up import prediction_of
from memory_core.lab.storage.checkpointers import LABELS, offered_checkpointers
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
"""The link's `paid` for a real model's run that has no saved result yet."""


def replay_controls() -> tuple[Replies, str]:
    """Draw the choice of who writes the replies and where threads are saved, and return both."""
    replies = {"recorded": _("As recorded in the script"), "live": _("Written by the model")}
    usable = offered_checkpointers()
    options = {"options": list(replies), "format_func": replies.get}
    written_by = link.linked(st.radio, _("Replies"), "replies", "recorded", link.one_of(replies), **options)
    options = {"options": usable, "format_func": lambda name: _(LABELS[name])}
    checkpointer = link.linked(
        st.radio, _("Save the replays in"), "replay_on", "memory", link.one_of(usable), **options
    )
    return "live" if written_by == "live" else "recorded", checkpointer


def plan_and_terms(
    chosen: Chosen,
    choices: Sequence[Choice],
    model: ModelChoice,
    replies: Replies = "recorded",
    checkpointer: str = "memory",
) -> tuple[Plan, Terms]:
    """Return what to replay, and the link's terms to judge it on.

    Args:
        chosen: The conversations.
        choices: The strategies. What the team runs today is added to them.
        model: The model that answers.
        replies: Whether the script's recorded replies are played, or the model writes its own.
        checkpointer: Where the replays' threads are saved.
    """
    sweep, terms = sweep_and_terms(chosen)
    terms = replace(terms, pricing=with_cache_available_at(model.base_url, terms.pricing))
    by_key = {choice.key: choice for choice in with_keep_all(choices, model)}
    today = None
    if sweep.today:
        by_key[sweep.today.key] = sweep.today
        today = list(by_key).index(sweep.today.key)
    length, caveats = None, terms.caveats
    if linked_length(chosen) < real_length(chosen):  # A greater length is projected, not replayed here.
        length = linked_length(chosen)
        caveats = (*caveats, ("length", length))
    choices = list(by_key.values())
    plan = Plan(
        sweep.scripts,
        choices,
        model,
        replies,
        checkpointer,
        sampled=True,
        find_facts=chosen.unreviewed,
        pricing=terms.pricing,
        length=length,
    )
    if not model.free:
        plan = _paid_plan(plan, terms.pricing)
    return plan, replace(terms, today=today, caveats=caveats, against=_linked_prediction(chosen))


def _paid_plan(plan: Plan, pricing: Pricing) -> Plan:
    """Give a paid run its own model's cache, and the breaks in force.

    If the run was already started or paid for with this tab's earlier breaks, or with none, it keeps those. Otherwise
    moving the control for breaks would ask for the money again.
    """
    studies, list_prices = workspace().studies, list_pricing(plan.model.name)
    in_force = {"pauses": pricing.pauses, "ignore_times": pricing.ignore_times}
    possible_breaks = [in_force, st.session_state.get("paid-breaks", {}), {}]
    plans = [replace(plan, pricing=list_prices.model_copy(update=breaks)) for breaks in possible_breaks]
    breaks_matter = len({option.key for option in plans}) > 1
    if breaks_matter:
        for breaks, option in zip(possible_breaks, plans, strict=True):
            if studies.find(option) or studies.paid_for(option).complete:
                st.session_state["paid-breaks"] = breaks
                return option
    return plans[0]


def sweep_and_terms(chosen: Chosen) -> tuple[Sweep, Terms]:
    """Return Tune's search over the chosen conversations, and the link's terms to judge it on."""
    today, terms = linked_baseline(chosen), linked_terms(chosen)
    scripts, caveats = chosen.source.to_compare(chosen.scripts, needs_usage=bool(today and today.name == AS_RAN))
    caveats = chosen.saved.caveats if chosen.saved else caveats
    sweep = Sweep(scripts, sampled=True, find_facts=chosen.unreviewed, pricing=terms.pricing, today=today)
    return sweep, replace(terms, caveats=caveats)


def against_control(chosen: Chosen) -> None:
    """Draw the choice of a saved comparison whose prediction is to be checked against this log's bill."""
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
    """Return the prediction of the saved comparison that the link names for checking, if any."""
    name = link.read("against", "", link.one_of(workspace().saved)) if chosen.has_usage else ""
    prediction = prediction_of(workspace().open_saved(name)) if name else None
    if name and not prediction:
        show.flash(_("That comparison named no winner with a cost, so it has no prediction to check."))
    return prediction


def saved_comparison(chosen: Chosen) -> Comparison | None:
    """Return the chosen saved comparison on the link's terms. None if the link asks to replay it afresh."""
    saved = chosen.saved
    if not saved or link.read("afresh", "", str) == chosen.name:
        return None
    today = saved.today if chosen.saved_terms else None
    baseline = linked_baseline(chosen)
    ran = [(candidate.strategy, candidate.settings) for candidate in saved.candidates]
    if baseline and (baseline.name, baseline.given) in ran:
        today = ran.index((baseline.name, baseline.given))
    return _on_other_terms(saved, tuple(chosen.scripts), replace(linked_terms(chosen), today=today))


@lru_cache(maxsize=2)
def _on_other_terms(saved: Comparison, numbers: tuple[int, ...], terms: Terms) -> Comparison:
    """Narrow a saved comparison to these conversations and reprice it. Reruns get the same object."""
    shown = saved if len(numbers) == len(saved.results) else replace(saved.only(numbers), title=terms.title)
    return replace(shown, pricing=terms.pricing, volume=terms.volume, keep=terms.keep, today=terms.today)


def saved_words(chosen: Chosen, shown: Comparison) -> str:
    """Say whether a saved comparison is shown as it was saved, or has been priced or judged anew."""
    saved = chosen.saved or shown
    if (shown.pricing, shown.keep, shown.volume) == (saved.pricing, saved.keep, saved.volume or shown.volume):
        return _("Shown as it was saved. No model is called.")
    return _("The saved results, with your changes. No model is called.")


def note_paid_result(plan: Plan | None) -> None:
    """Name a real model's saved result in the link, since a link never carries the model itself."""
    st.session_state["paid-link-is-ours"] = True
    if plan and plan.paid:
        job = workspace().studies.find(plan)
        link.write(paid=job.work.saved_as if job and job.work.saved_as else _UNSAVED)
    else:
        link.write(paid=None)


def open_paid_result() -> None:
    """Open the saved result that a link from another tab names, or say that it is not here."""
    name = link.read("paid", "", str)
    if not name or st.session_state.get("paid-link-is-ours"):
        return
    link.write(paid=None)
    if name in workspace().saved:
        link.write(script=sources.SAVED + name, billed_pricing=sources.SAVED + name, length=None)
    elif name != _UNSAVED or not workspace().studies.running_paid_jobs():
        show.flash(_("This link was made with a real model, and no saved result of that run is here."))


def way_back_to_saved(chosen: Chosen) -> None:
    """Offer the saved result again, while a saved comparison's conversations are being replayed afresh."""
    if chosen.saved:
        st.button(_("Show it as it was saved"), type="tertiary", on_click=lambda: link.write(afresh=None))


def open_in_compare(
    candidate: Candidate, chosen: Chosen, length: int | None = None, breaks: float | None = None
) -> None:
    """Open Compare on one of Tune's settings as Tune ran it: afresh, and on the recorded replies.

    Args:
        candidate: The setting.
        chosen: The conversations.
        length: The turns to cut them to, for a place on Tune's map.
        breaks: The share of turns that follow a break, for a place on Tune's map.
    """
    if not candidate.run.is_from_log:
        link_choice(candidate.choice)
        link_names([candidate.strategy])
    link.write(replies=None, afresh=chosen.name if chosen.saved else None, length=length)
    if breaks is not None:
        link.write(**{chosen.key("pauses"): breaks})
    show.go_to("compare")
