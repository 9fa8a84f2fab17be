"""The references and our backends against values that PaddlePaddle computed."""

import json
from pathlib import Path

import numpy as np
import pytest

import optest
from optest._base.operands import arrays_of
from optest._cases.given import given_case
from optest._oracle.defined import defined_gradients
from optest._oracle.gradient import GradientJudge
from optest._oracle.objective import Objective
from optest._oracle.oracle import Oracle
from optest._oracle.reference import AFTER
from optest._spec.arguments import bind
from optest._spec.catalogue import Catalogue
from optest._trace.arithmetic import FULL

VECTORS = json.loads((Path(__file__).parent / "data" / "paddle-vectors.json").read_text())
# Paddle's values carry Paddle's own rounding.
CLOSENESS = {"float64": (1e-9, 1e-9), "float32": (1e-5, 1e-6), "float16": (2e-3, 1e-3)}
each_case = pytest.mark.parametrize("case", VECTORS["cases"], ids=lambda case: f"{case['op']}-{case['name']}")


def tensors(stored):
    def tensor(entry):
        data = np.array(entry["data"], entry["dtype"]).reshape(entry["shape"])
        return optest.Ragged(data, entry["lengths"]) if "lengths" in entry else data

    return {name: tensor(entry) for name, entry in stored.items()}


def attrs_of(case):
    return {name: np.inf if value == "inf" else value for name, value in case["attrs"].items()}


def assert_agrees(got, wanted):
    if isinstance(got, optest.RowSparse):
        got, sparse = np.zeros(got.shape), got
        np.add.at(got, sparse.rows, sparse.values)
    if isinstance(wanted, optest.Ragged):
        assert getattr(got, "lengths", wanted.lengths) == wanted.lengths
        wanted = wanted.data
    got = got.data if isinstance(got, optest.Ragged) else got
    assert got.shape == wanted.shape
    np.testing.assert_allclose(got, wanted, *CLOSENESS.get(wanted.dtype.name, (0, 0)))


@each_case
def test_reference(case):
    spec = Catalogue()[case["op"]]
    oracle = Oracle(given_case(spec, *bind(spec, (), tensors(case["inputs"]) | attrs_of(case))))
    after = {name + AFTER: array for name, array in tensors(case.get("inputs_after", {})).items()}
    for name, wanted in (tensors(case["outputs"]) | after).items():
        assert_agrees(oracle.answers[name], wanted)
    for name, wanted in tensors(case.get("grads", {})).items():
        with np.errstate(all="ignore"):
            objective = Objective(oracle, tensors(case["cotangents"]))
            array = arrays_of({name: wanted})[name]
            if defined := defined_gradients(objective, {}, (name,)).expected:
                assert_agrees(defined[name].values, wanted)
            elif array.size:
                some = np.arange(0, array.size, array.size // 20 + 1)
                assert_agrees(GradientJudge(objective, FULL).table(name, some)[0], array.flat[some])


@each_case
@pytest.mark.parametrize("name", ["numpy", "numba"])
def test_backend(name, case):
    backend, inputs = optest.load_backend(name), tensors(case["inputs"])
    got = backend.call(case["op"], **inputs, **attrs_of(case))
    outputs = dict(
        zip(Catalogue()[case["op"]].outputs, got if isinstance(got, tuple) else [got], strict=True)
    )
    for output, wanted in tensors(case["outputs"]).items():
        assert_agrees(outputs[output], wanted)
    for changed, wanted in tensors(case.get("inputs_after", {})).items():
        assert_agrees(inputs[changed], wanted)
    if "grads" in case:
        dout = tensors(case["cotangents"])["out"]
        gradients = backend.call_grad(case["op"], dout, **tensors(case["inputs"]), **attrs_of(case))
        for source, wanted in tensors(case["grads"]).items():
            assert_agrees(gradients[source], wanted)


@pytest.mark.parametrize("entry", VECTORS["calculate_gain"], ids=lambda entry: entry["nonlinearity"])
def test_gain(entry):
    assert optest.init.calculate_gain(entry["nonlinearity"], entry["param"]) == entry["gain"]


def test_fans():
    for entry in VECTORS["fans"]:
        assert optest.init.fans(entry["shape"]) == (entry["fan_in"], entry["fan_out"])
    assert optest.init.fans([]) == (1, 1)


@pytest.mark.parametrize("arguments", [("swish",), ("leaky_relu", "0.2")])
def test_bad_gain_arguments(arguments):
    with pytest.raises(ValueError, match=arguments[-1]):
        optest.init.calculate_gain(*arguments)
