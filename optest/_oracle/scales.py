"""Errors by row, by column and over a whole tensor. Sound rounding averages out there; a fault does not."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from optest._base.parts import squared
from optest._oracle.budget import PAST_A_JUMP, Budget, Stage
from optest._trace.arithmetic import SAFETY
from optest._trace.noise import GAIN

FEWEST = 4  # Elements, of a row or column that is judged as one.
STEADY_LIMIT, CHANCE_LIMIT = 2.5, 3  # Of a root mean square: always, and for each unit by which samples vary.
SHARED_ROUNDINGS, FACTOR_LIMIT = 2, 4  # Of a common factor: in roundoffs, and in its own standard deviations.
_OUTLIER = 5  # Times the median sample, past which the largest has crossed a jump.


class Excess(NamedTuple):
    """One figure about many elements, and its limit."""

    scale: Literal["row", "column", "tensor", "factor", "outward bias", "upward bias"]
    found: float
    allowed: float
    position: int = 0  # Of the row or column, in the tensor as a matrix.

    @property
    def share(self) -> float:
        return abs(self.found) / self.allowed


def excesses(error: np.ndarray, is_judged: np.ndarray, budget: Budget, stage: Stage) -> list[Excess]:
    """The worst at each scale."""
    if not is_judged.any():
        return []
    width = error.shape[-1] if error.ndim else 1
    inverse = np.where(is_judged, SAFETY / stage.allowed, 0.0)

    def scores(values: np.ndarray) -> np.ndarray:
        """In standard deviations, as a matrix."""
        return np.where(is_judged, values * inverse, 0.0).reshape(-1, width)

    own, samples = scores(error), [(sample * inverse).reshape(-1, width) for sample in stage.errors]
    found = [
        _factor(
            own,
            samples,
            scores(budget.values),
            scores(stage.unit * budget.floor + 0 * error.real),
            budget,
            stage,
        )
    ]
    # In a wide dtype, library functions differ too much in their errors for a limit on the mean.
    if stage.unit > budget.arithmetic.accumulator_unit:
        found += _noisiness(own, samples, is_judged.reshape(-1, width))
    return [excess for excess in found if excess]


def _factor(
    own: np.ndarray,
    samples: list[np.ndarray],
    values: np.ndarray,
    floor: np.ndarray,
    budget: Budget,
    stage: Stage,
) -> Excess | None:
    """The least-squares slope of the error on the true value."""
    values = np.where(np.abs(values) > SAFETY, values, 0.0)  # Rounding may take all the others to 0.
    weight = np.vdot(values, values).real
    if not 0 < weight < np.inf:
        return None
    slopes = np.abs([np.vdot(sample, values) for sample in samples]) / weight
    chance = FACTOR_LIMIT * np.sqrt(np.mean(slopes**2))
    if len(slopes) > 8 and slopes.max() > _OUTLIER * np.median(slopes):
        chance = max(chance, PAST_A_JUMP * GAIN * slopes.max())
    # What a spec states, and what underflows, is in no sample.
    unsampled = np.abs(values * floor).sum() / weight + FACTOR_LIMIT * np.sqrt(floor.max() / weight)
    allowed = np.hypot(SHARED_ROUNDINGS * stage.unit, chance) + budget.drift + unsampled
    if (
        allowed > 4 * SAFETY * stage.unit + budget.drift
    ):  # So ill-conditioned that the samples say too little.
        return None
    return Excess("factor", float(np.vdot(own, values).real / weight), float(allowed))


def _noisiness(own: np.ndarray, samples: list[np.ndarray], is_judged: np.ndarray) -> Iterator[Excess]:
    """Errors that a row shares do not average out. The samples show that, by how much their means vary."""
    squares = [squared(one) for one in (own, *samples)]
    for scale, axis in (("row", 1), ("column", 0), ("tensor", None)):
        counts = np.atleast_1d(is_judged.sum(axis))
        if counts.max() < FEWEST or (axis is not None and counts.size == 1):
            continue
        found, *means = np.array([np.atleast_1d(one.sum(axis)) for one in squares]) / np.maximum(counts, 1)
        allowed = STEADY_LIMIT + CHANCE_LIMIT * np.maximum(np.std(means, 0), counts**-0.5)
        worst = int(np.argmax(np.where(counts >= FEWEST, found / allowed**2, 0)))
        yield Excess(scale, float(np.sqrt(found[worst])), float(allowed[worst]), worst)  # type: ignore[arg-type]
