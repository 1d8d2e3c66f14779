"""Whether real transcripts with usage get a saving, and whether keeping everything costs what they were billed.

    python -m benchmarks.real_logs LOG ...

Each log is compared alone, as it ran and at its own prices, under Keep all and Condense.
"""

import sys
from pathlib import Path

from memory_core import api
from memory_core.errors import InputError


def row_for(log: Path) -> tuple[bool, str]:
    """Return whether the log's verdict has a figure in dollars, and its row of the table."""
    try:
        result = api.compare(log, strategies=["keep-all", "condense"], baseline="as-ran", price_as="log")
    except InputError as error:
        return False, f"| {log.name} | | | | | {error} |"
    data = result.to_dict()
    whole, condensed = data["strategies"][:2]
    if not data["billed"] or condensed["saving_usd"] is None:
        return False, f"| {log.name} | | | | | {result.verdict.partition('. ')[0]} |"
    billed = data["billed"]["billed_usd"]
    cells = [
        f"${billed:.2f}",
        f"{whole['cost_usd'] / billed:.1%}",
        f"{data['billed']['cache_miss_usd'] / billed:.0%}",
        f"{condensed['saving_low_usd'] / billed:z.0%} to {condensed['saving_usd'] / billed:z.0%}",
        result.verdict.partition(". ")[0],
    ]
    return True, f"| {log.name} | {' | '.join(cells)} |"


if __name__ == "__main__":
    print("| Log | Billed | Keep all | Cache misses | Condense saves | Verdict |\n|---|---|---|---|---|---|")
    with_figure = 0
    for name in sys.argv[1:]:
        has_figure, row = row_for(Path(name))
        with_figure += has_figure
        print(row, flush=True)
    print(f"\n{with_figure} of {len(sys.argv) - 1} logs got a figure.")
