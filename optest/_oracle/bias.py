"""Results that are rounded in one direction, as when a kernel truncates.

A rounded constant errs in one direction too, but in proportion to the result. Truncation loses half a step of
the dtype wherever in its binade a result lies. So the bias is what no common factor explains.
"""

import numpy as np

from optest._base.dtypes import float_of
from optest._oracle.budget import SAMPLE_STAGES, Budget
from optest._oracle.scales import FACTOR_LIMIT, Excess

FEWEST, _MOST = 100, 32768  # Distinct values; elements that are looked at.
_LEAST_BIAS, _REACH = 0.25, 3  # In steps. An element that is off by more tells nothing of the last rounding.
_BLURRED = 0.4, 1.25  # The mean loss of one or two truncations.
_FIT_LIMIT = 6  # Standard errors.


def bias(got: np.ndarray, wanted: np.ndarray, budget: Budget) -> Excess | None:
    record, chosen = float_of(budget.dtype), slice(None, None, max(got.size // _MOST, 1) | 1)
    values = wanted.reshape(-1)[chosen]
    step = np.ldexp(record.unit, np.frexp(values)[1])
    errors = (got.reshape(-1)[chosen] - values) / step
    is_misrounded = np.abs(errors - (np.rint(values / step) - values / step)) > 0.5
    is_telling = (np.abs(errors) < _REACH) & (errors != 0) & (np.abs(values) >= record.smallest_normal)
    if (is_telling & is_misrounded).sum() < max(int(is_telling.sum()), FEWEST) / 5:
        return None  # Truncation gives the other neighbour half of the time.
    telling = np.flatnonzero(is_telling)[np.unique(values[is_telling], return_index=True)[1]]
    if len(telling) < FEWEST:
        return None
    positions = telling * chosen.step
    values, step, errors = values[telling], step[telling], errors[telling]
    if np.unique(step, return_counts=True)[1].max() > 0.9 * len(step):  # In one binade, any shift looks so.
        return None
    remainders = np.unique(np.round(errors * 64, 3))
    if len(np.unique(np.round(remainders))) < 16 and (remainders % 1).any():
        return None  # A rounded factor may take a few remainders, such as thirds, all one way.
    if not budget.is_all_exact and _is_one_factor(values / step, errors):
        return None
    for direction in (np.sign(values), np.ones_like(values)):
        terms = np.stack([direction, values / step * record.unit], 1)
        if abs(mean := (errors * direction).mean()) < _LEAST_BIAS or np.linalg.matrix_rank(terms) < 2:
            continue
        fit = np.linalg.pinv(terms)
        found, scatter = fit[0] @ errors, np.std(errors - terms @ (fit @ errors))
        if abs(found - mean) > abs(mean) / 2:  # A product with a constant near 1 rounds in such a pattern.
            continue
        allowed = max(_LEAST_BIAS, _FIT_LIMIT * scatter * np.linalg.norm(fit[0]))
        if found * np.sign(mean) <= allowed:
            continue
        is_outward = (direction == np.sign(values)).all()
        is_plain = (np.abs(errors * direction * np.sign(mean) - 0.5) <= 0.5).mean() > 0.99
        # Where other roundings blur it, only the usual truncation counts, if no shared error mimics it.
        # A broadcast view makes a few values, each with its own rounding, into factors of all the rest.
        has_few_factors = "broadcast" in budget.spread.case.layouts.values()
        is_blurred = is_outward and not has_few_factors and _BLURRED[0] < -mean < _BLURRED[1]
        if is_plain or (is_blurred and _chance(budget, positions, direction / step) < _BLURRED[0]):
            return Excess("outward bias" if is_outward else "upward bias", float(found), float(allowed))
    return None


def _is_one_factor(values: np.ndarray, errors: np.ndarray) -> bool:
    """Whether one factor, and then rounding to nearest, gives every result. Both arrays are in steps.

    If a kernel's own factor lies near a power of two, those roundings may all go one way.
    """
    shares, reach = errors / values, (0.5 + 1e-9) / np.abs(values)
    return bool((shares - reach).max() <= (shares + reach).min())


def _chance(budget: Budget, positions: np.ndarray, in_steps: np.ndarray) -> float:
    """How large a mean error sound rounding may leave."""
    samples = budget.stage(SAMPLE_STAGES[-1]).errors
    means = [np.clip(sample.flat[positions] * in_steps, -_REACH, _REACH).mean() for sample in samples]
    return FACTOR_LIMIT * float(np.sqrt(np.mean(np.square(means or [0]))))
