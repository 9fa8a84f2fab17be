"""What passes between the harness and a backend, in one process or across two."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from optest._backend.options import Options
from optest._parameters import Parameters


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


class Tiling(NamedTuple):
    """Inputs to repeat along their first axis, to make a huge call of a small one."""

    inputs: tuple[str, ...]
    copies: int


class Timing(NamedTuple):
    seconds: list[float]  # Of each call.
    operand_bytes: int


@dataclass
class Call:
    signature: Signature
    inputs: dict[str, Any]
    attrs: dict[str, Any]
    seed: int | None = None
    layouts: dict[str, str] = field(default_factory=dict)
    mutated: tuple[str, ...] = ()
    blanks: dict[str, Any] | None = None  # By output, for kernels that fill `out`.
    cotangents: dict[str, Any] | None = None  # By output. With them, the gradient kernel runs too.
    needs: tuple[str, ...] = ()
    decoy: dict[str, Any] | None = None  # Other inputs of the same shapes, to run first.
    repeat: bool = False
    tiling: Tiling | None = None
    time_for: float = 0  # Seconds for which to repeat the call, answering with its times alone.
    more_seeds: range = range(0)
    raises: tuple[str, ...] = ()  # For an error case: the exceptions that the spec names.


@dataclass
class Reply:
    outputs: dict[str, Any] = field(default_factory=dict)
    inputs_after: dict[str, Any] = field(default_factory=dict)  # The mutated ones.
    gradients: dict[str, Any] = field(default_factory=dict)
    more_outputs: list[dict[str, Any]] = field(default_factory=list)  # One for each of `more_seeds`.
    timing: Timing | None = None


class KernelInfo(NamedTuple):
    options: Options
    parameters: Parameters


@dataclass
class Coverage:
    name: str
    environment: dict[str, str]
    specs: list[Path]
    max_workers: int | None
    forward: dict[str, KernelInfo]
    gradient: dict[str, KernelInfo]  # With the forward kernel's entry where autodiff stands in.


class Executor(Protocol):
    """A backend, wherever it lives."""

    @property
    def coverage(self) -> Coverage: ...

    def submit(self, call: Call) -> Callable[[], Reply]:
        """Returns what fetches the reply, or raises Decided where the call alone settles the check.

        Calls that are submitted before any reply is fetched travel together, and run in that order.
        """

    def close(self) -> None: ...
