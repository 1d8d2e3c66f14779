"""Choosing strategies on the pages, and keeping the choice in the link."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import streamlit as st
from pydantic import BeforeValidator
from streamlit.delta_generator import DeltaGenerator

from memory_core.lab.strategies.choice import Choice, choose, parse_baseline, parse_choice, stack
from memory_core.lab.strategies.registry import AS_RAN, BASELINE, DEFAULT_NAMES, label_of, strategies
from memory_core.lab.strategies.strategy import Settings
from memory_core.lab.ui import link, show
from memory_core.lab.ui.controls.sources import Chosen
from memory_core.text.language import _

A_FEW_TURNS = 3
OPENING_NAMES = (*DEFAULT_NAMES, "condense")
"""The strategies that Compare opens with."""
SHARED_BUDGETS = ("max_tokens", "trigger")
"""The settings that cap the history, which one box can set alike. Condense's `fold_tokens` is not one of them."""
Changed = Callable[[Choice], None]


def _setter(choice: Choice, field: str, changed: Changed) -> Callable[[Any], None]:
    """Make a callback that reports the choice with one setting changed."""
    return show.action(lambda value: changed(choose(choice.name, **(choice.changed | {field: value}))))


def budget_control(choice: Choice, key: str, changed: Changed) -> None:
    """Draw a strategy's budget, and the switch between tokens and turns if it takes both.

    Args:
        choice: The strategy and its settings.
        key: The start of the widgets' keys.
        changed: Is called with the new choice.
    """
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
    """Name a strategy's settings other than its budget."""
    budget = (choice.strategy.budget, "max_turns") if choice.strategy.budget in choice.settings else ()
    return [field for field in choice.settings if field not in budget]


def other_controls(choice: Choice, key: str, changed: Changed) -> None:
    """Draw all of a strategy's settings except its budget. See `budget_control` for the arguments."""
    for field in _other_fields(choice):
        _field_control(choice, field, key, changed)


@lru_cache(maxsize=256)
def _schema_of(settings: type[Settings], field: str) -> dict[str, Any]:
    """Return a setting's JSON schema. Of a setting that may have several types, it is that of the first."""
    schema = settings.model_json_schema()["properties"][field]
    return dict(schema.get("anyOf", [schema])[0])


def _field_control(choice: Choice, field: str, key: str, changed: Changed) -> None:
    """Draw one setting, with the kind of widget that suits its JSON schema."""
    info = choice.strategy.settings.model_fields[field]
    schema = _schema_of(choice.strategy.settings, field)
    # A cache's lifetime follows the prices until it is set, so its box is empty until then.
    as_priced = field == choice.strategy.cache_setting
    value: Any = (choice.changed if as_priced else choice.settings).get(field)
    key = f"{key}-{choice.name}-{field}"
    splits_typed_text = any(isinstance(rule, BeforeValidator) for rule in info.metadata)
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
        case {"type": "array", "items": {"type": "string"}} if splits_typed_text:
            widget, value = st.text_input, ", ".join(value)
        case _:
            st.text(_("{setting}: {value} (set on the command line)", setting=field, value=value))
            return
    options |= {"placeholder": _("Follows the prices")} if as_priced else {}
    label, about = _(info.title or field), _(info.description or "") or None
    link.control(widget, label, key, value, _setter(choice, field, changed), help=about, **options)


def _common_names(chosen: list[str]) -> list[str]:
    """Name the strategies that are offered without opening a list: the common ones, and any that is chosen."""
    common = [name for name, strategy in strategies().items() if not strategy.rare]
    return list(dict.fromkeys([*common, *chosen]))


def _rare_names() -> list[str]:
    """Name the strategies that are offered only in a list."""
    return [name for name, strategy in strategies().items() if strategy.rare]


def _with_part(choice: Choice, changed: Changed, part: Choice) -> None:
    """Report a stack with one of its parts replaced."""
    changed(stack([part if old.name == part.name else old for old in choice.parts]))


def all_controls(choice: Choice, key: str, changed: Changed) -> None:
    """Draw every setting of a strategy, or of each part of a stack. See `budget_control` for the arguments."""
    for part in choice.parts:
        if part.name != choice.name and part.settings:
            st.caption(part.label)
        budget_control(part, key, partial(_with_part, choice, changed))
        other_controls(part, key, partial(_with_part, choice, changed))


def strategy_picker(label: str, key: str, names: list[str], picked: Callable[[str | None], None]) -> None:
    """Draw a list of strategies that calls `picked` with the user's pick, and is then empty again."""
    labels = {name: label_of(name) for name in names}
    link.control(st.selectbox, label, key, None, picked, options=names, format_func=labels.get, placeholder=_("Choose"))


def linked_choice(name: str) -> Choice:
    """Return a strategy with the link's settings, which Compare and the walkthrough share."""
    return link.read(f"set.{name}", choose(name), partial(_settings_for, name))


def _settings_for(name: str, text: str) -> Choice:
    """Parse the link's settings for a strategy. For a stack, the link holds the whole spec."""
    choice = parse_choice(text if "+" in name else f"{name}:{text}")
    if choice.name != name:
        raise ValueError(text)
    return choice


def link_choice(choice: Choice) -> None:
    """Put a strategy's settings into the link, or take them out if they are the defaults."""
    text = choice.spec if "+" in choice.name else choice.spec.partition(":")[2]
    link.write(**{f"set.{choice.name}": text if choice.changed else None})


def _in_order(names: list[str]) -> list[str]:
    """Order strategies as the pages list them: Keep all first, whether it is named or not, and stacks last."""
    return list(dict.fromkeys([BASELINE, *(name for name in strategies() if name in names), *names]))


def _opening_names() -> list[str]:
    """Name the strategies that Compare opens with, in the order that the pages list them."""
    return [name for name in strategies() if name in OPENING_NAMES]


def link_names(names: list[str]) -> None:
    """Put the strategies to compare into the link. Keep all is always compared."""
    names = _in_order(names)
    link.write(strategies=None if names == _opening_names() else ",".join(names[1:]) or BASELINE)


def _linked_names() -> list[str]:
    """Name the strategies that the link compares."""
    # A + typed into an address arrives as a space.
    return link.read(
        "strategies", _opening_names(), lambda text: [choose(name.replace(" ", "+")).name for name in text.split(",")]
    )


def add_to_comparison(choice: Choice) -> None:
    """Put a strategy into the link's comparison, with these settings."""
    link_choice(choice)
    link_names([*_linked_names(), choice.name])


def _shares_budget(part: Choice) -> bool:
    """Tell whether the box that sets one budget for all applies to this strategy."""
    return part.strategy.budget in SHARED_BUDGETS and part.strategy.budget in part.settings


def link_budget(max_tokens: int, max_turns: int | None) -> None:
    """Give every strategy that takes a budget this one, in the link."""

    def sized(part: Choice) -> Choice:
        """Return one strategy with whichever of the two budgets it takes."""
        taken = {"max_turns": max_turns} if "max_turns" in part.settings else {}
        tokens = part.strategy.at_budget(max_tokens) if _shares_budget(part) else {}
        return choose(part.name, **(part.changed | taken | tokens))

    for name in _in_order([*strategies(), *_linked_names()]):
        link_choice(stack([sized(part) for part in linked_choice(name).parts]))


def linked_baseline(chosen: Chosen) -> Choice | None:
    """Return what the team runs today, if that is known. The budget for all leaves its settings alone."""

    def parse(text: str) -> Choice:
        return parse_baseline(text if ":" in text else text.replace(" ", "+"))  # A + in an address arrives as a space.

    named = link.read(chosen.key("baseline"), None, parse)
    return named if named and (named.name != AS_RAN or chosen.has_usage) else chosen.usual_baseline


def linked_choices(also: tuple[str, ...] = ()) -> list[Choice]:
    """Return the link's strategies, and any named in `also`, with the link's settings."""
    return list(map(linked_choice, _in_order([*_linked_names(), *also])))


def _pills(names: list[str]) -> None:
    """Draw a pill for each strategy, which adds it to the comparison or takes it out."""
    labels = {name: label_of(name) for name in _common_names(names)[1:]}
    link.control(
        st.pills,
        _("Strategies"),
        "strategies",
        names[1:],
        link_names,
        options=list(labels),
        format_func=labels.get,
        selection_mode="multi",
        label_visibility="collapsed",
    )


def _common_budget(names: list[str]) -> int | None:
    """Return the budget in tokens that all these strategies have. None if they differ, or any counts turns."""
    parts = [part for name in names for part in linked_choice(name).parts if _shares_budget(part)]
    budgets = {None if part.settings.get("max_turns") else part.settings[part.strategy.budget] for part in parts}
    return budgets.pop() if len(budgets) == 1 else None


def _budget_box(names: list[str]) -> None:
    """Draw the box that sets one budget for all the strategies."""
    link.control(
        st.number_input,
        _("Budget for all, in tokens"),
        "budget",
        _common_budget(names) or None,
        show.action(lambda tokens: link_budget(max_tokens=tokens, max_turns=None) if tokens else None),
        min_value=1,
        max_value=10_000_000,
        step=500,
        placeholder=_("Set per strategy"),
        help=_(
            "How much history each strategy may send. A token is a piece of a word. "
            "The system prompt and tools come on top. Condense has settings of its own."
        ),
    )


def compare_controls(chosen: Chosen) -> DeltaGenerator:
    """Draw Compare's strategies and settings, and return the empty tab for the replay's controls."""
    names = _in_order(_linked_names())
    with st.expander(_("Strategies and settings"), key="strategies-and-settings"):
        _pills(names)
        _budget_box(names)
        settings, add, today, replay = st.tabs([_("Settings"), _("Add"), _("Today"), _("Replay")])
        with settings:
            _settings_controls(names)
        with add:
            _add_controls(names)
        with today:
            _baseline_controls(names, chosen)
    return replay


def _settings_controls(names: list[str]) -> None:
    """Draw a choice among the compared strategies, and the settings of that one."""
    if labels := {name: label_of(name) for name in names if linked_choice(name).settings}:
        name = st.selectbox(
            _("Strategy"), list(labels), format_func=labels.__getitem__, key="tuned", label_visibility="collapsed"
        )
        all_controls(linked_choice(name), "compare", link_choice)


def _add_controls(names: list[str]) -> None:
    """Draw the controls that add a less common strategy, or a stack of several."""

    def add(name: str | None) -> None:
        link_names([*_linked_names(), *filter(None, [name])])

    def add_stack() -> None:
        if len(parts := st.session_state["stack-parts"]) > 1:  # A second click finds the box empty.
            add_to_comparison(stack([linked_choice(name) for name in parts]))
            st.session_state["stack-parts"] = []

    strategy_picker(_("Another strategy"), "compare-rare", [name for name in _rare_names() if name not in names], add)
    labels = {name: label_of(name) for name in strategies() if name != BASELINE}
    parts = st.multiselect(
        _("Several together"),
        list(labels),
        format_func=labels.__getitem__,
        key="stack-parts",
        select_all=False,
        placeholder=_("Choose two or more"),
        help=_("They act in the order that you choose them."),
    )
    show.button(_("Add to the comparison"), "add-stack", add_stack, disabled=len(parts) < 2)


def _baseline_controls(names: list[str], chosen: Chosen) -> None:
    """Draw the choice of what the team runs today, with its settings."""
    usual = chosen.usual_baseline or choose(BASELINE)

    def changed(choice: Choice) -> None:
        link.write(**{chosen.key("baseline"): None if choice.key == usual.key else choice.spec})

    baseline = linked_baseline(chosen) or usual
    labels = {name: label_of(name) for name in [usual.name, *strategies(), *names, baseline.name]}
    link.control(
        st.selectbox,
        _("What you run today"),
        "baseline",
        baseline.name,
        show.action(lambda name: changed(parse_baseline(name) if name == AS_RAN else linked_choice(name))),
        options=list(labels),
        format_func=labels.get,
        help=_("The verdict then says what switching from it saves and loses."),
    )
    all_controls(baseline, "today", changed)
