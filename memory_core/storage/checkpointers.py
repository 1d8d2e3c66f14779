"""Opening a checkpointer by name."""

import atexit
import threading

from memory_core.errors import InputError
from memory_core.settings import environment
from memory_core.storage.memory import MemoryStorage
from memory_core.storage.storage import Storage

LABELS = {"memory": "Memory", "sqlite": "SQLite", "postgres": "PostgreSQL"}
POSTGRES_HINT = "To use PostgreSQL, set MEMORY_LAB_POSTGRES_URL to postgresql://user:password@host/database."

_opened: dict[tuple[str, str], Storage] = {}
_opening = {name: threading.Lock() for name in LABELS}


def check_available(name: str) -> None:
    env = environment()
    if env.shared and name != "memory":
        raise InputError("A shared server keeps threads in memory only.")
    if name == "postgres" and env.postgres_url is None:
        raise InputError(POSTGRES_HINT)


def open_storage(name: str) -> Storage:
    """One per process and place, so that connections outlive Streamlit's reruns."""
    check_available(name)
    env = environment()
    place = env.postgres_url.get_secret_value() if name == "postgres" and env.postgres_url else str(env.home)
    with _opening[name]:
        if (name, place) not in _opened:
            if name == "postgres":
                from memory_core.storage.postgres import PostgresStorage

                _opened[name, place] = PostgresStorage(place)
            elif name == "sqlite":
                from memory_core.storage.sqlite import SqliteStorage

                _opened[name, place] = SqliteStorage(env.home)
            else:
                _opened[name, place] = MemoryStorage()
        return _opened[name, place]


@atexit.register
def close_all() -> None:
    while _opened:
        _opened.popitem()[1].close()
