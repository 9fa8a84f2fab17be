"""Paddle's operators by op type, with the names and attrs that its OpTest gives them."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import ml_dtypes
import numpy as np
import paddle
from paddle.base import framework

import optest

_GAPS = re.compile(
    r"There are no kernels which are registered in the \w+ operator"
    r"|Operator \(\w+\) does not have kernel for \{data_type\[[^\]]+\]"
    r"|The kernel (with key \(.*?\) of kernel )?`\w+` is not registered"
    r"|float16 can only be used on [\w /]+ place"
    r"|could not create a primitive descriptor"  # oneDNN's bfloat16, on a CPU without it.
)
_IN_PLACE = {"batch_norm": {"MeanOut": "Mean", "VarianceOut": "Variance"}}


class Operators:
    def __init__(self, device: str) -> None:
        self._device = device

    def __contains__(self, op_type: str) -> bool:
        return framework.OpProtoHolder.instance().has_op_proto(op_type)

    def run(
        self,
        op_type: str,
        inputs: Mapping[str, Any],
        attrs: Mapping[str, Any],
        outputs: Mapping[str, int | None],
        wanted: Sequence[str],
        dout: Mapping[str, np.ndarray] | None,
        tracked: Sequence[str],
    ) -> list[np.ndarray]:
        """The wanted outputs or, given `dout`, the gradients of the wanted ones of the `tracked` inputs.

        `outputs` has the length of each that is a list. An item of a list is named as in `X[0]`.
        """
        # Only the older form of program can name an operator.
        with framework._dygraph_guard(None), paddle.pir_utils.OldIrGuard():
            program = _Program(framework._get_paddle_place(self._device), tracked)
            try:
                with paddle.base.program_guard(program.program, paddle.base.Program()):
                    program.append(op_type, inputs, attrs, outputs)
                    fetches = list(map((program.gradients(dout) if dout else program.made).get, wanted))
                    if any(one is None for one in fetches):
                        raise optest.Unsupported(f"Paddle's {op_type} has no such gradient")
                    return program.run(fetches)
            except (RuntimeError, ValueError) as error:
                if gap := _GAPS.search(str(error)):
                    raise optest.Unsupported(f"Paddle's {op_type} was not checked: {gap[0]}") from error
                # What comes before is the stack that built the program.
                raise type(error)(str(error).rpartition("extract_stack():")[2].strip()) from None


class _Program:
    def __init__(self, place: Any, tracked: Sequence[str]) -> None:
        self.place, self.tracked, self.program = place, tracked, paddle.base.Program()
        self.block = self.program.global_block()
        self.feeds: dict[str, Any] = {}
        self.made: dict[str, Any] = {}  # The outputs, by label.

    def append(
        self,
        op_type: str,
        inputs: Mapping[str, Any],
        attrs: Mapping[str, Any],
        outputs: Mapping[str, int | None],
    ) -> None:
        proto = framework.OpProtoHolder.instance().get_op_proto(op_type)
        given = {_spelt(name, proto.inputs): self._fed(name, operand) for name, operand in inputs.items()}
        # Kernels write to optional outputs without looking, but for an optimiser's, such as MasterParamOut.
        due = {
            one.name: one.name for one in proto.outputs if not (one.dispensable and one.name.endswith("Out"))
        }
        due |= {_spelt(name, proto.outputs): name for name in outputs}
        results = {name: self._outputs(label, outputs.get(label)) for name, label in due.items()}
        for name, source in _IN_PLACE.get(op_type, {}).items():
            results[name] = self.made[due[name]] = given[source]
        own = {_spelt(name, proto.attrs): _attr(value) for name, value in attrs.items() if value is not None}
        self.block.append_op(type=op_type, inputs=given, outputs=results, attrs=own)

    def gradients(self, dout: Mapping[str, np.ndarray]) -> dict[str, Any]:
        ys = [self.made[label] for label in dout]
        dys = [self._fed(f"d{y.name}", dy, y.shape) for y, dy in zip(ys, dout.values(), strict=True)]
        found = paddle.base.backward.gradients(ys, list(map(self.block.var, self.tracked)), dys)
        return dict(zip(self.tracked, found, strict=True))

    def run(self, fetches: list[Any]) -> list[np.ndarray]:
        executor = paddle.base.Executor(self.place)
        got = map(np.asarray, executor.run(self.program, self.feeds, fetches, scope=paddle.base.core.Scope()))
        return [one.view(ml_dtypes.bfloat16) if one.dtype == np.uint16 else one for one in got]

    def _fed(self, label: str, operand: Any, shape: Any = None) -> Any:
        if isinstance(operand, list):
            return [self._fed(f"{label}[{at}]", item) for at, item in enumerate(operand)]
        is_ragged = isinstance(operand, optest.Ragged)
        array = np.array(operand.data if is_ragged else operand, order="C")
        array = array.view(np.uint16) if array.dtype == ml_dtypes.bfloat16 else array
        tensor = self.feeds[label] = paddle.base.core.DenseTensor()
        tensor.set(array, self.place)
        if is_ragged:
            tensor.set_recursive_sequence_lengths([list(operand.lengths)])
        details = {
            "dtype": array.dtype,
            "lod_level": int(is_ragged),
            "stop_gradient": label not in self.tracked,
        }
        return self.block.create_var(name=label, shape=shape or array.shape, **details)

    def _outputs(self, name: str, size: int | None) -> list[Any]:
        labels = [name] if size is None else [f"{name}[{at}]" for at in range(size)]
        self.made |= {label: self.block.create_var(name=f"output {label}") for label in labels}
        return [self.made[label] for label in labels]


def _spelt(name: str, known: Sequence[Any]) -> str:
    names = [one.name for one in known]
    alike = (one for one in names if one.lower().replace("_", "") == name.lower().replace("_", ""))
    return name if name in names else next(alike, name)


def _attr(value: Any) -> Any:
    if isinstance(value, np.dtype):
        return int(
            framework.convert_np_dtype_to_proto_type(np.uint16 if value == ml_dtypes.bfloat16 else value)
        )
    return list(value) if isinstance(value, tuple) else value
