"""Checkpoints in Azure Cosmos DB. The thread list, long-term memories and locks stay in the data folder."""

from contextlib import AbstractContextManager
from hashlib import sha256
from pathlib import Path

from memory_core.errors import LabError
from memory_core.lab.storage.cosmos_saver import CosmosSaver
from memory_core.lab.storage.failures import cosmos_failure
from memory_core.lab.storage.folder import open_folder
from memory_core.lab.storage.sqlite import SqliteStorage
from memory_core.lab.storage.storage import Storage, Table


class CosmosStorage(Storage):
    saver: CosmosSaver

    def __init__(self, endpoint: str, key: str, home: Path) -> None:
        try:
            self.saver = CosmosSaver(endpoint, key)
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
