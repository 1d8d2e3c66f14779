"""Controls for a strategy's settings, derived from its settings model."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from memory_core.strategies.choice import Choice, choose, parse_choice
from memory_core.strategies.registry import BASELINE, DEFAULT_NAMES, label_of, strategies
from memory_core.ui import link, show

A_FEW_TURNS = 3
A_FEW_TURNS_IN_TOKENS = 150
A_SHORT_SUMMARY = 80
Changed = Callable[[Choice], None]


def for_chat(name: str, like: Choice | None = None) -> Choice:
    """With the budget of the strategy it replaces, or a small one, so that forgetting shows at once."""
    fields = strategies()[name].settings.model_fields
    small = {"max_turns": A_FEW_TURNS} if "max_turns" in fields else {"max_tokens": A_FEW_TURNS_IN_TOKENS}
    if like and "max_turns" in like.settings and "max_turns" in fields:
        small = {key: value for key, value in like.changed.items() if key in ("max_tokens", "max_turns")}
    small["summary_tokens"] = A_SHORT_SUMMARY
    return choose(name, **{key: value for key, value in small.items() if key in fields})


def _setter(choice: Choice, field: str, changed: Changed) -> Callable[[Any], None]:
    return show.action(lambda value: changed(choose(choice.name, **(choice.changed | {field: value}))))


def budget_control(choice: Choice, key: str, changed: Changed) -> None:
    settings = choice.settings
    if "max_tokens" not in settings:
        return
    field = "max_turns" if settings.get("max_turns") else "max_tokens"
    _field_control(choice, field, key, changed)
    if "max_turns" in settings:
        set_turns = _setter(choice, "max_turns", changed)
        link.control(
            st.toggle,
            "Count turns, not tokens",
            f"{key}-{choice.name}-unit",
            field == "max_turns",
            lambda in_turns: set_turns(A_FEW_TURNS if in_turns else None),
        )


def other_fields(choice: Choice) -> list[str]:
    budget = ("max_tokens", "max_turns") if "max_tokens" in choice.settings else ()
    return [field for field in choice.settings if field not in budget]


def other_controls(choice: Choice, key: str, changed: Changed) -> None:
    for field in other_fields(choice):
        _field_control(choice, field, key, changed)


def _field_control(choice: Choice, field: str, key: str, changed: Changed) -> None:
    info = choice.strategy.settings.model_fields[field]
    schema = choice.strategy.settings.model_json_schema()["properties"][field]
    schema = schema.get("anyOf", [schema])[0]
    value, key = choice.settings[field], f"{key}-{choice.name}-{field}"
    bounds = {"min_value": schema.get("minimum"), "max_value": schema.get("maximum")}
    widget: Any
    options: dict[str, Any] = {}
    match schema:
        case {"enum": values}:
            widget, options = st.selectbox, {"options": values}
        case {"type": "boolean"}:
            widget = st.toggle
        case {"type": "integer"}:
            widget, options = st.number_input, bounds | {"step": 100 if "tokens" in field else 1}
        case {"type": "number", "minimum": 0, "maximum": 1}:
            widget, options = st.slider, {"min_value": 0.0, "max_value": 1.0, "step": 0.05, "format": "percent"}
        case {"type": "number", "minimum": low, "maximum": high}:
            widget, options = st.slider, {"min_value": float(low), "max_value": float(high), "step": (high - low) / 20}
        case {"type": "number"}:
            widget, options = st.number_input, {"step": 0.1}
        case {"type": "string"}:
            widget = st.text_area
        case _:
            st.text(f"{field}: {value} (set on the command line)")
            return
    link.control(
        widget, info.title or field, key, value, _setter(choice, field, changed), help=info.description, **options
    )


def linked_choice(name: str) -> Choice:
    """The settings that Compare and the walkthrough use for a strategy."""
    return link.read(f"set.{name}", choose(name), lambda text: parse_choice(f"{name}:{text}"))


def link_choice(choice: Choice) -> None:
    link.write(**{f"set.{choice.name}": choice.spec.partition(":")[2] or None})


def link_names(names: list[str]) -> None:
    others = [name for name in strategies() if name in names and name != BASELINE]
    link.write(strategies=None if others == list(DEFAULT_NAMES[1:]) else ",".join(others) or BASELINE)


def link_budget(**budget: Any) -> None:
    """The same budget for every strategy that takes it."""
    for name, strategy in strategies().items():
        taken = {key: value for key, value in budget.items() if key in strategy.settings.model_fields}
        link_choice(choose(name, **(linked_choice(name).changed | taken)))


def linked_choices(also: tuple[str, ...] = (BASELINE,)) -> list[Choice]:
    names = link.read(
        "strategies", list(DEFAULT_NAMES), lambda text: list(map(link.one_of(strategies()), text.split(",")))
    )
    return [linked_choice(name) for name in strategies() if name in names or name in also]


def compare_controls() -> list[Choice]:
    choices = linked_choices()
    link.control(
        st.pills,
        "Against Keep all",
        "strategies",
        [choice.name for choice in choices[1:]],
        link_names,
        options=list(strategies())[1:],
        format_func=label_of,
        selection_mode="multi",
    )
    budgets = {
        c.settings.get("max_turns") is None and c.settings["max_tokens"] for c in choices if "max_tokens" in c.settings
    }
    link.control(
        st.number_input,
        "Budget in tokens",
        "budget",
        (budgets.pop() or None) if len(budgets) == 1 else None,
        show.action(lambda tokens: link_budget(max_tokens=tokens, max_turns=None) if tokens else None),
        min_value=1,
        max_value=10_000_000,
        step=500,
        placeholder="Set per strategy",
        help="How much history each strategy may send. The system prompt and tools come on top.",
    )
    return choices


def per_strategy_controls(choices: list[Choice]) -> None:
    tunable = {choice.name: choice for choice in choices if choice.settings}
    if tunable:
        with st.expander("Settings per strategy"):
            choice = tunable[
                st.selectbox("Strategy", list(tunable), format_func=label_of, label_visibility="collapsed")
            ]
            budget_control(choice, "compare", link_choice)
            other_controls(choice, "compare", link_choice)
