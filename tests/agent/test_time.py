import time

from langchain.agents.middleware import before_model, wrap_model_call

from memory_core.lab.agent.chats import Chats
from memory_core.lab.compare.replay import replay
from memory_core.lab.compare.task import Task
from memory_core.lab.storage.in_memory import MemoryStorage
from memory_core.lab.strategies.choice import Choice, choose
from memory_core.logs.from_chat import script_of as script_of_chat
from tests.support.builders import LOCKER, script_of
from tests.support.talk import Talk

STEP = {"calls": [{"name": "look_up", "result": "7315"}]}


def test_a_replay_s_requests_and_clock_follow_the_script_s_pauses(monkeypatch):
    readings = []

    def middleware(choice, helpers):
        @wrap_model_call
        def after(request, handler):
            response = handler(request)
            assert helpers.clock() == readings[-1]
            return response

        return [before_model(lambda state, runtime: readings.append(helpers.clock()), name="before"), after]

    monkeypatch.setattr(Choice, "middleware", middleware)
    steps = {"user": "two", "pause": "1h", "steps": [STEP, STEP | {"pause": 5}], "reply_pause": 2, "assistant": "Yes."}
    script = script_of("one", steps, {"user": "three", "pause": "1d"}, facts=[LOCKER])
    run = replay(Task(script, choose("keep-all")))
    assert not run.error
    pauses = [request.pause for record in (*run.records, *run.questions) for request in record.requests]
    assert pauses == [None, 3600, 5, 2, 86400, 0]
    assert [reading - readings[0] for reading in readings] == [0, 3600, 3605, 3607, 90007, 90007]


def test_a_chat_s_pauses_come_from_the_wall_clock_and_go_into_its_script(monkeypatch):
    talk, now = Talk(Chats(MemoryStorage())), time.time()
    for text, seconds in [("one", 0), ("Look up my details", 600), ("three", 660)]:
        monkeypatch.setattr(time, "time", lambda seconds=seconds: now + seconds)
        talk.say(text)
        talk.edit(preferences={})
    script = script_of_chat(talk.entry, talk.thread.transcript)
    assert [turn.pauses for turn in script.turns] == [[None], [600, 0], [60]]
