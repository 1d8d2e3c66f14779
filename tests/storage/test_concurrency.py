"""Tabs, visitors and processes that write at the same time lose nothing."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import pytest

from memory_core.errors import LabError
from memory_core.lab.agent.chats import Chats
from memory_core.lab.storage.checkpointers import open_storage
from tests.support.programs import ROOT
from tests.support.talk import Talk


def at_once(work, items):
    with ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(work, items))


def test_two_tabs_on_one_thread_lose_nothing(chats):
    talk = Talk(chats)
    lines = [[f"{tab} {number}" for number in range(4)] for tab in ("left", "right")]
    at_once(lambda texts: Talk(Chats(chats.storage), id=talk.id).say(*texts), lines)
    assert sorted(talk.asked) == lines[0] + lines[1]
    assert talk.stored[::2] == talk.asked


def test_a_thread_that_stays_busy_says_so_and_holds_up_no_other(chats, checkpointer, monkeypatch):
    locks = "sqlite" if checkpointer == "cosmos" else checkpointer
    monkeypatch.setattr(import_module(f"memory_core.lab.storage.in_{locks}"), "LOCK_SECONDS", 0.1)
    talk, other = Talk(chats), Talk(chats)
    with chats.storage.lock(talk.id):
        other.say("free")
        with pytest.raises(LabError, match="Another window is still"):
            at_once(talk.say, ["blocked"])
    talk.say("later")
    assert (talk.asked, other.asked) == (["later"], ["free"])


def test_a_lock_can_be_tried_without_waiting(chats):
    def attempt(name):
        with chats.storage.lock(name, wait=False):
            return name

    with chats.storage.lock("held"), pytest.raises(LabError, match="Another window is still"):
        at_once(attempt, ["held"])
    assert attempt("held") == "held"


def test_many_visitors_at_once(chats, checkpointer):
    visitors = range(5 if checkpointer == "cosmos" else 20)  # Its client sends one request at a time.

    def visit(number):
        talk = Talk(chats, user=f"visitor {number}")
        talk.say(f"My code is c{number}.", long_term=True)
        assert talk.id in [entry.id for entry in chats.catalogue.entries()]
        return talk.say("What is my code?", long_term=True), len(talk.asked), len(chats.memories(talk.entry.user).all())

    assert at_once(visit, visitors) == [(f"From turn 1: “My code is c{number}.”", 2, 1) for number in visitors]


def test_the_store_in_memory_can_be_searched_while_it_is_written():
    chats = Chats(open_storage("memory"))

    def save_and_list(user):
        for number in range(60):
            chats.memories(f"{user} {number}").save("topic", "text")
            yield len(chats.memories(f"{user} {number}").all())

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        assert at_once(lambda user: sum(save_and_list(user)), range(4)) == [60] * 4
    finally:
        sys.setswitchinterval(interval)


@pytest.mark.slow
def test_killed_and_competing_processes_lose_no_completed_turn(postgres):
    command = [sys.executable, "-m", "benchmarks.faults", "--times", "4", "--json"]
    results = json.loads(subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout)
    for name in ("sqlite", "postgres"):
        killed, competing = results[name].values()
        assert (killed["kills"], killed["lost"], killed["unsound threads"]) == (4, 0, 0)
        assert killed["messages left waiting"] >= 3
        assert competing == {"completed turns": 8, "lost": 0, "unsound threads": 0}
