"""Checkpoints in Azure Cosmos DB. The thread list, long-term memories and locks stay in the data folder."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from hashlib import sha256
from pathlib import Path
from typing import Any, cast

from azure.cosmos.exceptions import CosmosResourceNotFoundError
from langchain_azure_cosmosdb import CosmosDBSaverSync
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple, DeltaChannelHistory, PendingWrite

from memory_core.errors import InputError, LabError
from memory_core.lab.failures import cosmos_failure
from memory_core.lab.storage.in_sqlite import SqliteStorage
from memory_core.lab.storage.storage import Storage, Table, open_folder, strict_serializer
from memory_core.text.language import _

DATABASE, CONTAINER = "memory_lab", "checkpoints"
# Only the address that was named is contacted, and one that is down fails in seconds.
_CLIENT_OPTIONS = {"enable_endpoint_discovery": False, "connection_timeout": 5, "retry_connect": 1}


class _LockedContainer:
    """Sends a container's requests one at a time.

    The SDK's client keeps each response's headers on itself, so requests from two threads can mix them up.
    """

    def __init__(self, container: Any) -> None:
        self._container, self._lock = container, threading.Lock()

    def __getattr__(self, name: str) -> Callable[..., Any]:
        def call(*args: Any, **options: Any) -> Any:
            with self._lock:
                result = getattr(self._container, name)(*args, **options)
                return tuple(result) if name == "query_items" else result  # A query is sent as it is read.

        return call


class CosmosSaver(CosmosDBSaverSync):
    """Extends LangChain's checkpointer to delete threads, read one in a single query, and keep writes in order."""

    def __init__(self, endpoint: str, key: str) -> None:
        if not key:  # The library would look for the machine's own Azure credentials.
            raise InputError(_("COSMOSDB_KEY is empty."))
        super().__init__(DATABASE, CONTAINER, endpoint=endpoint, key=key, cosmos_client_kwargs=dict(_CLIENT_OPTIONS))
        self.serde = self.cosmos_serde.serde = strict_serializer()
        self.container = cast(Any, _LockedContainer(self.container))

    def put_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        """Store a task's writes, with its path in front of its id.

        The library drops the path, without which a tool's result can be read back before its call.
        """
        super().put_writes(config, writes, f"{task_path.encode().hex()}.{task_id}")

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        stored = super().get_tuple(config)
        return _with_ordered_writes(stored) if stored else None

    def list(self, config: RunnableConfig | None, **options: Any) -> Iterator[CheckpointTuple]:
        """List checkpoints, newest first. All of one thread's come from a single query."""
        if config is None or any(value is not None for value in options.values()):
            return map(_with_ordered_writes, super().list(config, **options))
        return iter(self._checkpoints(config))

    def get_delta_channel_history(
        self, *, config: RunnableConfig, channels: Sequence[str]
    ) -> Mapping[str, DeltaChannelHistory]:
        """Rebuild a DeltaChannel's history from one query, in place of one for each checkpoint."""
        return _FetchedCheckpoints(self._checkpoints(config)).get_delta_channel_history(
            config=config, channels=channels
        )

    def delete_thread(self, thread_id: str) -> None:
        """Delete a thread's documents. Raise LabError if any is still there afterwards."""
        for document in self.documents(thread_id, "c.id, c.partition_key"):
            with suppress(CosmosResourceNotFoundError):
                self.container.delete_item(document["id"], document["partition_key"])
        if self.documents(thread_id, "c.id"):
            raise LabError(_("Cosmos DB still holds part of this thread. Delete it again in a moment."))

    def documents(self, thread_id: str, fields: str = "*") -> Sequence[dict[str, Any]]:
        """Query the given fields of a thread's checkpoints and writes, which lie in many partitions."""
        query, parameters = f"SELECT {fields} FROM c WHERE c.thread_id = @id", [{"name": "@id", "value": thread_id}]
        return tuple(self.container.query_items(query, parameters=parameters, enable_cross_partition_query=True))

    def _checkpoints(self, config: RunnableConfig) -> Sequence[CheckpointTuple]:
        """Return a thread's checkpoints, newest first, from one query. The library makes one or two for each."""
        thread_id = config["configurable"]["thread_id"]
        namespace = config["configurable"].get("checkpoint_ns", "")
        load = self.cosmos_serde.loads_typed
        checkpoints = {}
        writes: dict[str, dict[tuple[str, int], PendingWrite]] = defaultdict(dict)
        for document in self.documents(thread_id):
            # An id is kind$thread$namespace$checkpoint, and a write's goes on with $task$index.
            document_namespace, checkpoint_id, *write_key = document["id"].split("$")[2:]
            if document_namespace != namespace:
                continue
            if write_key:
                task, index = write_key[0], int(write_key[1])
                value = load((document["type"], document["value"]))
                writes[checkpoint_id][task, index] = (task, document["channel"], value)
            else:
                checkpoints[checkpoint_id] = document

        def config_of(checkpoint_id: str) -> RunnableConfig:
            return {
                "configurable": {"thread_id": thread_id, "checkpoint_ns": namespace, "checkpoint_id": checkpoint_id}
            }

        return [
            _with_ordered_writes(
                CheckpointTuple(
                    config_of(checkpoint_id),
                    load((document["type"], document["checkpoint"])),
                    load(document["metadata"]),
                    config_of(document["parent_checkpoint_id"]) if document["parent_checkpoint_id"] else None,
                    [writes[checkpoint_id][key] for key in sorted(writes[checkpoint_id])],
                )
            )
            for checkpoint_id, document in sorted(checkpoints.items(), reverse=True)
        ]


def _with_ordered_writes(stored: CheckpointTuple) -> CheckpointTuple:
    """Sort a checkpoint's writes by the path that `put_writes` put before each task id, then remove that path."""
    writes = sorted(stored.pending_writes or [], key=lambda write: write[0])
    return stored._replace(pending_writes=[(task.partition(".")[2], channel, value) for task, channel, value in writes])


class _FetchedCheckpoints(BaseCheckpointSaver[str]):
    """Lets LangGraph walk a thread's history without a request for each step."""

    def __init__(self, checkpoints: Iterable[CheckpointTuple]) -> None:
        super().__init__()
        self._by_id = {stored.checkpoint["id"]: stored for stored in checkpoints}

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return self._by_id.get(config["configurable"].get("checkpoint_id") or max(self._by_id, default=""))


class CosmosStorage(Storage):
    """Keeps checkpoints in Cosmos DB, and everything else in a SQLite file for that account in the data folder."""

    saver: CosmosSaver

    def __init__(self, endpoint: str, key: str, home: Path) -> None:
        try:
            self.saver = CosmosSaver(endpoint, key)
        except RuntimeError as error:  # The library's wrapper around whatever went wrong.
            raise LabError(cosmos_failure(error.__cause__ or error)) from None
        address = endpoint.lower().rstrip("/").removesuffix(":443")  # However it was typed, it names one folder.
        account = sha256(address.encode()).hexdigest()[:12]
        self._local = SqliteStorage(open_folder(home) / "cosmos" / account)
        self.store = self._local.store

    def lock(self, thread_id: str, wait: bool = True) -> AbstractContextManager[object]:
        return self._local.lock(thread_id, wait)

    def tables(self, thread_id: str) -> list[Table]:
        documents = self.saver.documents(thread_id)
        sizes = {
            "checkpoints": [
                len(document["checkpoint"]) + len(document["metadata"][1])
                for document in documents
                if "checkpoint" in document
            ],
            "writes": [len(document["value"]) for document in documents if "value" in document],
        }
        return [Table(name, len(rows), sum(rows)) for name, rows in sizes.items()]

    def scrub(self) -> None:
        self._local.scrub()

    def close(self) -> None:
        self.saver.close()
        self._local.close()
