"""The price controls alone, on a page that does nothing else."""

from streamlit.testing.v1 import AppTest

from memory_core.lab.measure.prices import Pricing, list_price, list_pricing
from memory_core.lab.models.model_choice import ModelChoice
from tests.support.builders import price, script_of

CUSTOM = ModelChoice("my-model", "my-small-model", "http://127.0.0.1:9/v1")


def page():
    import streamlit as st

    from memory_core.lab.compare.comparison import Comparison
    from memory_core.lab.ui.controls.price_controls import follow_model, linked_terms, terms_controls
    from memory_core.lab.ui.controls.sources import Chosen
    from memory_core.lab.workspace.uploads import Upload
    from memory_core.logs.source import source_of

    model, saved, script = st.session_state.given
    chosen = Chosen("test", Upload(source_of(script), source_of(script)), 1, saved and Comparison("", {}, saved))
    follow_model(model)
    terms_controls(chosen)
    st.session_state.chosen = linked_terms(chosen).pricing
    st.session_state.a_month = linked_terms(chosen).volume


class Controls:
    def __init__(self, model=None, saved=None, script=None, **link):
        self.app = AppTest.from_function(page, default_timeout=60)
        self.app.session_state["given"] = (model or ModelChoice(), saved, script or script_of("hello", "again"))
        self.app.query_params.update(link)
        self.run()

    def run(self):
        assert not self.app.run().exception
        self.pricing = self.app.session_state["chosen"]
        return self.pricing

    def widget(self, kind, label):
        return next(widget for widget in getattr(self.app, kind) if widget.label.startswith(label))

    def set(self, kind, label, value):
        self.widget(kind, label).set_value(value)
        return self.run()


def test_breaks_lifetime_and_volume_are_chosen_and_kept_in_the_link():
    controls = Controls()
    assert controls.pricing == list_pricing()
    controls.set("selectbox", "How often", 0.1)
    controls.set("number_input", "Conversations a month", 500)
    assert controls.set("selectbox", "The cache lasts", 43200) == list_pricing(pauses=0.1, cache_lifetime=43200)
    link = controls.app.session_state["link"]
    assert link == {"pauses": "0.1", "volume": "500", "cache_lifetime": "12h"}
    again = Controls(**link)
    assert (again.pricing, again.app.session_state["a_month"]) == (controls.pricing, 500)


def test_chosen_breaks_override_recorded_times_and_there_is_a_way_back():
    controls = Controls(script=script_of("hello", {"user": "again", "pause": "2m"}))
    assert controls.pricing == list_pricing()
    assert controls.set("selectbox", "How often", 0.0) == list_pricing().with_breaks(0)
    assert controls.set("selectbox", "How often", -1.0) == list_pricing()


def test_a_custom_model_borrows_nothing_and_typed_prices_cover_its_summariser():
    controls = Controls(CUSTOM)
    agent = controls.pricing.agent
    assert (agent.model, agent.window, agent.tiers) == ("my-model", None, ())
    typed = controls.set("toggle", "Type my own", True)
    assert (typed.agent.window, typed.agent.cost(10**6, 0), typed.summariser.cost(10**6, 0)) == (None, 1, 1)


def test_every_choice_has_a_way_back():
    controls = Controls(summary_price="gpt-6-sol", window="9000", rates="1,5,0.1,1.25")
    assert controls.set("selectbox", "Price the summariser", "").summariser.tiers == controls.pricing.agent.tiers
    controls.set("number_input", "Input", 0.0)
    [rates] = controls.set("number_input", "Input", 2.0).agent.tiers
    assert (rates.cache_read, rates.cache_write) == (0.2, 2.5)
    controls.widget("button", "Back to list prices").click()
    assert controls.run() == list_pricing()
    assert controls.widget("number_input", "Shortest request").value == list_pricing().agent.cache_minimum


def test_a_saved_comparison_starts_from_its_own_prices_and_can_be_repriced():
    saved = Pricing(agent=price(3, window=7000), summariser=price(2), caching=False, pauses=0.3)
    controls = Controls(saved=saved, price="claude-haiku-4-5", pauses="1")
    assert controls.pricing == saved
    assert controls.set("selectbox", "Price as", "gpt-6-sol").agent == list_price("gpt-6-sol")
    controls.widget("button", "Back to the saved prices").click()
    assert controls.run() == saved
