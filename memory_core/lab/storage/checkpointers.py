"""Lists the checkpointers that are set up, and opens their storage by name."""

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
_opening_locks = {name: threading.Lock() for name in LABELS}


def _setup_problem(name: str, env: Environment) -> str:
    """Return why this checkpointer cannot be used in this environment, or "" if it can."""
    if env.shared and name != "memory":
        return _("A shared server keeps threads in memory only.")
    if name == "postgres" and not env.postgres_url:
        return _(POSTGRES_HINT)
    if name == "cosmos" and not (env.cosmos_endpoint and env.cosmos_key):
        return _("To use Cosmos DB, set COSMOSDB_ENDPOINT and COSMOSDB_KEY.")
    return ""


def offered_checkpointers() -> list[str]:
    """List the names of the checkpointers that are set up."""
    env = environment()
    return [name for name in LABELS if not _setup_problem(name, env)]


def check_available(name: str) -> None:
    """Raise InputError, saying what to do, unless this checkpointer is set up and installed."""
    if problem := _setup_problem(name, environment()):
        raise InputError(problem)
    if name == "cosmos" and not find_spec("langchain_azure_cosmosdb"):
        raise InputError(
            _("Cosmos DB needs the optional extra memory-lab[cosmos]. In a checkout: pip install '.[cosmos]'")
        )


def open_storage(name: str) -> Storage:
    """Return a checkpointer's storage. Each is opened once, so that its connections outlive Streamlit's reruns."""
    check_available(name)
    env = environment()
    # The same kind of storage in another place is another storage.
    locations = {"postgres": (env.postgres_url,), "cosmos": (env.cosmos_endpoint, env.cosmos_key, env.home)}
    key = (name, *locations.get(name, (env.home,)))
    with _opening_locks[name]:
        if key not in _opened:
            _opened[key] = _open(name, env)
        return _opened[key]


def _open(name: str, env: Environment) -> Storage:
    """Open a storage. Each database's library is imported only when it is needed, since they are slow to import."""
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
    """Close every storage that `open_storage` has opened."""
    while _opened:
        _opened.popitem()[1].close()
