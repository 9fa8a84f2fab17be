"""One pass through an op's kernels, and what it must leave untouched."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from optest._backend.answers import named_outputs, snapshot
from optest._backend.base import BackendBase, Kernel
from optest._backend.buffers import Buffer, writable_layout
from optest._backend.crossings import CONVERSION, require_intact
from optest._backend.messages import FORWARD, TANGENT_OF, Call, Reply
from optest._backend.options import DOUT, OUTPUTS
from optest._base.accounts import HARNESS, KERNEL, Charging
from optest._base.errors import Unsupported, describe_exception
from optest._base.layouts import CONTIGUOUS
from optest._base.operands import (
    RowSparse,
    Saved,
    arrays_of,
    map_arrays,
    map_operands,
    operand_name,
    packed,
    same_bits,
)
from optest._base.result import CheckEnded, Outcome, failure


def plain_arrays(operands: Mapping[str, Any]) -> dict[str, np.ndarray]:
    return {label: a.values if isinstance(a, RowSparse) else a for label, a in arrays_of(operands).items()}


class Attempt:
    def __init__(self, backend: BackendBase, call: Call, poison: int, guarded: bool = True) -> None:
        """`guarded` says whether stray writes and broken promises are looked for."""
        self.guarded = guarded
        self.backend, self.call, self.poison = backend, call, poison
        self.kernel = backend._registered[call.signature.op, FORWARD.name]
        self.derivative_kernel = None  # There is none for a forward call, nor under autodiff.
        if call.role.derive:
            self.derivative_kernel = backend._registered.get((call.signature.derivative_op, call.role.name))
        self.destroyed = {*call.destroyed.forward, *(call.destroyed.grad if call.role.derive else ())}
        if DOUT in self.destroyed:
            self.destroyed |= {TANGENT_OF + name for name in call.tangents}
        self.reply = Reply()
        self._given: list[tuple[str, Buffer, bool]] = []  # With its label, and whether it may be written.
        self._results: list[tuple[dict[str, Any], dict[str, Any]]] = []  # On the device, and as first read.

    def run(self) -> "Attempt":
        call = self.call
        inputs = self.place(call.inputs, self.kernel)
        outputs, state = self.forward(inputs)
        self._settle(call.destroyed.forward)
        self.reply.outputs = self._read(outputs)
        if self.kernel.options.in_place:
            self._check_identity(outputs, inputs)
            self.reply.inputs_after = snapshot(self.backend, {name: inputs[name] for name in call.mutated})
        if call.role.derive:
            self.reply.forwards.append(Reply(self.reply.outputs, self.reply.inputs_after))
            with Charging(HARNESS if self.derivative_kernel else KERNEL):  # Autodiff is all the backend's.
                derivatives = call.role.derive(self, inputs, outputs, state)
            self._settle(self.destroyed)
            overwritten = list(self.overwritten_results(f"the {call.role.name} kernel"))
            self.reply.flaws += [] if OUTPUTS in call.destroyed.grad else overwritten
            self.reply.derivatives = self._read(derivatives)
        return self

    def note(self, fault: CheckEnded) -> None:
        """A fault that leaves the rest of the answer to be judged."""
        if not self.guarded:
            raise fault
        self.reply.flaws.append(fault.outcome)

    def overwritten_results(self, culprit: str) -> Iterator[Outcome]:
        """Each is told once."""
        watched, self._results = self._results, []
        for results, first_read in watched if self.guarded else ():
            now = snapshot(self.backend, results)
            arrays = plain_arrays(now)
            for label, array in plain_arrays(first_read).items():
                if not same_bits(array, arrays[label]):
                    message = f"{culprit} overwrote an earlier call's {label}"
                    yield Outcome("fail", "result overwritten", message, label)
            self._results.append((results, now))

    def forward(self, inputs: dict[str, Any]) -> tuple[dict[str, Any], Any]:
        call, extras = self.call, {}
        if self.kernel.options.out:
            assert call.blanks is not None
            overwrites = call.signature.overwrites
            new = {name: blank for name, blank in call.blanks.items() if name not in overwrites}
            tensors = self.blanks(new, self.kernel) | {name: inputs[own] for name, own in overwrites.items()}
            out = {name: tensors[name] for name in call.blanks}
            extras["out"] = packed(out.values())
        arguments = [inputs[name] for name in call.signature.taken(FORWARD, inputs)]
        returned = self.invoke(self.kernel, arguments, extras)
        state = None
        if isinstance(returned, Saved):
            returned, state = returned.outputs, returned.state
        if self.kernel.options.out:
            return out, state
        return {} if call.raises else named_outputs(call.signature, returned), state

    def invoke(self, kernel: Kernel, arguments: list[Any], extras: dict[str, Any]) -> Any:
        attrs, seed = self.call.attrs, self.call.seed
        if seed is not None:
            attrs, extras = attrs | {"seed": seed} if "seed" in attrs else attrs, extras | {"seed": seed}
        attrs = kernel.parameters.respelt(len(arguments), attrs, self.call.signature.aliases)
        keywords = kernel.parameters.keywords(len(arguments), attrs, extras)
        with Charging(KERNEL):
            return kernel.function(*arguments, **keywords)

    def place(self, operands: Mapping[str, Any], kernel: Kernel) -> dict[str, Any]:
        def placed(name: str, operand: Any) -> Any:
            layout = self.call.layouts.get(name, CONTIGUOUS) if kernel.options.strided else CONTIGUOUS

            def buffer(array: np.ndarray) -> Buffer:
                own = writable_layout(layout, array) if name in self.destroyed else layout
                return Buffer(self.backend, array, own, bool(kernel.options.out), self.poison)

            with self._placing(name):
                buffers = map_arrays(buffer, operand)
            return self._watched({name: buffers}, is_writable=name in self.call.mutated)[name]

        return {name: placed(name, operand) for name, operand in operands.items()}

    def blanks(self, blanks: Mapping[str, Any], kernel: Kernel) -> dict[str, Any]:
        zeroed = kernel.options.out == "zeroed"
        with self._placing("out"):
            buffers = map_operands(lambda one: Buffer.blank(self.backend, one, self.poison, zeroed), blanks)
        return self._watched(buffers, is_writable=True)

    @contextmanager
    def _placing(self, name: str) -> Iterator[None]:
        """What is raised here is not the kernel's doing, and so no refusal of a bad call either."""
        try:
            yield
        except Exception as error:
            if isinstance(error, Unsupported) or not self.guarded:
                raise
            message = f"for {name}, to_device() or view() raised {describe_exception(error)}"
            raise failure(CONVERSION, message, name) from error

    def _watched(self, buffers: Mapping[str, Any], is_writable: bool) -> dict[str, Any]:
        """Their tensors. What happens to the buffers is looked at after each kernel."""
        self._given += [(label, buffer, is_writable) for label, buffer in arrays_of(buffers).items()]
        return map_operands(lambda buffer: buffer.tensor, buffers)

    def watch(self, results: dict[str, Any], first_read: dict[str, Any]) -> None:
        self._results.append((results, first_read))

    def _read(self, results: dict[str, Any]) -> dict[str, Any]:
        self.watch(results, first_read := snapshot(self.backend, results))
        return first_read

    def _settle(self, destroyed: Collection[str]) -> None:
        with Charging(KERNEL):
            self.backend.synchronize()
        for label, buffer, writable in self._given if self.guarded and not self.call.raises else ():
            if buffer.refusal:
                self.reply.relaxed.append(buffer.refusal)
            if damage := buffer.damage(writable or operand_name(label) in destroyed):
                require_intact(self.backend, buffer.image)
            match damage:
                case True, where:
                    self.note(failure("overrun", f"the kernel wrote outside {label}: {where}", label))
                case False, where:
                    message = f"the kernel changed its input {label}: {where}"
                    self.note(failure("input changed", message, label))

    def _check_identity(self, outputs: dict[str, Any], inputs: dict[str, Any]) -> None:
        for name, overwritten in self.call.signature.overwrites.items():
            if self.guarded and name in outputs and outputs[name] is not inputs[overwritten]:
                message = f"{name} must be the very object passed as {overwritten}, changed in place"
                self.note(failure("not in place", message, name))
