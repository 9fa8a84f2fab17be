"""A spec's function on one case: its answers with nothing lost, and the means to run it again."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from optest._base.dtypes import as_wide, is_float, widen
from optest._base.errors import SpecFault
from optest._base.operands import AnyOf, arrays_of, map_operands, with_arrays
from optest._cases.case import Case
from optest._cases.recipe import PLAIN_VALUES
from optest._oracle.reference import plain
from optest._spec.catalogue import BUILTIN_FOLDER
from optest._spec.functions import Function
from optest._trace.array import Trace, Traced
from optest._trace.run import Followed, OfOperands, follow

_KEEP_PRECISION = "cast with .astype(), which loses nothing here, or stay in float64"


class Rerun:
    def __init__(self, case: Case, source: Function, function: OfOperands, given: Mapping[str, Any]) -> None:
        """`function` calls `source`. `given` holds its operands, in their own dtypes."""
        self.case, self.source, self.function = case, source, function
        self.operands = map_operands(widen, given)
        self.dtypes = {label: array.dtype for label, array in arrays_of(given).items()}

    @cached_property
    def answers(self) -> dict[str, Any]:
        """By name. The casts of an exact op are what it means, and so they stay."""
        if self._is_trusted or self.case.spec.accuracy.exact:
            return self._as_written
        if self.clean and self.clean.trace.lossy_line:
            raise self.source.fault(f"loses precision at {self.clean.trace.lossy_line}: {_KEEP_PRECISION}")
        answers = self._as_written
        if self.clean and self.has_casts:
            pairs = zip(arrays_of(answers).values(), self.clean.answers.values(), strict=True)
            answers = with_arrays(answers, (_with_values(*pair) for pair in pairs))
        if self.is_opaque and self.case.values == PLAIN_VALUES and self._loses_precision():
            raise self.source.fault(f"loses precision, in code that cannot be followed: {_KEEP_PRECISION}")
        return answers

    @cached_property
    def clean(self) -> Followed | None:
        """A trace without noise, if it comes to the function's own answers."""
        return self.follow_cleanly(Trace())

    @property
    def has_casts(self) -> bool:
        return not self._is_trusted and self.clean is not None and self.clean.trace.has_cast

    @property
    def is_opaque(self) -> bool:
        return self.clean is None or self.clean.trace.has_escaped

    def follow_cleanly(self, trace: Trace, taped: Any = ()) -> Followed | None:
        due = arrays_of(
            self._as_written
        )  # First, so that no cache of the function's is filled with traced arrays.
        followed = follow(trace, self.function, self.operands, self.case.attrs, self.dtypes, taped)
        if followed is None or followed.answers.keys() != due.keys():
            return None
        pairs = [(followed.answers[label][0].values, plain(answer)) for label, answer in due.items()]
        if any(own.shape != other.shape for own, other in pairs):
            return None
        return (
            followed if trace.has_cast or self._is_trusted or all(_agree(*pair) for pair in pairs) else None
        )

    def at(self, operands: Mapping[str, Any], attrs: Mapping[str, Any]) -> dict[str, np.ndarray]:
        """The first answers, by label. Raises SpecFault outside the function's domain."""
        if not self.has_casts:
            return {label: plain(one) for label, one in arrays_of(self.call(operands, attrs)).items()}
        if not (followed := follow(Trace(), self.function, operands, attrs, self.dtypes)):
            raise self.source.fault("cannot be followed at these inputs")
        return {label: answers[0].values for label, answers in followed.answers.items()}

    @cached_property
    def _as_written(self) -> dict[str, Any]:
        return self.call(self.operands, self.case.attrs)

    @cached_property
    def _is_trusted(self) -> bool:
        """Tests show that the built-in specs lose nothing, which spares most cases a trace."""
        return BUILTIN_FOLDER in self.source.place.file.parents

    def call(self, operands: Mapping[str, Any], attrs: Mapping[str, Any]) -> dict[str, Any]:
        return dict(self.function(map_operands(widen, operands), attrs))

    def _loses_precision(self) -> bool:
        """Whether its slope is steady over long steps, and is another over one that float32 cannot hold."""
        rng = self.case.rng("precision")
        moves = [rng.uniform(0.5, 1, array.shape) * array for array in arrays_of(self.operands).values()]

        def slopes(step: float) -> np.ndarray:
            def outputs(sign: int) -> np.ndarray:
                pairs = zip(arrays_of(self.operands).values(), moves, strict=True)
                arrays = (one + sign * step * move if is_float(one.dtype) else one for one, move in pairs)
                answers = self.at(with_arrays(self.operands, arrays), self.case.attrs).values()
                return np.concatenate([as_wide(np.ravel(one)) for one in answers] or [np.empty(0)])

            ahead, behind = outputs(1), outputs(-1)
            return np.where(np.abs(ahead - behind) > step / 64 * np.abs(ahead), ahead - behind, 0) / step

        try:
            long, middle, short = map(slopes, (2.0**-8, 2.0**-11, 2.0**-32))
            is_steady = np.abs(long - middle) < np.abs(middle) / 1000
            is_other = np.abs(short - middle) > np.abs(middle) / 20
        except (SpecFault, ValueError):  # A step left the domain, or changed a shape.
            return False
        return bool((is_steady & is_other).sum() > max(is_steady.sum() / 2, 3))


def _agree(traced: np.ndarray, written: np.ndarray) -> bool:
    """But for the order of their sums. Nine in ten are enough, as that may decide all of a few elements."""
    if not is_float(written.dtype):
        return True
    size = np.abs(written).max(initial=0, where=np.isfinite(written))
    return np.isclose(traced, written, 1e-4, 1e-6 * size, equal_nan=True).sum() >= 0.9 * written.size


def _with_values(answer: Any, traced: list[Traced]) -> Any:
    """In the form that the function gave it."""
    if isinstance(answer, AnyOf):
        answers = (_with_values(one, [own]) for one, own in zip(answer.answers, traced, strict=True))
        return AnyOf(*answers, whole=answer.whole)
    values = traced[0].values
    return (
        np.ma.array(values, mask=np.ma.getmask(answer)) if isinstance(answer, np.ma.MaskedArray) else values
    )
