import threading

from memory_core.lab.models.model_choice import real_model
from memory_core.lab.settings import environment
from memory_core.lab.strategies.choice import choose
from memory_core.lab.workspace.replies import Reply, unanswered
from memory_core.lab.workspace.studies import RunCache
from memory_core.lab.workspace.workspace import Workspace
from tests.support.endpoint import Reply as Served


def test_stopping_ends_a_hanging_reply_and_those_behind_it_and_keeps_their_messages(endpoint):
    asked = threading.Event()
    endpoint.respond = lambda request: asked.set() or Served(hang=True)
    space, choice = Workspace(environment(), threading.Semaphore(), RunCache(0)), choose("keep-all")
    chats = space.chats("memory")
    entry = chats.create(choice)
    model = real_model("gpt-6-luna", endpoint.url)
    for text, id in [("One.", "1"), ("One.", "1"), ("Two.", "2")]:
        space.replies.start(chats, Reply(entry.id, text, model), choice, message_id=id)
    assert asked.wait(60)
    chats.rename(entry.id, "Not held up")
    space.replies.stop(entry.id)
    assert all(job.finished.wait(2) for job in space.replies.running_or_failed().values())
    kept = unanswered(chats, chats.catalogue.get(entry.id), space.replies.running_or_failed())
    assert [(m.text, m.job.error) for m in kept] == [(text, "You stopped this reply.") for text in ("One.", "Two.")]
    assert list(chats.catalogue.get(entry.id).waiting.values()) == ["One.", "Two."]
    assert len(endpoint.requests) == 1
