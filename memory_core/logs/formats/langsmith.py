"""Reads LangSmith's runs, whether they are listed flat or nested in each other."""

from collections.abc import Iterator
from typing import Any

from memory_core.logs.fields import as_text, find_thread_id, first, mapping, mappings
from memory_core.logs.formats.request_logs import request_log, root_log
from memory_core.logs.reading import Conversation, MessageLog
from memory_core.logs.refusals import attempt
from memory_core.logs.script_data import MAX_DEPTH
from memory_core.logs.times import parse_time
from memory_core.logs.token_counts import find_usage

_MODEL_RUN_TYPES = ("llm", "chat_model")


def is_langsmith(record: dict[str, Any]) -> bool:
    """Return whether a record is a LangSmith run, or has one nested in it."""
    return "run_type" in record or "dotted_order" in record or any(map(is_langsmith, _children(record)))


def read_langsmith(records: list[dict[str, Any]]) -> list[MessageLog | Conversation]:
    """Return a log for each model request, and for each trace's root run."""
    runs: dict[object, dict[str, Any]] = {}
    for run in _flattened(records, ""):
        # A run's start and its end may be separate records.
        known = runs.setdefault(as_text(first(run, "id", "run_id")) or len(runs), {})
        known |= {key: value for key, value in run.items() if value not in (None, "", {})}
    for id, run in runs.items():
        run.setdefault("trace_id", _root_of(as_text(id), runs))
    return [
        attempt(_read_run, run) for run in runs.values() if run.get("run_type") in _MODEL_RUN_TYPES or _is_root(run)
    ]


def _root_of(id: str, runs: dict[object, dict[str, Any]]) -> str:
    """Follow a run's parents, and return the id of the topmost."""
    for _depth in range(MAX_DEPTH):
        id = as_text(runs.get(id, {}).get("parent_run_id")) or id
    return id


def _children(record: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the runs that are nested directly in a record."""
    return mappings(first(record, "child_runs", "runs", "children"))


def _flattened(records: list[dict[str, Any]], parent: str, trace: str = "") -> Iterator[dict[str, Any]]:
    """Yield each run and all the runs nested in it, with their parent's id and their trace's id filled in."""
    for record in records:
        is_run = "run_type" in record or not _children(record)
        id = as_text(first(record, "id", "run_id")) if is_run else ""
        run_trace = as_text(record.get("trace_id")) or trace
        if is_run:
            yield record | {"trace_id": run_trace, "parent_run_id": record.get("parent_run_id") or parent}
        yield from _flattened(_children(record), id, run_trace or id)


def _is_root(run: dict[str, Any]) -> bool:
    """Return whether a run has no parent, and so covers its whole trace."""
    return not run.get("parent_run_id")


def _read_run(run: dict[str, Any]) -> MessageLog:
    """Read a model's run as a request, and any other as a whole trace's input and output."""
    extra, inputs, outputs = mapping(run, "extra"), run.get("inputs"), run.get("outputs")
    metadata = mapping(extra, "metadata") | mapping(first(run, "metadata", "custom_metadata"))
    start = parse_time(run.get("start_time"))
    if run.get("run_type") in _MODEL_RUN_TYPES:
        settings = mapping(extra, "invocation_params")
        ran_by = {"model": metadata.get("ls_model_name"), "provider": metadata.get("ls_provider")}
        tokens = find_usage(mapping(outputs), run, settings, ran_by)
        log = request_log(inputs, outputs, {"tools": first(settings, "tools", "functions")}, tokens, start)
        log.is_aside |= metadata.get("lc_source") == "summarization"
    else:
        log = root_log(inputs, outputs, start, parse_time(run.get("end_time")))
    # A run's own session_id names its project, not its conversation.
    log.thread = find_thread_id(metadata) or as_text(run.get("thread_id")) or log.thread
    log.trace = run["trace_id"]
    return log
