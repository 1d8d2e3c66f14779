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
_OPTIONS = {"enable_endpoint_discovery": False, "connection_timeout": 5, "retry_connect": 1}


class _OneAtATime:
    """The SDK's client keeps each response's headers on itself, so requests from two threads can mix them up."""

    def __init__(self, container: Any) -> None:
        self._container, self._lock = container, threading.Lock()

    def __getattr__(self, name: str) -> Callable[..., Any]:
        def call(*args: Any, **options: Any) -> Any:
            with self._lock:
                result = getattr(self._container, name)(*args, **options)
                return tuple(result) if name == "query_items" else result  # A query is sent as it is read.

        return call


class CosmosSaver(CosmosDBSaverSync):
    """LangChain's checkpointer, with what a chat needs of it: deleting, and its writes in order."""

    def __init__(self, endpoint: str, key: str) -> None:
        if not key:  # The library would look for the machine's own Azure credentials.
            raise InputError(_("COSMOSDB_KEY is empty."))
        super().__init__(DATABASE, CONTAINER, endpoint=endpoint, key=key, cosmos_client_kwargs=dict(_OPTIONS))
        self.serde = self.cosmos_serde.serde = strict_serializer()
        self.container = cast(Any, _OneAtATime(self.container))

    def put_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        # The library drops the path, without which a tool's result can be read back before its call.
        super().put_writes(config, writes, f"{task_path.encode().hex()}.{task_id}")

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        found = super().get_tuple(config)
        return _in_order(found) if found else None

    def list(self, config: RunnableConfig | None, **options: Any) -> Iterator[CheckpointTuple]:
        if config is None or any(value is not None for value in options.values()):
            return map(_in_order, super().list(config, **options))
        return iter(self._thread(config))

    def get_delta_channel_history(
        self, *, config: RunnableConfig, channels: Sequence[str]
    ) -> Mapping[str, DeltaChannelHistory]:
        return _Fetched(self._thread(config)).get_delta_channel_history(config=config, channels=channels)

    def delete_thread(self, thread_id: str) -> None:
        for document in self.documents(thread_id, "c.id, c.partition_key"):
            with suppress(CosmosResourceNotFoundError):
                self.container.delete_item(document["id"], document["partition_key"])
        if self.documents(thread_id, "c.id"):
            raise LabError(_("Cosmos DB still holds part of this thread. Delete it again in a moment."))

    def documents(self, thread_id: str, fields: str = "*") -> Sequence[dict[str, Any]]:
        """A thread's checkpoints and writes, which lie in many partitions."""
        query, parameters = f"SELECT {fields} FROM c WHERE c.thread_id = @id", [{"name": "@id", "value": thread_id}]
        return tuple(self.container.query_items(query, parameters=parameters, enable_cross_partition_query=True))

    def _thread(self, config: RunnableConfig) -> Sequence[CheckpointTuple]:
        """Newest first, from one query. The library makes one or two for every checkpoint."""
        where = {"checkpoint_ns": ""} | config["configurable"]
        load = self.cosmos_serde.loads_typed
        checkpoints, writes = {}, defaultdict[str, dict[tuple[str, int], PendingWrite]](dict)
        for one in self.documents(where["thread_id"]):
            namespace, checkpoint, *task = one["id"].split("$")[2:]
            if namespace == where["checkpoint_ns"] and task:
                writes[checkpoint][task[0], int(task[1])] = (task[0], one["channel"], load((one["type"], one["value"])))
            elif namespace == where["checkpoint_ns"]:
                checkpoints[checkpoint] = one

        def at(checkpoint: str) -> RunnableConfig:
            thread = {name: where[name] for name in ("thread_id", "checkpoint_ns")}
            return {"configurable": thread | {"checkpoint_id": checkpoint}}

        return [
            _in_order(
                CheckpointTuple(
                    at(checkpoint),
                    load((one["type"], one["checkpoint"])),
                    load(one["metadata"]),
                    at(one["parent_checkpoint_id"]) if one["parent_checkpoint_id"] else None,
                    [writes[checkpoint][place] for place in sorted(writes[checkpoint])],
                )
            )
            for checkpoint, one in sorted(checkpoints.items(), reverse=True)
        ]


def _in_order(found: CheckpointTuple) -> CheckpointTuple:
    writes = sorted(found.pending_writes or [], key=lambda write: write[0])
    return found._replace(pending_writes=[(task.partition(".")[2], channel, value) for task, channel, value in writes])


class _Fetched(BaseCheckpointSaver[str]):
    """Lets LangGraph walk a thread's history without a request for each step."""

    def __init__(self, checkpoints: Iterable[CheckpointTuple]) -> None:
        super().__init__()
        self._by_id = {found.checkpoint["id"]: found for found in checkpoints}

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return self._by_id.get(config["configurable"].get("checkpoint_id") or max(self._by_id, default=""))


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
