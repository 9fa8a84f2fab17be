"""`optest.OpTest`: the checks as a `unittest` class in Paddle's style."""

import random
import unittest
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, ClassVar

import numpy as np

from optest._api.assertion import as_backend
from optest._backend.api import Backend
from optest._base.errors import Unsupported, UsageError
from optest._base.operands import arrays_of
from optest._pytest.plugin import chosen_backends, note_result
from optest._pytest.touches import Touch, touches
from optest.paddle._comparison import gradient_tolerance, hold_to_tolerance, in_shape_of, output_tolerance
from optest.paddle._gradients import Gradients
from optest.paddle._outputs import check_outputs, outputs_of
from optest.paddle._places import Source, eagerly, sources_at
from optest.paddle._tensor import given
from optest.paddle._trial import Trial

__tracebackhide__ = True
_DEFAULT = "numpy"


class OpTest(unittest.TestCase):
    """Set `op_type`, `inputs`, `attrs` and optionally `outputs`, then call `check_output` and `check_grad`.

    A tolerance that a test states holds beside the budget. Flags such as `check_dygraph` have no effect.
    """

    backend: ClassVar[Backend | str | None] = None
    op_type: str
    inputs: Mapping[str, Any]
    attrs: Mapping[str, Any] = {}
    outputs: Mapping[str, Any] = {}
    dtype: Any = None
    check_prim = check_prim_pir = check_pir_onednn = False  # Tests read these, and pass them on.

    @classmethod
    def setUpClass(cls) -> None:
        """Tests that draw without a seed count on Paddle's."""
        cls.addClassCleanup(np.random.set_state, np.random.get_state())
        cls.addClassCleanup(random.setstate, random.getstate())
        np.random.seed(123)
        random.seed(124)

    def check_output(
        self,
        atol: float | None = None,
        rtol: float | None = None,
        no_check_set: Sequence[str] | None = None,
        *flags: Any,
        **options: Any,
    ) -> None:
        """Against the reference, and against `outputs` but for those in `no_check_set`."""
        tolerance = output_tolerance(atol, rtol, usual_atol=1e-5)
        self._try(self._get_places(), lambda trial: check_outputs(trial, no_check_set or (), tolerance))

    def check_output_with_place(
        self,
        place: Any,
        atol: float | None = None,
        rtol: float | None = None,
        no_check_set: Sequence[str] | None = None,
        *flags: Any,
        **options: Any,
    ) -> None:
        tolerance = output_tolerance(atol, rtol, usual_atol=0)
        self._try([place], lambda trial: check_outputs(trial, no_check_set or (), tolerance))

    def check_output_customized(
        self, checker: Any, custom_place: Any = None, *flags: Any, **options: Any
    ) -> None:
        """Hand the outputs to `checker`."""
        self._hand_over(checker, [custom_place] if custom_place else self._get_places())

    def check_output_with_place_customized(
        self, checker: Any, place: Any, *flags: Any, **options: Any
    ) -> None:
        self._hand_over(checker, [place])

    def check_grad(self, inputs_to_check: Any, output_names: Any, *arguments: Any, **options: Any) -> None:
        """The gradients of the named inputs, through the named outputs."""
        self._try(self._get_places(), _gradient_check(inputs_to_check, output_names, *arguments, **options))

    def check_grad_with_place(
        self, place: Any, inputs_to_check: Any, output_names: Any, *arguments: Any, **options: Any
    ) -> None:
        self._try([place], _gradient_check(inputs_to_check, output_names, *arguments, **options))

    @staticmethod
    def np_dtype_to_base_dtype(input: Any) -> Any:
        return input

    np_dtype_to_fluid_dtype = np_dtype_to_base_dtype

    def is_float16_op(self) -> bool:
        return self._has_dtype("float16")

    def is_bfloat16_op(self) -> bool:
        return self._has_dtype("uint16") or self._has_dtype("bfloat16")

    def _has_dtype(self, name: str) -> bool:
        return self.dtype is not None and np.dtype(self.dtype).name == name

    def _get_places(self) -> list[Any]:
        """The backends under test, which stand where Paddle has devices."""
        return [as_backend(source) for source in self._chosen() or [_DEFAULT]]

    def calc_output(self, place: Any) -> list[Any]:
        return self._calc_output(place)[0]

    def _calc_output(self, place: Any, *flags: Any, **options: Any) -> tuple[list[Any], list[str]]:
        """The outputs, unchecked, and their names as `outputs` spells and orders them."""
        outputs = self._try([place], outputs_of, is_judged=False)[0]
        return list(outputs.values()), list(outputs)

    def _get_gradient(
        self,
        input_to_check: Any,
        place: Any,
        output_names: Any,
        no_grad_set: Any = None,
        user_defined_grad_outputs: Any = None,
        **options: Any,
    ) -> list[np.ndarray]:
        """Checked as by `check_grad`, and then returned."""
        names = _listed(input_to_check), _listed(output_names), no_grad_set
        return self._try([place], lambda trial: Gradients(trial, *names).hold(user_defined_grad_outputs))[0]

    def _assert_is_close(
        self, wanted: Any, got: Any, names: Any, max_relative_error: float, msg_prefix: str, **options: Any
    ) -> None:
        tolerance = gradient_tolerance(max_relative_error)
        for due, array, name in zip(map(given, wanted), got, _listed(names), strict=True):
            title = f"{msg_prefix}: {name}"
            hold_to_tolerance(
                title, in_shape_of(due, title, array), due.values, due, np.dtype("float32"), tolerance
            )

    def _hand_over(self, checker: Any, places: Iterable[Any]) -> None:
        def check(trial: Trial) -> None:
            outputs = list(outputs_of(trial).values())
            if trial.declared.is_paddles:  # Its checkers expect the shortest first.
                outputs = sorted(arrays_of({"": outputs}).values(), key=lambda one: one.shape[:1])
            returned = checker(outputs)
            if isinstance(returned, bool | np.bool) and not returned:
                self.fail(f"{trial.name}: the checker returned False")
            trial.on.unchecked.clear()  # What the spec leaves open, the checker has judged.

        self._try(places, check)

    def _chosen(self) -> list[Source]:
        return [self.backend] if self.backend else list(chosen_backends)

    def _try(self, places: Iterable[Any], check: Callable[[Trial], Any], is_judged: bool = True) -> list[Any]:
        """Each backend has a verdict of its own, and the test passes only if all do."""
        if not hasattr(self, "op_type"):
            raise UsageError(f"{type(self).__name__} must set self.op_type before it checks anything")
        sources = [source for place in places for source in sources_at(place, self._chosen())]
        returned, unchecked = [], [] if sources else ["there is no place to run on"]
        named = (*sources, *(self._chosen() or [_DEFAULT]))
        names = {as_backend(source): source for source in named if isinstance(source, str)}
        for backend in dict.fromkeys(map(as_backend, sources)):
            with eagerly(backend):
                trial, was_checked = Trial(backend, self, is_judged), True
                try:
                    returned.append(check(trial))
                    unchecked += trial.on.unchecked
                    was_checked = not trial.on.unchecked
                except Unsupported as error:
                    unchecked.append(str(error))
                    was_checked = False
                finally:
                    note_result(backend.name, was_checked)
                    touches.append(
                        Touch(backend, names.get(backend), sorted(trial.on.ops), partial(eagerly, backend))
                    )
        if unchecked:
            self.skipTest("; ".join(dict.fromkeys(unchecked)))
        return returned


def _gradient_check(
    inputs: Any,
    outputs: Any,
    no_grad_set: Any = None,
    numeric_grad_delta: Any = None,
    in_place: Any = None,
    max_relative_error: float | None = None,
    user_defined_grads: Any = None,
    user_defined_grad_outputs: Any = None,
    *flags: Any,
    **options: Any,
) -> Callable[[Trial], None]:
    """The parameters stand in Paddle's order."""

    def check(trial: Trial) -> None:
        gradients = Gradients(trial, _listed(inputs), _listed(outputs), no_grad_set)
        if any(
            one is not None for one in (user_defined_grad_outputs, user_defined_grads, max_relative_error)
        ):
            tolerance = None if max_relative_error is None else gradient_tolerance(max_relative_error)
            gradients.hold(user_defined_grad_outputs, user_defined_grads, tolerance)

    return check


def _listed(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
