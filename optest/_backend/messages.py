"""What passes between the harness and a backend, in one process or across two."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from optest._backend.options import Destroyed, Options
from optest._backend.sources import Sources
from optest._base.operands import same_operands
from optest._base.parameters import Parameters
from optest._base.result import Outcome


class Signature(NamedTuple):
    """As much of a spec as it takes to call a kernel and read its answer."""

    op: str  # The name under which the forward kernel is registered.
    outputs: tuple[str, ...]
    grad_outputs: tuple[str, ...]
    list_outputs: tuple[str, ...]
    overwrites: dict[str, str]
    aliases: Mapping[str, Sequence[str]] = {}  # Of attrs.
    derivative_op: str = ""  # The name under which the kernel of the call's role is registered, if it is.
    grad_inputs: tuple[str, ...] = ()
    # By the name of a role, the optional inputs at the end that its kernel has no parameter for.
    untaken: Mapping[str, Sequence[str]] = {}

    def taken(self, role: "Role", names: Iterable[str]) -> tuple[str, ...]:
        return tuple(name for name in names if name not in self.untaken.get(role.name, ()))


class Blank(NamedTuple):
    """An output buffer that is yet to be made."""

    shape: tuple[int, ...]
    dtype: np.dtype


class Role(NamedTuple):
    """A kind of kernel that an op may have. Every role but the forward one is a derivative."""

    name: str
    leading: tuple[str, ...] = ()  # What its kernel takes before the inputs.
    autodiff: str | None = None  # The method of a backend that, if overridden, stands in for its kernels.
    # derive(attempt, inputs, outputs, state) runs after the forward kernel, and returns tensors by name.
    derive: Callable[..., dict[str, Any]] | None = None
    title: str = "{}"  # Of each tensor that it returns.


FORWARD = Role("forward")
TANGENT_OF = "the tangent of "  # Before an input's name, among the operands of a call.


class Timing(NamedTuple):
    seconds: list[float]  # Of each call.
    operand_bytes: int


@dataclass
class Call:
    signature: Signature
    inputs: dict[str, Any]
    attrs: dict[str, Any]
    role: Role = FORWARD
    seed: int | None = None
    layouts: dict[str, str] = field(default_factory=dict)
    mutated: tuple[str, ...] = ()
    destroyed: Destroyed = field(default_factory=Destroyed)  # What its kernels may overwrite besides.
    blanks: dict[str, Any] | None = None  # By output, for kernels that fill `out`.
    leading: dict[str, Any] = field(default_factory=dict)  # For a gradient, the cotangents by output.
    tangents: dict[str, Any] = field(default_factory=dict)  # By input. In grad2, the gradients' cotangents.
    needs: tuple[str, ...] = ()
    decoy: "Call | None" = None  # One with other inputs of the same shapes, to run first.
    repeat: bool = False
    more_seeds: range = range(0)
    raises: tuple[str, ...] = ()  # For an error case: the exceptions that the spec names.
    # procedure(backend, call) runs on the backend's side, in place of the guarded calls.
    procedure: Callable[..., "Reply"] | None = None


@dataclass
class Reply:
    outputs: dict[str, Any] = field(default_factory=dict)
    inputs_after: dict[str, Any] = field(default_factory=dict)  # The mutated ones.
    derivatives: dict[str, Any] = field(default_factory=dict)
    # What went wrong around the answer, or in its place: there may then be no outputs or no derivatives.
    flaws: list[Outcome] = field(default_factory=list)
    more: Iterable["Reply"] = ()  # More of the same answer, as with other seeds.
    further: list["Reply"] = field(default_factory=list)  # Of the other calls that were made for the check.
    forwards: list["Reply"] = field(default_factory=list)  # Each answer of the forward kernel on the way.
    occasion: str = ""  # What sets one of those apart, in words.
    symptom_prefix: str = ""  # The same in a word, if its faults are a kind of their own.
    is_decoy: bool = False
    needs: tuple[str, ...] = ()  # The inputs that were given a tangent, if not all.
    relaxed: list[str] = field(default_factory=list)  # What the backend kept from being checked.
    suspects: Mapping[str, np.ndarray] | None = None  # Flat positions in `derivatives` that merit a probe.
    was_refused: bool = False
    timing: Timing | None = None

    def repeats(self, other: "Reply") -> bool:
        """Whether the other holds all of its tensors, bit for bit."""
        keys = "outputs", "inputs_after", "derivatives"
        return all(same_operands(getattr(self, key), getattr(other, key)) for key in keys)


Fetch = Callable[[], Reply]  # It raises CheckEnded where no reply comes, as after a crash.


class KernelInfo(NamedTuple):
    options: Options
    parameters: Parameters
    is_autodiff: bool = False


@dataclass
class Coverage:
    name: str
    environment: dict[str, str]
    specs: list[Path]
    max_workers: int | None
    kernels: dict[tuple[str, str], KernelInfo]  # By op and the name of a role.
    overridden: set[str]  # The methods of a backend that it has its own of.
    sources: Sources


class Executor(Protocol):
    """A backend, wherever it lives."""

    @property
    def coverage(self) -> Coverage: ...

    def submit(self, call: Call) -> Fetch:
        """Calls that are submitted before any reply is fetched travel together, and run in that order."""

    def close(self) -> None: ...

    def shut_down(self) -> list[str]:
        """Close it, and say what went wrong whenever the backend was left to end by itself."""
