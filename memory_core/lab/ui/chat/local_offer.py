"""The lines in the conversation that offer the model on this computer, and follow its setting up."""

from memory_core.lab.models.local.engine import engine_for
from memory_core.lab.models.local.files import is_downloaded
from memory_core.lab.ui import show
from memory_core.lab.ui.controls import local_controls
from memory_core.lab.ui.controls.model_controls import stand_in_reason
from memory_core.lab.ui.open_thread import OpenThread
from memory_core.lab.workspace.downloads import download_job
from memory_core.records.record import OFFLINE
from memory_core.records.transcript import Transcript, Turn
from memory_core.text.language import _


def first_stand_in_turn(transcript: Transcript) -> Turn | None:
    """Return the first turn that the stand-in answered itself, under which the offer goes."""
    by_the_stand_in = (turn for turn in transcript.turns if turn.record.model == OFFLINE)
    return next((turn for turn in by_the_stand_in if not turn.record.said[-1].recorded), None)


def offer_line(chat: OpenThread) -> None:
    """Offer the download, unless it has been asked for or the user has chosen some other model."""
    name = local_controls.offered_model()
    if name and chat.model.offline and not (stand_in_reason() or is_downloaded(name) or download_job(name)):
        local_controls.setup_view(name, "chat")


def status_line(chat: OpenThread) -> None:
    """Show how far the download or the loading has got. It goes at the end of the conversation, to stay in view."""
    if chat.model.local:
        if first_stand_in_turn(chat.thread.transcript):
            show.html("small", _("The stand-in's replies are not sent to this model, which would copy them."))
        local_controls.language_note(chat.model.name)
        local_controls.loading_view(chat.model.name)
    elif chat.model.offline and (name := local_controls.offered_model()):
        unfinished = engine_for(name).load_error if is_downloaded(name) else download_job(name)
        if unfinished:
            local_controls.setup_view(name, "chat")
