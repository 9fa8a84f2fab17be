"""What every built-in spec keeps to."""

import ast
from pathlib import Path

import numpy as np
import pytest

from optest._base.dtypes import is_float
from optest._base.operands import arrays_of
from optest._cases.plan import plan
from optest._oracle.canonical import canonical_oracle, judged_oracle
from optest._oracle.objective import objective_of
from optest._oracle.oracle import Oracle
from optest._oracle.witness import witness_of
from optest._spec.catalogue import Catalogue
from optest._spec.consistency import accuracy_facts

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("op", Catalogue().names)
def test_it_is_documented_and_states_no_floor(op):
    spec = Catalogue()[op]
    assert spec.op == op
    assert spec.doc
    assert not {"floor", "grad_floor", "underflow"} & {
        key for path, _ in accuracy_facts(spec) for key in path
    }


@pytest.mark.parametrize("op", [op for op in Catalogue().names if Catalogue()[op].reference])
@np.errstate(all="ignore")
def test_its_reference_is_followed_and_loses_nothing(op):
    """A run takes this on trust. An exact op may cast, since that is what it means."""
    spec = Catalogue()[op]
    for case in plan(spec, "float32", "quick", 0):
        oracle = Oracle(case)
        if case.recipe.is_error or not any(
            is_float(one.dtype) for one in arrays_of(oracle.expected).values()
        ):
            continue
        assert oracle.formula.clean or oracle.is_empty, case.id
        if oracle.case.values == "normal" and not spec.accuracy.exact and not oracle.is_empty:
            traced = oracle.reference.clean
            assert not (traced.trace.has_cast or traced.trace.has_escaped), case.id
            for label, tensor in arrays_of(oracle.expected).items():
                np.testing.assert_allclose(traced.answers[label][0].values, tensor.values, 1e-9, 1e-12)
        if (
            case.has_gradient
            and oracle.case.values == "normal"
            and not (spec.grad_reference or oracle.is_empty)
        ):
            if spec.canonical and not canonical_oracle(oracle).is_settled(8):
                continue  # The outputs have no derivative, as at a repeated eigenvalue.
            witness = witness_of(objective_of(judged_oracle(oracle)))
            assert all(map(witness.is_confirmed, witness.stored)), case.id


@pytest.mark.parametrize(
    ("folder", "other"),
    [("specs", "optest.backends"), ("specs", "optest.init"), ("backends", "optest.specs")],
)
def test_references_and_backends_are_separate_derivations(folder, other):
    for file in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [
                    ".".join(filter(None, [getattr(node, "module", ""), alias.name])) for alias in node.names
                ]
                assert not any(name.startswith(other) for name in names), file
