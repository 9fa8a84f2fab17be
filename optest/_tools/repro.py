"""One case as a script that needs neither the generator nor the reference."""

import base64
import math
import textwrap
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from optest._backend.buffers import can_take
from optest._backend.gradient import GRADIENT
from optest._backend.messages import FORWARD
from optest._base.dtypes import float_of, widen
from optest._base.files import Kind
from optest._base.layouts import CONTIGUOUS, geometry
from optest._base.operands import Ragged, arrays_of, operand_name
from optest._base.result import CheckEnded
from optest._cases.ids import parse_id
from optest._cases.recipe import COTANGENT
from optest._checks.grad import submit_gradient
from optest._engine.evaluation import evaluate
from optest._engine.run import Run
from optest._oracle.budget import Budget
from optest._oracle.defined import defined_gradients
from optest._oracle.expected import Expected
from optest._oracle.gradient import GradientJudge
from optest._oracle.objective import objective_of
from optest._oracle.oracle import Oracle
from optest._oracle.reference import AFTER, trying_spec
from optest._spec.model import ErrorSpec

SCRIPT = Kind("a script that optest repro wrote", (rb"\A# .*, seed -?\d+\. It exits with 0 if",))
_MOST_WRITTEN_OUT = 512  # Elements. Larger arrays are packed.
_MOST_PROBED = 64

_PREAMBLE = '''import base64
import zlib

import ml_dtypes  # Gives NumPy bfloat16, and the 8-bit and 4-bit types.
import numpy as np
from numpy import inf, nan

import optest


def array(dtype, shape, data):
    if isinstance(data, str):
        data = np.frombuffer(zlib.decompress(base64.b64decode(data)), dtype)
    return np.array(data, dtype).reshape(shape)


def view(values, strides, offset, length):
    """The same values, with these strides (in elements) in a larger buffer."""
    base = np.zeros(length, values.dtype)
    steps = [stride * values.itemsize for stride in strides]
    strided = np.ndarray(values.shape, values.dtype, base.view("uint8"), offset * values.itemsize, steps)
    strided[...] = values
    return strided


def expect(name, got, wanted, allowed, largest=inf, at=None):
    """An infinite allowance marks an element with more than one right answer. `at` picks flat positions."""
    if isinstance(got, optest.RowSparse):
        rows, values, got = got.rows, got.values, np.zeros(got.shape, wanted.dtype)
        np.add.at(got, rows, values.astype(wanted.dtype))
    got = got.data if isinstance(got, optest.Ragged) else got
    got = np.asarray(got if at is None else got.flat[at], wanted.dtype)
    if got.shape != wanted.shape:
        raise AssertionError(f"{name} has the shape {got.shape}, wanted {wanted.shape}")
    is_right = (got == wanted) | np.isinf(allowed)
    if wanted.dtype == float:
        is_right |= (np.abs(got - wanted) <= allowed) | (np.isnan(got) & np.isnan(wanted))
        is_right |= np.isinf(got) & (wanted * np.sign(got) + allowed >= largest) & (allowed != 0)
    if wanted.dtype == complex:  # Out of range, either part may be NaN or infinite.
        is_right |= np.abs(got - wanted) <= allowed
        is_right |= ~((np.abs(got) < largest) | (np.abs(wanted) + allowed < largest))
    for index in map(tuple, np.argwhere(~is_right).tolist()):
        place = list(index) if at is None else f"flat position {at[index[0]]}"
        numbers = f"got {got[index]}, wanted {wanted[index]}, allowed {allowed[index]:.2g}"
        raise AssertionError(f"{name} at {place}: {numbers}")


np.seterr(all="ignore")'''


def repro_script(run: Run, case_id: str) -> str:
    oracle = Oracle(parse_id(run.catalogue, case_id, run.settings.seed))
    run.targets[0].check_signatures(oracle.source.spec, GRADIENT)
    with trying_spec():
        return "\n".join(_Script(run, _failing_draw(run, oracle)).lines()) + "\n"


def _failing_draw(run: Run, oracle: Oracle) -> Oracle:
    """The other values that a run sends first, if only those show a fault."""
    if not oracle.decoy:
        return oracle
    results = evaluate([oracle], run.targets, run.checks)
    failures = [result for result in results if result.status == "fail"]
    return oracle.decoy if failures and all(result.is_of_decoy for result in failures) else oracle


class _Script:
    def __init__(self, run: Run, oracle: Oracle) -> None:
        self.oracle, self.case, self.spec = oracle, oracle.case, oracle.case.spec
        self.target, self.spec_paths = run.targets[0], run.settings.specs
        attrs = self.case.attrs | ({"seed": self.case.kernel_seed} if self.spec.random else {})
        self.attrs = {name: one.name if isinstance(one, np.dtype) else one for name, one in attrs.items()}

    def lines(self) -> Iterator[str]:
        case, recipe, source = self.case, self.case.recipe, self.target.source
        assert recipe
        file, colon, name = source.partition(".py")
        source = f"{Path(file + colon).absolute()}{name}" if colon else source
        specs = [str(Path(path).absolute()) for path in self.spec_paths]
        arguments = f"{source!r}, specs={specs!r}" if specs else repr(source)
        yield f"# {case.id!a}, seed {case.seed}. It exits with 0 if the backend is right."
        yield _PREAMBLE
        yield f"backend = optest.load_backend({arguments})"
        yield f"op, attrs = {self.spec.op!r}, {self.attrs!r}"
        yield "\n\ndef fresh_inputs():\n    return {"
        for name, operand in case.inputs.items():
            yield f"        {name!r}: {self._operand(name, operand)},"
        yield "    }\n\n"
        if isinstance(recipe.entry, ErrorSpec):
            yield "try:\n    backend.call(op, **fresh_inputs(), **attrs)"
            yield f"except ({', '.join(recipe.entry.raises)},) as error:\n    print('refused:', error)"
            yield "else:\n    raise AssertionError('the call was not refused')"
            return
        yield from self._outputs()
        if self.spec.canonical or any(declared.hermitian for declared in self.spec.inputs.values()):
            yield "\n# Where no one answer is the right one, the check below judges."
        elif case.has_gradient and not self.target.gap(self.spec, case.dtype, GRADIENT):
            yield from self._gradients()
        yield "\n# What values do not show: dtypes, laws, stray writes, changed inputs, unequal repeats."
        yield "optest.check(backend, op, **fresh_inputs(), **attrs)"
        yield "print('right')"

    def _outputs(self) -> Iterator[str]:
        yield "inputs = fresh_inputs()\nreturned = backend.call(op, **inputs, **attrs)"
        names, precision = list(self.spec.outputs), self.target.precision(self.spec.op, FORWARD)
        for label, expected in arrays_of(self.oracle.expected).items():
            name = operand_name(label)
            if self.spec.canonical and name in names:
                continue
            if name.endswith(AFTER):
                got = f"inputs[{name.removesuffix(AFTER)!r}]"
            else:
                got = f"returned[{names.index(name)}]" if len(names) > 1 else "returned"
            yield self._expectation(
                label, got + label.removeprefix(name), expected, self.oracle.budget(expected, precision)
            )

    def _expectation(self, title: str, got: str, expected: Expected, budget: Budget | None) -> str:
        whole = np.nan_to_num(budget.whole(), posinf=0) if budget else np.zeros(expected.shape)
        allowed = np.where(expected.is_open, np.inf, whole)
        bounds = [f"allowed={_literal(allowed)}"]
        if budget:
            bounds.append(f"largest={float_of(expected.dtype).largest!r}")
        return _call("expect", repr(title), got, f"wanted={_literal(expected.values)}", *bounds)

    def _gradients(self) -> Iterator[str]:
        case, objective = self.case, objective_of(self.oracle)
        precision = self.target.precision(self.spec.op, GRADIENT)
        cotangents = [self._operand(COTANGENT, cotangent) for cotangent in objective.cotangents.values()]
        yield f"\ndout = {cotangents[0] if len(cotangents) == 1 else '(' + ', '.join(cotangents) + ')'}"
        yield "gradients = backend.call_grad(op, dout, **fresh_inputs(), **attrs)"
        judge, reply = GradientJudge(objective, precision), None
        with suppress(CheckEnded):  # The script will meet the same exception or crash.
            reply = submit_gradient(self.oracle, self.target)()
        outputs = reply.outputs if reply else {}
        defined = defined_gradients(objective, outputs, case.differentiable) if outputs else None
        for label, array in arrays_of({name: case.inputs[name] for name in case.differentiable}).items():
            name, title = operand_name(label), f"the gradient of {label}"
            got = f"gradients[{name!r}]{label.removeprefix(name)}"
            if defined and (expected := arrays_of(defined.expected).get(label)):
                yield self._expectation(title, got, expected, defined.budget(expected, precision))
            elif array.size:
                seen = arrays_of(reply.derivatives).get(label) if reply else None
                at = _positions(judge, label, array, seen)
                wanted, allowed = judge.table(label, at)
                allowed = np.where(np.isnan(wanted), np.inf, allowed)
                bounds = [f"allowed={_literal(allowed)}", f"largest={float_of(array.dtype).largest!r}"]
                arguments = [repr(title), got, f"wanted={_literal(wanted)}", *bounds, f"at={at.tolist()}"]
                yield _call("expect", *arguments)

    def _operand(self, name: str, operand: Any) -> str:
        if isinstance(operand, list):
            return f"[{', '.join(self._operand(name, item) for item in operand)}]"
        if isinstance(operand, Ragged):
            return f"optest.Ragged({self._operand(name, operand.data)}, {list(operand.lengths)})"
        if operand is None:
            return "None"
        layout = self.case.layouts.get(name, CONTIGUOUS)
        if layout == CONTIGUOUS or not can_take(layout, operand):
            return _literal(operand)
        return "view({}, {}, {}, {})".format(_literal(operand), *geometry(layout, operand.shape, 0))


def _positions(judge: GradientJudge, label: str, array: np.ndarray, seen: Any) -> np.ndarray:
    """All of a small gradient; of a large one, some evenly spread and the worst that the backend gave."""
    positions = [np.linspace(0, array.size - 1, min(array.size, _MOST_PROBED)).astype(int)]
    if isinstance(seen, np.ndarray) and seen.shape == array.shape:
        for test in judge.tests({label: widen(seen)}, {}):
            if test.elements is not None:
                positions.append(test.elements[[test.comparison.share.argmax()]])
    return np.unique(np.concatenate(positions))


def _call(function: str, *arguments: str) -> str:
    return f"{function}(\n" + "".join(f"    {argument},\n" for argument in arguments) + ")"


def _number(value: Any) -> str:
    if isinstance(value, np.complexfloating):  # A sum such as 1 + nanj is no Python, and loses signed zeros.
        return f"complex({value.real!s}, {value.imag!s})"
    return str(value if isinstance(value, np.number | np.bool) else widen(np.asarray(value)))


def _literal(array: Any) -> str:
    array = np.asarray(array)
    if math.prod(array.shape) <= _MOST_WRITTEN_OUT:
        lines = textwrap.wrap(", ".join(map(_number, array.flat)), 96, break_on_hyphens=False)
        data = "[" + "\n            ".join(lines) + "]"
    else:
        data = repr(base64.b64encode(zlib.compress(array.tobytes())).decode())
    return f"array({array.dtype.name!r}, {array.shape}, {data})"
