"""One call of an op with its data, and where such a case may come from."""

import hashlib
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.random.bit_generator import ISeedSequence

from optest._base.dtypes import DIFFERENTIABLE, as_dtype, is_float, optional_among
from optest._base.operands import arrays_of, operand_name
from optest._base.result import Property
from optest._cases.recipe import PLAIN_VALUES, Recipe
from optest._spec.expressions import evaluate
from optest._spec.functions import INPUT_DTYPES
from optest._spec.model import Spec


class _HashedSeed(ISeedSequence):
    """NumPy's own SeedSequence takes longer than drawing a small case does."""

    def __init__(self, text: str) -> None:
        self.text = text

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> np.ndarray:
        digest = hashlib.shake_128(self.text.encode()).digest(n_words * np.dtype(dtype).itemsize)
        return np.frombuffer(digest, dtype)


def generator(seed: int, case_id: str, purpose: str) -> np.random.Generator:
    """Random numbers that depend on nothing else that a run does."""
    source: Any = _HashedSeed(f"{seed} {case_id} {purpose}")  # NumPy's stubs name only its own class.
    return np.random.Generator(np.random.PCG64(source))


def dtype_extras(case_dtype: np.dtype, inputs: dict[str, Any]) -> dict[str, Any]:
    """A spec's functions get widened arrays, and so may have to ask what those stand for."""
    by_name = {operand_name(label): array.dtype for label, array in arrays_of(inputs).items()}
    return {"case_dtype": case_dtype, "input_dtypes": by_name}


class CaseSource(Protocol):
    """What is known of a case before its data is at hand: a GeneratedCase, a StoredCase, or a Case itself."""

    spec: Spec
    id: str
    dtype: str
    properties: dict[str, Property]
    has_gradient: bool  # Whether derivatives are due on it.

    @property
    def recipe(self) -> Recipe | None:
        """None unless it is generated."""

    def load(self) -> "Case": ...


@dataclass(eq=False)
class Case:
    spec: Spec
    id: str
    dtype: str
    seed: int
    inputs: dict[str, Any]  # In the spec's order, as a kernel gets them, but on the host.
    attrs: dict[str, Any]
    _: KW_ONLY
    extents: dict[str, Any]
    layouts: dict[str, str]
    values: str = PLAIN_VALUES
    is_zero_mean: bool = False
    recipe: Recipe | None = None
    properties: dict[str, Property] = field(default_factory=dict)
    has_gradient: bool = True
    is_alone: bool = False  # No other case will show what this one misses, so it is probed more closely.
    is_experiment: bool = False  # Only its verdict is wanted, so a gross error is not measured closely.
    needs: tuple[str, ...] = ()  # The inputs whose gradients are wanted, if not all that have one.
    may_freeze: bool = True  # Whether each subset of those may be asked for too.
    through: tuple[str, ...] = ()  # The outputs that get a cotangent, if not all that have one.
    cotangents: dict[str, Any] | None = None  # By output, if they are not to be drawn.

    def __post_init__(self) -> None:
        self.kernel_seed = None
        if self.spec.random:
            self.kernel_seed = self.attrs.pop("seed", None) or int(self.rng("seed").integers(1, 2**30))
            if "seed" in self.spec.attrs:
                self.attrs["seed"] = self.kernel_seed

    def rng(self, purpose: str) -> np.random.Generator:
        return generator(self.seed, self.id, purpose)

    def load(self) -> "Case":
        return self

    @cached_property
    def extras(self) -> dict[str, Any]:
        """What a spec's functions get if they name it."""
        dtypes = [array.dtype for array in self.arrays.values()]
        return dtype_extras(as_dtype(self.dtype), self.inputs) | {INPUT_DTYPES: dtypes}

    @cached_property
    def arrays(self) -> dict[str, np.ndarray]:
        return arrays_of(self.inputs)

    @cached_property
    def optional_dtypes(self) -> set[str]:
        """Those of its inputs, attrs and outputs that a backend must have named."""
        outputs = [as_dtype(one.dtype) for one in self.spec.outputs.values() if isinstance(one.dtype, str)]
        return optional_among([*(one.dtype for one in self.arrays.values()), *self.attrs.values(), *outputs])

    @cached_property
    def is_finite(self) -> bool:
        with np.errstate(all="ignore"):
            return all(np.isfinite(array).all() for array in self.arrays.values() if is_float(array.dtype))

    @cached_property
    def mutated(self) -> tuple[str, ...]:
        """The inputs that the op may change."""
        scope = self.extents | self.attrs | self.inputs
        return tuple(
            name
            for name, declared in self.spec.inputs.items()
            if self.inputs[name] is not None
            and (name in self.spec.overwrites.values() or evaluate(declared.mutates, scope))
        )

    @cached_property
    def differentiable(self) -> tuple[str, ...]:
        arrays = {name: arrays_of({name: self.inputs[name]}).values() for name in self.spec.grad_inputs}
        dtypes = {name: {array.dtype.name for array in own} for name, own in arrays.items()}
        return tuple(name for name, own in dtypes.items() if own and own <= DIFFERENTIABLE)
