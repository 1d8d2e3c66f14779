"""Working out Compare's what-if questions with free replays, and drawing the answers."""

from dataclasses import dataclass, replace
from math import ceil

import streamlit as st

from memory_core.lab.compare.comparison import Comparison, Terms
from memory_core.lab.compare.plan import Plan
from memory_core.lab.compare.projection import Projection, projection_plan
from memory_core.lab.compare.standing import Standing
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
        if replayed is None or replayed.not_run or all(standing.failed for standing in replayed.standings):
            return None
        return ProjectionView(Projection.of(self.comparison, replayed))

    def other_models(self) -> None:
        """Show each strategy's cost on the models in the link, beside the one that is priced."""
        own = price_names(self.comparison.pricing)
        priced = {name: self._priced_as(name) for name in linked_models() if name != own}
        if not linked_models():
            return
        comparisons = {own: self.comparison} | {name: found for name, found in priced.items() if found}
        legend = _("✓ marks the cheapest that remembers enough and fits.")
        is_projected = linked_length(self.chosen) > real_length(self.chosen)
        legend = _("{sentence} These are for chats of the real length.", sentence=legend) if is_projected else legend
        show.html("titled", money.heading(self.comparison), legend)
        show.html("table", models_table(comparisons))

    def _priced_as(self, model: str) -> Comparison | None:
        """Give what choosing that model under "Price as" would, since a strategy may go by its cache and window."""
        pricing = linked_terms(self.chosen, price_as=model).pricing
        if self.free_plan is None:
            return replace(self.comparison, pricing=pricing)
        return replays.run_plan(replace(self.free_plan, pricing=pricing), replace(self._terms, pricing=pricing), model)

    @property
    def _terms(self) -> Terms:
        shown = self.comparison
        return Terms(shown.title, shown.pricing, shown.keep, shown.volume, shown.today, caveats=shown.caveats)

    def offer_what_fits(self) -> None:
        """When the window leaves no winner, offer a setting that was replayed and fits, and a window that would do."""
        verdict, keep = self.comparison.verdict, self.comparison.keep
        too_long = [one for one in verdict.finished if not one.fits]
        if verdict.winner or not too_long:
            return
        found = self._setting_that_fits()
        remembering = [one for one in too_long if one.remembers(keep) and not one.unmeasured]
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="what-fits"):
            if found:
                settings = describe_settings(found.settings, found.strategy)
                name = f"{found.choice.label} ({settings})" if settings else found.choice.label
                fits = _("Use {setting}: it fits", setting=name)
                both = _("Use {setting}: it fits and remembers", setting=name)
                st.button(both if found.qualifies(keep) else fits, on_click=add_to_comparison, args=(found.choice,))
            if smallest := min(remembering, key=_window_needed, default=None):
                size = _window_needed(smallest)
                label = _(
                    "Let the model read {size} tokens: {strategy} fits", size=f"{size:,}", strategy=smallest.label
                )
                st.button(show.literal(label), on_click=lambda: link.write(**{self.chosen.key("window"): size}))

    def _setting_that_fits(self) -> Standing | None:
        """Find one that qualifies or, if nothing in the comparison even fits, the largest budget that does."""
        price = self.comparison.pricing.agent
        if self.free_plan is None or price.window is None:
            return None
        budgets = sorted(
            {max(1, int(float(f"{share * price.window / price.token_ratio:.2g}"))) for share in BUDGET_SHARES}
        )
        choices = [choose("condense"), *(choose("trim", max_tokens=budget) for budget in reversed(budgets))]
        tried = replays.run_plan(replace(self.free_plan, choices=choices), replace(self._terms, today=None), "fits")
        fitting = [one for one in tried.verdict.finished if one.fits] if tried else []
        qualifying = [one for one in fitting if one.qualifies(self.comparison.keep)]
        something_fits = any(one.fits for one in self.comparison.verdict.finished)
        return next(iter(qualifying or ([] if something_fits else fitting)), None)


def _window_needed(standing: Standing) -> int:
    """Return a strategy's largest request, rounded up to a hundred tokens."""
    return 100 * ceil(max(bill.largest_prompt for bill in standing.bills.values()) / 100)
