"""A sweep's results: the recommendation, the map, and how far to trust them."""

from dataclasses import replace

import streamlit as st

from memory_core.lab.compare.candidate import Candidate
from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.compare.sweep import Tuning
from memory_core.lab.models.model_choice import ModelChoice
from memory_core.lab.report.losses import failures
from memory_core.lab.report.tables import summary_table
from memory_core.lab.report.verdict_figures import map_figure
from memory_core.lab.report.verdict_text import describe_tuning
from memory_core.lab.ui import link, replays, show
from memory_core.lab.ui.controls.sources import Chosen
from memory_core.lab.ui.linked_plan import open_in_compare
from memory_core.lab.ui.outcome import export_view, headline, no_price
from memory_core.text.language import _, ngettext, paragraph

SETTINGS_LISTED = 12


def results(tuning: Tuning, chosen: Chosen, model: ModelChoice) -> None:
    """Draw Tune's verdict, its map and its tabs.

    Args:
        tuning: The sweep's results, as far as it has got.
        chosen: The conversations that were tuned on.
        model: The model that can be asked to confirm the winner.
    """
    swept, winner = tuning.comparison, tuning.winner
    if swept is None:
        return
    for failure in failures(swept)[:1]:
        show.error(failure)
    show.html("verdict", describe_tuning(tuning))
    if swept.verdict.finding == "nothing to check":
        return
    has_map = _draw_map(tuning, swept, chosen)
    tried = ngettext("{n} setting was tried.", "{n} settings were tried.", len(tuning.points))
    hint = _("Each colour is the cheapest setting that still remembers enough. Click one to open it in Compare.")
    show.html("small", paragraph(hint if has_map else "", tried))
    tabs = {
        "luck": _("Is it luck?"),
        "length": _("Other settings"),
        "real": _("Confirm with a real model"),
        "code": _("Code"),
    }
    name, tab = link.tabs("tune_tab", tabs)
    with tab:
        if name == "code":
            export_view(tuning.points, winner)
        elif name == "length" or winner is None:
            best_first = tuning.frontier[::-1] or sorted(tuning.points, key=lambda point: -point.memory.score)
            show.html("table", summary_table(swept, best_first[:SETTINGS_LISTED]))
        elif name == "luck":
            _luck_tab(tuning, swept, winner, chosen)
        elif model.offline:
            st.caption(
                _("Choose a real model under Model in the sidebar. You will see an estimate before anything is spent.")
            )
        else:
            plan = replace(tuning.sweep.check(winner.choice), model=model)
            replays.other_paid_runs(plan)
            if comparison := replays.run_plan(plan, tuning.terms, "confirm"):
                headline(comparison)
            return
    replays.other_paid_runs()


def _draw_map(tuning: Tuning, swept: Comparison, chosen: Chosen) -> bool:
    """Draw the map of winners, and return whether there was one to draw. A click opens that setting in Compare."""

    def clicked() -> None:
        for point in st.session_state["figure-map"].selection.points:
            place, turns, share = point["customdata"]
            if place >= 0 and tuning.map:
                open_in_compare(swept.candidates[place], chosen, turns if turns < tuning.map.longest else None, share)

    if not swept.pricing.agent.tiers:
        no_price()
    elif tuning.map and tuning.map.longest > 1:
        alt = _("The cheapest setting that remembers enough, by length and breaks")
        show.chart(map_figure(tuning.map), alt, "map", on_select=clicked, selection_mode="points")
        return True
    return False


def _luck_tab(tuning: Tuning, swept: Comparison, winner: Candidate, chosen: Chosen) -> None:
    """Show how few checks the winner rests on, and how it does at nearby budgets and on other conversations."""
    checked = winner.memory.tally.checked
    rests = ngettext(
        "The choice rests on {n} check, which is worth {points}% of the score.",
        "The choice rests on {n} checks, so each one is worth {points}% of the score.",
        checked,
        points=f"{100 / checked:.0f}",
    )
    beside = _("The winner, and the same setting at the next smaller and larger budget:") if tuning.neighbours else ""
    show.html("small", paragraph(rests, beside))
    show.html("table", summary_table(swept, [winner, *tuning.neighbours]))
    if held_out := tuning.held_out:
        title = ngettext(
            "On {n} conversation that was not used to choose it",
            "On {n} conversations that were not used to choose it",
            len(held_out.results),
        )
        show.html("titled", title, "")
        show.html("table", summary_table(held_out))
    st.button(_("Open the winner in Compare"), on_click=open_in_compare, args=(winner, chosen))
