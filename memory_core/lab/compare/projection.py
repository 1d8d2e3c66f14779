"""Makes conversations longer by repeating their turns, to project sizes and costs. That tells nothing about facts."""

from dataclasses import dataclass, replace
from itertools import cycle, islice
from math import ceil

from memory_core.lab.compare.as_ran import logged_run
from memory_core.lab.compare.candidate import Candidate
from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.compare.plan import Plan, first_turns
from memory_core.lab.strategies.registry import is_known
from memory_core.logs.logged_usage import AsRan, LoggedRequest, LoggedUsage
from memory_core.logs.script import MAX_TURNS, Script, as_ran

MOST_TIMES = 10


def longest_projection(turns: int) -> int:
    """Return the greatest length that a conversation of so many turns can be projected to."""
    return min(MOST_TIMES * turns, MAX_TURNS)


def repeated(script: Script, turns: int) -> Script:
    """Make a script so many turns long, by starting again from its first turn as often as needed.

    The facts that calls reused are repeated too, since looking them up costs money. No question is asked at the end.
    """
    length, rounds = len(script.turns), ceil(turns / len(script.turns))
    facts = tuple(
        fact.model_copy(
            update={
                "used_at": (fact.used_at[0] + shift, fact.used_at[1]),
                "source": tuple(turn + shift for turn in script.source_turns(fact)),
            }
        )
        for shift in range(0, rounds * length, length)
        for fact in script.facts
        if fact.used_at
    )
    longer = {
        "turns": tuple(islice(cycle(script.turns), rounds * length)),
        "facts": facts,
        "billed": None,
        "as_ran": _repeated_usage(script, rounds),
    }
    return first_turns(script.model_copy(update=longer), turns)


def _repeated_usage(script: Script, rounds: int) -> AsRan | None:
    """Extend a log's usage, so that each repeated message keeps its real size and each cache miss comes again."""
    ran, log = as_ran(script), logged_run(script)
    if ran is None or log is None:
        return None
    sizes = log.sizes.said[bool(script.greeting) :]
    requests = list(ran.requests)
    for earlier_rounds in range(1, rounds):
        first, *later = (
            _shifted(request, earlier_rounds * len(sizes), earlier_rounds * sum(sizes)) for request in ran.requests
        )
        if first.cached_tokens is not None and first.input_tokens:  # It no longer starts the chat, so it is not cold.
            warm = min(requests[-1].input_tokens, first.input_tokens) if requests[-1].cached_tokens else 0
            first = first.model_copy(update={"cached_tokens": warm, "cache_write_tokens": None})
        requests += [first, *later]
    return ran.model_copy(update={"requests": tuple(requests)})


def _shifted(request: LoggedRequest, messages: int, tokens: int) -> LoggedRequest:
    """Put so many earlier messages, of so many tokens in all, in front of a logged request."""

    def grown(usage: LoggedUsage) -> dict[str, int]:
        """Return the counts that grow: the input, and the cache's reads if it was warm, or else its writes."""
        if not usage.input_tokens:
            return {}
        was_warm = 2 * (usage.cached_tokens or 0) > usage.input_tokens
        names = ["input_tokens", "cached_tokens" if was_warm else "cache_write_tokens"]
        return {name: count + tokens * usage.calls for name in names if (count := getattr(usage, name))}

    sent = request.sent and (
        (0, messages),
        *(part if isinstance(part, int) else (part[0] + messages, part[1] + messages) for part in request.sent),
    )
    further = tuple(usage.model_copy(update=grown(usage)) for usage in request.further)
    return request.model_copy(update={**grown(request), "sent": sent, "further": further})


def _can_be_replayed(measured: Comparison) -> list[Candidate]:
    """Return the strategies to project. A log's own run ends where the log does, and some may not be loaded."""
    return [
        candidate for candidate in measured.candidates if not candidate.run.is_from_log and is_known(candidate.strategy)
    ]


def longest_turns(comparison: Comparison) -> int:
    """Return the length of a comparison's longest conversation."""
    return max(len(row[0].script.turns) for row in comparison.results.values())


def projection_plan(measured: Comparison, times: float) -> Plan:
    """Plan the free replays of a comparison's conversations at so many times their length."""
    scripts = {number: row[0].script for number, row in measured.results.items()}
    longer = {
        number: repeated(script, min(round(times * len(script.turns)), MAX_TURNS)) for number, script in scripts.items()
    }
    return Plan(longer, [candidate.choice for candidate in _can_be_replayed(measured)], pricing=measured.pricing)


@dataclass(frozen=True)
class Projection:
    """Pairs a comparison with the same at a greater length. Only the sizes and costs of `longer` mean anything."""

    measured: Comparison
    longer: Comparison

    @classmethod
    def of(cls, measured: Comparison, replayed: Comparison) -> "Projection":
        """Give the runs of `projection_plan` the terms and the sample of the comparison that they extend."""
        return cls(measured, replace(measured, results=replayed.results, today=None, against=None))

    @property
    def candidates(self) -> list[Candidate]:
        """Return the longer runs, without those that never had to act and so would only repeat Keep all."""
        keep_all = self.longer.keep_all
        return [
            candidate
            for candidate in self.longer.candidates
            if not candidate.failed and (candidate is keep_all or candidate.memory.cuts or not keep_all)
        ]

    def forgot(self, candidate: Candidate) -> bool:
        """Tell whether one of the longer runs already forgot too much at the real length."""
        real = _can_be_replayed(self.measured)[self.longer.candidates.index(candidate)]
        return real.memory.forgets(self.measured.keep)

    @property
    def real_places(self) -> int:
        """Return the last turn, or request in an agent's run, up to which no conversation is projected."""
        if not self.longer.is_set and self.longer.candidates[0].run.goes_by_request:
            return self.measured.candidates[0].run.requests.steps
        return min(len(row[0].script.turns) for row in self.measured.results.values())
