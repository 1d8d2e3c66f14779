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


def remember_view(chat: OpenThread, enabled: bool) -> None:
    """Show the button, or its job with a way to stop it. Read the memories after this, or they may lack the new one."""
    jobs, estimate = workspace().remembering, _estimate(chat)
    if job := jobs.get(chat.entry.id):
        words = paragraph(_("The model is summarising this conversation…"), estimate)
        if not waiting.has_finished(job, words, "stop-remembering"):
            return
        jobs.pop(chat.entry.id, None)
        if job.error:
            show.error(job.error)
    hint = paragraph(_("Saves a short summary of it. One model call."), estimate)
    show.button(_("Remember this conversation"), "remember", _start, chat, disabled=not enabled, help=hint)


def _estimate(chat: OpenThread) -> str:
    """Say how long the summary would take, if the model on this computer is to write it."""
    transcript = chat.thread.transcript
    tokens = transcript.tokens(transcript.stored)
    return time_estimate(chat.model.name, tokens, REMEMBERED_TOKENS) if chat.model.local else ""


def _start(chat: OpenThread) -> None:
    """Start summarising the thread into long-term memory, unless that is already under way."""
    space, chats, calls = workspace(), chat.chats, Calls()

    def remember() -> None:
        try:
            chats.remember(chat.entry.id, chat.model.through(calls))
        except Stopped:
            raise LabError(calls.fatal_error or _("You stopped it, so nothing was saved.")) from None

    with space.lock:
        earlier = space.remembering.get(chat.entry.id)
        if not (earlier and earlier.running):
            space.remembering[chat.entry.id] = Job(calls, remember, chat.model, space.slots)
