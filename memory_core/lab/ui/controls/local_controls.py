"""Offering the model on this computer, and showing its download and loading."""

import streamlit as st

from memory_core.errors import LabError
from memory_core.lab.models.local import files
from memory_core.lab.models.local.download import Download
from memory_core.lab.models.local.engine import engine_for
from memory_core.lab.models.local.speed import time_estimate
from memory_core.lab.ui import show
from memory_core.lab.ui.link import in_tab_language
from memory_core.lab.ui.visitor import workspace
from memory_core.lab.workspace.downloads import download_job, start_download
from memory_core.lab.workspace.jobs import Job
from memory_core.text.language import _, language, paragraph

REDRAW_SECONDS = 1


def offered_model() -> str | None:
    """Return the local model's name, or None if it is off. A mistake in the setting turns it off too."""
    try:
        return files.offered_name()
    except LabError:
        return None


def is_usable(name: str | None) -> bool:
    """Return whether a local model can be asked now, even if it has yet to load."""
    return bool(name and files.is_downloaded(name) and files.is_installed() and not engine_for(name).load_error)


def setup_view(name: str, place: str) -> None:
    """Show the next step towards a usable model: the offer, the download's progress, or what went wrong.

    Args:
        name: The local model's full name.
        place: Where on the page this is, to tell its buttons from those of another copy.
    """
    job = download_job(name)
    try:
        files.check_installed()
    except LabError as problem:
        show.html("small", str(problem))
        return
    if job and job.running:
        st.fragment(in_tab_language(_progress), run_every=REDRAW_SECONDS)(job, place)
    elif not files.is_downloaded(name):
        _offer(job.work if job else Download(name), place)
        if job and job.error:
            show.error(job.error)
    elif error := engine_for(name).load_error:
        show.error(_("{problem} Until then, the offline stand-in answers.", problem=error))
        show.button(_("Load it again"), f"load-{place}", engine_for(name).start_loading)


def _offer(download: Download, place: str) -> None:
    """Offer to find the model's size, download it, or resume its download."""
    size = files.size_words(download.size)
    if not download.size:
        label = _("Find its download size")
    elif download.fetched:
        label = _("Resume ({done} of {size})", done=files.size_words(download.fetched), size=size)
    else:
        label = _("Download ({size})", size=size)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        show.html("small", _("A real model can run on this computer, with no key."))
        show.button(label, f"download-{place}", _start, download.name, size="small")
    language_note(download.name)


def _start(name: str) -> None:
    """Start the download, and have this tab use the model once it is ready."""
    st.session_state.asked_for_local_model = True
    start_download(name)


def _progress(job: Job[Download], place: str) -> None:
    """Show the download's progress with Cancel, and rerun the page once it has ended."""
    if not job.running:
        st.rerun()
    download = job.work
    done = min(download.fetched, download.size)
    words = _("Downloading: {done} of {size}", done=files.size_words(done), size=files.size_words(download.size))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.progress(done / download.size if download.size else 0.0, words if download.size else _("Finding its size…"))
        if not workspace().shared:  # Other visitors may be waiting for it.
            st.button(_("Cancel"), key=f"cancel-download-{place}", size="small", on_click=download.cancel)


def language_note(name: str) -> None:
    """Warn readers of another language when the model knows only English."""
    if language() != "en" and files.source_of(name) in files.ENGLISH_MODELS:
        words = _("This model knows only English. To use a multilingual one, name it in MEMORY_LAB_LOCAL_MODEL.")
        show.html("small", words)


def loading_view(name: str) -> None:
    """Say that the model is loading, for as long as it is."""
    if engine_for(name).loading:
        st.fragment(in_tab_language(_loading), run_every=REDRAW_SECONDS)(name)


def _loading(name: str) -> None:
    """Say that the model is loading, and rerun the page once it has loaded."""
    if not engine_for(name).loading:
        st.rerun()
    show.html("small", _("Loading {model}. You can already send a message.", model=files.short_name(name)))


def waiting_words(name: str) -> str:
    """Say what the model is busy with while it writes nothing."""
    engine = engine_for(name)
    if engine.loading:
        return _("Loading {model}…", model=files.short_name(name))
    if tokens := engine.request_tokens:
        reading = _("The model is reading about {tokens} tokens.", tokens=f"{tokens:,}")
        return paragraph(reading, time_estimate(name, tokens, 0))
    return ""
