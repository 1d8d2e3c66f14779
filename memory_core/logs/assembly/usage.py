"""Works out what a conversation's requests were billed, and which of its messages each one held."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from memory_core.logs.reading import MESSAGE_KINDS, BilledTokens, EntriesSoFar, LogEntry, SentEntries, entry_key

COUNTED_SHARE = 0.9
"""The share of the answered requests that must have usage. One that was interrupted may have none."""

_Part = tuple[int, int] | int
"""A part of what a request held: a range of the conversation's messages, or the number of a text that nobody said."""


@dataclass(slots=True)
class Request:
    """Holds what a log says about the request for one step or one reply."""

    time: float | None = None
    """When it was sent: as logged, or else the time of what prompted it, or else the time of its reply."""
    tokens: list[BilledTokens] = field(default_factory=list)
    """Its usage, followed by that of any further requests whose text went into the same reply."""
    sent: SentEntries | None = None
    """The entries that it held. None or empty when the log does not show them."""
    is_answered: bool = False
    thinking_characters: int = 0


def billed_fields(requests: Sequence[Request]) -> dict[str, Any] | None:
    """Return the fields of a script's `billed`.

    Return None if any request lacks usage: a part would pass for the whole.
    """
    counts = [request.tokens for request in requests if request.is_answered or request.tokens]
    if not counts or not all(counts):
        return None
    sums = _sums([tokens for request_counts in counts for tokens in request_counts])
    sums["input_tokens"] += sums.pop("summary_input_tokens")
    sums["output_tokens"] += sums.pop("summary_output_tokens")
    del sums["hour_write_tokens"]
    return sums | {"model": _models(requests).most_common(1)[0][0]}


def as_ran_fields(
    requests: Sequence[tuple[Request, int]], messages: Sequence[Sequence[LogEntry]]
) -> dict[str, Any] | None:
    """Return the fields of a script's `as_ran`, or None if too few requests have usage.

    Args:
        requests: Each step's and reply's request, with the index of its reply among the messages.
        messages: Each message of the conversation, as its entries.
    """
    answered = [bool(request.tokens) for request, _place in requests if request.is_answered]
    if not any(answered) or sum(answered) < COUNTED_SHARE * len(answered):
        return None
    requests_by_model = Counter(
        (tokens.model, tokens.provider) for request, _place in requests for tokens in request.tokens
    )
    model, provider = requests_by_model.most_common(1)[0][0]
    index, logged = _MessageIndex(messages), []
    already_billed: set[int] = set()  # A step and the reply after it may share one request.
    for request, reply in requests:
        tokens_to_bill = [] if id(request) in already_billed else request.tokens
        already_billed.add(id(request))
        first, *further = [_usage_fields(tokens, model, provider) for tokens in tokens_to_bill] or [{}]
        if tokens_to_bill and request.thinking_characters:
            first["thinking_characters"] = request.thinking_characters
        sent = index.parts(request.sent, reply) if request.sent else None
        holds_everything = sent == [(0, reply)]
        logged.append(first | {"further": further, "sent": None if holds_everything else sent})
    return {
        "model": model,
        "provider": provider,
        "requests": logged,
        "texts": [{"role": role, "text": text} for role, text in index.texts],
    }


def _usage_fields(tokens: BilledTokens, usual_model: str, usual_provider: str) -> dict[str, Any]:
    """Return the fields of a LoggedUsage. It names its model and provider only where they are not the usual ones."""
    return _sums([tokens]) | {
        "thinking_tokens": tokens.thinking,
        "model": "" if tokens.model == usual_model else tokens.model,
        "provider": "" if tokens.provider == usual_provider else tokens.provider,
        "cost_usd": tokens.cost,
    }


def _models(requests: Iterable[Request]) -> Counter[str]:
    """Count the requests that each model answered."""
    return Counter(tokens.model for request in requests for tokens in request.tokens)


def _sums(counts: list[BilledTokens]) -> dict[str, Any]:
    """Add up usage, under the names that a script uses. A cache count stays None if no request has it."""
    cached = [tokens.cached for tokens in counts if tokens.cached is not None]
    written = [tokens.written for tokens in counts if tokens.written is not None]
    return {
        "input_tokens": sum(tokens.input for tokens in counts),
        "output_tokens": sum(tokens.output for tokens in counts),
        "cached_tokens": sum(cached) if cached else None,
        "cache_write_tokens": sum(written) if written else None,
        "hour_write_tokens": sum(tokens.for_an_hour for tokens in counts),
        "summary_input_tokens": sum(tokens.summary[0] for tokens in counts),
        "summary_output_tokens": sum(tokens.summary[1] for tokens in counts),
    }


class _LocatedRequest(NamedTuple):
    """Holds a request's entries, the index of its reply, and the parts that the entries were found to be."""

    sent: SentEntries
    reply: int
    parts: list[_Part]


class _MessageIndex:
    """Finds what a request held among the conversation's messages, by their words.

    Attributes:
        texts: The number given to each role and text that was sent but is no message, such as a summary.
    """

    def __init__(self, messages: Sequence[Sequence[LogEntry]]) -> None:
        self.texts: dict[tuple[str, str], int] = {}
        self._messages = messages
        self._keys: dict[int, object] = {}
        self._first_prompt: set[str] = set()
        self._previous: _LocatedRequest | None = None

    @cached_property
    def _places(self) -> dict[object, list[int]]:
        """Return the indexes of the messages that hold each key. Most logs never need them."""
        places: dict[object, list[int]] = defaultdict(list)
        for place, entries in enumerate(self._messages):
            for entry in entries:
                places[self._key(entry)].append(place)
        return places

    def _key(self, entry: LogEntry) -> object:
        """Return what identifies an entry's content. It is cached, since every request repeats the same entries."""
        if id(entry) not in self._keys:
            self._keys[id(entry)] = entry_key(entry) if entry.kind == "call" else (entry.kind, entry.text.strip())
        return self._keys[id(entry)]

    def parts(self, sent: SentEntries, reply: int) -> list[_Part]:
        """Return what a request held, as ranges of the messages and numbers among `texts`. Call it in order.

        Args:
            sent: The entries that the request held.
            reply: The index of its reply among the messages.
        """
        parts = self._extend_previous(sent, reply)
        if parts is None:
            entries = list(sent)
            if added_lines := self._lines_added_to_prompt(entries):
                # Some agents keep their summary in the system prompt. It is one only if messages are missing.
                if sum(entry.kind in MESSAGE_KINDS for entry in entries) < reply:
                    entries.insert(0, LogEntry("summary", added_lines))
                self._previous = None
                return self._locate(entries, reply)
            parts = self._locate(entries, reply)
        self._previous = _LocatedRequest(sent, reply, parts)
        return parts

    def _extend_previous(self, sent: SentEntries, reply: int) -> list[_Part] | None:
        """Return the parts of a request that only adds messages to the previous one, or None for any other request."""
        previous = self._previous
        added = sent.added_since(previous.sent) if previous and isinstance(sent, EntriesSoFar) else None
        if previous is None or added is None or any(entry.kind == "system" for entry in added):
            return None
        new_parts = self._locate(added, reply)
        if any(isinstance(part, tuple) and part[0] < previous.reply for part in new_parts):
            return None
        match previous.parts[-1:] + new_parts[:1]:
            case [(start, end), (new_start, new_end)] if end == new_start:
                return [*previous.parts[:-1], (start, new_end), *new_parts[1:]]
        return previous.parts + new_parts

    def _locate(self, entries: list[LogEntry], reply: int) -> list[_Part]:
        """Find each entry among the messages before a reply, going backwards, and return the parts in order."""
        backwards: list[_Part] = []
        taken, latest = set[int](), reply - 1
        for entry in reversed(entries):
            is_blank = entry.kind in ("user", "assistant") and not entry.text.strip()
            if is_blank or (entry.kind not in MESSAGE_KINDS and entry.kind != "summary"):
                continue
            # Words that were said twice are taken for the nearest message before the one that follows them.
            places = self._places.get(self._key(entry), [])
            last_possible = latest - 1 if entry.kind == "tool" and latest in taken else latest
            earlier_count = bisect_right(places, last_possible) or bisect_right(places, reply - 1)
            if not earlier_count:
                text = ("assistant", f"{entry.text} {entry.data}") if entry.kind == "call" else (entry.kind, entry.text)
                backwards.append(self.texts.setdefault(text, len(self.texts)))
            elif (latest := places[earlier_count - 1]) not in taken:
                taken.add(latest)
                following = backwards[-1] if backwards else None
                if isinstance(following, tuple) and following[0] == latest + 1:
                    backwards[-1] = (latest, following[1])
                else:
                    backwards.append((latest, latest + 1))
        return backwards[::-1]

    def _lines_added_to_prompt(self, sent: list[LogEntry]) -> str:
        """Return the lines of a request's system prompt that the first request's prompt did not have."""
        prompt = [line for entry in sent if entry.kind == "system" for line in entry.text.splitlines()]
        self._first_prompt = self._first_prompt or set(prompt)
        return "\n".join(line for line in prompt if line not in self._first_prompt)
