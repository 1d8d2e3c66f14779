"""Making and deleting a workspace's threads, within its limit."""

from memory_core.errors import InputError
from memory_core.lab.agent.chats import Chats
from memory_core.lab.compare.standing import Standing
from memory_core.lab.compare.to_chat import continue_in_chat
from memory_core.lab.storage.catalogue import Entry
from memory_core.lab.strategies.choice import Choice
from memory_core.lab.workspace.replies import drop_replies
from memory_core.lab.workspace.workspace import Workspace
from memory_core.text.language import _, labelled


def _check_room(space: Workspace, chats: Chats) -> None:
    if len(chats.catalogue.entries()) >= space.limits.threads:
        raise InputError(_("The limit is {limit} threads. Delete one first.", limit=f"{space.limits.threads:,}"))


def new_thread(space: Workspace, chats: Chats, choice: Choice, user: str) -> Entry:
    _check_room(space, chats)
    return chats.create(choice, user=user)


def thread_of_user(space: Workspace, chats: Chats, choice: Choice, user: str) -> Entry:
    """Their newest, or their first."""
    theirs = (entry for entry in chats.catalogue.entries() if entry.user == user)
    return next(theirs, None) or new_thread(space, chats, choice, user)


def fork_thread(space: Workspace, chats: Chats, thread_id: str, sequence: int, choice: Choice, exact: bool) -> Entry:
    _check_room(space, chats)
    return chats.fork(thread_id, sequence, choice, exact=exact)


def thread_from_run(space: Workspace, chats: Chats, standing: Standing) -> Entry:
    _check_room(space, chats)
    script = standing.run.script
    return continue_in_chat(chats, script, standing.run.recording, labelled(standing.label, script.title))


def delete_thread(space: Workspace, chats: Chats, thread_id: str) -> None:
    drop_replies(space, thread_id)
    chats.delete(thread_id)
