"""How far a backend's slope along a line may lie from the measured one."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from optest._oracle.expected import Comparison
from optest._oracle.lines import Lines, Pointwise
from optest._oracle.scales import Excess
from optest._oracle.slopes import Slopes, refinements
from optest._trace.arithmetic import SAFETY, Arithmetic, share_of_budget

_COMFORTABLE = 0.5
_UNSEEN_SHARED = 4  # Roundings that all of a gradient may share, where its steps are not known.
_ALL_AT_ONCE = 4096  # Pointwise lines cost one reference call together, so this many are as cheap as two.


class Leeway(NamedTuple):
    """What a gradient may be off by that no difference shows. Each array has its input's shape."""

    arithmetic: Arithmetic
    floor: Callable[[str], np.ndarray]  # The size of terms that cancel.
    deviation: Callable[[str], np.ndarray] | None = None  # That of sound kernels' errors.


def compare_slopes(
    lines: Lines,
    guess: Slopes,
    got: np.ndarray,
    leeway: Leeway,
    norms: Any = None,
    excused: Any = False,
) -> Comparison:
    """Refine the lines that the first guess leaves in doubt: the worst few first, to fail quickly.

    Along directions, `norms` holds the norm of the terms that add up to each of `got`.
    """
    wanted = np.where(excused, np.nan, guess.value)
    allowed, share = shares(lines, guess, got, leeway, norms)
    share = np.where(excused, 0.0, np.where(np.isnan(guess.value), np.inf, share))
    doubtful = np.flatnonzero(share > _COMFORTABLE)
    if not doubtful.size:
        return Comparison(got, wanted, allowed, share)
    doubtful = doubtful[np.argsort(np.where(np.isnan(wanted[doubtful]), 0, -share[doubtful]), kind="stable")]
    is_cheap = isinstance(lines, Pointwise) and len(doubtful) <= _ALL_AT_ONCE
    for batch in filter(len, [doubtful] if is_cheap else [doubtful[:2], doubtful[2:]]):
        refined = _refined(lines.only(batch), got[batch], leeway, None if norms is None else norms[batch])
        wanted[batch], allowed[batch], share[batch] = refined.wanted, refined.allowed, refined.share
        if refined.worst > 1:
            # The lines not refined may show the pattern, but may not be named as the worst.
            rest = np.setdiff1d(doubtful, batch)
            capped = np.minimum(share[rest], np.nextafter(refined.worst, 1))
            share[rest] = np.where(np.isnan(wanted[rest]), 0, capped)
            break
    return Comparison(got, wanted, allowed, share)


def _refined(lines: Lines, got: np.ndarray, leeway: Leeway, norms: Any) -> Comparison:
    def is_hopeless(slopes: Slopes) -> bool:
        return bool((shares(lines, slopes, got, leeway, norms)[1] > 1).any())

    for slopes in refinements(lines, is_hopeless):
        comparison = Comparison(got, slopes.value, *shares(lines, slopes, got, leeway, norms))
        if comparison.worst <= _COMFORTABLE:
            break
    return comparison


def shares(
    lines: Lines, slopes: Slopes, got: np.ndarray, leeway: Leeway, norms: Any = None
) -> tuple[np.ndarray, np.ndarray]:
    """The budget of each line, and how much of it `got` uses."""
    rounding, facts = leeway.arithmetic, lines.objective.oracle.facts
    sums = (facts.grad_terms(lines.label), slopes.fan_out)
    unit = rounding.unit + sum(rounding.accumulation(terms, facts.has_random_signs) for terms in sums)
    size = np.abs(slopes.value)
    scale = (
        (size if norms is None else norms) + slopes.scale + slopes.sensitivity + lines.gathered(leeway.floor)
    )
    tiny = rounding.tiny * lines.spread * np.sqrt(np.maximum(slopes.fan_out, 1))
    sampled = lines.gathered(leeway.deviation) if leeway.deviation else 0
    allowed = SAFETY * (unit * scale + sampled + slopes.error + tiny)
    sides = slopes.kink * 0.5
    beyond_kink = got - np.clip(got - slopes.value, -sides, sides) if sides.any() else got
    share = share_of_budget(beyond_kink, slopes.value, allowed, rounding.largest)
    overflows = ~np.isfinite(got) & (size + sides + slopes.scale + allowed >= rounding.largest)
    return allowed + sides, np.where(np.isnan(slopes.value) | overflows, 0.0, share)


def factor_excess(lines: Lines, slopes: Slopes, terms: np.ndarray, leeway: Leeway) -> Excess | None:
    """For one line along a backend's own gradient, whose slope there is the sum of `terms`."""
    rounding, facts, slope = leeway.arithmetic, lines.objective.oracle.facts, terms.sum()
    if not (np.isfinite(slopes.value[0]) and slopes.is_smooth[0]):
        return None
    drift = rounding.accumulation(
        max(facts.grad_terms(lines.label), slopes.fan_out[0]), facts.has_random_signs
    )
    tiny = rounding.tiny * lines.spread * np.sqrt(max(slopes.fan_out[0], 1))
    scale = lines.norm(terms) + lines.gathered(leeway.floor) + slopes.sensitivity
    chance = float((rounding.unit * scale + slopes.error + tiny)[0] / slope)
    # The line follows the gradient's own errors too, so their squares add up.
    allowed = (
        np.hypot(_UNSEEN_SHARED * rounding.unit, SAFETY * chance) + SAFETY * drift + terms.size * chance**2
    )
    return Excess("factor", float(slope / slopes.value[0] - 1), float(allowed)) if allowed < 0.1 else None
