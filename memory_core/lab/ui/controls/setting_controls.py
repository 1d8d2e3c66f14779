"""Controls for one strategy's settings, derived from its settings model."""

from collections.abc import Callable
from typing import Any

import streamlit as st
from pydantic import BeforeValidator

from memory_core.lab.strategies.choice import Choice, choose
from memory_core.lab.ui import link, show
from memory_core.text.language import _

A_FEW_TURNS = 3
Changed = Callable[[Choice], None]


def _setter(choice: Choice, field: str, changed: Changed) -> Callable[[Any], None]:
    return show.action(lambda value: changed(choose(choice.name, **(choice.changed | {field: value}))))


def budget_control(choice: Choice, key: str, changed: Changed) -> None:
    settings, budget = choice.settings, choice.strategy.budget
    if budget not in settings:
        return
    field = "max_turns" if settings.get("max_turns") else budget
    _field_control(choice, field, key, changed)
    if "max_turns" in settings:
        set_turns = _setter(choice, "max_turns", changed)
        link.control(
            st.toggle,
            _("Count turns, not tokens"),
            f"{key}-{choice.name}-unit",
            field == "max_turns",
            lambda in_turns: set_turns(A_FEW_TURNS if in_turns else None),
        )


def _other_fields(choice: Choice) -> list[str]:
    budget = (choice.strategy.budget, "max_turns") if choice.strategy.budget in choice.settings else ()
    return [field for field in choice.settings if field not in budget]


def other_controls(choice: Choice, key: str, changed: Changed) -> None:
    for field in _other_fields(choice):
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
        case {"type": "array", "items": {"type": "string"}} if any(
            isinstance(rule, BeforeValidator) for rule in info.metadata
        ):
            widget, value = st.text_input, ", ".join(value)
        case _:
            st.text(_("{setting}: {value} (set on the command line)", setting=field, value=value))
            return
    label, about = _(info.title or field), _(info.description or "") or None
    link.control(widget, label, key, value, _setter(choice, field, changed), help=about, **options)
