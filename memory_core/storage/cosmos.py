"""Checkpoints in Azure Cosmos DB. The thread list, long-term memories and locks stay in the data folder."""

from contextlib import AbstractContextManager, suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from azure.cosmos.exceptions import CosmosResourceNotFoundError
from langchain_azure_cosmosdb import CosmosDBSaverSync

from memory_core.errors import InputError, LabError
from memory_core.language import _
from memory_core.storage.failures import cosmos_failure
from memory_core.storage.folder import open_folder
from memory_core.storage.sqlite import SqliteStorage
from memory_core.storage.storage import Storage, Table, strict_serializer

DATABASE, CONTAINER = "memory_lab", "checkpoints"
_OPTIONS = {
    # Only the address that was named is contacted, and one that is down fails in seconds.
    "enable_endpoint_discovery": False,
    "connection_timeout": 5,
    "retry_connect": 1,
}


class _Saver(CosmosDBSaverSync):
    def __init__(self, endpoint: str, key: str) -> None:
        if not key:  # The library would look for the machine's own Azure credentials.
            raise InputError(_("COSMOSDB_KEY is empty."))
        super().__init__(DATABASE, CONTAINER, endpoint=endpoint, key=key, cosmos_client_kwargs=dict(_OPTIONS))
        self.serde = self.cosmos_serde.serde = strict_serializer()

    def documents(self, thread_id: str, fields: str = "*") -> list[dict[str, Any]]:
        """A thread's checkpoints and writes, which lie in many partitions."""
        query, parameters = f"SELECT {fields} FROM c WHERE c.thread_id = @id", [{"name": "@id", "value": thread_id}]
        return list(self.container.query_items(query, parameters=parameters, enable_cross_partition_query=True))

    def delete_thread(self, thread_id: str) -> None:
        for document in self.documents(thread_id, "c.id, c.partition_key"):
            with suppress(CosmosResourceNotFoundError):
                self.container.delete_item(document["id"], document["partition_key"])
        if self.documents(thread_id, "c.id"):
            raise LabError(_("Cosmos DB still holds part of this thread. Delete it again in a moment."))


class CosmosStorage(Storage):
    saver: _Saver

    def __init__(self, endpoint: str, key: str, home: Path) -> None:
        try:
            self.saver = _Saver(endpoint, key)
        except RuntimeError as error:  # The library's wrapper around whatever went wrong.
            raise LabError(cosmos_failure(error.__cause__ or error)) from None
        account = sha256(endpoint.lower().rstrip("/").removesuffix(":443").encode()).hexdigest()[:12]
        self._local = SqliteStorage(open_folder(home) / "cosmos" / account)
        self.store = self._local.store

    def lock(self, thread_id: str, wait: bool = True) -> AbstractContextManager[object]:
        return self._local.lock(thread_id, wait)

    def tables(self, thread_id: str) -> list[Table]:
        documents = self.saver.documents(thread_id)
        sizes = {
            "checkpoints": [
                len(one["checkpoint"]) + len(one["metadata"][1]) for one in documents if "checkpoint" in one
            ],
            "writes": [len(one["value"]) for one in documents if "value" in one],
        }
        return [Table(name, len(rows), sum(rows)) for name, rows in sizes.items()]

    def scrub(self) -> None:
        self._local.scrub()

    def close(self) -> None:
        self.saver.close()
        self._local.close()
