"""Working out Compare's what-if questions with free replays, and drawing the answers."""

from dataclasses import dataclass, replace
from math import ceil

import streamlit as st

from memory_core.lab.compare.candidate import Candidate
from memory_core.lab.compare.comparison import Comparison, Terms
from memory_core.lab.compare.plan import Plan
from memory_core.lab.compare.projection import Projection, projection_plan
from memory_core.lab.report import money
from memory_core.lab.report.remarks import price_names
from memory_core.lab.report.what_if import ProjectionView, models_table
from memory_core.lab.strategies.choice import choose, describe_settings
from memory_core.lab.ui import link, replays, show
from memory_core.lab.ui.controls.price_controls import linked_terms
from memory_core.lab.ui.controls.sources import Chosen
from memory_core.lab.ui.controls.strategy_controls import add_to_comparison
from memory_core.lab.ui.controls.what_if_controls import linked_length, linked_models, real_length
from memory_core.text.language import _

BUDGET_SHARES = (0.75, 0.5, 0.25)
"""The budgets that are tried for a small window, as shares of it. The system prompt and tools need the rest."""


@dataclass(frozen=True)
class WhatIfs:
    """The comparison on the page, and what it takes to replay it on other terms."""

    chosen: Chosen
    comparison: Comparison
    free_plan: Plan | None
    """None for a saved or paid comparison, which is priced again but never replayed again."""

    def projection(self) -> ProjectionView | None:
        """Replay the conversations at the link's length, if that is past their end."""
        times = linked_length(self.chosen) / real_length(self.chosen)
        if times <= 1 or not (plan := projection_plan(self.comparison, times)).choices:
            return None
        replayed = replays.run_plan(plan, Terms(self.comparison.title, self.comparison.pricing), "projection")
        if replayed is None or replayed.not_run or all(candidate.failed for candidate in replayed.candidates):
            return None
        return ProjectionView(Projection.of(self.comparison, replayed))

    def other_models(self) -> None:
        """Show each strategy's cost on the models in the link, beside the one that is priced."""
        if not linked_models():
            return
        current = price_names(self.comparison.pricing)
        priced = {name: self._priced_as(name) for name in linked_models() if name != current}
        comparisons = {current: self.comparison} | {
            name: comparison for name, comparison in priced.items() if comparison
        }
        legend = _("✓ marks the cheapest that remembers enough and fits.")
        is_projected = linked_length(self.chosen) > real_length(self.chosen)
        legend = _("{sentence} These are for chats of the real length.", sentence=legend) if is_projected else legend
        show.html("titled", money.heading(self.comparison), legend)
        show.html("table", models_table(comparisons))

    def _priced_as(self, model: str) -> Comparison | None:
        """Return the comparison on another model, replayed if that is free: its cache and window may change a run."""
        pricing = linked_terms(self.chosen, price_as=model).pricing
        if self.free_plan is None:
            return replace(self.comparison, pricing=pricing)
        return replays.run_plan(replace(self.free_plan, pricing=pricing), replace(self._terms, pricing=pricing), model)

    @property
    def _terms(self) -> Terms:
        """Return the terms that the comparison on the page is judged on."""
        shown = self.comparison
        return Terms(shown.title, shown.pricing, shown.keep, shown.volume, shown.today, caveats=shown.caveats)

    def offer_what_fits(self) -> None:
        """When the window leaves no winner, offer a setting that was replayed and fits, and a window that would do."""
        verdict, keep = self.comparison.verdict, self.comparison.keep
        too_long = [candidate for candidate in verdict.finished if not candidate.fits]
        if verdict.winner or not too_long:
            return
        setting = self._setting_that_fits()
        remembering = [
            candidate for candidate in too_long if candidate.memory.remembers(keep) and not candidate.memory.unmeasured
        ]
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="what-fits"):
            if setting:
                settings = describe_settings(setting.settings, setting.strategy)
                name = f"{setting.choice.label} ({settings})" if settings else setting.choice.label
                only_fits = _("Use {setting}: it fits", setting=name)
                qualifies = _("Use {setting}: it fits and remembers", setting=name)
                label = qualifies if setting.qualifies(keep) else only_fits
                st.button(label, on_click=add_to_comparison, args=(setting.choice,))
            if smallest := min(remembering, key=_window_needed, default=None):
                size = _window_needed(smallest)
                label = _(
                    "Let the model read {size} tokens: {strategy} fits", size=f"{size:,}", strategy=smallest.label
                )
                st.button(show.literal(label), on_click=lambda: link.write(**{self.chosen.key("window"): size}))

    def _setting_that_fits(self) -> Candidate | None:
        """Find a setting that qualifies or, if nothing in the comparison even fits, the largest budget that does."""
        price = self.comparison.pricing.agent
        if self.free_plan is None or price.window is None:
            return None
        budgets = sorted({_round_budget(share * price.window / price.token_ratio) for share in BUDGET_SHARES})
        choices = [choose("condense"), *(choose("trim", max_tokens=budget) for budget in reversed(budgets))]
        tried = replays.run_plan(replace(self.free_plan, choices=choices), replace(self._terms, today=None), "fits")
        fitting = [candidate for candidate in tried.verdict.finished if candidate.fits] if tried else []
        qualifying = [candidate for candidate in fitting if candidate.qualifies(self.comparison.keep)]
        something_fits = any(candidate.fits for candidate in self.comparison.verdict.finished)
        if qualifying:
            return qualifying[0]
        return fitting[0] if fitting and not something_fits else None


def _round_budget(tokens: float) -> int:
    """Round a budget to two significant digits, as a person would choose it."""
    return max(1, int(float(f"{tokens:.2g}")))


def _window_needed(candidate: Candidate) -> int:
    """Return a strategy's largest request, rounded up to a hundred tokens."""
    return 100 * ceil(max(totals.largest_prompt for totals in candidate.costs.totals.values()) / 100)
