"""A backend in this process, with the checks that need its tensors rather than the reference."""

import builtins
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from inspect import getmembers, isfunction
from types import MethodType

import numpy as np

from optest._backend.attempt import Attempt, plain_arrays
from optest._backend.base import BackendBase, Kernel
from optest._backend.buffers import POISONS, differing, poisoned, whereabouts
from optest._backend.crossings import crossed, require_intact, sample_of
from optest._backend.messages import FORWARD, Call, Coverage, Fetch, KernelInfo, Reply
from optest._backend.sources import sources_of
from optest._base.errors import Unsupported, UsageError, describe_exception
from optest._base.operands import same_bits
from optest._base.result import DECLINED, DECOY, CheckEnded, Outcome, failure

DEVICE_ERROR = "device error"


class Driver:
    def __init__(self, backend: BackendBase) -> None:
        self.backend = backend
        self._intact: list[np.dtype] = []  # Those that have been to the device and back.
        self._has_broken = False
        try:
            if not backend._is_set_up:
                backend.setup()
                backend._is_set_up = True
            self._environment = {str(key): str(value) for key, value in backend.environment().items()}
        except Unsupported as error:
            raise UsageError(f"backend {backend.name} cannot run here: {error}") from None
        except (Exception, SystemExit) as error:
            raise UsageError(f"backend {backend.name} cannot start: {describe_exception(error)}") from error

    @cached_property
    def coverage(self) -> Coverage:
        backend = self.backend
        kernels = {key: _info(kernel) for key, kernel in backend._registered.items()}
        defaults = {name: MethodType(one, backend) for name, one in getmembers(BackendBase, isfunction)}
        own = {name for name, default in defaults.items() if getattr(backend, name) != default}
        name, workers = str(backend.name), backend._max_workers
        return Coverage(name, self._environment, backend._specs, workers, kernels, own, sources_of(backend))

    def close(self) -> None:
        pass

    def shut_down(self) -> list[str]:
        return []

    def submit(self, call: Call) -> Fetch:
        return partial(self.run, call)

    def run(self, call: Call) -> Reply:
        if self._has_broken and self._device_error():  # Only a child process can be replaced.
            raise CheckEnded(Outcome("not_run", message="an earlier call broke the device for this process"))
        try:
            with np.errstate(all="ignore"):
                return self._run(call)
        except (Exception, SystemExit) as error:
            raise self._ending(call, error) from None

    def _run(self, call: Call) -> Reply:
        for array in plain_arrays(call.inputs).values():
            if array.dtype not in self._intact:
                require_intact(self.backend, sample_of(array.dtype))
                self._intact.append(array.dtype)
        if call.procedure:
            return call.procedure(self.backend, call)
        if call.raises:
            return self._bad_call(call)
        seed = call.seed and call.more_seeds.stop + call.seed
        earlier = call.decoy and self._attempt(replace(call.decoy, seed=seed))[0]
        attempt, is_whole = self._attempt(call)
        reply = attempt.reply
        if earlier:
            reply.flaws += earlier.overwritten_results("a later call")
            earlier.reply.is_decoy, earlier.reply.occasion = True, DECOY
            reply.further.append(earlier.reply)
        if is_whole and call.repeat:
            self._repeat(attempt)
        if is_whole:
            reply.more = list(self._with_more_seeds(call, reply))
        return reply

    def _attempt(self, call: Call, poison: int = POISONS[0]) -> tuple[Attempt, bool]:
        """Also whether it got to its end. If not, what it answered before is still there to be judged."""
        attempt = Attempt(self.backend, call, poison)
        try:
            return attempt.run(), True
        except (Exception, SystemExit) as error:
            ended = self._ending(call, error)
        if ended.outcome.symptom == DEVICE_ERROR:
            raise ended
        attempt.reply.flaws.append(ended.outcome)
        return attempt, False

    def _bad_call(self, call: Call) -> Reply:
        try:
            return Attempt(self.backend, call, POISONS[0]).run().reply
        except (Exception, SystemExit) as error:
            is_ours = isinstance(error, CheckEnded | Unsupported)
            if is_ours or not isinstance(error, self._refusals(call)) or self._device_error():
                raise
        return Reply(was_refused=True)

    def _ending(self, call: Call, error: BaseException) -> CheckEnded:
        if isinstance(error, CheckEnded) and error.outcome.symptom == DEVICE_ERROR:
            return error
        if lasting := self._device_error():
            self._has_broken = True
            cause = error.outcome.message if isinstance(error, CheckEnded) else _raised(error)
            return failure(DEVICE_ERROR, f"the call left the device unusable ({lasting}): {cause}")
        if isinstance(error, CheckEnded):
            return error
        if isinstance(error, Unsupported):
            return CheckEnded(Outcome("unsupported", DECLINED, str(error) or "the kernel raised Unsupported"))
        message = _raised(error)
        if call.raises:
            due = " or ".join(kind.__name__ for kind in self._refusals(call))
            message = f"{due} is due, but {message}"
        return failure(type(error).__name__, message)

    def _with_more_seeds(self, call: Call, first: Reply) -> Iterator[Reply]:
        for seed in call.more_seeds:
            attempt, is_whole = self._attempt(replace(call, seed=seed))
            first.flaws += attempt.reply.flaws
            if not is_whole:
                return
            yield attempt.reply

    def _repeat(self, first: Attempt) -> None:
        call, forward, reply = first.call, first.kernel, first.reply
        kernel = first.derivative_kernel or forward
        named, any_keyword = forward.parameters.by_keyword, forward.parameters.any_keyword
        is_seeded = call.seed is None or "seed" in named or ("seed" in call.attrs and any_keyword)
        is_promised = is_seeded and forward.options.deterministic and kernel.options.deterministic
        if not (is_promised or kernel.options.out):
            return
        attempt, is_whole = self._attempt(call, POISONS[1])
        second, second.occasion = attempt.reply, "when the call is made again"
        is_same = second.repeats(reply) and all(one.repeats(reply) for one in second.forwards)
        if second.flaws or not is_same:
            reply.further.append(second)
        if is_whole and not is_same:
            once, again = (
                plain_arrays(r.derivatives if call.role.derive else r.outputs) for r in (reply, second)
            )
            for label, array in once.items():
                if label not in again or not same_bits(array, again[label]):
                    was_poisoned = kernel.options.out is True
                    reply.flaws += _difference(label, array, again.get(label), was_poisoned, is_promised)

    def _refusals(self, call: Call) -> tuple[type[BaseException], ...]:
        rejects = self.backend._registered[call.signature.op, FORWARD.name].options.rejects
        return tuple(getattr(builtins, name) for name in call.raises) if rejects == "exact" else rejects or ()

    def _device_error(self) -> str | None:
        """What a device still raises after a call has ended. On CUDA, a bad index does that for good."""
        try:
            self.backend.synchronize()
            for dtype in self._intact[:1]:  # Some libraries wait for arrays, and may have none to wait for.
                crossed(self.backend, sample_of(dtype))
        except Exception as error:
            return type(error).__name__
        return None


def _raised(error: BaseException) -> str:
    return f"the kernel raised {describe_exception(error)}"


def _info(kernel: Kernel) -> KernelInfo:
    # A framework's exception classes stay here: unpickling one would import the framework.
    options = kernel.options
    if isinstance(options.rejects, tuple):
        options = replace(options, rejects="exact" if options.rejects else None)
    return KernelInfo(options, kernel.parameters)


def _difference(
    label: str, once: np.ndarray, again: np.ndarray | None, was_poisoned: bool, is_promised: bool
) -> list[Outcome]:
    if again is None or (once.shape, once.dtype) != (again.shape, again.dtype):
        return [
            Outcome("fail", "not repeatable", f"the same call gave {label} another shape or dtype", label)
        ]
    if was_poisoned:
        first, second = (poisoned(1, once.dtype, poison).reshape(()) for poison in POISONS)
        unwritten = ~differing(once, first) & ~differing(again, second)
        if unwritten.any():
            message = f"the kernel left {label} unwritten: {whereabouts(unwritten)}"
            return [Outcome("fail", "unwritten", message, label)]
    changed = differing(once, again) & ((once == once) | (again == again))
    if not (is_promised and changed.any()):
        return []
    at = tuple(np.argwhere(changed)[0])
    cause = "it reads `out` or memory beside its inputs, or it" if was_poisoned else "it"
    seen = f"the same call gave another {label}: {whereabouts(changed)}, {once[at]} and then {again[at]}"
    advice = f"{cause} is not deterministic (if by design, say deterministic=False)"
    return [Outcome("fail", "not repeatable", f"{seen}; {advice}", label)]
