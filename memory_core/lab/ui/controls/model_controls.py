"""Choosing the model, for one browser tab.

The URL holds only a ticket for a choice made on this server: a link must not point a key at a stranger's server.
"""

import json
import secrets
import time
from dataclasses import replace

import streamlit as st

from memory_core.errors import LabError
from memory_core.lab.models.model_choice import ModelChoice, check_connection, is_url, real_model, was_sent_by_default
from memory_core.lab.models.providers import PRESETS
from memory_core.lab.ui import link, show
from memory_core.lab.ui.link import spoken
from memory_core.lab.ui.visitor import workspace
from memory_core.lab.workspace.jobs import Job
from memory_core.text.language import N_, _

OFFLINE = N_("Offline stand-in")
OTHER = N_("Other endpoint")
KEY_ADVICE = N_("Enter a valid key in the sidebar's “API key” box, under Model.")
TICKET = "llm"
MAX_TICKETS = 500
CHECK_HOLDS_THE_PAGE_SECONDS = 10


def model_controls() -> ModelChoice:
    """The offline model until a real one is fully set up."""
    shared, form = workspace().shared, _form()
    _put_in_link(form)
    provider = form.get("provider", OFFLINE)
    lost = provider == OFFLINE and link.read(TICKET, "", str)
    st.session_state.stand_in_reason = ""

    def field(label: str, name: str, default: str = "", **options: str) -> str:
        key = f"{provider} {name}"
        link.control(st.text_input, label, key, form.get(key, default), lambda new: _change(key, new), **options)
        return form.get(key, default)

    with st.expander(_("Model: {provider}", provider=_(provider)), expanded=provider != OFFLINE or bool(lost)):
        presets = [name for name, preset in PRESETS.items() if preset.public or not shared]
        options = {"options": [OFFLINE, *presets, *([] if shared else [OTHER])], "format_func": _}
        link.control(st.selectbox, _("Provider"), "provider", provider, lambda new: _change("provider", new), **options)
        if lost:
            _fall_back(_("This link was made with a real model that is not set up here, so the stand-in answers."))
            show.button(_("Keep the stand-in"), "keep-stand-in", _change, "provider", OFFLINE)
        if provider == OFFLINE:
            st.caption(_("Simple rules, not an LLM: it quotes what it was sent. It needs no key and no network."))
            return ModelChoice()
        preset = PRESETS.get(provider)
        url = preset.base_url if preset else field(_("Base URL"), "url", placeholder=_("Default: OPENAI_BASE_URL"))
        name = field(_("Model name"), "model", preset.model if preset else "")
        key = _key_box(provider, url.strip().rstrip("/"))
        summariser = field(_("Cheaper model for summaries"), "summariser", placeholder=_("Default: the same"))
        meaning = _("Lets long-term memory be searched by meaning.")
        embedder = field(_("Embedding model"), "embedder", placeholder=_("Optional"), help=meaning)
        try:
            model = replace(real_model(name, url, summariser, key, embedder), key_advice=KEY_ADVICE)
        except LabError as problem:
            _fall_back(_("{problem} Until then, the offline stand-in answers.", problem=problem))
            return ModelChoice()
        _connection_check(model)
        return model


def stand_in_reason() -> str:
    """After `model_controls`: why the stand-in answers although a real model was asked for, if it does."""
    return str(st.session_state.get("stand_in_reason", ""))


def _fall_back(reason: str) -> None:
    st.session_state.stand_in_reason = reason
    show.notice(reason)


def _form() -> dict[str, str]:
    """What was typed, without the key. A ticket that is new to this tab fills it in."""
    form: dict[str, str] = st.session_state.setdefault("model_form", {})
    seen: set[str] = st.session_state.setdefault("model_tickets", set())
    if (ticket := link.read(TICKET, "", str)) not in seen:
        form.update(json.loads(workspace().model_form.get(ticket, "{}")))
        seen.add(ticket)
    return form


def _change(name: str, value: str) -> None:
    _form()[name] = value


def _put_in_link(form: dict[str, str]) -> None:
    """Each change gets a new ticket, so that a link keeps meaning what its sender saw.

    Done at every drawing, since a callback can be overtaken by the next one.
    """
    space, typed = workspace(), json.dumps(form)
    if form.get("provider") == OFFLINE:
        link.write(**{TICKET: None})
    elif "provider" in form and space.model_form.get(link.read(TICKET, "", str)) != typed:
        ticket = secrets.token_hex(4)
        with space.lock:
            space.model_form[ticket] = typed
            if len(space.model_form) > MAX_TICKETS:
                del space.model_form[next(iter(space.model_form))]
        st.session_state.model_tickets.add(ticket)
        link.write(**{TICKET: ticket})


def _key_box(provider: str, url: str) -> str:
    """A key belongs to the first address that it stands beside or is sent to, and never follows you to another."""
    box, state = f"{provider} key", st.session_state
    keys: dict[tuple[str, str], str] = state.setdefault("keys by address", {})
    old_url, old_key = state.get(f"{box} seen", (url, ""))
    if url != old_url:
        belongs = is_url(old_url) or (not old_url and was_sent_by_default(old_key))
        if belongs:
            keys[provider, old_url] = old_key
        wanted = keys.get((provider, url)) or ("" if belongs else old_key)
        if state.get(box, "") == old_key != wanted:  # Unless a new key came with the new address.
            state[box] = wanted
    key = st.text_input(
        _("API key"),
        key=box,
        type="password",
        autocomplete="off",
        persist_state="session",
        help=_("Held in memory for this browser tab only, and sent only to this provider."),
    )
    state[f"{box} seen"] = (url, key)
    return key


def _connection_check(model: ModelChoice) -> None:
    """It runs beside the page, so that a click neither repeats nor loses it."""
    show.button(_("Check connection"), "check-connection", _start_check, model)
    if not (check := _check_of(model)):
        return
    if check.running:
        with st.spinner(_("Asking the model…")):
            check.finished.wait(check.started + CHECK_HOLDS_THE_PAGE_SECONDS - time.monotonic())
    if check.running:
        st.fragment(spoken(_follow_check), run_every=1)(check)
    elif check.error:
        show.error(check.error)
    else:
        st.success(_("The model answered."))


def _check_of(model: ModelChoice) -> Job[ModelChoice] | None:
    check: Job[ModelChoice] | None = st.session_state.get("connection_check")
    return check if check and check.work == model else None


def _start_check(model: ModelChoice) -> None:
    if not (check := _check_of(model)) or not check.running:
        st.session_state.connection_check = Job(model, lambda: check_connection(model), model, slots=[])


def _follow_check(check: Job[ModelChoice]) -> None:
    if not check.running:
        st.rerun()
    st.caption(_("Asking the model…"))
