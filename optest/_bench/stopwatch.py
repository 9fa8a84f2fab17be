"""Timing one call, on the backend's side of the pipe."""

from collections.abc import Callable, Mapping
from time import perf_counter
from typing import Any

from optest._backend.api import Backend, Kernel
from optest._backend.attempt import Attempt, plain_arrays
from optest._backend.buffers import POISONS
from optest._backend.messages import Call, Reply, Timing

_WARM_UP_SHARE = 0.2
_WARM_UP_CALLS, _FEWEST_SAMPLES, _MOST_SAMPLES = 2, 5, 10_000


def run_timed(backend: Backend, call: Call) -> Reply:
    """Time the gradient if the call has cotangents, and otherwise the forward kernel."""
    attempt = _TimedAttempt(backend, call)
    reply = attempt.run().reply
    results = [call.cotangents, reply.gradients] if call.cotangents else [reply.outputs]
    size = sum(array.nbytes for group in (call.inputs, *results) for array in plain_arrays(group).values())
    _samples(attempt, _WARM_UP_CALLS, _WARM_UP_SHARE * call.time_for)
    return Reply(timing=Timing(_samples(attempt, _FEWEST_SAMPLES, call.time_for), size))


def _samples(attempt: "_TimedAttempt", fewest: int, seconds: float) -> list[float]:
    deadline, samples = perf_counter() + seconds, [attempt.again()]
    while len(samples) < fewest or (perf_counter() < deadline and len(samples) < _MOST_SAMPLES):
        samples.append(attempt.again())
    return samples


class _TimedAttempt(Attempt):
    """An attempt that can be repeated on the tensors that it has already put on the device."""

    def __init__(self, backend: Backend, call: Call) -> None:
        super().__init__(backend, call, POISONS[0], guarded=False)
        self._on_device: dict[tuple[Any, ...], Any] = {}
        self._started = self._ended = 0.0  # Of the last kernel.

    def again(self) -> float:
        self._given.clear()
        inputs = self._place(self.call.inputs, self.kernel)
        gradient = self.backend._gradient.get(self.call.signature.op)
        if self.call.cotangents and not gradient:
            # Autodiff runs the forward kernel itself, so the gradient's time starts where that ends.
            _kept_until_done = self._autodiff(inputs)
            return self._when_idle() - self._ended
        outputs, state = self._forward(inputs)
        if self.call.cotangents and gradient:
            self._backward(gradient, inputs, outputs, state)
        return self._ended - self._started

    def _when_idle(self) -> float:
        self.backend.synchronize()
        return perf_counter()

    def _invoke(self, kernel: Kernel, arguments: list[Any], extras: dict[str, Any]) -> Any:
        self._started = self._when_idle()
        returned = super()._invoke(kernel, arguments, extras)
        self._ended = self._when_idle()
        return returned

    def _place(self, operands: Mapping[str, Any], kernel: Kernel) -> dict[str, Any]:
        if self.call.mutated or operands.keys() != self.call.inputs.keys():
            return super()._place(operands, kernel)  # An op that changes its inputs needs them afresh.
        return self._once("inputs", super()._place, operands, kernel)

    def _cotangents(self, kernel: Kernel) -> tuple[Any, ...]:
        return self._once("cotangents", super()._cotangents, kernel)

    def _blanks(self, blanks: Mapping[str, Any], kernel: Kernel) -> dict[str, Any]:
        if kernel.options.out == "zeroed":
            return super()._blanks(blanks, kernel)
        return self._once("blanks", super()._blanks, blanks, kernel)

    def _once(self, role: str, make: Callable[..., Any], *arguments: Any) -> Any:
        """The last argument is the kernel that the tensors are for."""
        if (key := (role, id(arguments[-1]))) not in self._on_device:
            self._on_device[key] = make(*arguments)
        return self._on_device[key]
