"""Fitting our token counts to a log's own usage: a fixed part for what the log leaves out, and a ratio."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, linear_regression

from memory_core.lab.measure.prices import token_ratio

TOLERANCE = 0.15
LEAST_SPREAD = 200
"""Requests that differ by fewer tokens say nothing about the ratio."""
LOWEST_RATIO, HIGHEST_RATIO = 0.6, 3.0
"""No tokenizer is outside these. A log that is must have been sent something else than it shows."""


@dataclass(frozen=True)
class Calibration:
    fixed: int = 0
    ratio: float = 1.0
    output_ratio: float = 1.0
    """Above `ratio` when the model thinks."""
    fits: bool = True
    """Whether it gives the log's requests, one by one, to within the tolerance."""

    def input(self, counted: int) -> int:
        return self.fixed + round(self.ratio * counted)


def fitted(inputs: Sequence[tuple[int, int]], outputs: Sequence[tuple[int, int]], model: str) -> Calibration:
    """Each pair is a request's tokens by our count, and as billed."""
    counted, billed = zip(*inputs, strict=True)
    slope = token_ratio(model)
    if max(counted) - min(counted) >= LEAST_SPREAD:
        slope = linear_regression(counted, billed).slope
    is_plausible = LOWEST_RATIO <= slope <= HIGHEST_RATIO
    ratio = slope if is_plausible else token_ratio(model)
    fixed = round(fmean(billed) - ratio * fmean(counted))
    if not is_plausible:  # Then only the first request is known to have held all that was said.
        fixed = max(0, round(billed[0] - ratio * counted[0]))
    elif fixed < 0:
        fixed, ratio = 0, max(sum(billed) / sum(counted), LOWEST_RATIO)
    error = sum(abs(fixed + ratio * ours - theirs) for ours, theirs in inputs) / sum(billed)
    written, charged = (sum(side) for side in zip(*outputs, strict=True))
    return Calibration(
        fixed, ratio, charged / written if written and charged else ratio, is_plausible and error <= TOLERANCE
    )
