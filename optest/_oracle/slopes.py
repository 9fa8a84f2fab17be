"""Numeric derivatives of the reference, each with its own error. docs/gradients.md has the derivation."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from optest._base.dtypes import is_float
from optest._base.parts import stepped
from optest._oracle.lines import Lines, Point, row_sums
from optest._trace.arithmetic import SAFETY

_STEP = 2.0**-17  # About the cube root of float64's roundoff, where truncation and rounding balance.
_LEAP = 128
_NUDGE = 2.0**-20
_SAMPLE_STAGES = (2, 16)
_UNLUCKY = 1000  # Two samples fall short of the sensitivity by this factor once in a million times.


@dataclass
class Slopes:
    """One entry for each line. `value` is NaN where the reference has no derivative that can be measured."""

    value: np.ndarray
    step: np.ndarray
    scale: np.ndarray  # The norm of the terms that add up to `value`.
    fan_out: np.ndarray
    error: np.ndarray  # Of the measurement itself.
    kink: np.ndarray  # The gap between the slopes on the two sides.
    wobble: np.ndarray  # The part of the error that was seen, between this step and its double.
    sensitivity: np.ndarray

    @property
    def is_smooth(self) -> np.ndarray:
        return self.kink <= 64 * self.error

    def where(self, condition: np.ndarray, other: "Slopes") -> "Slopes":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Slopes(*(np.where(condition, own, others) for own, others in pairs))


def first_guess(lines: Lines) -> Slopes:
    """Two calls a line, with no allowance for curvature or kinks: a gradient that agrees with it is right."""
    return _measure(lines, _steps(lines.scales[-1]), reach=None)


def refinements(lines: Lines, is_hopeless: Callable[[Slopes], bool] = lambda _: False) -> Iterator[Slopes]:
    """Costlier and fairer estimates. Only the last one may fail a gradient."""
    slopes = _best_step(lines)
    yield slopes
    rng, done = lines.objective.case.rng(f"gradient nudges {lines.label}"), 0
    slope = _differences(lines, lines.point, slopes.step)
    for samples in _SAMPLE_STAGES:
        for _ in range(samples - done):
            sample = _sensitivity(lines, slopes.step, slope, rng)
            counts = slopes.is_smooth & np.isfinite(sample)
            slopes.sensitivity = np.where(counts, np.maximum(slopes.sensitivity, sample), slopes.sensitivity)
        done = samples
        yield slopes
        if is_hopeless(replace(slopes, sensitivity=_UNLUCKY * slopes.sensitivity)):
            break
    # A step that spans whole periods or jumps can look smooth. A far shorter one then tells another story.
    shortest, longest = _steps(lines.scales[0]), _steps(lines.scales[-1])
    fine = _measure(lines, np.clip(2.0**-30 * longest, 2.0**-22 * shortest, shortest / 8), reach=True)
    slopes.value = np.where(np.isnan(fine.value) | _disagree(slopes, fine), np.nan, slopes.value)
    yield slopes


def _steps(scales: np.ndarray) -> np.ndarray:
    return np.ldexp(_STEP, np.frexp(scales)[1] - 1)


def _differences(lines: Lines, point: Point, steps: np.ndarray) -> np.ndarray:
    return (lines.walk(point, steps) - lines.walk(point, -steps)) / 2


def _measure(lines: Lines, steps: np.ndarray, reach: Any) -> Slopes:
    """With `reach`, the outputs known to depend on each line, two more calls bound curvature and kinks."""
    objective, careful = lines.objective, reach is not None
    weights, noise = lines.along(objective.weights), lines.along(objective.noise(careful))
    ahead, behind = lines.walk(lines.point, steps), lines.walk(lines.point, -steps)
    slope = (ahead - behind) * 0.5
    terms, moved = weights * slope, slope != 0
    value, zeros = row_sums(terms.real), np.zeros(len(steps))
    kink = truncation = zeros
    if careful:
        centre = lines.along(objective.values)
        far_ahead, far_behind = lines.walk(lines.point, 2 * steps), lines.walk(lines.point, -2 * steps)
        # Outputs a step away may be far larger than at the centre, and their rounding with them.
        noise = noise + objective.roundoff * (np.abs(ahead - centre) + np.abs(behind - centre))
        error = lines.norm(rounding := weights * noise * (moved | reach))
        truncation = row_sums(np.abs(weights * (slope - (far_ahead - far_behind) / 4)))
        bend = 2 * (ahead + behind - 2 * centre) - (far_ahead + far_behind - 2 * centre) / 2
        kink = row_sums(np.abs(weights * bend))
        # What looks like a kink along a complex input is a step that has gone past a branch point.
        of_kink = 0 if np.iscomplexobj(lines.point[lines.label]) else kink / 64
        tolerable = 0.05 * row_sums(np.abs(terms)) + of_kink + SAFETY * row_sums(np.abs(rounding))
        value = np.where((truncation <= tolerable) & np.isfinite(kink), value, np.nan)
        error = error + truncation
    else:
        reached = lines.reach(moved, careful=False)
        error = zeros + lines.norm(weights * noise if reached is True else weights * noise * reached)
    value = np.where(np.isfinite(value), value, np.nan)
    fan_out = zeros + lines.fan_out(moved)
    scale, error, kink, wobble = (part / steps for part in (lines.norm(terms), error, kink, truncation))
    return Slopes(value / steps, steps, scale, fan_out, error, kink, wobble, zeros)


def _best_step(lines: Lines) -> Slopes:
    """Climb from the shortest step for as long as the error falls and the answer stays the same."""
    reach = lines.reach(np.zeros((lines.scales.shape[1], 1), bool), careful=True)
    best = _measure(lines, _steps(lines.scales[0]), reach)
    is_climbing, settled = np.isfinite(best.value), np.full_like(best.value, np.nan)
    for goal in map(_steps, lines.scales[1:]):
        while (is_rising := is_climbing & (best.step < goal)).any():
            # Past the unit scale, a leap could clear a feature such as a period without seeing it.
            steps = np.where(is_rising, np.minimum(goal, np.maximum(_STEP, _LEAP * best.step)), best.step)
            other = _measure(lines, steps, reach)
            # Where the noise is overrated, only a steady slope stops the climb at a sharp feature.
            settled = np.where(best.wobble + best.kink < np.abs(best.value) / 1000, best.value, settled)
            is_climbing &= ~(is_rising & (np.abs(other.value - settled) > np.abs(settled) / 10))
            is_better = SAFETY * other.error + other.kink < SAFETY * best.error + best.kink
            is_climbing &= ~is_rising | (is_better & np.isfinite(other.value) & ~_disagree(best, other))
            best = other.where(is_rising & is_climbing, best)
    return best


def _disagree(first: Slopes, second: Slopes) -> np.ndarray:
    allowed = SAFETY * (first.error + second.error) + first.kink + second.kink
    return np.abs(first.value - second.value) > allowed


def _sensitivity(lines: Lines, steps: np.ndarray, slope: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """How far the slope moves when every input does. Of opposite nudges, one stays clear of any kink."""
    shifts = {
        name: np.nan_to_num(array * rng.uniform(-1.7 * _NUDGE, 1.7 * _NUDGE, array.shape), posinf=0, neginf=0)
        for name, array in lines.point.items()
        if is_float(array.dtype)
    }
    changes = []
    for sign in (1, -1):
        point = {name: stepped(lines.point[name], sign * shift) for name, shift in shifts.items()}
        changes.append(np.abs(_differences(lines, {**lines.point, **point}, steps) - slope))
    return lines.norm(lines.along(lines.objective.weights) * np.fmin(*changes)) / (_NUDGE * steps)
