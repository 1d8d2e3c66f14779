"""Choosing the model, for one browser tab.

The page's URL holds only a ticket: a random name under which this server keeps what was typed. If it held the
provider's address, a link could send its reader's key to a stranger's server.
"""

import json
import secrets
from contextlib import suppress
from dataclasses import replace

import streamlit as st

from memory_core.errors import LabError, Stopped
from memory_core.lab.models.calls import Calls
from memory_core.lab.models.local.engine import engine_for
from memory_core.lab.models.local.files import offered_name, short_name
from memory_core.lab.models.model_choice import ModelChoice, check_connection, is_url, real_model, was_sent_by_default
from memory_core.lab.models.providers import PRESETS
from memory_core.lab.ui import link, show, waiting
from memory_core.lab.ui.controls import local_controls
from memory_core.lab.ui.visitor import workspace
from memory_core.lab.workspace.jobs import Job
from memory_core.text.language import N_, _

OFFLINE = N_("Offline stand-in")
LOCAL = N_("On this computer")
LOCAL_IN_CHAT = "On this computer, in Chat"
"""What the form holds when the local model was picked in Chat, which leaves Compare on recorded replies."""
OTHER = N_("Other endpoint")
KEY_ADVICE = N_("Enter a valid key in the sidebar's “API key” box, under Model.")
TICKET = "llm"
"""The link's key for the ticket."""
MAX_TICKETS = 500
_LASTING_TICKETS = {"stand-in": OFFLINE, "local": LOCAL}
"""These choices have no address or key, so their tickets mean the same on every server."""


def model_controls(prefer_local: bool = False) -> ModelChoice:
    """Draw the choice of model, and return it. The stand-in answers until a real model is fully set up.

    Args:
        prefer_local: Whether this page starts with the model on this computer, once that is downloaded. A page that
            replays whole conversations would take minutes with it, so there it has to be picked.
    """
    shared, form = workspace().shared, _form()
    local = local_controls.offered_model()
    if st.session_state.pop("asked_for_local_model", False) and form.get("provider", OFFLINE) == OFFLINE:
        form.pop("provider", None)
        link.write(**{TICKET: None})
    _put_in_link(form, local)
    ticket_is_unknown = "provider" not in form and bool(link.read(TICKET, "", str))
    provider = OFFLINE if ticket_is_unknown else _provider(form, local, prefer_local)
    st.session_state.stand_in_reason = ""

    def pick(new: str) -> None:
        form.update(provider=LOCAL_IN_CHAT if new == LOCAL and prefer_local else new)

    has_more_to_set_up = not local_controls.is_usable(local) if provider == LOCAL else provider != OFFLINE
    with st.expander(_("Model: {provider}", provider=_(provider)), expanded=ticket_is_unknown or has_more_to_set_up):
        presets = [name for name, preset in PRESETS.items() if preset.public or not shared]
        providers = [OFFLINE, *([LOCAL] if local or not shared else []), *presets, *([] if shared else [OTHER])]
        link.control(st.selectbox, _("Provider"), "provider", provider, pick, options=providers, format_func=_)
        if ticket_is_unknown:
            _fall_back(_("This link was made with a real model that is not set up here, so the stand-in answers."))
            show.button(_("Keep the stand-in"), "keep-stand-in", _set_in_form, "provider", OFFLINE)
        if provider == OFFLINE:
            st.caption(_("Simple rules, not an AI model: it quotes what it was sent. It needs no key and no network."))
            return ModelChoice()
        try:
            return _local_choice() if provider == LOCAL else _endpoint_choice(provider, form)
        except LabError as problem:
            _fall_back(_("{problem} Until then, the offline stand-in answers.", problem=problem))
            return ModelChoice()


def _provider(form: dict[str, str], local: str | None, prefer_local: bool) -> str:
    """Return the entry of the Provider box that holds on this page."""
    if "provider" not in form:
        return LOCAL if prefer_local and local_controls.is_usable(local) else OFFLINE
    if form["provider"] == LOCAL_IN_CHAT:
        return LOCAL if prefer_local else OFFLINE
    return OFFLINE if form["provider"] == LOCAL and workspace().shared and not local else form["provider"]


def _local_choice() -> ModelChoice:
    """Return the model on this computer or, with the next step towards it, the stand-in until it is ready."""
    name = offered_name()
    assert name is not None
    show.html("small", _("{model}: a small real model that needs no key. It is often wrong.", model=short_name(name)))
    if not local_controls.is_usable(name):
        st.session_state.stand_in_reason = _("The offline stand-in answers until the model on this computer is ready.")
        local_controls.setup_view(name, "sidebar")
        return ModelChoice()
    local_controls.language_note(name)
    engine_for(name).start_loading()
    return ModelChoice(name, name)


def _endpoint_choice(provider: str, form: dict[str, str]) -> ModelChoice:
    """Draw the boxes for a provider's model, and return it. Raise LabError while something is missing."""

    def field(label: str, name: str, default: str = "", **options: str) -> str:
        """Draw a text box that is kept in the form, and return its text."""
        key = f"{provider} {name}"
        link.control(st.text_input, label, key, form.get(key, default), lambda new: _set_in_form(key, new), **options)
        return form.get(key, default)

    preset = PRESETS.get(provider)
    url = preset.base_url if preset else field(_("Base URL"), "url", placeholder=_("Default: OPENAI_BASE_URL"))
    name = field(_("Model name"), "model", preset.model if preset else "")
    key = _key_box(provider, url.strip().rstrip("/"))
    summariser = field(_("Cheaper model for summaries"), "summariser", placeholder=_("Default: the same"))
    meaning = _("Lets long-term memory be searched by meaning.")
    embedder = field(_("Embedding model"), "embedder", placeholder=_("Optional"), help=meaning)
    model = replace(real_model(name, url, summariser, key, embedder), key_advice=KEY_ADVICE)
    _connection_check(model)
    return model


def stand_in_reason() -> str:
    """Say why the stand-in answers although a real model was asked for, if so. Call it after `model_controls`."""
    return str(st.session_state.get("stand_in_reason", ""))


def _fall_back(reason: str) -> None:
    """Note and show why the stand-in answers in place of the chosen model."""
    st.session_state.stand_in_reason = reason
    show.notice(reason)


def _form() -> dict[str, str]:
    """Return what was typed, without the key. A ticket that is new to this tab fills it in."""
    form: dict[str, str] = st.session_state.setdefault("model_form", {})
    seen: set[str] = st.session_state.setdefault("model_tickets", set())
    if (ticket := link.read(TICKET, "", str)) not in seen:
        form.update(json.loads(workspace().model_form.get(ticket, "{}")))
        form.update({"provider": _LASTING_TICKETS[ticket]} if ticket in _LASTING_TICKETS else {})
        seen.add(ticket)
    return form


def _set_in_form(name: str, value: str) -> None:
    _form()[name] = value


def _put_in_link(form: dict[str, str], local: str | None) -> None:
    """Give each change a new ticket, so that a link keeps meaning what its sender saw.

    This is done at every drawing, since a callback can be overtaken by the next one.
    """
    space, typed = workspace(), json.dumps(form)
    if form.get("provider") == OFFLINE:
        link.write(**{TICKET: "stand-in" if local_controls.is_usable(local) else None})
    elif form.get("provider") in (LOCAL, LOCAL_IN_CHAT):
        link.write(**{TICKET: "local" if form["provider"] == LOCAL else None})
    elif "provider" in form and space.model_form.get(link.read(TICKET, "", str)) != typed:
        ticket = secrets.token_hex(4)
        with space.lock:
            space.model_form[ticket] = typed
            if len(space.model_form) > MAX_TICKETS:
                del space.model_form[next(iter(space.model_form))]
        st.session_state.model_tickets.add(ticket)
        link.write(**{TICKET: ticket})


def _key_box(provider: str, url: str) -> str:
    """Draw the key's box, and return the key.

    A key belongs to the first address that it stands beside or is sent to. When the address changes, the box gets the
    key that belongs to the new one, or is emptied, so that no key goes to a server that it was not meant for.
    """
    box, state = f"{provider} key", st.session_state
    keys: dict[tuple[str, str], str] = state.setdefault("keys by address", {})
    old_url, old_key = state.get(f"{box} seen", (url, ""))
    if url != old_url:
        old_key_has_an_address = is_url(old_url) or (not old_url and was_sent_by_default(old_key))
        if old_key_has_an_address:
            keys[provider, old_url] = old_key
        wanted = keys.get((provider, url)) or ("" if old_key_has_an_address else old_key)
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
    """Offer a check that runs beside the page, so that a click neither repeats nor loses it."""
    show.button(_("Check connection"), "check-connection", _start_check, model)
    check = _check_of(model)
    if not check or not waiting.has_finished(check, _("Asking the model…"), "stop-check"):
        return
    if check.error:
        show.error(check.error)
    elif not check.work.stopped:
        st.success(_("The model answered."))


def _check_of(model: ModelChoice) -> Job[Calls] | None:
    """Return this tab's latest connection check, if it was of this very model."""
    checked, check = st.session_state.get("connection_check", (None, None))
    return check if checked == model else None


def _start_check(model: ModelChoice) -> None:
    """Start sending the model a test request in the background, unless one is already on its way."""
    calls = Calls(patience=0)

    def check() -> None:
        with suppress(Stopped):
            check_connection(model, calls)

    if not (earlier := _check_of(model)) or not earlier.running:
        st.session_state.connection_check = (model, Job(calls, check, model, slots=[]))
