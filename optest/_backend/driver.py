"""A backend in this process, with the checks that need its tensors rather than the reference."""

import builtins
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from optest._backend.api import Backend, Kernel
from optest._backend.attempt import Attempt, plain_arrays
from optest._backend.buffers import POISONS, differing, poisoned, same_bits, whereabouts
from optest._backend.messages import Call, Coverage, KernelInfo, Reply
from optest._backend.tiling import run_tiled
from optest._bench.stopwatch import run_timed
from optest._errors import Unsupported, UsageError, describe_exception
from optest._parameters import Parameters
from optest._result import Decided, failure, unsupported

DEVICE_ERROR = "device error"


def set_up(backend: Backend) -> None:
    if not backend._is_set_up:
        backend.setup()
        backend._is_set_up = True


class Driver:
    def __init__(self, backend: Backend, debug: bool = False) -> None:
        """With `debug`, a kernel's exception is left to reach a debugger."""
        self.backend, self.debug = backend, debug
        try:
            set_up(backend)
        except Unsupported as error:
            raise UsageError(f"backend {backend.name} cannot run here: {error}") from None
        except Exception as error:
            raise UsageError(f"backend {backend.name} cannot start: {describe_exception(error)}") from error

    @cached_property
    def coverage(self) -> Coverage:
        backend = self.backend
        forward = {op: _info(kernel) for op, kernel in backend._forward.items()}
        has_autodiff = getattr(backend.vjp, "__func__", None) is not Backend.vjp
        gradient = {
            op: KernelInfo(info.options, Parameters()) for op, info in forward.items() if has_autodiff
        }
        gradient |= {op: _info(kernel) for op, kernel in backend._gradient.items()}
        environment = {str(key): str(value) for key, value in backend.environment().items()}
        return Coverage(
            str(backend.name), environment, backend._specs, backend._max_workers, forward, gradient
        )

    def close(self) -> None:
        pass

    def submit(self, call: Call) -> Callable[[], Reply]:
        return partial(self.run, call)

    def run(self, call: Call) -> Reply:
        try:
            with np.errstate(all="ignore"):
                return self._run(call)
        except Decided:
            raise
        except Unsupported as error:
            raise unsupported(str(error) or "the kernel raised Unsupported") from None
        except (Exception, SystemExit) as error:
            if call.raises and isinstance(error, self._refusals(call)):
                return Reply()
            if self.debug and not call.raises:
                raise
            symptom = type(error).__name__ if self._is_healthy() else DEVICE_ERROR
            due = (
                f"{' or '.join(kind.__name__ for kind in self._refusals(call))} is due, but "
                if call.raises
                else ""
            )
            raise failure(symptom, f"{due}the kernel raised {describe_exception(error)}") from error

    def _run(self, call: Call) -> Reply:
        if call.tiling:
            return run_tiled(self.backend, call)
        if call.time_for:
            return run_timed(self.backend, call)
        earlier = None
        if call.decoy is not None:
            # Whatever is wrong with this call will show again in the next, on the case's own data.
            with suppress(Exception):
                seed = call.seed and call.more_seeds.stop + call.seed
                earlier = Attempt(self.backend, replace(call, inputs=call.decoy, seed=seed), POISONS[0]).run()
        reply = Attempt(self.backend, call, POISONS[0]).run().reply
        if call.raises:
            raise failure(
                "not refused", f"the kernel accepted a call that must raise {' or '.join(call.raises)}"
            )
        if earlier:
            earlier.check_results_kept("a later call")
        if call.repeat:
            self._repeat(call, reply)
        for seed in call.more_seeds:
            reply.more_outputs.append(
                Attempt(self.backend, replace(call, seed=seed), POISONS[0]).run().reply.outputs
            )
        return reply

    def _repeat(self, call: Call, first: Reply) -> None:
        op, is_gradient = call.signature.op, call.cotangents is not None
        forward = self.backend._forward[op]
        kernel = self.backend._gradient.get(op, forward) if is_gradient else forward
        is_seeded = (
            call.seed is None
            or "seed" in forward.parameters.by_keyword
            or ("seed" in call.attrs and forward.parameters.any_keyword)
        )
        is_promised = is_seeded and forward.options.deterministic and kernel.options.deterministic
        if not (is_promised or kernel.options.out):
            return
        second = Attempt(self.backend, call, POISONS[1]).run().reply
        once, again = (plain_arrays(r.gradients if is_gradient else r.outputs) for r in (first, second))
        for label, array in once.items():
            if label not in again or not same_bits(array, again[label]):
                _explain_difference(label, array, again.get(label), kernel.options.out is True, is_promised)

    def _refusals(self, call: Call) -> tuple[type[BaseException], ...]:
        rejects = self.backend._forward[call.signature.op].options.rejects
        return tuple(getattr(builtins, name) for name in call.raises) if rejects == "exact" else rejects or ()

    def _is_healthy(self) -> bool:
        try:
            self.backend.synchronize()
        except Exception:
            return False
        return True


def _info(kernel: Kernel) -> KernelInfo:
    # A framework's exception classes stay here: unpickling one would import the framework.
    rejects = kernel.options.rejects and "exact"
    return KernelInfo(replace(kernel.options, rejects=rejects or None), kernel.parameters)


def _explain_difference(
    label: str, once: np.ndarray, again: np.ndarray | None, was_poisoned: bool, is_promised: bool
) -> None:
    if again is None or (once.shape, once.dtype) != (again.shape, again.dtype):
        raise failure("not repeatable", f"the same call gave {label} another shape or dtype", label)
    if was_poisoned:
        first, second = (poisoned(1, once.dtype, poison).reshape(()) for poison in POISONS)
        unwritten = ~differing(once, first) & ~differing(again, second)
        if unwritten.any():
            raise failure("unwritten", f"the kernel left {label} unwritten: {whereabouts(unwritten)}", label)
    changed = differing(once, again) & ((once == once) | (again == again))
    if is_promised and changed.any():
        at = tuple(np.argwhere(changed)[0])
        cause = "it reads `out` or memory beside its inputs, or it" if was_poisoned else "it"
        raise failure(
            "not repeatable",
            f"the same call gave another {label}: {whereabouts(changed)}, {once[at]} and then {again[at]}; "
            f"{cause} is not deterministic (if by design, say deterministic=False)",
            label,
        )
