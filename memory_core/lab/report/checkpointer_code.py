"""The code that opens each checkpointer, for exported files and for Chat's Code view alike."""

from typing import NamedTuple


class CheckpointerCode(NamedTuple):
    """How generated code gets its `checkpointer`."""

    imports: str
    setup: str
    """Statements that assign `checkpointer`."""
    packages: tuple[str, ...]
    where: str
    """A sentence for the file's docstring."""


CHECKPOINTER_CODE = {
    "memory": CheckpointerCode(
        "from langgraph.checkpoint.memory import InMemorySaver",
        "checkpointer = InMemorySaver()",
        (),
        "Threads are kept in memory, and end with the process.",
    ),
    "sqlite": CheckpointerCode(
        "import sqlite3\nfrom langgraph.checkpoint.sqlite import SqliteSaver",
        'checkpointer = SqliteSaver(sqlite3.connect("agent.sqlite", check_same_thread=False))',
        ("langgraph-checkpoint-sqlite",),
        "Threads are kept in agent.sqlite, in the working folder.",
    ),
    "postgres": CheckpointerCode(
        "import os\nimport psycopg\nfrom langgraph.checkpoint.postgres import PostgresSaver",
        'checkpointer = PostgresSaver(psycopg.connect(os.environ["DATABASE_URL"], autocommit=True))\n'
        "checkpointer.setup()",
        ("langgraph-checkpoint-postgres", "psycopg[binary]"),
        "Threads are kept in the PostgreSQL database at DATABASE_URL.",
    ),
    "cosmos": CheckpointerCode(
        "import os\nfrom langchain_azure_cosmosdb import CosmosDBSaverSync",
        'checkpointer = CosmosDBSaverSync("agent", "threads", key=os.environ["COSMOSDB_KEY"],\n'
        '    cosmos_client_kwargs={"enable_endpoint_discovery": False})',
        ("langchain-azure-cosmosdb",),
        "Threads are kept in Cosmos DB, with the key in COSMOSDB_KEY.",
    ),
}
