"""`optest list`."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from enum import StrEnum
from importlib.metadata import entry_points
from importlib.util import find_spec
from typing import Annotated

import typer

from optest._backend.gradient import GRADIENT
from optest._backend.lookup import builtin_names
from optest._backend.messages import FORWARD
from optest._backend.supervisor import Supervisor
from optest._backend.target import Target
from optest._base.dtypes import FLOATS, in_dtype_order, short_name
from optest._base.errors import UsageError
from optest._base.text import printable
from optest._cli import _options as options
from optest._cli._options import what
from optest._engine.settings import DEFAULT_TIMEOUT
from optest._results.verdict import NO_VERDICT
from optest._spec.catalogue import Catalogue
from optest._spec.model import Spec
from optest._tools.op_sets import ForeignOp, OpSet, op_sets

_QUICK_TO_START = ("numpy", "numba", "cupy")  # A framework takes seconds, so it starts only when named.


class _Library(StrEnum):
    torch = "torch"
    onnx = "onnx"


def command(
    backend: Annotated[list[str], what("Show what these cover.", "B")] = [],
    op: options.Ops = [],
    specs: options.Specs = [],
    coverage: Annotated[
        _Library | None, what("List that library's standard ops instead.", "torch|onnx")
    ] = None,
) -> None:
    """List the ops and the backends, and what each backend covers."""
    with ExitStack() as stack:
        sources = dict.fromkeys(backend or _QUICK_TO_START)
        supervisors = [Supervisor(source, DEFAULT_TIMEOUT) for source in sources]
        for supervisor in supervisors:
            stack.callback(supervisor.close, 0)
        usable, unusable = [], []
        for supervisor in supervisors:
            try:
                supervisor.coverage  # noqa: B018 - waits for start-up
                usable.append(supervisor)
            except UsageError as error:
                unusable.append([supervisor.name, str(error).removeprefix(f"backend {supervisor.name} ")])
        catalogue = Catalogue([*specs, *(path for one in usable for path in one.coverage.specs)])
        targets = [Target(one, catalogue, one.name) for one in usable]
    ops = [catalogue[name] for name in catalogue.matching(op or ["*"])]
    names = [target.name for target in targets]
    if coverage:
        chosen = {spec.op for spec in ops}
        foreign = [one for one in op_sets()[coverage].ops if not op or chosen & set(one.specs)]
        _print_rows([["op", "specs", *names], *(_foreign_row(one, targets) for one in foreign)])
    else:
        _print_rows([["op", "dtypes", "checks", *names], *(_row(spec, targets) for spec in ops)])
    if not op:
        print()
        _print_rows(
            [["set", "in the catalogue", *names], *(_set_row(s, targets) for s in op_sets().values())]
        )
    rows = [[target.source, _summary(target, ops)] for target in targets]
    print()
    _print_rows([["backend", "here"], *rows, *unusable, *(() if backend else _not_started())])
    raise typer.Exit(NO_VERDICT if backend and unusable else 0)


def _not_started() -> Iterator[list[str]]:
    for name in (name for name in builtin_names() if name not in _QUICK_TO_START):
        extra = name.partition("-")[0]
        installed = f"installed; see optest list --backend {name}"
        yield [name, installed if find_spec(extra) else f"not installed: it needs the extra [{extra}]"]
    for point in entry_points(group="optest.backends"):
        package = point.dist.name if point.dist else point.module
        yield [point.name, f"installed by {package}; see optest list --backend {point.name}"]


def _row(spec: Spec, targets: list[Target]) -> list[str]:
    has_check = {"output": spec.cases, "grad": spec.grad_inputs, "error": spec.errors}
    checks = ", ".join(name for name, has in has_check.items() if has)
    return [spec.op, _short(spec.all_dtypes), checks, *(_covered(target, spec) for target in targets)]


def _foreign_row(op: ForeignOp, targets: list[Target]) -> list[str]:
    def cell(lacking: list[str]) -> str:
        return "-" if len(lacking) == len(op.specs) else f"lacks {', '.join(lacking)}" if lacking else "yes"

    return [op.name, op.counterpart, *(cell(op.lacking_in(target)) for target in targets)]


def _set_row(op_set: OpSet, targets: list[Target]) -> list[str]:
    counts = (f"{op_set.count_in(target)} of {len(op_set.specified)}" for target in targets)
    return [op_set.title, op_set.summary, *counts]


def _covered(target: Target, spec: Spec) -> str:
    forward = [dtype for dtype in spec.all_dtypes if not target.gap(spec, dtype, FORWARD)]
    if not forward:
        return "-"
    floating = [dtype for dtype in forward if dtype in FLOATS and spec.grad_inputs]
    backward = [dtype for dtype in floating if not target.gap(spec, dtype, GRADIENT)]
    lack = "" if backward == floating else f", grad in {_short(backward)}" if backward else ", no grad"
    return ("all" if forward == spec.all_dtypes else _short(forward)) + lack


def _summary(target: Target, ops: list[Spec]) -> str:
    differentiable = [spec for spec in ops if spec.grad_inputs]
    covered = [spec for spec in ops if target.kernel(spec.op)]
    gradients = sum(1 for spec in covered if spec.grad_inputs and target.kernel(spec.op, GRADIENT))
    return f"{len(covered)} of {len(ops)} ops, {gradients} of {len(differentiable)} gradients"


def _short(dtypes: Sequence[str]) -> str:
    return " ".join(map(short_name, in_dtype_order(dtypes)))


def _print_rows(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print(printable("  ".join(map(str.ljust, row, widths)).rstrip()))
