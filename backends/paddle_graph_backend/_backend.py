"""Each call as a program that is built from shapes and dtypes, and then run."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

import optest
from optest.backends._adapter import Kernel, unsupported_if
from optest.backends._trees import leaves, map_leaves, with_leaves
from optest.backends.paddle_backend import PaddleBackend

# isort: split
import paddle  # After the adapter, which says how to install it.


class GraphBackend(PaddleBackend):
    """Its tensors are eager ones, which are fed to a program and fetched from it."""

    _table_options: ClassVar = {**PaddleBackend._table_options, "strided": False, "in_place": False}
    _gaps = re.compile(
        rf"{PaddleBackend._gaps.pattern}"
        r"|The data type of '\w+' in \w+ must be \[.*?\], but received \w+"
        r"|Check data type error for op: \w+, input: \w+, \S+ \w+"
        r"|op \[\S+\] kernel output args \(0\)"
        r"|can not find kerenl for \[\S+\]"
    )

    def setup(self) -> None:
        super().setup()
        paddle.set_flags({"FLAGS_call_stack_level": 0})  # Or a stack trace comes before each error's cause.

    def vjp(
        self,
        forward: Callable[..., tuple[Any, ...]],
        inputs: Mapping[str, Any],
        cotangents: tuple[Any, ...],
        needs: tuple[str, ...],
    ) -> Any:
        def differentiate(*operands: Any) -> list[Any]:
            declared = dict(zip(inputs, operands, strict=False))
            wanted = [declared[name] for name in needs]
            for x in leaves(wanted):
                x.stop_gradient = False
            outputs = leaves(forward(*declared.values()))
            unsupported_if(all(y.stop_gradient for y in outputs), "no gradient kernel")
            found = paddle.static.gradients(outputs, leaves(wanted), leaves(operands[-1]))
            pairs = zip(leaves(wanted), found, strict=True)
            gradients = [paddle.zeros_like(x) if dx is None else dx for x, dx in pairs]
            return [with_leaves(cotangents, outputs), with_leaves(wanted, gradients)]

        with self._gaps_as_unsupported():
            outputs, gradients = self._run(differentiate, [*inputs.values(), cotangents], is_batched=True)
        return outputs, dict(zip(needs, gradients, strict=True))

    def _staged(self, op: str, kernel: Kernel) -> Kernel:
        def run(*inputs: Any, **attrs: Any) -> Any:
            if not paddle.in_dynamic_mode():  # vjp is building a program of which this is a part.
                return kernel(*inputs, **attrs)
            is_batched = op.startswith("embedding") or not op.endswith("_")  # A parameter has no batch.
            return self._run(lambda *declared: kernel(*declared, **attrs), inputs, is_batched)

        return run

    def _run(self, build: Kernel, operands: Sequence[Any], is_batched: bool) -> Any:
        is_ragged = any(isinstance(operand, optest.Ragged) for operand in operands)
        unsupported_if(is_ragged, "a static graph does not carry sequence lengths")
        feeds: dict[str, np.ndarray] = {}

        def declare(array: np.ndarray) -> Any:
            has_batch = is_batched and not feeds and array.ndim > 1
            name = f"input{len(feeds)}"
            feeds[name] = array
            return paddle.static.data(name, [-1, *array.shape[1:]] if has_batch else array.shape, array.dtype)

        arrays = map_leaves(paddle.Tensor.numpy, operands)
        program = paddle.static.Program()
        paddle.enable_static()
        try:
            with paddle.static.program_guard(program, paddle.static.Program()):
                outputs = build(*map_leaves(declare, arrays))
            executor = paddle.static.Executor(self._place)
            fetched = executor.run(program, feeds, leaves(outputs), scope=paddle.static.Scope())
        finally:
            paddle.disable_static(self._place)
        return with_leaves(outputs, map(self.to_device, fetched))
