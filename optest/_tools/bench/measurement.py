"""The figures of one kernel on one case, and how backends compare."""

import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from optest._backend.messages import Timing
from optest._base.result import Result


@dataclass
class Measurement:
    result: Result  # Of its check. Only a pass has figures.
    direction: str
    samples: int = 0
    median_seconds: float | None = None
    spread: float | None = None  # The interquartile range, as a share of the median.
    gigabytes_per_second: float | None = None
    ratio: float | None = None  # How many times as fast as the baseline it is.

    def fill(self, timing: Timing) -> None:
        lower, median, upper = statistics.quantiles(timing.seconds, method="inclusive")
        self.samples, self.median_seconds = len(timing.seconds), median
        self.spread = (upper - lower) / median
        self.gigabytes_per_second = timing.operand_bytes / median / 1e9


def set_ratios(rivals: Sequence[Measurement], baseline: str) -> None:
    """`rivals` are of one case in one direction."""
    base = next(each.median_seconds for each in rivals if each.result.backend == baseline)
    for each in rivals:
        each.ratio = base / each.median_seconds if base and each.median_seconds else None


def geometric_means(measurements: Iterable[Measurement]) -> dict[str, dict[str, float]]:
    """By backend, over what both it and the baseline were timed on."""
    ratios = defaultdict(list)
    for each in measurements:
        if each.ratio:
            ratios[each.result.backend].append(each.ratio)
    return {
        name: {"ratio": statistics.geometric_mean(own), "count": len(own)} for name, own in ratios.items()
    }
