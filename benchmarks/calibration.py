"""Counts fitted to the first half of a log's requests, as a share of what the second half was billed.

python -m benchmarks.calibration LOG ...
"""

import sys

from memory_core.lab.compare.as_ran import logged_ledger
from memory_core.lab.measure.calibration import fitted
from memory_core.logs.script import Script
from memory_core.logs.source import open_source


def second_half(script: Script) -> tuple[float, float] | None:
    """Unfitted, and fitted."""
    if not (ledger := logged_ledger(script)) or not script.as_ran:
        return None
    both = zip(ledger.entries(), ledger.logged, strict=True)
    pairs = [(ours.counted_tokens, theirs.input_tokens // theirs.calls) for ours, theirs in both if theirs.input_tokens]
    first, second = pairs[: len(pairs) // 2 or 1], pairs[len(pairs) // 2 :]
    fit, billed = fitted(first, [(1, 1)], script.as_ran.model), sum(theirs for _, theirs in second)
    return sum(ours for ours, _ in second) / billed, sum(fit.input(ours) for ours, _ in second) / billed


if __name__ == "__main__":
    for number, script in open_source(*sys.argv[1:]).scripts.items():
        if shares := second_half(script):
            print(f"{number}: {shares[0]:.1%} as counted, {shares[1]:.1%} fitted")
