"""The standard sets of ops of PyTorch and ONNX, in terms of the built-in specs."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from optest._backend.gradient import GRADIENT
from optest._backend.messages import FORWARD, Role
from optest._backend.target import Target


@dataclass(frozen=True)
class ForeignOp:
    name: str
    specs: tuple[str, ...] = ()  # It takes all of them to stand for it.
    role: Role = FORWARD
    has_kernel: bool = True  # Not so for an op that only reads a shape, allocates or steers a graph.

    @property
    def counterpart(self) -> str:
        if not self.specs:
            return "no spec" if self.has_kernel else "computes nothing"
        return ("gradient of " if self.role is GRADIENT else "") + ", ".join(self.specs)

    def lacking_in(self, target: Target) -> list[str]:
        return [op for op in self.specs if not (target.kernel(op) and target.kernel(op, self.role))]


@dataclass(frozen=True)
class OpSet:
    title: str
    ops: tuple[ForeignOp, ...]

    @property
    def specified(self) -> list[ForeignOp]:
        return [op for op in self.ops if op.specs]

    @property
    def summary(self) -> str:
        idle = sum(not op.has_kernel for op in self.ops)
        return f"{len(self.specified)} of {len(self.ops)} ops have a spec, and {idle} more compute nothing"

    def count_in(self, target: Target) -> int:
        return sum(not op.lacking_in(target) for op in self.specified)


@cache
def op_sets() -> dict[str, OpSet]:
    tables = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())
    return {name: _op_set(table) for name, table in tables.items()}


def _op_set(table: dict[str, Any]) -> OpSet:
    ops = [
        *(ForeignOp(name, (name.lower(),)) for name in table["same_name"]),
        *(ForeignOp(name, tuple(specs)) for name, specs in table["renamed"].items()),
        *(ForeignOp(name, tuple(specs), GRADIENT) for name, specs in table["gradients"].items()),
        *(ForeignOp(name, has_kernel=False) for name in table["no_kernel"]),
        *(ForeignOp(name) for name in table["no_spec"]),
    ]
    return OpSet(table["title"], tuple(sorted(ops, key=lambda op: op.name.lower().lstrip("_"))))
