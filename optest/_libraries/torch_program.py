"""A PyTorch function as the list of ops that it calls.

It is recorded in its inputs' own dtypes, so that `x.dtype` and promotion are as its author sees them. The
values come from replaying the ops in float64, where a cast loses nothing.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from optest._libraries.torch_tensors import aten, defaulting_to_float64, eagerly, wide_dtype, wide_op
from optest._libraries.trees import leaves, mapped

_HOST = torch.device("cpu")
_READS = (torch.Tensor.tolist, torch.Tensor.numpy, torch.Tensor.__array__)  # No op is called for these.
_HALVES = (torch.float16, torch.bfloat16)
_MASKS = (torch.bool, torch.uint8)


class Slot(int):
    """A tensor of the program."""


@dataclass(slots=True)
class Step:
    op: Any
    arguments: list[Any]  # With slots for tensors and wide dtypes for narrow ones, as have the keywords.
    keywords: dict[str, Any]
    operands: list[Slot]
    results: list[Slot | None]
    plan: Any = None  # How it is followed on traced arrays, and what it is broken down into for that.
    parts: "Program | None" = None

    def filled(self, values: Sequence[Any]) -> tuple[list[Any], dict[str, Any]]:
        arguments = [fill(one, values) for one in self.arguments]
        return arguments, {key: fill(one, values) for key, one in self.keywords.items()}

    def run(self, values: list[Any]) -> Any:
        arguments, keywords = self.filled(values)
        returned = wide_op(self.op)(*arguments, **keywords)
        for slot, tensor in zip(self.results, several(returned), strict=False):
            if slot is not None:
                values[slot] = tensor
        return returned


def fill(value: Any, values: Sequence[Any]) -> Any:
    if type(value) is Slot:
        return values[value]
    return [fill(item, values) for item in value] if type(value) is list else value


def several(returned: Any) -> Sequence[Any]:
    return returned if isinstance(returned, list | tuple) else (returned,)


@dataclass
class Program:
    dtypes: list[torch.dtype] = field(default_factory=list)  # By slot. The inputs come first.
    constants: dict[Slot, torch.Tensor] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)
    returned: Any = None
    depends_on_values: bool = False  # Its steps might be others for other inputs of the same shapes.
    has_escaped: bool = False  # Floating values went through Python.
    may_cut_gradient: bool = False

    def starting_values(self, inputs: Sequence[Any], convert: Callable[[Slot, Any], Any]) -> list[Any]:
        values = [*inputs, *[None] * (len(self.dtypes) - len(inputs))]
        writes = self.constants and any(step.op._schema.is_mutable for step in self.steps)
        for slot, constant in self.constants.items():
            values[slot] = convert(slot, constant.clone() if writes else constant)
        return values

    def answer(self, values: Sequence[Any]) -> Any:
        return mapped(lambda one: fill(one, values), self.returned)

    def run(self, inputs: Sequence[torch.Tensor]) -> Any:
        """On wide tensors, which it changes if the function does."""
        values = self.starting_values(inputs, lambda _, constant: constant)
        with defaulting_to_float64():
            for step in self.steps:
                step.run(values)
        return self.answer(values)


def record(function: Callable[..., Any], wide: Sequence[torch.Tensor], dtypes: Sequence[Any]) -> Program:
    """`wide` holds the inputs, which stand for tensors of those dtypes."""
    given = [tensor.to(dtype, copy=True) for tensor, dtype in zip(wide, dtypes, strict=True)]
    recorder = _Recorder(given, wide)
    with eagerly(), torch.inference_mode(False), torch.enable_grad(), _Reader(recorder), recorder:
        returned = function(*given)
    recorder.program.returned = mapped(recorder.noted, returned)
    return recorder.program


class _Recorder(TorchDispatchMode):
    def __init__(self, given: Sequence[torch.Tensor], wide: Sequence[torch.Tensor]) -> None:
        super().__init__()
        self.program, self._inputs = Program(), wide
        self._slots: dict[int, Slot] = {}
        self._tensors: list[torch.Tensor] = []  # On the host, in their own dtypes.
        self._seen: list[torch.Tensor] = []  # So that no id is used again.
        self._wide: list[Any] = []  # Worked out only as far as a step has asked for values.
        self._replayed = 0
        for tensor in given:
            self._add(tensor, tensor)

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # Or PyTorch would take a second to import it.

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        _admit(op, args)
        self.program.may_cut_gradient |= op is aten.detach.default or not torch.is_grad_enabled()
        arguments, keywords = mapped(self.noted, (list(args), kwargs or {}))
        operands = [one for one in leaves((arguments, keywords)) if type(one) is Slot]
        step = Step(op, arguments, keywords, operands, [])
        if self._reads_values(step):
            return self._by_values(step)
        arguments, keywords = step.filled(self._tensors)
        returned = _on_the_host(op, arguments, keywords)
        step.arguments, step.keywords = mapped(_widened, (step.arguments, step.keywords))
        self._finish(step, returned)
        return returned

    def noted(self, value: Any) -> Any:
        if isinstance(value, torch.device):
            return _HOST
        if not isinstance(value, torch.Tensor):
            return value
        if id(value) not in self._slots:  # One of a closure or a module, which must stay as it is.
            own = value.detach().to(_HOST, copy=True)
            self.program.constants[self._add(value, own)] = own.to(wide_dtype(own.dtype), copy=True)
        return self._slots[id(value)]

    def values(self) -> list[Any]:
        """In float64, of every slot so far."""
        program, wide = self.program, self._wide
        program.depends_on_values = True
        for slot in range(len(wide), len(program.dtypes)):
            known = self._inputs[slot] if slot < len(self._inputs) else program.constants.get(Slot(slot))
            wide.append(None if known is None else known.clone())
        with defaulting_to_float64():
            for step in program.steps[self._replayed :]:
                step.run(wide)
        self._replayed = len(program.steps)
        return wide

    def _reads_values(self, step: Step) -> bool:
        if step.op.overloadpacket in (aten.index, aten.index_put, aten.index_put_):
            return any(one is not None and self.program.dtypes[one] in _MASKS for one in step.arguments[1])
        return not {torch.Tag.dynamic_output_shape, torch.Tag.data_dependent_output}.isdisjoint(step.op.tags)

    def _by_values(self, step: Step) -> Any:
        """Masks and counts are those of float64, and stay so under noise, since shapes follow from them."""
        wide, dtypes = self.values(), self.program.dtypes
        floats = [dtypes[slot] for slot in step.operands if dtypes[slot].is_floating_point]

        def pinned(one: Any) -> Any:
            if type(one) is not Slot or dtypes[one].is_floating_point:
                return one
            return one if one == step.operands[0] and step.op._schema.is_mutable else self.noted(wide[one])

        step.arguments, step.keywords = mapped(pinned, (step.arguments, step.keywords))
        step.operands = [one for one in leaves((step.arguments, step.keywords)) if type(one) is Slot]
        if step.op._schema.is_mutable:
            arguments, keywords = step.filled(self._tensors)
            returned = step.op(*arguments, **keywords)
        else:
            found = step.run(self.values())
            self.program.has_escaped |= isinstance(found, float)
            self.program.may_cut_gradient |= isinstance(found, float)
            if not any(isinstance(one, torch.Tensor) and one.is_floating_point() for one in several(found)):
                return found
            returned = mapped(lambda one: one.to(floats[0]) if one.is_floating_point() else one, found)
        self._finish(step, returned)
        return returned

    def _finish(self, step: Step, returned: Any) -> None:
        step.results = [
            self._add(one, one) if isinstance(one, torch.Tensor) else None for one in several(returned)
        ]
        self.program.steps.append(step)

    def _add(self, seen: torch.Tensor, own: torch.Tensor) -> Slot:
        slot = self._slots[id(seen)] = Slot(len(self._tensors))
        self._seen.append(seen)
        self._tensors.append(own)
        self.program.dtypes.append(own.dtype)
        return slot


class _Reader(TorchFunctionMode):
    """For what passes between tensors and Python beneath any op."""

    def __init__(self, recorder: _Recorder) -> None:
        super().__init__()
        self.recorder = recorder

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        recorder, kwargs = self.recorder, kwargs or {}
        if function in _READS:
            with torch.utils._python_dispatch._disable_current_modes():
                slot = recorder.noted(args[0])
                recorder.program.has_escaped |= args[0].is_floating_point()
                return function(recorder.values()[slot].clone(), *args[1:], **kwargs)
        returned = function(*args, **kwargs)
        is_of_numbers = args and isinstance(args[0], float | list | tuple | np.ndarray)
        if is_of_numbers and function in (torch.tensor, torch.as_tensor) and returned.is_floating_point():
            return torch.tensor(args[0], dtype=torch.float64).to(returned.dtype)
        return returned


def _on_the_host(op: Any, arguments: list[Any], keywords: dict[str, Any]) -> Any:
    """The CPU lacks some of the ops that a GPU has in half types. Only the result's form is needed here."""
    try:
        return op(*arguments, **keywords)
    except RuntimeError as error:
        halves = [one.dtype for one in leaves(arguments) if getattr(one, "dtype", None) in _HALVES]
        if "not implemented for" not in str(error) or op._schema.is_mutable or not halves:
            raise
    arguments, keywords = _recast((arguments, keywords), _HALVES, torch.float32)
    return _recast(op(*arguments, **keywords), [torch.float32], halves[0])


def _recast(tree: Any, old: Sequence[torch.dtype], new: torch.dtype) -> Any:
    return mapped(lambda one: one.to(new) if getattr(one, "dtype", None) in old else one, tree)


def _widened(value: Any) -> Any:
    return wide_dtype(value) if isinstance(value, torch.dtype) else value


def _admit(op: Any, arguments: Sequence[Any]) -> None:
    if op is aten.view.dtype and (arguments[0].is_floating_point() or arguments[1].is_floating_point):
        raise ValueError("a view of a float's bits as another dtype has no meaning in float64")
    if torch.Tag.nondeterministic_seeded in op.tags and "attention" not in op.__name__:
        raise ValueError(f"{op} draws random numbers: pass them in as an argument, or switch dropout off")
