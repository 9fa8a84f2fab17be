"""`check_grad`: that of each step, and then of the whole for the test's own cotangents."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from optest._base.dtypes import is_float
from optest._base.errors import Unsupported, UsageError
from optest._base.operands import arrays_of
from optest._cases.case import generator
from optest.paddle._comparison import (
    Tolerance,
    hold_own_value,
    hold_to_budget,
    hold_to_tolerance,
    in_shape_of,
)
from optest.paddle._declaration import as_array
from optest.paddle._steps import Step
from optest.paddle._tensor import Tensor, gradients, path_between
from optest.paddle._trial import Trial

__tracebackhide__ = True


class Gradients:
    def __init__(self, trial: Trial, inputs: Sequence[str], outputs: Sequence[str], frozen: Any) -> None:
        """Checks those of the named inputs, through the named outputs."""
        self.trial, declared = trial, trial.declared
        self.results = declared.run(trial.on, dict.fromkeys(map(declared.spelling_of, outputs)))
        trial.on.unchecked.clear()  # That was of the outputs.
        self.needs = _picked(declared.inputs, declared.input_labels(inputs))
        self.through = _picked(self.results, declared.output_labels(outputs, self.results))
        if unfit := [label for label, one in (self.needs | self.through).items() if not is_float(one.dtype)]:
            raise Unsupported(f"{unfit[0]} is not floating, and so has no gradient")
        nodes, on_the_way = path_between(self.needs.values(), self.through.values())
        if missed := [label for label, one in self.needs.items() if one not in on_the_way]:
            raise Unsupported(f"the catalogue has no gradient of {missed[0]} in {declared.op_type}")
        steps = [node for node in nodes if isinstance(node, Step)]
        # Paddle differentiates by every input but those of no_grad_set, where tests also put stray names.
        thawed = [name for name in declared.inputs if name not in (frozen or ()) and declared.is_paddles]
        tracked = arrays_of({name: declared.inputs[name] for name in thawed}) | self.needs
        self.tracked = {label: one for label, one in tracked.items() if is_float(one.dtype)}
        _, behind = path_between(self.tracked.values(), self.through.values())
        for step in steps:
            step.check_gradient(on_the_way, behind)
        # Whether they depend on which of the right answers a kernel gives.
        self.is_free = any(step.spec.canonical or (step.spec.random and trial.has_operator) for step in steps)
        if trial.has_operator and not self.is_free:
            rng = generator(0, declared.op_type, "cotangent")
            shapes = [one.shape for one in self.through.values()]
            self.hold([rng.choice((-1, 1), shape) * rng.uniform(0.5, 1.5, shape) for shape in shapes])

    def hold(
        self, cotangents: Any = None, own: Any = None, tolerance: Tolerance | None = None
    ) -> list[np.ndarray]:
        """Returns them. Without cotangents they are Paddle's: of the mean of the outputs' means."""
        if self.is_free and own is not None:
            raise Unsupported("user_defined_grads depend on which of the right answers a kernel gives")
        if cotangents is None:
            share = 1 / len(self.through)
            cotangents = [
                np.full(one.shape, share / max(one.values.size, 1)) for one in self.through.values()
            ]
        given = _shaped(self.through, cotangents, "user_defined_grad_outputs")
        dout = {label: array.astype(self.through[label].dtype) for label, array in given.items()}
        found = gradients(list(self.needs.values()), {self.through[label]: dout[label] for label in dout})
        due, trial = dict(zip(self.needs, found, strict=True)), self.trial
        stated = {} if own is None else _shaped(self.needs, own, "user_defined_grads")
        got = {label: tensor.values for label, tensor in due.items()}
        if self.is_free:
            return list(got.values())
        if trial.has_operator:
            got = trial.operate(self.results, dout, list(self.needs), list(self.tracked))
        for label, tensor in due.items():
            dtype, subject = self.needs[label].dtype, f"the gradient of {label}"
            title = f"{trial.name}: {subject}" + (f" in {trial.operator}" if trial.has_operator else "")
            got[label] = in_shape_of(tensor, title, got[label])
            hold_to_budget(title, got[label], tensor, dtype)
            if label in stated:
                whose = f"{subject} in user_defined_grads (the kernel agrees with the reference)"
                hold_own_value(whose, stated[label], tensor, dtype)
            if tolerance:
                hold_to_tolerance(title, got[label], stated.get(label), tensor, dtype, tolerance)
        return list(got.values())


def _picked(operands: Mapping[str, Any], labels: Sequence[str]) -> dict[str, Tensor]:
    tensors = arrays_of(operands)
    return {label: tensors[label] for label in labels}


def _shaped(tensors: Mapping[str, Tensor], arrays: Any, name: str) -> dict[str, np.ndarray]:
    """A test's array for each of the tensors. Paddle passes over any further ones."""
    arrays = list(arrays) if isinstance(arrays, list | tuple) else [arrays]
    if len(arrays) < len(tensors):
        raise UsageError(f"{name} has {len(arrays)} arrays, for {', '.join(tensors)}")
    pairs = zip(tensors.items(), map(as_array, arrays), strict=False)
    return {label: in_shape_of(tensor, f"{name}, for {label},", array) for (label, tensor), array in pairs}
