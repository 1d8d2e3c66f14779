"""The button that saves a summary of the thread to long-term memory, and the wait for that summary."""

from memory_core.errors import LabError, Stopped
from memory_core.lab.agent.chats import REMEMBERED_TOKENS
from memory_core.lab.models.calls import Calls
from memory_core.lab.models.local.speed import time_estimate
from memory_core.lab.ui import show, waiting
from memory_core.lab.ui.open_thread import OpenThread
from memory_core.lab.ui.visitor import workspace
from memory_core.lab.workspace.jobs import Job
from memory_core.text.language import _, paragraph


def remember_view(now: OpenThread, enabled: bool) -> None:
    """Show the button, or its job with a way to stop it. Read the memories after this, or they may lack the new one."""
    jobs, estimate = workspace().remembering, _estimate(now)
    if job := jobs.get(now.entry.id):
        words = paragraph(_("The model is summarising this conversation…"), estimate)
        if not waiting.has_finished(job, words, "stop-remembering"):
            return
        jobs.pop(now.entry.id, None)
        if job.error:
            show.error(job.error)
    hint = paragraph(_("Saves a short summary of it. One model call."), estimate)
    show.button(_("Remember this conversation"), "remember", _start, now, disabled=not enabled, help=hint)


def _estimate(now: OpenThread) -> str:
    transcript = now.thread.transcript
    tokens = transcript.tokens(transcript.stored)
    return time_estimate(now.model.name, tokens, REMEMBERED_TOKENS) if now.model.local else ""


def _start(now: OpenThread) -> None:
    space, chats, calls = workspace(), now.chats, Calls()

    def remember() -> None:
        try:
            chats.remember(now.entry.id, now.model.through(calls))
        except Stopped:
            raise LabError(calls.fatal or _("You stopped it, so nothing was saved.")) from None

    with space.lock:
        earlier = space.remembering.get(now.entry.id)
        if not (earlier and earlier.running):
            space.remembering[now.entry.id] = Job(calls, remember, now.model, space.slots)
