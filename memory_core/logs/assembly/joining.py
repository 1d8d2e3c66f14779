"""Joins the records of one conversation: those that repeat its history, a window on it, or one turn twice."""

from bisect import bisect_left
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from itertools import accumulate, takewhile

from memory_core.logs.assembly.pieces import add_new_messages, inherit_earlier_entries
from memory_core.logs.assembly.tool_spans import with_tool_spans
from memory_core.logs.reading import MESSAGE_KINDS, LogEntry, MessageLog, entry_key, omitted

_SUMMARISER_PROMPT = "<role>\nContext Extraction Assistant"
"""How LangChain's request for a summary opens."""
_RECENT_CHAINS = 20
"""How many of the latest chains are searched for one that a record retries or goes on with."""


def join_logs(logs: dict[int, MessageLog]) -> tuple[dict[int, MessageLog], int, int]:
    """Join records, given by their places in the files, into conversations.

    Returns:
        The conversations by the place of their first record, how many records went into them, and how many requests
        were set aside.
    """
    inherit_earlier_entries(logs.values())
    traces = _prepare_traces(list(logs.values()))
    side_requests = sum(log.is_aside and not log.is_root and bool(log.entries) for log in logs.values())
    chains = _chains_of({place: log for place, log in logs.items() if log.entries and not log.is_aside})
    owner_of_trace: dict[str, int] = {}
    conversations: dict[int, MessageLog] = {}
    requests_beside: Counter[int] = Counter()
    records_used = 0
    for chain in sorted(chains, key=lambda chain: (-len(chain.keys), chain.place)):
        ids = chain.traces
        if ids <= owner_of_trace.keys():  # It happened only inside the traces of a longer conversation, on its behalf.
            requests_beside[owner_of_trace[ids.pop()]] += len(chain.records)
            continue
        place = chain.place
        owner_of_trace |= {id: place for id in ids if id}
        log = conversations[place] = chain.log()
        if trace_ids := sorted(filter(None, ids)):
            log.entries = with_tool_spans(log.entries, (traces[id] for id in trace_ids))
        records_used += len(chain.records)
    for place, count in requests_beside.items():
        conversations[place].entries += omitted("side request", count)
    return conversations, records_used, side_requests


def _prepare_traces(logs: list[MessageLog]) -> dict[str, list[MessageLog]]:
    """Group records by trace, give each trace one thread, and set aside the records beside its conversation."""
    traces: dict[str, list[MessageLog]] = defaultdict(list)
    records_in_thread = Counter(log.thread for log in logs)
    for log in logs:
        if log.is_thread_doubtful and records_in_thread[log.thread] == 1:
            log.thread = ""
        log.is_aside |= any(entry.text.startswith(_SUMMARISER_PROMPT) for entry in log.entries[:2])
        traces[log.trace].append(log)
    for trace in (trace for id, trace in traces.items() if id):
        roots_first = sorted(trace, key=lambda log: not log.is_root)
        thread = next((log.thread for log in roots_first if log.thread), "")
        for log in trace:
            log.thread = thread
        add_new_messages(trace)
        _choose_root_or_requests(trace)
    return traces


def _choose_root_or_requests(trace: list[MessageLog]) -> None:
    """Keep either a trace's root or its main agent's requests, and set the rest aside.

    The requests say more than the root, so they are kept if they hold the user's message as the root has it.
    """
    roots = [log for log in trace if log.is_root and log.entries]
    root = max(roots, key=lambda log: len(log.entries), default=None)
    for log in roots:
        log.is_aside = log is not root
    requests = [log for log in trace if log.entries and not log.is_root and not log.is_aside]
    if not root or not requests:
        return
    root_replies = {entry_key(entry) for entry in root.entries if entry.kind in ("assistant", "call")}
    user_texts = [entry.text for entry in root.entries if entry.kind == "user"]
    answering = [
        log for log in requests if any(entry_key(entry) in root_replies for entry in log.entries[log.reply_index :])
    ]
    prompts = {log.entries[0].text for log in answering}
    main_agent = [log for log in requests if not answering or log.entries[0].text in prompts]
    main_agent += [log for log in requests if any(entry.kind == "summary" for entry in log.entries[:3])]
    texts_sent = {entry.text for log in main_agent for entry in log.entries if entry.kind == "user"}
    root.is_aside = not user_texts or user_texts[-1] in texts_sent
    if answering and not root.is_aside and root.entries[0].kind != "system":
        root.entries[:0] = takewhile(lambda entry: entry.kind == "system", answering[-1].entries)
        root.tools = root.tools or answering[-1].tools
    kept = {id(log) for log in main_agent if root.is_aside}
    for log in requests:
        log.is_aside = id(log) not in kept
        # Some agents send their instructions in the user's name. The root shows that the user did not say them.
        match log.entries:
            case [LogEntry(kind="user") as opening, LogEntry(kind="user") as second, *_rest]:
                if len(root.entries) > 2 and [second.text] == user_texts[:1] and opening.text not in user_texts:
                    opening.kind = "system"


class _Record:
    """Holds one record's log, with the keys by which its messages are compared with those of other records.

    Attributes:
        place: The record's place in the files.
        prompt: The entries of its opening system prompt.
        prompt_hash: A hash of that prompt.
        places: The index among its entries of each message, call and result.
        keys: The key of each of those.
        sent_count: How many of them were sent to the model, and so are not its reply.
        request: The entry of its request, if it is the record of one.
        prefix_hashes: A hash of the first 0, 1, 2 and more keys.
    """

    def __init__(self, place: int, log: MessageLog) -> None:
        self.place, self.log = place, log
        self.prompt = list(takewhile(lambda entry: entry.kind == "system", log.entries))
        self.prompt_hash = hash(tuple(entry.text for entry in self.prompt))
        self.places = [
            index
            for index, entry in enumerate(log.entries)
            if entry.kind in MESSAGE_KINDS and (entry.text or entry.call_id)
        ]
        self.keys = [entry_key(log.entries[index]) for index in self.places]
        self.sent_count = len(self.keys) if log.reply_index is None else bisect_left(self.places, log.reply_index)
        self.request = log.entries[log.reply_index - 1] if log.reply_index else None
        # Between records that are not requests, only the same system prompt shows the same conversation.
        needs_same_prompt = log.reply_index is None and not log.trace
        seed = hash((log.thread, needs_same_prompt and self.prompt_hash))
        self.prefix_hashes = list(accumulate(self.keys, lambda before, key: hash((before, key)), initial=seed))

    def index_after(self, count: int) -> int:
        """Return the index of the entry that follows the first `count` messages, calls and results."""
        return self.places[count - 1] + 1 if count else len(self.prompt)


@dataclass
class _Chain:
    """Holds the records that have been joined into one conversation so far.

    Attributes:
        entries: The conversation, without its system prompt.
        keys: The key of each message, call and result in it.
        places: The index of each of those among the entries.
        replaced: How many of them a retry or an edit has replaced.
    """

    records: list[_Record] = field(default_factory=list)
    entries: list[LogEntry] = field(default_factory=list)
    keys: list[int] = field(default_factory=list)
    places: list[int] = field(default_factory=list)
    replaced: int = 0

    def add(self, record: _Record, known: int) -> None:
        """Append a record, of whose messages the chain already has the first `known`."""
        start = record.index_after(known)
        lacks_earlier_messages = known < len(self.keys)
        if lacks_earlier_messages and record.request and not self._shows_all_it_sent(record, known):
            record.request.sent = []  # What it held is unknown.
        self.places += [len(self.entries) + index - start for index in record.places[known:]]
        if known < len(record.keys) or not self.records:
            self.entries += record.log.entries[start:]
        self.keys += record.keys[known:]
        self.records.append(record)

    def _shows_all_it_sent(self, record: _Record, known: int) -> bool:
        """Return whether a request that lacks earlier messages was really sent so, and not just logged so."""
        opening, request = self.records[0].request, record.request
        if not request or not request.sent:
            return False
        if not known and not any(entry.kind == "summary" for entry in request.sent):
            return False  # It shows nothing of the history, so only its new messages were logged.
        size = sum(len(entry.text) + len(str(entry.data or "")) for entry in request.sent)
        # No text has twice as many tokens as characters, so a larger bill means that more was sent.
        return not (opening and opening.data) or bool(request.data.input <= opening.data.input + 2 * size)

    def cut(self, count: int) -> None:
        """Keep only the first `count` messages, calls and results."""
        self.replaced += len(self.keys) - count
        del self.entries[self.places[count - 1] + 1 :], self.keys[count:], self.places[count:]

    @property
    def place(self) -> int:
        """Return the place of the chain's first record in the files."""
        return min(record.place for record in self.records)

    @property
    def traces(self) -> set[str]:
        """Return the trace ids of the chain's records, with "" for a record that has none."""
        return {record.log.trace for record in self.records}

    def log(self) -> MessageLog:
        """Return the conversation as one log, with the latest system prompt, tools and title."""
        latest = self.records[::-1]
        prompt = next((record.prompt for record in latest if record.prompt), [])
        return replace(
            latest[0].log,
            entries=prompt + self.entries + omitted("branch", self.replaced),
            tools=next((record.log.tools for record in latest if record.log.tools), []),
            title=next((record.log.title for record in latest if record.log.title), ""),
        )


def _chains_of(logs: dict[int, MessageLog]) -> list[_Chain]:
    """Join each thread's records in the order of their times.

    Without times, both the files' order and shortest first are tried, and the one that gives fewer chains wins.
    """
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
        chains += min(tried, key=lambda joined: (len(joined), sum(chain.replaced for chain in joined)))
    return chains


class _Joiner:
    """Joins logged records into conversations. It takes one thread's records, or all those that name no thread.

    Attributes:
        all_chains: The conversations so far, oldest first.
        by_content: Each record with its chain, by the hash of all the record's messages.
        by_last_key: The latest chain that ended with each message.
        by_reply_id: The chain of each reply id, for records that name the reply that they follow.
    """

    def __init__(self) -> None:
        self.all_chains: list[_Chain] = []
        self.by_content: dict[int, list[tuple[_Chain, _Record]]] = defaultdict(list)
        self.by_last_key: dict[int, _Chain] = {}
        self.by_reply_id: dict[str, _Chain] = {}

    def chains(self, records: list[_Record]) -> list[_Chain]:
        """Add each record to the chain that it continues, or start a new one. Return all the chains."""
        for record in records:
            match = self._chain_continued_by(record) or self._chain_overlapped_by(record) or self._related_chain(record)
            chain, known = match or (_Chain(), 0)
            if not chain.records:
                self.all_chains.append(chain)
            chain.add(record, known)
            if chain.keys:
                self.by_content[record.prefix_hashes[-1]].append((chain, record))
                self.by_last_key[chain.keys[-1]] = self.by_reply_id[record.log.reply_id] = chain
        return self.all_chains

    def _chain_continued_by(self, record: _Record) -> tuple[_Chain, int] | None:
        """Find the chain whose last record this one names, or repeats whole and adds to.

        Like the next two methods, it returns the chain and how many of the record's messages that already has.
        """
        if record.log.follows and (chain := self.by_reply_id.get(record.log.follows)):
            return chain, 0
        for count in range(min(record.sent_count, len(record.keys) - 1), 0, -1):
            waiting = self.by_content.get(record.prefix_hashes[count])
            while waiting:
                chain, last = waiting.pop()
                if chain.records[-1] is last and chain.keys[-1] == record.keys[count - 1]:
                    return chain, count
        return None

    def _chain_overlapped_by(self, record: _Record) -> tuple[_Chain, int] | None:
        """Find the chain whose end this record repeats, as an agent that trims or summarises does."""
        if record.log.reply_index is None and not record.log.thread and not record.log.trace:
            return None
        best, longest = None, 0
        for count, key in enumerate(record.keys[: record.sent_count], 1):
            if not (chain := self.by_last_key.get(key)) or chain.keys[-1] != key:
                continue
            # Both are compared backwards from the message that they share.
            length = _common_prefix_length(record.keys[count - 1 :: -1], chain.keys[: -count - 1 : -1])
            is_window = length == count < len(record.keys)
            is_distinctive = length > 1 or record.log.entries[record.places[count - 1]].kind != "user"
            if length > longest and is_distinctive and (is_window or _is_related(chain, record)):
                best, longest = (chain, count), length
        return best

    def _related_chain(self, record: _Record) -> tuple[_Chain, int] | None:
        """Find a chain of the same thread and agent that this record retries or goes on with.

        A retry cuts the chain.
        """
        if not record.keys or not (record.log.thread or record.log.trace):
            return None
        chains = [
            chain
            for chain in self.all_chains[: -_RECENT_CHAINS - 1 : -1]
            if _is_related(chain, record)
            and any(earlier.prompt_hash == record.prompt_hash for earlier in chain.records)
        ]
        if not chains:
            return None
        chain = max(chains, key=lambda chain: _common_prefix_length(chain.keys, record.keys))
        shared = _common_prefix_length(chain.keys, record.keys)
        if 0 < shared < min(len(record.keys), len(chain.keys)):
            chain.cut(shared)
        if shared:
            return chain, shared
        last = chain.records[-1]
        resends_last_request = record.sent_count and last.keys[: last.sent_count] == record.keys[: record.sent_count]
        if resends_last_request and len(chain.keys) > len(last.keys):
            chain.cut(len(chain.keys) - len(last.keys) + last.sent_count)
            return chain, record.sent_count
        is_summarised = any(entry.kind == "summary" for entry in record.log.entries[: record.index_after(1)])
        is_next_turn = not record.log.trace or record.log.trace != last.log.trace
        is_same_agent = record.prompt or record.log.is_root or record.log.trace
        return (chain, 0) if is_summarised or (is_next_turn and is_same_agent) else None


def _is_related(chain: _Chain, record: _Record) -> bool:
    """Return whether the record names a thread, or is in the same trace as the chain's last record."""
    return bool(record.log.thread or (record.log.trace and record.log.trace == chain.records[-1].log.trace))


def _common_prefix_length(keys: list[int], other_keys: list[int]) -> int:
    """Count the keys that two lists share at their start."""
    return sum(1 for _pair in takewhile(lambda pair: pair[0] == pair[1], zip(keys, other_keys, strict=False)))
