"""A backend in this process, with the checks that need its tensors rather than the reference."""

import builtins
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from inspect import getmembers, isfunction
from types import MethodType

import numpy as np

from optest._backend.attempt import Attempt, plain_arrays
from optest._backend.base import BackendBase, Kernel
from optest._backend.buffers import POISONS, differing, poisoned, same_bits, whereabouts
from optest._backend.messages import FORWARD, Call, Coverage, Fetch, KernelInfo, Reply
from optest._base.errors import Unsupported, UsageError, describe_exception
from optest._base.result import CheckEnded, failure, unsupported

DEVICE_ERROR = "device error"


class Driver:
    def __init__(self, backend: BackendBase) -> None:
        self.backend = backend
        try:
            if not backend._is_set_up:
                backend.setup()
                backend._is_set_up = True
        except Unsupported as error:
            raise UsageError(f"backend {backend.name} cannot run here: {error}") from None
        except Exception as error:
            raise UsageError(f"backend {backend.name} cannot start: {describe_exception(error)}") from error

    @cached_property
    def coverage(self) -> Coverage:
        backend = self.backend
        kernels = {key: _info(kernel) for key, kernel in backend._registered.items()}
        environment = {str(key): str(value) for key, value in backend.environment().items()}
        defaults = {name: MethodType(one, backend) for name, one in getmembers(BackendBase, isfunction)}
        own = {name for name, default in defaults.items() if getattr(backend, name) != default}
        return Coverage(str(backend.name), environment, backend._specs, backend._max_workers, kernels, own)

    def close(self) -> None:
        pass

    def submit(self, call: Call) -> Fetch:
        return partial(self.run, call)

    def run(self, call: Call) -> Reply:
        try:
            with np.errstate(all="ignore"):
                return self._run(call)
        except CheckEnded:
            raise
        except Unsupported as error:
            raise unsupported(str(error) or "the kernel raised Unsupported") from None
        except (Exception, SystemExit) as error:
            if call.raises and isinstance(error, self._refusals(call)):
                return Reply(was_refused=True)
            symptom = type(error).__name__ if self._is_healthy() else DEVICE_ERROR
            message = f"the kernel raised {describe_exception(error)}"
            if call.raises:
                due = " or ".join(kind.__name__ for kind in self._refusals(call))
                message = f"{due} is due, but {message}"
            raise failure(symptom, message) from error

    def _run(self, call: Call) -> Reply:
        if call.procedure:
            return call.procedure(self.backend, call)
        earlier = None
        if call.decoy is not None:
            # Whatever is wrong with this call will show again in the next, on the case's own data.
            with suppress(Exception):
                seed = call.seed and call.more_seeds.stop + call.seed
                earlier = Attempt(self.backend, replace(call, inputs=call.decoy, seed=seed), POISONS[0]).run()
        attempt = Attempt(self.backend, call, POISONS[0]).run()
        if earlier:
            earlier.check_results_kept("a later call")
        if call.repeat:
            self._repeat(attempt)
        others = (Attempt(self.backend, replace(call, seed=seed), POISONS[0]) for seed in call.more_seeds)
        attempt.reply.more = [Reply(other.run().reply.outputs) for other in others]
        return attempt.reply

    def _repeat(self, first: Attempt) -> None:
        call, forward = first.call, first.kernel
        kernel = first.derivative_kernel or forward
        named, any_keyword = forward.parameters.by_keyword, forward.parameters.any_keyword
        is_seeded = call.seed is None or "seed" in named or ("seed" in call.attrs and any_keyword)
        is_promised = is_seeded and forward.options.deterministic and kernel.options.deterministic
        if not (is_promised or kernel.options.out):
            return
        replies = first.reply, Attempt(self.backend, call, POISONS[1]).run().reply
        once, again = (plain_arrays(r.derivatives if call.role.derive else r.outputs) for r in replies)
        for label, array in once.items():
            if label not in again or not same_bits(array, again[label]):
                _explain_difference(label, array, again.get(label), kernel.options.out is True, is_promised)

    def _refusals(self, call: Call) -> tuple[type[BaseException], ...]:
        rejects = self.backend._registered[call.signature.op, FORWARD.name].options.rejects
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
        seen = f"the same call gave another {label}: {whereabouts(changed)}, {once[at]} and then {again[at]}"
        advice = f"{cause} is not deterministic (if by design, say deterministic=False)"
        raise failure("not repeatable", f"{seen}; {advice}", label)
