"""The line at the end of the conversation that offers the model on this computer, and follows its setting up."""

from memory_core.lab.models.local.files import is_downloaded
from memory_core.lab.ui.controls import local_controls
from memory_core.lab.ui.open_thread import OpenThread
from memory_core.lab.workspace.downloads import download_job
from memory_core.records.record import OFFLINE


def local_model_line(now: OpenThread) -> None:
    """Offer the model under the stand-in's first reply. Once it has been asked for, show how far it has got."""
    if now.model.local:
        local_controls.language_note(now.model.name)
        local_controls.loading_view(now.model.name)
    elif now.model.offline and (name := local_controls.offered_model()):
        wanted = not is_downloaded(name) and (download_job(name) or _ends_with_first_stand_in_reply(now))
        if wanted or local_controls.is_being_set_up(name):
            local_controls.setup_view(name, "chat")


def _ends_with_first_stand_in_reply(now: OpenThread) -> bool:
    records = [turn.record for turn in now.thread.transcript.turns]
    written = [record.model == OFFLINE and not record.said[-1].recorded for record in records]
    return sum(written) == 1 and written[-1]
