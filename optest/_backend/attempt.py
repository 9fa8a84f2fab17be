"""One pass through an op's kernels, and what it must leave untouched."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from optest._backend.answers import named_outputs, snapshot
from optest._backend.base import BackendBase, Kernel
from optest._backend.buffers import Buffer, same_bits
from optest._backend.messages import FORWARD, Call, Reply
from optest._base.layouts import CONTIGUOUS
from optest._base.operands import (
    RowSparse,
    Saved,
    arrays_of,
    map_arrays,
    map_operands,
    operand_name,
    packed,
)
from optest._base.result import failure


def plain_arrays(operands: Mapping[str, Any]) -> dict[str, np.ndarray]:
    return {label: a.values if isinstance(a, RowSparse) else a for label, a in arrays_of(operands).items()}


def _tensors(buffers: Mapping[str, Any]) -> dict[str, Any]:
    return map_operands(lambda buffer: buffer.tensor, buffers)


class Attempt:
    def __init__(self, backend: BackendBase, call: Call, poison: int, guarded: bool = True) -> None:
        """`guarded` says whether stray writes and broken promises are looked for."""
        self.guarded = guarded
        self.backend, self.call, self.poison = backend, call, poison
        self.kernel = backend._registered[call.signature.op, FORWARD.name]
        self.derivative_kernel = None  # There is none for a forward call, nor under autodiff.
        if call.role.derive:
            self.derivative_kernel = backend._registered.get((call.signature.op, call.role.name))
        self.reply = Reply()
        self._given: list[tuple[str, Buffer, bool]] = []  # With its label, and whether it may be written.
        self._results: list[tuple[dict[str, Any], dict[str, Any]]] = []  # On the device, and as first read.

    def run(self) -> "Attempt":
        call = self.call
        inputs = self.place(call.inputs, self.kernel)
        outputs, state = self.forward(inputs)
        self._settle()
        self.reply.outputs = self._read(outputs)
        if self.kernel.options.in_place:
            self._check_identity(outputs, inputs)
            self.reply.inputs_after = snapshot(self.backend, {name: inputs[name] for name in call.mutated})
        if call.role.derive:
            derivatives = call.role.derive(self, inputs, outputs, state)
            self._settle()
            self.check_results_kept(f"the {call.role.name} kernel")
            self.reply.derivatives = self._read(derivatives)
        return self

    def check_results_kept(self, culprit: str) -> None:
        for results, first_read in self._results if self.guarded else ():
            now = plain_arrays(snapshot(self.backend, results))
            for label, array in plain_arrays(first_read).items():
                if not same_bits(array, now[label]):
                    raise failure(
                        "result overwritten", f"{culprit} overwrote an earlier call's {label}", label
                    )

    def forward(self, inputs: dict[str, Any]) -> tuple[dict[str, Any], Any]:
        call, extras = self.call, {}
        if self.kernel.options.out:
            assert call.blanks is not None
            overwrites = call.signature.overwrites
            blanks = self.blanks(
                {name: b for name, b in call.blanks.items() if name not in overwrites}, self.kernel
            )
            out = {
                name: inputs[overwrites[name]] if name in overwrites else blanks[name] for name in call.blanks
            }
            extras["out"] = packed(out.values())
        returned = self.invoke(self.kernel, list(inputs.values()), extras)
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
        return kernel.function(*arguments, **kernel.parameters.keywords(len(arguments), attrs, extras))

    def place(self, operands: Mapping[str, Any], kernel: Kernel) -> dict[str, Any]:
        def place(name: str, operand: Any) -> Any:
            layout = self.call.layouts.get(name, CONTIGUOUS) if kernel.options.strided else CONTIGUOUS
            return map_arrays(
                lambda a: Buffer(self.backend, a, layout, bool(kernel.options.out), self.poison), operand
            )

        buffers = {name: place(name, operand) for name, operand in operands.items()}
        self._given += [
            (label, b, operand_name(label) in self.call.mutated) for label, b in arrays_of(buffers).items()
        ]
        return _tensors(buffers)

    def blanks(self, blanks: Mapping[str, Any], kernel: Kernel) -> dict[str, Any]:
        zeroed = kernel.options.out == "zeroed"
        buffers = map_operands(lambda blank: Buffer.blank(self.backend, blank, self.poison, zeroed), blanks)
        self._given += [(label, buffer, True) for label, buffer in arrays_of(buffers).items()]
        return _tensors(buffers)

    def _read(self, results: dict[str, Any]) -> dict[str, Any]:
        self._results.append((results, snapshot(self.backend, results)))
        return self._results[-1][1]

    def _settle(self) -> None:
        self.backend.synchronize()
        for label, buffer, writable in self._given if self.guarded and not self.call.raises else ():
            match buffer.damage(writable):
                case True, where:
                    raise failure("overrun", f"the kernel wrote outside {label}: {where}", label)
                case False, where:
                    raise failure("input changed", f"the kernel changed its input {label}: {where}", label)

    def _check_identity(self, outputs: dict[str, Any], inputs: dict[str, Any]) -> None:
        for name, overwritten in self.call.signature.overwrites.items():
            if self.guarded and name in outputs and outputs[name] is not inputs[overwritten]:
                message = f"{name} must be the very object passed as {overwritten}, changed in place"
                raise failure("not in place", message, name)
