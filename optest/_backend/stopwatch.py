"""Timing one call, on the backend's side of the pipe."""

from collections import Counter
from collections.abc import Callable, Mapping
from time import perf_counter
from typing import Any

from optest._backend.attempt import Attempt, plain_arrays
from optest._backend.base import BackendBase, Kernel
from optest._backend.buffers import POISONS
from optest._backend.messages import Call, Reply, Timing

_WARM_UP_SHARE = 0.2
_WARM_UP_CALLS, _FEWEST_SAMPLES, _MOST_SAMPLES = 2, 5, 10_000


def run_timed(seconds: float, backend: BackendBase, call: Call) -> Reply:
    """A procedure that repeats the kernel of the call's role for so long, and answers with its times.

    With them come the answers of a call before those and a call after, to be judged.
    """
    attempt = _TimedAttempt(backend, call)
    reply = attempt.run().reply
    results = [call.leading, reply.derivatives] if call.role.derive else [reply.outputs]
    size = sum(array.nbytes for group in (call.inputs, *results) for array in plain_arrays(group).values())
    _samples(attempt, _WARM_UP_CALLS, _WARM_UP_SHARE * seconds)
    timing = Timing(_samples(attempt, _FEWEST_SAMPLES, seconds), size)
    last = attempt.once_more()
    reply.timing, last.occasion = timing, "after the timed calls"
    reply.further += [] if last.repeats(reply) else [last]
    return reply


def _samples(attempt: "_TimedAttempt", fewest: int, seconds: float) -> list[float]:
    deadline, samples = perf_counter() + seconds, [attempt.again()]
    while len(samples) < fewest or (perf_counter() < deadline and len(samples) < _MOST_SAMPLES):
        samples.append(attempt.again())
    return samples


class _TimedAttempt(Attempt):
    """An attempt that can be repeated on the tensors that it has already put on the device."""

    def __init__(self, backend: BackendBase, call: Call) -> None:
        super().__init__(backend, call, POISONS[0], guarded=False)
        self._on_device: dict[tuple[Any, ...], Any] = {}
        self._uses: Counter[tuple[Any, ...]] = Counter()  # In this pass: several cotangents share a name.
        self._started = self._ended = 0.0  # Of the last kernel.

    def once_more(self) -> Reply:
        self.reply = Reply()
        self._uses.clear()
        return self.run().reply

    def again(self) -> float:
        self._given.clear()
        self._uses.clear()
        inputs = self.place(self.call.inputs, self.kernel)
        derive = self.call.role.derive
        if derive and not self.derivative_kernel:
            # Autodiff runs the forward kernel itself, so the derivative's time starts where that ends.
            _kept_until_done = derive(self, inputs, {}, None)
            return self._when_idle() - self._ended
        outputs, state = self.forward(inputs)
        if derive:
            derive(self, inputs, outputs, state)
        return self._ended - self._started

    def _when_idle(self) -> float:
        self.backend.synchronize()
        return perf_counter()

    def invoke(self, kernel: Kernel, arguments: list[Any], extras: dict[str, Any]) -> Any:
        self._started = self._when_idle()
        returned = super().invoke(kernel, arguments, extras)
        self._ended = self._when_idle()
        return returned

    def place(self, operands: Mapping[str, Any], kernel: Kernel) -> dict[str, Any]:
        if not operands.keys().isdisjoint({*self.call.mutated, *self.destroyed}):
            return super().place(operands, kernel)  # An op that changes its inputs needs them afresh.
        return self._once(super().place, operands, kernel)

    def blanks(self, blanks: Mapping[str, Any], kernel: Kernel) -> dict[str, Any]:
        if kernel.options.out == "zeroed":
            return super().blanks(blanks, kernel)
        return self._once(super().blanks, blanks, kernel)

    def _once(self, make: Callable[..., Any], operands: Mapping[str, Any], kernel: Kernel) -> Any:
        kind = make.__name__, id(kernel), *operands
        self._uses[kind] += 1
        if (key := (kind, self._uses[kind])) not in self._on_device:
            self._on_device[key] = make(operands, kernel)
        return self._on_device[key]
