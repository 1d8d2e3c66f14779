"""Opening a checkpointer by name."""

import atexit
import threading
from importlib.util import find_spec

from memory_core.errors import InputError
from memory_core.lab.settings import Environment, environment
from memory_core.lab.storage.in_memory import MemoryStorage
from memory_core.lab.storage.storage import Storage
from memory_core.text.language import N_, _

LABELS = {"memory": N_("Memory"), "sqlite": "SQLite", "postgres": "PostgreSQL", "cosmos": "Cosmos DB"}
NOTES = {"cosmos": N_("Cosmos DB holds the messages. The thread list and long-term memories stay in the data folder.")}
POSTGRES_HINT = N_("To use PostgreSQL, set MEMORY_LAB_POSTGRES_URL to postgresql://user:password@host/database.")

_opened: dict[tuple[object, ...], Storage] = {}
_opening = {name: threading.Lock() for name in LABELS}


def _not_set_up(name: str, env: Environment) -> str:
    if env.shared and name != "memory":
        return _("A shared server keeps threads in memory only.")
    if name == "postgres" and not env.postgres_url:
        return _(POSTGRES_HINT)
    if name == "cosmos" and not (env.cosmos_endpoint and env.cosmos_key):
        return _("To use Cosmos DB, set COSMOSDB_ENDPOINT and COSMOSDB_KEY.")
    return ""


def offered() -> list[str]:
    env = environment()
    return [name for name in LABELS if not _not_set_up(name, env)]


def check_available(name: str) -> None:
    if problem := _not_set_up(name, environment()):
        raise InputError(problem)
    if name == "cosmos" and not find_spec("langchain_azure_cosmosdb"):
        raise InputError(
            _("Cosmos DB needs the optional extra memory-lab[cosmos]. In a checkout: pip install '.[cosmos]'")
        )


def open_storage(name: str) -> Storage:
    """One per process and place, so that connections outlive Streamlit's reruns."""
    check_available(name)
    env = environment()
    places = {"postgres": (env.postgres_url,), "cosmos": (env.cosmos_endpoint, env.cosmos_key, env.home)}
    place = (name, *places.get(name, (env.home,)))
    with _opening[name]:
        if place not in _opened:
            _opened[place] = _open(name, env)
        return _opened[place]


def _open(name: str, env: Environment) -> Storage:
    if name == "postgres" and env.postgres_url:
        from memory_core.lab.storage.in_postgres import PostgresStorage

        return PostgresStorage(env.postgres_url.get_secret_value())
    if name == "cosmos" and env.cosmos_key:
        from memory_core.lab.storage.in_cosmos import CosmosStorage

        return CosmosStorage(env.cosmos_endpoint.strip(), env.cosmos_key.get_secret_value().strip(), env.home)
    if name == "sqlite":
        from memory_core.lab.storage.in_sqlite import SqliteStorage

        return SqliteStorage(env.home)
    return MemoryStorage()


@atexit.register
def close_all() -> None:
    while _opened:
        _opened.popitem()[1].close()
