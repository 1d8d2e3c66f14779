"""A locked, full, read-only or damaged SQLite file is explained, and loses no turn."""

import os
import resource
import shutil
import sqlite3
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from memory_core.lab.agent.chats import Chats
from memory_core.lab.failures import explain
from memory_core.lab.storage import in_sqlite
from memory_core.lab.storage.checkpointers import close_all, open_storage
from tests.support.talk import Talk

NOBODY = 65534
LONG = "word " * 20_000


@pytest.fixture
def talk(monkeypatch):
    monkeypatch.setattr(in_sqlite, "WAIT_SECONDS", 0.05)
    # Outside pytest's own folder, which another user may not enter.
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("MEMORY_LAB_HOME", folder)
        talk = Talk(Chats(open_storage("sqlite")))
        talk.say("My name is Ada.")
        yield talk
        close_all()


def message_from(action, *args):
    with pytest.raises(Exception) as caught:
        action(*args)
    return explain(caught.value)


def assert_works_again(talk):
    talk.chats = Chats(open_storage("sqlite"))
    assert "Ada" in talk.say("What's my name?")
    assert talk.asked == ["My name is Ada.", "What's my name?"]
    talk.assert_state_matches_records()


@contextmanager
def as_an_ordinary_user(folder, monkeypatch):
    """Root may write to a read-only file."""
    if os.geteuid():
        yield
        return
    for path in [folder, *folder.rglob("*")]:
        shutil.chown(path, NOBODY)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.chdir(folder)
    os.seteuid(NOBODY)
    try:
        yield
    finally:
        os.seteuid(0)


def test_a_locked_file_is_explained_and_loses_nothing(talk):
    with closing(sqlite3.connect(talk.chats.storage.path)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert "locked by another program" in message_from(talk.say, "hello")
        assert talk.asked == ["My name is Ada."]
    assert_works_again(talk)


@pytest.mark.parametrize("part", ["store", "saver"])
def test_a_full_disk_is_explained_and_loses_nothing(talk, part):
    connection = getattr(talk.chats.storage, part).conn
    connection.execute("PRAGMA max_page_count = 1")  # SQLite raises it to the file's present size.
    assert "the disk is full" in message_from(talk.say, LONG)
    connection.execute("PRAGMA max_page_count = 1000000")
    assert_works_again(talk)


@pytest.mark.parametrize("room", [0, 150_000, 300_000])
def test_the_system_refuses_to_let_the_file_grow(talk, room):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (Path(f"{talk.chats.storage.path}-wal").stat().st_size + room, limits[1]))
    try:
        message = message_from(talk.say, LONG)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "the disk may be full" in message
    assert_works_again(talk)


def test_a_read_only_file_is_explained_and_left_alone(talk, monkeypatch):
    path = talk.chats.storage.path
    close_all()
    path.chmod(0o444)
    before = path.read_bytes()
    with as_an_ordinary_user(path.parent, monkeypatch):
        assert "is read-only" in message_from(open_storage, "sqlite")
        assert path.read_bytes() == before
        path.chmod(0o644)
        assert_works_again(talk)


@pytest.mark.parametrize(
    "damage",
    [
        lambda sound: b"not a database " * 300,
        lambda sound: sound[: len(sound) // 2],
        lambda sound: sound[:-40960] + b"\xff" * 4096 + sound[-36864:],
    ],
    ids=["another kind of file", "cut short", "a page of another thread overwritten"],
)
def test_a_damaged_file_is_explained_and_left_alone(talk, damage):
    Talk(talk.chats).say(LONG)
    path = talk.chats.storage.path
    close_all()
    sound = path.read_bytes()
    path.write_bytes(damage(sound))
    assert "is damaged" in message_from(lambda: Talk(Chats(open_storage("sqlite"))))
    close_all()
    assert path.read_bytes() == damage(sound)
    path.write_bytes(sound)
    assert_works_again(talk)


@pytest.mark.parametrize(("marker", "expected"), [("2\n", "newer Memory Lab"), ("two", "format number")])
def test_a_folder_of_a_newer_or_unreadable_format_is_left_alone(talk, marker, expected):
    folder = talk.chats.storage.path.parent
    close_all()
    (folder / "format").write_text(marker)
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    assert expected in message_from(open_storage, "sqlite")
    assert {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()} == before
    (folder / "format").write_text("1")
    assert_works_again(talk)


def test_a_data_folder_that_is_a_file(home):
    home.write_text("mine")
    assert "cannot be used" in message_from(open_storage, "sqlite")
    assert home.read_text() == "mine"
