"""Records that repeat the history so far, a window on it or one turn from several sides become one conversation."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from itertools import accumulate, takewhile

from memory_core.logs.assembly.pieces import add_new_messages, add_tool_spans, inherit
from memory_core.logs.reading import SAID, LogEntry, MessageLog, key_of, omitted

_SUMMARISER = "<role>\nContext Extraction Assistant"

_RECENT = 20


def joined(logs: dict[int, MessageLog]) -> tuple[dict[int, MessageLog], int, int]:
    """The conversations by their place, how many records went into them, and how many requests did not."""
    inherit(logs.values())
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
        add_new_messages(trace)
        _set_aside(trace)
    aside = sum(log.is_aside and not log.is_root and bool(log.entries) for log in logs.values())
    chains = _chains_of({place: log for place, log in logs.items() if log.entries and not log.is_aside})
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
        for id in sorted(filter(None, ids)):
            add_tool_spans(found[chain.place].entries, traces[id])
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
    requests = [log for log in trace if log.entries and not log.is_root and not log.is_aside]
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


class _Record:
    def __init__(self, place: int, log: MessageLog) -> None:
        self.place, self.log = place, log
        self.prompt = list(takewhile(lambda entry: entry.kind == "system", log.entries))
        self.system = hash(tuple(entry.text for entry in self.prompt))
        self.places = [
            index for index, entry in enumerate(log.entries) if entry.kind in SAID and (entry.text or entry.call_id)
        ]
        self.keys = [key_of(log.entries[index]) for index in self.places]
        self.sent = len(self.keys) if log.reply_at is None else sum(index < log.reply_at for index in self.places)
        self.request = log.entries[log.reply_at - 1] if log.reply_at else None
        # Between records that are not requests, only the same system prompt shows the same conversation.
        seed = hash((log.thread, log.reply_at is None and not log.trace and self.system))
        self.openings = list(accumulate(self.keys, lambda before, key: hash((before, key)), initial=seed))

    def after(self, count: int) -> int:
        """Where the entries go on after this many that were said."""
        return self.places[count - 1] + 1 if count else len(self.prompt)


@dataclass
class _Chain:
    records: list[_Record] = field(default_factory=list)
    entries: list[LogEntry] = field(default_factory=list)
    keys: list[int] = field(default_factory=list)
    places: list[int] = field(default_factory=list)
    replaced: int = 0

    def add(self, record: _Record, known: int) -> None:
        start = record.after(known)
        if known < len(self.keys) and (request := record.request) and not self._is_shown(record, known):
            request.sent = []
        self.places += [len(self.entries) + index - start for index in record.places[known:]]
        self.entries += record.log.entries[start:] if known < len(record.keys) or not self.records else []
        self.keys += record.keys[known:]
        self.records.append(record)

    def _is_shown(self, record: _Record, known: int) -> bool:
        """Whether a request that lacks earlier messages really was sent so, or only its new ones were logged.
        No text has twice as many tokens as characters."""
        opening, request = self.records[0].request, record.request
        if not (request and request.sent and (known or any(entry.kind == "summary" for entry in request.sent))):
            return False
        size = sum(len(entry.text) + len(str(entry.data or "")) for entry in request.sent)
        return not (opening and opening.data) or bool(request.data.input <= opening.data.input + 2 * size)

    def cut(self, count: int) -> None:
        self.replaced += len(self.keys) - count
        del self.entries[self.places[count - 1] + 1 :], self.keys[count:], self.places[count:]

    @property
    def place(self) -> int:
        return min(record.place for record in self.records)

    @property
    def traces(self) -> set[str]:
        return {record.log.trace for record in self.records}

    def log(self) -> MessageLog:
        """With the latest system prompt, tools and title."""
        latest = self.records[::-1]
        prompt = next((record.prompt for record in latest if record.prompt), [])
        return replace(
            latest[0].log,
            entries=prompt + self.entries + omitted("branch", self.replaced),
            tools=next((record.log.tools for record in latest if record.log.tools), []),
            title=next((record.log.title for record in latest if record.log.title), ""),
        )


def _chains_of(logs: dict[int, MessageLog]) -> list[_Chain]:
    """From logs by their place in the files."""
    threads: dict[str, list[_Record]] = defaultdict(list)
    for place, log in logs.items():
        threads[log.thread].append(_Record(place, log))
    chains = []
    for records in threads.values():
        if all(record.log.time for record in records):
            orders = [sorted(records, key=lambda record: (record.log.time, len(record.keys)))]
        else:
            by_length = sorted(records, key=lambda record: len(record.keys))
            orders = [records] if by_length == records else [records, by_length]
        tried = (_Joiner().chains(order) for order in orders)
        chains += min(tried, key=lambda found: (len(found), sum(chain.replaced for chain in found)))
    return chains


class _Joiner:
    """Joins the records of one thread, or those that name none."""

    def __init__(self) -> None:
        self.found: list[_Chain] = []
        self.by_whole: dict[int, list[tuple[_Chain, _Record]]] = defaultdict(list)
        self.by_end: dict[int, _Chain] = {}
        self.by_reply: dict[str, _Chain] = {}

    def chains(self, records: list[_Record]) -> list[_Chain]:
        for record in records:
            chain, known = self._continued(record) or self._overlapped(record) or self._related(record) or (_Chain(), 0)
            if not chain.records:
                self.found.append(chain)
            chain.add(record, known)
            if chain.keys:
                self.by_whole[record.openings[-1]].append((chain, record))
                self.by_end[chain.keys[-1]] = self.by_reply[record.log.reply_id] = chain
        return self.found

    def _continued(self, record: _Record) -> tuple[_Chain, int] | None:
        """The chain whose last record this one names, or repeats whole and adds to."""
        if record.log.follows and (chain := self.by_reply.get(record.log.follows)):
            return chain, 0
        for count in range(min(record.sent, len(record.keys) - 1), 0, -1):
            waiting = self.by_whole.get(record.openings[count])
            while waiting:
                chain, last = waiting.pop()
                if chain.records[-1] is last and chain.keys[-1] == record.keys[count - 1]:
                    return chain, count
        return None

    def _overlapped(self, record: _Record) -> tuple[_Chain, int] | None:
        """The chain whose end this one repeats, as an agent that trims or summarises does."""
        if record.log.reply_at is None and not record.log.thread and not record.log.trace:
            return None
        best, longest = None, 0
        for count, key in enumerate(record.keys[: record.sent], 1):
            if not (chain := self.by_end.get(key)) or chain.keys[-1] != key:
                continue
            length = _shared(record.keys[count - 1 :: -1], chain.keys[: -count - 1 : -1])
            is_window = length == count < len(record.keys)
            is_telling = length > 1 or record.log.entries[record.places[count - 1]].kind != "user"
            if length > longest and is_telling and (is_window or _is_related(chain, record)):
                best, longest = (chain, count), length
        return best

    def _related(self, record: _Record) -> tuple[_Chain, int] | None:
        """A chain of the same thread and agent, that this one tries again or goes on with."""
        if not record.keys or not (record.log.thread or record.log.trace):
            return None
        chains = [
            chain
            for chain in self.found[: -_RECENT - 1 : -1]
            if _is_related(chain, record) and any(earlier.system == record.system for earlier in chain.records)
        ]
        if not chains:
            return None
        chain = max(chains, key=lambda chain: _shared(chain.keys, record.keys))
        if (shared := _shared(chain.keys, record.keys)) and shared < min(len(record.keys), len(chain.keys)):
            chain.cut(shared)
        if shared:
            return chain, shared
        last = chain.records[-1]
        if record.sent and last.keys[: last.sent] == record.keys[: record.sent] and len(chain.keys) > len(last.keys):
            chain.cut(len(chain.keys) - len(last.keys) + last.sent)
            return chain, record.sent
        is_summarised = any(entry.kind == "summary" for entry in record.log.entries[: record.after(1)])
        is_next_turn = not record.log.trace or record.log.trace != last.log.trace
        is_same_agent = record.prompt or record.log.is_root or record.log.trace
        return (chain, 0) if is_summarised or (is_next_turn and is_same_agent) else None


def _is_related(chain: _Chain, record: _Record) -> bool:
    return bool(record.log.thread or (record.log.trace and record.log.trace == chain.records[-1].log.trace))


def _shared(one: list[int], other: list[int]) -> int:
    return sum(1 for _pair in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False)))
