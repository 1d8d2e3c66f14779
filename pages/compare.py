"""The Compare page: replays one conversation or a set through each strategy, and shows the verdict and its details."""

from dataclasses import replace

import streamlit as st

from memory_core.lab.compare.plan import Plan
from memory_core.lab.models.model_choice import ModelChoice
from memory_core.lab.report.verdict_text import describe_verdict
from memory_core.lab.ui import linked_plan, replays, show
from memory_core.lab.ui.compare_tabs import (
    detail_tabs,
    is_side_by_side,
    report_and_code,
    shows_projections,
    under_the_cards,
)
from memory_core.lab.ui.controls import price_controls, sources, strategy_controls
from memory_core.lab.ui.controls.model_controls import model_controls, stand_in_reason
from memory_core.lab.ui.controls.what_if_controls import what_if_controls
from memory_core.lab.ui.outcome import headline, short_headline
from memory_core.lab.ui.what_ifs import WhatIfs
from memory_core.logs.source import NAMES
from memory_core.text.language import _

linked_plan.open_paid_result()
plan: Plan | None = None
with st.sidebar.container(gap="xsmall"):
    chosen = sources.source_controls()
    with st.popover(_("Upload your own"), icon=":material/upload:", type="tertiary", key=f"upload-for-{chosen.name}"):
        sources.uploader(_("A script, a chat log or a saved comparison"))
    if comparison := linked_plan.saved_comparison(chosen):  # Nothing is replayed, so there is no plan.
        st.caption(linked_plan.saved_words(chosen, comparison))
        what_if_controls(chosen, can_cut=False)
        price_controls.terms_controls(chosen)
        model = model_controls(prefer_local=True) if is_side_by_side() else ModelChoice()
        sources.delete_control(chosen.name)
    else:
        linked_plan.way_back_to_saved(chosen)
        what_if_controls(chosen, can_cut=True)
        linked_plan.against_control(chosen)
        replay_tab = strategy_controls.compare_controls(chosen)
        choices = strategy_controls.linked_choices()
        prices = st.container(gap="xsmall")  # It stands above the model, but depends on it.
        model = model_controls(prefer_local=is_side_by_side())
        price_controls.follow_model(model)
        with prices:
            price_controls.terms_controls(chosen)
        with replay_tab:
            plan, terms = linked_plan.plan_and_terms(chosen, choices, model, *linked_plan.replay_controls())

with st.container(gap="xsmall"):
    with st.container(gap="xsmall"):
        show.flashes()
        if plan and (reason := stand_in_reason()):
            show.notice(reason)
        replays.other_paid_runs(plan)
        linked_plan.note_paid_result(plan)
        if plan and is_side_by_side() and replays.needs_confirmation(plan):
            # The columns can show free replays, since the real model only has to answer the question.
            plan = replace(plan, model=ModelChoice(), replies="recorded", pricing=terms.pricing)
        if plan:
            comparison = replays.run_plan(plan, terms, "compare")
    if comparison and comparison.against:  # Only the check is shown, since the rest is at other prices.
        show.html("verdict", describe_verdict(comparison))
        report_and_code(comparison, chosen)
    elif comparison:
        what_ifs = WhatIfs(chosen, comparison, plan if plan and not plan.paid else None)
        projected = what_ifs.projection() if shows_projections() else None
        if projected:
            show.html("verdict", projected.headline)
            show.html("card_row", projected.cards)
        elif is_side_by_side():
            short_headline(comparison)
        else:
            headline(comparison)
            what_ifs.offer_what_fits()
            under_the_cards(comparison, offer_long=chosen.name in NAMES and chosen.name != sources.long_sample())
        detail_tabs(what_ifs, projected, model)
        sources.reader_notes(chosen)
