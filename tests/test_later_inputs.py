"""Kernels and specs that were written before their op gained an optional input or an attr."""

import numpy as np
import pytest
from planting import assert_passes, backend_of, first_failure, write_spec

import optest
from optest._base.errors import UsageError
from optest._spec.catalogue import Catalogue

NUMPY = optest.load_backend("numpy")
X, TABLE = np.ones((1, 1, 2, 2), np.float32), np.float32([[1], [0.5]])
BAG_CHECKS = ("output", "grad", "jvp", "grad2")


def rope(x, cos, sin, *, interleaved):
    return NUMPY.call("rope", x, cos, sin, interleaved=interleaved)


def rope_gradient(dout, x, cos, sin, *, interleaved):
    return {"x": rope(dout, cos, -sin, interleaved=interleaved)}


def entries(found, status):
    return {one.case.split("/")[1] for one in found if one.status == status and one.check != "error"}


@pytest.mark.parametrize(
    "forward",
    [rope, lambda x, cos, sin, interleaved=False: rope(x, cos, sin, interleaved=interleaved)],
    ids=["attr by keyword", "attr in the input's place"],
)
def test_a_kernel_without_the_input_gets_the_cases_without_it(forward):
    found = assert_passes(backend_of("rope", forward, rope_gradient), "rope", effort="quick")
    assert all(one.properties["positions.layout"] == "absent" for one in found if one.status == "pass")
    assert "heads" in entries(found, "pass")
    assert entries(found, "unsupported") == {"at_positions", "one_token_each", "packed_documents"}
    assert any("does not take the input positions" in (one.message or "") for one in found)


def test_a_buffer_in_the_input_s_place_is_still_the_buffer():
    def forward(x, cos, sin, out, interleaved):
        out[...] = rope(x, cos, sin, interleaved=interleaved)

    assert_passes(backend_of("rope", forward, out=True), "rope", effort="quick")


def test_a_kernel_that_takes_the_input_must_use_it():
    def forward(x, cos, sin, ids, *, interleaved):
        return rope(x, cos[: x.shape[2]], sin[: x.shape[2]], interleaved=interleaved)

    assert "/heads/" not in first_failure(backend_of("rope", forward), "rope", effort="quick").case


def test_each_kernel_of_an_op_has_its_own_signature():
    def forward(x, cos, sin, positions, *, interleaved):
        return NUMPY.call("rope", x, cos, sin, positions, interleaved=interleaved)

    found = assert_passes(backend_of("rope", forward, rope_gradient), "rope", effort="quick")
    statuses = {(one.check, one.status) for one in found if "at_positions" in one.case}
    assert statuses == {("output", "pass"), ("grad", "unsupported")}


def test_a_required_input_may_not_be_left_out():
    with pytest.raises(UsageError, match=r"must take \(x, cos, sin\)"):
        assert_passes(backend_of("rope", lambda x, cos: x), "rope", effort="quick")


def test_a_direct_call_is_refused_only_if_it_gives_the_input():
    backend = backend_of("rope", rope, rope_gradient)
    assert backend.call("rope", X, TABLE, TABLE).tolist() == [[[[0, 2], [0, 1]]]]
    assert backend.call_grad("rope", X, X, TABLE, TABLE)["x"].tolist() == [[[[2, 0], [1, 0]]]]
    with pytest.raises(optest.Unsupported, match="positions"):
        backend.call("rope", X, TABLE, TABLE, [[1, 0]])


def test_a_lone_tangent_stays_bare_when_the_op_gains_a_differentiable_input():
    def forward(x, weight, *, mode):
        return NUMPY.call("embedding_bag", x, weight, mode=mode)

    def gradient(dout, x, weight, *, mode):
        return NUMPY.call_grad("embedding_bag", dout, x, weight, mode=mode)

    backend = backend_of("embedding_bag", forward, gradient, where="mode != 'max'")
    backend.tangent("embedding_bag")(lambda dweight, x, weight, *, mode: forward(x, dweight, mode=mode))
    backend.grad2("embedding_bag")(lambda ddw, dout, x, weight, *, mode: {"dout": forward(x, ddw, mode=mode)})
    found = assert_passes(backend, "embedding_bag", effort="quick", checks=BAG_CHECKS)
    assert {one.check for one in found if one.status == "pass"} == set(BAG_CHECKS)
    assert {one.status for one in found if "/weighted" in one.case} == {"unsupported"}


def test_attention_s_later_attrs_cost_a_kernel_without_them_only_their_own_entries():
    def forward(q, k, v, mask, *, causal, scale):
        return NUMPY.call("attention", q, k, v, mask, causal=causal, scale=scale)

    found = assert_passes(backend_of("attention", forward), "attention", effort="quick", checks=("output",))
    assert {"after_earlier_keys", "latest_keys", "capped_scores"} <= entries(found, "unsupported")
    assert entries(found, "unsupported").isdisjoint(entries(found, "pass"))


@pytest.mark.parametrize(
    ("own_inputs", "parameters", "wanted"),
    [
        ("", "x, cos, sin, interleaved", ["x", "cos", "sin"]),
        ("inputs: {gain: {optional: true}}", "x, cos, sin, gain", ["x", "cos", "sin", "gain"]),
        ("", "x, cos, sin, ids", ["x", "cos", "sin", "positions"]),
    ],
)
def test_a_spec_inherits_an_optional_input_only_if_its_reference_takes_it(
    tmp_path, own_inputs, parameters, wanted
):
    text = f"op: turn\nextends: rope\nreference: ref.py:turn\n{own_inputs}"
    spec = Catalogue(write_spec(tmp_path, text, f"def turn({parameters}): return x"))["turn"]
    assert list(spec.inputs) == wanted
    assert any("positions" in entry.inputs for entry in spec.cases + spec.errors) == ("positions" in wanted)


def test_such_a_spec_runs_with_the_functions_that_it_inherits(tmp_path):
    code = """
        from optest.specs.embedding.embedding_bag import embedding_bag

        def pooled(x, weight, *, mode):
            return embedding_bag(x, weight, mode=mode)
    """
    specs = write_spec(tmp_path, "op: embedding_bag\nextends: embedding_bag\nreference: ref.py:pooled", code)
    found = assert_passes(NUMPY, "embedding_bag", effort="quick", specs=tuple(specs))
    assert entries(found, "pass") == {"bags", "empty_bags", "mixed_bags"}
