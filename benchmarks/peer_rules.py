"""The default rules of two other harnesses, applied to corpus kernels. docs/audit.md states the method.

A rule says whether a kernel passes one check of one case.
"""

import sys
from collections.abc import Callable
from typing import Any
from unittest.mock import patch

import numpy as np

import optest
from optest._backend.buffers import POISONS, Buffer
from optest._backend.messages import Blank
from optest._base.dtypes import is_float, widen
from optest._base.layouts import CONTIGUOUS
from optest._cases.generated import GeneratedCase
from optest._cases.recipe import COTANGENT
from optest._oracle.expected import Expected
from optest._oracle.objective import objective_of
from optest._oracle.oracle import Oracle

Arrays = dict[str, Any]
EXHAUSTIVE = 128  # Elements, up to which a numeric gradient is taken by every one.
_SAMPLED = 16


class Calls:
    """A corpus kernel on one case, with none of optest's checks around it."""

    def __init__(self, backend: optest.Backend, oracle: Oracle) -> None:
        self.backend, self.oracle, self.case = backend, oracle, oracle.case
        self.inputs = {name: None if a is None else a.copy() for name, a in self.case.inputs.items()}

    def forward(self, inputs: Arrays) -> tuple[np.ndarray, ...]:
        kernel, extras = self.backend._registered[self.case.spec.op, "forward"], {}
        if kernel.options.out:
            due = self.oracle.expected["out"]
            extras["out"] = Buffer.blank(self.backend, Blank(due.shape, due.dtype), POISONS[0], False).tensor
        returned = self._invoke(kernel, inputs, extras)
        returned = extras.get("out", returned)
        return tuple(map(np.asarray, returned if isinstance(returned, tuple) else [returned]))

    def gradient(self, dout: np.ndarray, inputs: Arrays) -> Arrays:
        kernel = self.backend._registered[self.case.spec.op, "gradient"]
        return self._invoke(kernel, {COTANGENT: dout} | inputs, {"outputs": self.forward(inputs)[0]})

    def defined_gradient(self, dout: np.ndarray) -> Arrays | None:
        """Where the gradient is by definition no derivative, a test's author would supply it."""
        function = self.case.spec.grad_reference
        return function and function([widen(dout), *self.oracle.inputs.values()], self.case.attrs)

    def _invoke(self, kernel: Any, operands: Arrays, extras: Arrays) -> Any:
        def placed(name: str, array: Any) -> Any:
            layout = self.case.layouts.get(name, CONTIGUOUS) if kernel.options.strided else CONTIGUOUS
            if array is None or (layout == CONTIGUOUS and not kernel.options.out):
                return array
            return Buffer(self.backend, array, layout, True, POISONS[0]).tensor

        arguments = [placed(name, array) for name, array in operands.items()]
        del arguments[kernel.parameters.places(1, len(arguments), self.case.attrs) :]  # Optional inputs.
        return kernel.function(
            *arguments, **kernel.parameters.keywords(len(arguments), self.case.attrs, extras)
        )


def outputs_pass(calls: Calls, is_close: Callable[[np.ndarray, np.ndarray], bool]) -> bool:
    expected = [calls.oracle.expected[name] for name in calls.case.spec.outputs]
    return all(
        (got.shape, got.dtype) == (due.shape, due.dtype) and is_close(got, _kindest(due, got))
        for got, due in zip(calls.forward(calls.inputs), expected, strict=True)
    )


def _kindest(expected: Expected, got: np.ndarray) -> np.ndarray:
    """The reference in the dtype. Where it allows several answers, the one nearest to the kernel's."""

    def distance(values: np.ndarray) -> np.ndarray:
        is_same = (values == got) | ((values != values) & (got != got))
        return np.where(is_same, 0, np.nan_to_num(abs(values.astype(float) - got.astype(float)), nan=np.inf))

    due = expected.values.astype(expected.dtype)
    for other in (values.astype(expected.dtype) for values in expected.alternatives):
        due = np.where(distance(other) < distance(due), other, due)
    return due if expected.unspecified is None else np.where(expected.unspecified, got, due)


def in_float64(calls: Calls) -> Calls:
    """The same case drawn in float64, where both harnesses check gradients."""
    case, shared = calls.case, calls.oracle.shared
    if "float64" not in shared:
        shared["float64"] = Oracle(GeneratedCase(case.recipe, "float64", case.seed))
    return Calls(calls.backend, shared["float64"])


def has_finite_output(calls: Calls) -> bool:
    """Nobody would ask for a numeric gradient otherwise."""
    return all(np.isfinite(one.oracle.expected["out"].values).all() for one in (calls, in_float64(calls)))


def paddle_passes(calls: Calls, check: str) -> bool:
    """As check_output and check_grad in Paddle's test/legacy_test/op_test.py, at commit 022b7b4."""
    if check == "output":
        return outputs_pass(calls, _paddle_is_close)
    if not has_finite_output(calls):
        return True
    is_half = calls.case.dtype in ("float16", "bfloat16")
    return (not is_half or _paddle_half_gradient(calls)) and _paddle_gradient(in_float64(calls))


def _paddle_is_close(got: np.ndarray, due: np.ndarray) -> bool:
    tolerances = {"float16": (1e-3, 1e-3), "bfloat16": (1e-2, 1e-2), "float64": (1e-5, 0)}
    rtol, atol = tolerances.get(got.dtype.name, (1e-5, 1e-5))
    return np.allclose(got.astype(float), due.astype(float), rtol, atol, equal_nan=True)


def _of_the_mean(output: np.ndarray) -> np.ndarray:
    return np.full(output.shape, 1 / max(output.size, 1)).astype(output.dtype)


def _paddle_gradient(calls: Calls) -> bool:
    output = calls.forward(calls.inputs)[0]
    got = calls.gradient(_of_the_mean(output), calls.inputs)
    defined = calls.defined_gradient(_of_the_mean(output))
    for name in calls.case.differentiable if output.size else ():
        places = np.arange(size := calls.inputs[name].size)
        if size > EXHAUSTIVE and not defined:
            places = np.array([0, size - 1, *calls.case.rng("places").integers(size, size=_SAMPLED - 2)])
        due = defined[name].ravel() if defined else np.array([_slope(calls, name, at) for at in places])
        scale = np.abs(due)
        scale = np.select(
            [scale < 1e-10, scale <= 1e-8, scale <= 1e-6], [1e-3, scale * 1e4, scale * 1e2], scale
        )
        if not (np.abs(got[name].ravel()[places] - due) <= 1e-7 * scale).all():
            return False
    return True


def _slope(calls: Calls, name: str, place: int, step: float = 1e-5) -> float:
    def mean(shift: float) -> float:
        moved = calls.inputs[name].copy()
        moved.flat[place] += shift
        return calls.forward(calls.inputs | {name: moved})[0].mean()

    return (mean(step) - mean(-step)) / (2 * step)


def _paddle_half_gradient(calls: Calls) -> bool:
    """Against the same kernel in float32."""
    singles = {
        n: a.astype(np.float32) if a is not None and is_float(a.dtype) else a for n, a in calls.inputs.items()
    }
    halves, singles = (calls.gradient(_of_the_mean(calls.forward(i)[0]), i) for i in (calls.inputs, singles))
    for name in calls.case.differentiable:
        got, due = halves[name].astype(float), singles[name].astype(float)
        size = np.abs(due)
        allowed = (
            1e-2 + 1e-2 * size if calls.case.dtype == "bfloat16" else 5e-3 * np.where(size < 1e-3, 1, size)
        )
        if not (np.abs(got - due) <= allowed).all():
            return False
    return True


def torch_passes(calls: Calls, check: str) -> bool:
    """torch.testing.assert_close and torch.autograd.gradcheck themselves."""
    if check == "output":
        return outputs_pass(calls, _torch_is_close)
    if not has_finite_output(calls):
        return True
    calls = in_float64(calls)
    dout = objective_of(calls.oracle).cotangents["out"]
    if defined := calls.defined_gradient(dout):
        got = calls.gradient(dout.copy(), calls.inputs)
        return all(_torch_is_close(got[name], due) for name, due in defined.items())
    return _gradcheck(calls, is_fast=max(a.size for a in (dout, *calls.case.arrays.values())) > EXHAUSTIVE)


def _tensor(array: np.ndarray) -> Any:
    import torch

    if array.dtype.name == "bfloat16":
        return torch.from_numpy(array.astype(np.float32)).bfloat16()
    return torch.from_numpy(np.array(array)).clone(memory_format=torch.contiguous_format)


def _torch_is_close(got: np.ndarray, due: np.ndarray) -> bool:
    import torch

    try:
        torch.testing.assert_close(_tensor(got), _tensor(due), equal_nan=True)
    except AssertionError:
        return False
    return True


def _gradcheck(calls: Calls, is_fast: bool) -> bool:
    import torch

    names = calls.case.differentiable

    def arrays(tensors: Any) -> Arrays:
        return calls.inputs | {name: t.detach().numpy() for name, t in zip(names, tensors, strict=True)}

    class Op(torch.autograd.Function):
        @staticmethod
        def forward(context: Any, *tensors: Any) -> Any:
            context.save_for_backward(*tensors)
            return _tensor(calls.forward(arrays(tensors))[0])

        @staticmethod
        def backward(context: Any, dout: Any) -> Any:
            gradients = calls.gradient(dout.detach().contiguous().numpy(), arrays(context.saved_tensors))
            return tuple(_tensor(gradients[name]) for name in names)

    tensors = [_tensor(calls.inputs[name]).requires_grad_() for name in names]
    # To word a failure, the fast mode builds the whole Jacobian, which for long rows takes gigabytes.
    with patch.object(sys.modules["torch.autograd.gradcheck"], "_run_slow_mode_and_get_error", lambda *_: ""):
        return torch.autograd.gradcheck(Op.apply, tensors, raise_exception=False, fast_mode=is_fast)
