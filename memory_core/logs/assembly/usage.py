"""What a conversation's requests were billed, and which of its messages each one held."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from memory_core.logs.reading import SAID, BilledTokens, LogEntry, key_of

COUNTED_SHARE = 0.9
"""Of the requests that got a reply. One that was interrupted may have no count."""


@dataclass(slots=True)
class Request:
    time: float | None = None
    """When it was sent: as logged, or else the time of what prompted it, or else the time of its reply."""
    tokens: list[BilledTokens] = field(default_factory=list)
    sent: list[LogEntry] | None = None
    is_answered: bool = False
    thinking_characters: int = 0


def billed(requests: Sequence[Request]) -> dict[str, Any] | None:
    """Only when every request has its count, because a part would pass for the whole."""
    counts = [request.tokens for request in requests if request.is_answered or request.tokens]
    if not counts or not all(counts):
        return None
    sums = _sums([tokens for own in counts for tokens in own])
    sums["input_tokens"] += sums.pop("summary_input_tokens")
    sums["output_tokens"] += sums.pop("summary_output_tokens")
    del sums["hour_write_tokens"]
    return sums | {"model": _models(requests).most_common(1)[0][0]}


def as_ran(requests: Sequence[tuple[Request, int]], messages: Sequence[Sequence[LogEntry]]) -> dict[str, Any] | None:
    """Each request comes with the place of its reply among the messages, and each message as its entries."""
    answered = [bool(request.tokens) for request, _place in requests if request.is_answered]
    if not any(answered) or sum(answered) < COUNTED_SHARE * len(answered):
        return None
    ran_by = Counter((tokens.model, tokens.provider) for request, _place in requests for tokens in request.tokens)
    model, provider = ran_by.most_common(1)[0][0]
    places, logged, seen = _Places(messages), [], set[int]()
    for request, reply in requests:
        usages = [] if id(request) in seen else [_usage(tokens, model, provider) for tokens in request.tokens]
        seen.add(id(request))
        sent = places.parts(request.sent, reply) if request.sent else None
        opening, *further = usages or [{}]
        opening["thinking_characters"] = (usages and request.thinking_characters) or None
        logged.append(opening | {"further": further, "sent": None if sent == [[0, reply]] else sent})
    return {
        "model": model,
        "provider": provider,
        "requests": logged,
        "texts": [{"role": role, "text": text} for role, text in places.texts],
    }


def _usage(tokens: BilledTokens, usual_model: str, usual_provider: str) -> dict[str, Any]:
    """Return the fields of a LoggedUsage. It names its model and provider only where they are not the usual ones."""
    return _sums([tokens]) | {
        "thinking_tokens": tokens.thinking,
        "model": "" if tokens.model == usual_model else tokens.model,
        "provider": "" if tokens.provider == usual_provider else tokens.provider,
        "cost_usd": tokens.cost,
    }


def _models(requests: Iterable[Request]) -> Counter[str]:
    return Counter(tokens.model for request in requests for tokens in request.tokens)


def _sums(counts: list[BilledTokens]) -> dict[str, Any]:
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


class _Places:
    """Finds what a request held among the conversation's messages, by their words."""

    def __init__(self, messages: Sequence[Sequence[LogEntry]]) -> None:
        self.texts: dict[tuple[str, str], int] = {}
        self._keys: dict[int, object] = {}
        self._places: dict[object, list[int]] = defaultdict(list)
        self._messages = messages
        self._first_prompt: set[str] = set()

    def _key(self, entry: LogEntry) -> object:
        if id(entry) not in self._keys:
            self._keys[id(entry)] = key_of(entry) if entry.kind == "call" else (entry.kind, entry.text.strip())
        return self._keys[id(entry)]

    def parts(self, sent: list[LogEntry], reply: int) -> list[Any]:
        for place, entries in enumerate(() if self._places else self._messages):
            for entry in entries:
                self._places[self._key(entry)].append(place)
        found: list[Any] = []
        taken, latest = set[int](), reply - 1
        prompt = [line for entry in sent if entry.kind == "system" for line in entry.text.splitlines()]
        self._first_prompt = self._first_prompt or set(prompt)
        # Some agents keep their summary in the system prompt.
        added = "\n".join(line for line in prompt if line not in self._first_prompt)
        for entry in reversed(
            [LogEntry("summary", added), *sent] if added and sum(entry.kind in SAID for entry in sent) < reply else sent
        ):
            if entry.kind not in (*SAID, "summary") or (entry.kind in ("user", "assistant") and not entry.text.strip()):
                continue
            # Of words that were said twice, it is the nearest before the message that follows it.
            own = self._places.get(self._key(entry), [])
            before = bisect_right(own, latest - (entry.kind == "tool" and latest in taken)) or bisect_right(
                own, reply - 1
            )
            if not before:
                said = ("assistant", f"{entry.text} {entry.data}") if entry.kind == "call" else (entry.kind, entry.text)
                found.append(self.texts.setdefault(said, len(self.texts)))
            elif (latest := own[before - 1]) not in taken:
                taken.add(latest)
                if found and isinstance(found[-1], list) and found[-1][0] == latest + 1:
                    found[-1][0] = latest
                else:
                    found.append([latest, latest + 1])
        return found[::-1]
