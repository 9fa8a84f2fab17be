"""What passes between the harness and a backend, in one process or across two."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from optest._backend.options import Options
from optest._base.parameters import Parameters


class Signature(NamedTuple):
    """As much of a spec as it takes to call a kernel and read its answer."""

    op: str
    outputs: tuple[str, ...]
    grad_outputs: tuple[str, ...]
    list_outputs: tuple[str, ...]
    overwrites: dict[str, str]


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


FORWARD = Role("forward")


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
    blanks: dict[str, Any] | None = None  # By output, for kernels that fill `out`.
    leading: dict[str, Any] = field(default_factory=dict)  # For a gradient, the cotangents by output.
    needs: tuple[str, ...] = ()
    decoy: dict[str, Any] | None = None  # Other inputs of the same shapes, to run first.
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
    more: Iterable["Reply"] = ()  # To the same case again: with other seeds, say, or fewer `needs`.
    suspects: Mapping[str, np.ndarray] | None = None  # Flat positions in `derivatives` that merit a probe.
    was_refused: bool = False
    timing: Timing | None = None


Fetch = Callable[[], Reply]  # It raises CheckEnded where the call alone settles the check.


class KernelInfo(NamedTuple):
    options: Options
    parameters: Parameters


@dataclass
class Coverage:
    name: str
    environment: dict[str, str]
    specs: list[Path]
    max_workers: int | None
    kernels: dict[tuple[str, str], KernelInfo]  # By op and the name of a role.
    overridden: set[str]  # The methods of a backend that it has its own of.


class Executor(Protocol):
    """A backend, wherever it lives."""

    @property
    def coverage(self) -> Coverage: ...

    def submit(self, call: Call) -> Fetch:
        """Calls that are submitted before any reply is fetched travel together, and run in that order."""

    def close(self) -> None: ...
