"""Words for a wrong tensor: its worst element, where the errors lie and what they look like."""

import math
from typing import Any

import numpy as np

from optest._base.dtypes import FLOATS, as_wide, float_of, is_float, is_storage
from optest._base.result import Outcome
from optest._oracle.expected import Comparison
from optest._oracle.scales import Excess

_MAP_SHAPE = (16, 32)
_BIASES = {"outward bias": ("away from zero", "towards zero"), "upward bias": ("upwards", "downwards")}
_ORDER = (*_BIASES, "factor", "row", "column", "tensor")  # The most telling first.
_SCALED, _FLIPPED, _ZERO = "times the right value", "the sign is flipped", "zero where it should not be"
_SHIFTED, _SHUFFLED = "off by a constant", "the right values in the wrong places"
_CONJUGATE = "the conjugate of the right value, as on the other side of a branch cut"
_TURNED = "the right modulus at another angle, as when a conjugate is forgotten"
_CAUSES = (_SCALED, _FLIPPED, _ZERO, _SHIFTED, _SHUFFLED, _CONJUGATE, _TURNED)


def wrong_values(
    title: str,
    tensor: str,
    comparison: Comparison,
    shape: tuple[int, ...],
    dtype: np.dtype,
    elements: Any = None,
) -> Outcome:
    """`elements` holds the flat positions compared, where that is not all of them."""
    wider = sorted(
        (excess for excess in comparison.wider if excess.share > 1), key=lambda one: _ORDER.index(one.scale)
    )
    if comparison.worst_element <= 1:
        return _wrong_together(title, tensor, comparison, wider, shape)
    share = comparison.share.reshape(-1)
    got, wanted = (np.reshape(values, -1) for values in (comparison.got, comparison.wanted))
    worst, is_wrong = int(share.argmax()), share > 1
    index = np.unravel_index(worst if elements is None else elements[worst], shape)
    at = f"{title} at [{', '.join(map(str, index))}]" if shape else title
    is_whole = share.size == math.prod(shape)
    count = f"{is_wrong.sum():,} of {share.size:,} {'elements' if is_whole else 'elements probed'}"
    outcome = measured(at, tensor, comparison, dtype)
    outcome.message = f"{outcome.message}; {count} wrong"
    place = _place(is_wrong.reshape(shape)) if is_whole else None
    relations = [
        _relation(got, wanted, is_wrong, dtype),
        *(_figures(one) for one in wider if one.scale in _BIASES),
    ]
    outcome.pattern = "; ".join(filter(None, [place, *relations])) or None
    outcome.error_map = _error_map(is_wrong.reshape(shape)) if is_whole else None
    return outcome


def _wrong_together(
    title: str, tensor: str, comparison: Comparison, wider: list[Excess], shape: tuple[int, ...]
) -> Outcome:
    """Where each element alone is within its budget."""
    first, *others = wider
    message = f"{title}, {_extent(first, shape)}: {_figures(first)} ({first.share:.3g} times the budget)"
    also = list(
        dict.fromkeys(_extent(one, shape) for one in others if _extent(one, shape) != _extent(first, shape))
    )
    pattern = "each element alone is within its budget" + (
        f"; it is also wrong {' and '.join(also)}" if also else ""
    )
    return Outcome(
        "fail", "biased" if first.scale in _BIASES else "values", message, tensor, comparison.worst, pattern
    )


def _extent(excess: Excess, shape: tuple[int, ...]) -> str:
    if excess.scale == "row":
        return f"in row [{', '.join(map(str, np.unravel_index(excess.position, shape[:-1])))}]"
    return f"in column {excess.position}" if excess.scale == "column" else "as a whole tensor"


def _figures(excess: Excess) -> str:
    if excess.scale in _BIASES:
        size = f"{abs(excess.found):.2f} of a step {_BIASES[excess.scale][excess.found < 0]}"
        return f"biased by {size}, as when results are truncated and not rounded to nearest"
    if excess.scale == "factor":
        return f"{1 + excess.found:.8g} {_SCALED}, allowed 1 ± {excess.allowed:.2g}"
    return f"its errors are {excess.found:.3g} times those of sound rounding, allowed {excess.allowed:.3g}"


def has_own_cause(outcome: Outcome) -> bool:
    """Whether the words for a failure already say what its errors are, and that is not rounding."""
    return any(words in f"{outcome.message} {outcome.pattern}" for words in _CAUSES)


def measured(subject: str, tensor: str, comparison: Comparison, dtype: np.dtype) -> Outcome:
    worst = int(comparison.share.argmax())
    parts = comparison.got, comparison.wanted, comparison.allowed
    got, wanted, allowed = (np.broadcast_to(part, comparison.share.shape).flat[worst] for part in parts)
    used = comparison.worst_element if math.isfinite(comparison.worst_element) else None
    allowed = allowed if np.isfinite(wanted) else 0
    excess = f" ({used:.3g} times the budget)" if used else ""
    numbers = f"got {_number(got, dtype)}, wanted {_number(wanted, dtype)}, allowed ±{allowed:.2g}"
    message = f"{subject}: {numbers}{excess}"
    return Outcome("fail", "values", message, tensor, used or _in_roundings(comparison, dtype))


def _in_roundings(comparison: Comparison, dtype: np.dtype) -> float | None:
    """A size for errors where none is allowed, so that a waiver can bound those too."""
    got, wanted = (as_wide(values) for values in (comparison.got, comparison.wanted))
    step: Any = 1
    if is_float(dtype):
        step = 2 * float_of(dtype).unit * np.abs(wanted) + float_of(dtype).smallest_normal
    errors = 1 + np.maximum(np.abs(got - wanted) / step, 1)
    is_exact = np.isinf(comparison.share) & (np.asarray(comparison.allowed) == 0)
    worst = float(np.where(is_exact, errors, comparison.share).max())
    return worst if math.isfinite(worst) else None


def _number(value: Any, dtype: np.dtype) -> str:
    if not is_float(dtype):
        return str(value)
    if is_storage(dtype):
        return f"{value:.7g}"
    digits = min(float_of(dtype).info.precision + 3, 17)
    return f"{value:.{digits}g}"


def _place(is_wrong: np.ndarray) -> str | None:
    if is_wrong.mean() > 0.95:
        return "all are wrong" if is_wrong.all() else "nearly all are wrong"
    axes = range(is_wrong.ndim)
    nouns = {is_wrong.ndim - 1: "column" if is_wrong.ndim > 1 else "element", is_wrong.ndim - 2: "row"}
    bands = [_band(is_wrong.any(axis=tuple(set(axes) - {axis})), nouns.get(axis, "slice")) for axis in axes]
    places = [band + ("" if axis in nouns else f" of axis {axis}") for axis, band in enumerate(bands) if band]
    if is_wrong.sum() == 1:
        end = ", the last" if is_wrong.flat[-1] else ", the first" if is_wrong.flat[0] else ""
        return f"one is wrong{end}"
    if flat := None if places or is_wrong.ndim == 1 else _band(is_wrong.reshape(-1), "element"):
        places = [flat]
    return f"wrong only in {' and '.join(reversed(places))}" if places else None


def _band(is_hit: Any, noun: str) -> str | None:
    hits, extent = np.flatnonzero(is_hit), len(is_hit)
    if len(hits) == extent:
        return None
    if hits[-1] - hits[0] + 1 == len(hits):
        some = noun if len(hits) == 1 else f"{len(hits)} {noun}s"
        if hits[0] == 0 or hits[-1] == extent - 1:
            return f"the {'last' if hits[0] else 'first'} {some}"
        return f"{noun} {hits[0]}" if len(hits) == 1 else f"{noun}s {hits[0]} to {hits[-1]}"
    period = int(np.gcd.reduce(np.diff(hits)))
    if period > 1 and len(hits) >= max(3, extent // period * 0.75):
        ending = "th" if period // 10 % 10 == 1 else {1: "st", 2: "nd", 3: "rd"}.get(period % 10, "th")
        return f"every {period}{ending} {noun}, from {hits[0]}"
    return None


def _relation(got: np.ndarray, wanted: np.ndarray, is_wrong: np.ndarray, dtype: np.dtype) -> str | None:
    bad, due = as_wide(got[is_wrong]), as_wide(wanted[is_wrong])
    closeness = 32 * float_of(dtype).unit + 1e-8 if is_float(dtype) and not is_storage(dtype) else 1e-15
    if is_storage(dtype) and is_float(dtype) and (cause := _misrounding(bad, due, dtype)):
        return cause
    for holds, words in [
        (np.isnan(bad), "NaN where a number is due"),
        (np.isnan(due), "a number where NaN is due"),
        (np.isinf(bad) & np.isfinite(due), "infinite where the result is finite"),
        (bad == 0, _ZERO),
        (np.isclose(bad, due.conj(), closeness, 0) & (due.imag != 0), _CONJUGATE),
        (np.isclose(bad, -due, closeness, 0), _FLIPPED),
    ]:
        if holds.all():
            return words
    if len(bad) < 3 or not np.isfinite(bad + due).all():
        return None
    if np.iscomplexobj(due):
        return _complex_relation(bad, due, closeness)
    factor, shift = np.median(bad / due), np.median(bad - due)
    if np.ptp(due) > 0:
        is_scaled = np.abs(bad / due - factor) <= max(closeness * abs(factor), abs(factor - 1) / 100)
        if is_scaled.mean() > 0.9 and np.ptp(bad):
            return f"{factor:.5g} {_SCALED}"
        if np.allclose(bad - due, shift, 0.01, 0):
            return f"{_SHIFTED}, {shift:+.4g}"
        if np.allclose(np.sort(bad), np.sort(due), closeness, 0):
            return _SHUFFLED
        if np.ptp(bad) == 0:
            return f"the constant {bad[0]:.6g}"
    relative = np.abs(bad - due).max() / np.abs(wanted[np.isfinite(wanted)].astype(float)).max()
    for other in sorted(FLOATS.values(), key=lambda record: record.unit):
        if other.is_default and closeness / 2 < other.unit and other.unit / 16 < relative <= 2 * other.unit:
            return f"errors the size of {other.name} rounding"
    if np.abs(bad - due).max() <= closeness / 8 and np.abs(due).max() < 0.1:
        return "small results with errors of one rounding of 1, as when terms of that size cancel"
    return None


def _misrounding(bad: np.ndarray, due: np.ndarray, dtype: np.dtype) -> str | None:
    record = float_of(dtype)
    if (np.abs(due) == record.largest).all():
        return "only at the top of the range and past it, as with the wrong saturation"
    step = 2 * record.unit * np.maximum(np.abs(due), record.smallest_normal)
    if (np.abs(bad - due) <= step).all():
        return "a neighbour of the right value, as after rounding twice or by another rule"
    return None


def _complex_relation(bad: np.ndarray, due: np.ndarray, closeness: float) -> str | None:
    ratios = bad / due
    if not bad.imag.any() and due.imag.any():
        return "the imaginary part is lost"
    if (
        np.isclose(ratios, factor := np.median(ratios.real), abs(factor - 1) / 100 + closeness, 0).mean()
        > 0.9
    ):
        return f"{factor:.5g} {_SCALED}"
    is_turned = np.allclose(np.abs(ratios), 1, 8 * closeness, 0) and np.median(np.abs(ratios - 1)) > 0.1
    return _TURNED if is_turned else None


def _error_map(is_wrong: np.ndarray) -> list[str]:
    cells = is_wrong.reshape(-1, is_wrong.shape[-1] if is_wrong.ndim else 1).astype(float)
    for axis, most in enumerate(_MAP_SHAPE):
        edges = np.linspace(0, cells.shape[axis], min(most, cells.shape[axis]) + 1).astype(int)
        cells = np.add.reduceat(cells, edges[:-1], axis) / np.expand_dims(np.diff(edges), 1 - axis)
    return ["".join(map(str, row)) for row in np.minimum(np.ceil(cells * 9), 9).astype(int)]
