"""A trace holds one turn from several sides. Picks the records that are the conversation, and joins them."""

from collections import Counter, defaultdict
from itertools import takewhile
from typing import Any

from memory_core.logs.readers.fields import first, mapping, unquoted
from memory_core.logs.readers.joining import chains_of, key_of
from memory_core.logs.readers.log import BilledTokens, LogEntry, MessageLog, omitted
from memory_core.logs.readers.logged_record import LoggedRecord
from memory_core.logs.readers.messages import is_message

_SUMMARISER = "<role>\nContext Extraction Assistant"


def request_log(
    asked: Any, answer: Any, more: dict[str, Any], tokens: BilledTokens | None, time: float | None
) -> MessageLog:
    """One request to a model. It has no entries when its messages were not recorded, or were cut short."""
    record = LoggedRecord(more | (request := _as_request(asked)) | {"response": answer})
    log = record.log(tokens, time) if record.messages else None
    return log if log and (request or any(e.kind == "user" for e in log.entries)) else MessageLog(is_aside=True)


def root_log(asked: Any, answer: Any, start: float | None, end: float | None) -> MessageLog:
    """What went into a whole trace and came out: messages, or a question and its answer."""
    request = _as_request(asked)
    question = _only_text(asked, "input", "question", "query", "message", "user_input", "prompt")
    reply = _only_text(answer, "output", "answer", "response", "result", "content")
    record = LoggedRecord(request | {"response": answer})
    if record.messages:
        log = record.log()
    else:
        # Any traced function has an input and an output, so only a pair of texts is taken for a turn.
        said = [{"role": "user", "content": question}]
        log = LoggedRecord({"messages": said, "system": request.get("system"), "response": reply or answer}).log()
        log = log if question and any(entry.kind == "assistant" for entry in log.entries) else MessageLog()
    for kind, time in (("user", start), ("assistant", end)):
        if last := next((entry for entry in reversed(log.entries) if entry.kind == kind), None):
            last.time = time
    log.time, log.is_root, log.reply_at = start, True, None
    return log


def _as_request(asked: Any) -> dict[str, Any]:
    asked = unquoted(asked)
    if isinstance(asked, list):
        return {"messages": asked}
    if is_message(message := mapping(asked, "new_message") or asked):
        return {"messages": [message]}
    return mapping(asked)


def _only_text(value: Any, *keys: str) -> str:
    text = first(mapping(value), *keys) or unquoted(value)
    return text if isinstance(text, str) and not text.startswith(("{", "[")) else ""


def joined(logs: dict[int, MessageLog]) -> tuple[dict[int, MessageLog], int, int]:
    """The conversations by their place, how many records went into them, and how many requests did not."""
    traces: dict[str, list[MessageLog]] = defaultdict(list)
    threads = Counter(log.thread for log in logs.values())
    for log in logs.values():
        if log.is_thread_doubtful and threads[log.thread] == 1:
            log.thread = ""
        log.is_aside |= any(entry.text.startswith(_SUMMARISER) for entry in log.entries[:2])
        traces[log.trace].append(log)
    for trace in (trace for id, trace in traces.items() if id):
        thread = next((log.thread for log in sorted(trace, key=lambda log: not log.is_root) if log.thread), "")
        for log in trace:
            log.thread = thread
        _set_aside(trace)
    aside = sum(log.is_aside and not log.is_root and bool(log.entries) for log in logs.values())
    chains = chains_of({place: log for place, log in logs.items() if log.entries and not log.is_aside})
    owners: dict[str, int] = {}
    found: dict[int, MessageLog] = {}
    beside: Counter[int] = Counter()
    used = 0
    # What happened only inside the traces of a longer conversation was done on its behalf.
    for chain in sorted(chains, key=lambda chain: (-len(chain.keys), chain.place)):
        if (ids := chain.traces) <= owners.keys():
            beside[owners[ids.pop()]] += len(chain.records)
            continue
        owners |= {id: chain.place for id in ids if id}
        found[chain.place] = chain.log()
        used += len(chain.records)
    for place, count in beside.items():
        found[place].entries += omitted("side request", count)
    return found, used, aside


def _set_aside(trace: list[MessageLog]) -> None:
    """The requests say more than the root, but only if they are the ones whose replies the root holds."""
    roots = [log for log in trace if log.is_root and log.entries]
    root = max(roots, key=lambda log: len(log.entries), default=None)
    for log in roots:
        log.is_aside = log is not root
    requests = [log for log in trace if not log.is_root and not log.is_aside]
    if not root or not requests:
        return
    kept = {key_of(entry) for entry in root.entries if entry.kind in ("assistant", "call")}
    asked = [entry.text for entry in root.entries if entry.kind == "user"]
    answering = [log for log in requests if any(key_of(entry) in kept for entry in log.entries[log.reply_at :])]
    prompts = {log.entries[0].text for log in answering}
    own = [log for log in requests if not answering or log.entries[0].text in prompts]
    own += [log for log in requests if any(entry.kind == "summary" for entry in log.entries[:3])]
    root.is_aside = not asked or any(e.kind == "user" and e.text == asked[-1] for log in own for e in log.entries)
    if answering and not root.is_aside and root.entries[0].kind != "system":
        root.entries[:0] = takewhile(lambda entry: entry.kind == "system", answering[-1].entries)
        root.tools = root.tools or answering[-1].tools
    chosen = {id(log) for log in own if root.is_aside}
    for log in requests:
        log.is_aside = id(log) not in chosen
        # Some agents send their instructions in the user's name. The root shows that the user did not say them.
        match log.entries:
            case [LogEntry(kind="user") as opening, LogEntry(kind="user") as second, *_rest]:
                if len(root.entries) > 2 and [second.text] == asked[:1] and opening.text not in asked:
                    opening.kind = "system"
