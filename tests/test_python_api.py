"""`Backend.call`, `optest.check` and `optest.OpTest`, on a caller's own arrays."""

import unittest

import numpy as np
import pytest
from planting import backend_of

import optest

numpy_backend = optest.load_backend("numpy")
X = np.random.default_rng(0).normal(size=(6, 20))


def glu(x, *, axis):
    value, gate = np.split(x, 2, axis)
    return value / (1 + np.exp(-gate))


def test_call_applies_defaults_and_aliases():
    np.testing.assert_allclose(numpy_backend.call("glu", X), glu(X, axis=-1))
    np.testing.assert_allclose(numpy_backend.call("glu", input=X, dim=0), glu(X, axis=0))
    with pytest.raises(TypeError, match="twice"):
        numpy_backend.call("glu", X, axis=0, dim=0)
    with pytest.raises(TypeError, match="did you mean 'axis'"):
        numpy_backend.call("glu", X, axes=0)


def test_call_writes_through_a_view_and_returns_it():
    matrix = np.zeros((3, 4), np.float32)
    column = matrix[:, 1]
    assert backend_of("ones_", lambda x: np.add(0 * x, 1, out=x)).call("ones_", column) is column
    assert matrix.sum(axis=0).tolist() == [0, 3, 0, 0]


def test_call_writes_a_declared_mutation_back():
    weight = np.array([[3.0, 4.0], [6.0, 8.0]])
    numpy_backend.call("embedding", np.array([0]), weight, max_norm=1)
    np.testing.assert_allclose(weight, [[0.6, 0.8], [6, 8]], 1e-6)


def test_call_draws_a_fresh_seed_unless_given_one():
    def draw(**seed):
        return numpy_backend.call("sparse", np.empty((9, 9)), sparsity=0.5, **seed).tobytes()

    assert draw(seed=7) == draw(seed=7)
    assert len({draw(), draw(), draw(seed=0), draw(seed=0)}) == 4


def test_call_says_what_is_not_covered():
    with pytest.raises(optest.Unsupported, match="no gradient kernel"):
        backend_of("glu", glu).call_grad("glu", X[:, :10], X)


def test_a_kernel_may_be_registered_under_an_alias():
    backend = backend_of(
        "sparse", lambda x, seed, **attrs: numpy_backend.call("sparse_", x, seed=seed, **attrs)
    )
    optest.check(backend, "sparse_", np.empty((20, 10), np.float32), sparsity=0.25)


def test_check_passes_and_leaves_the_arrays_alone():
    weight = np.array([[3.0, 4.0], [6.0, 8.0]])
    optest.check(numpy_backend, "embedding", np.array([0, 0]), weight, max_norm=1)
    assert weight.tolist() == [[3, 4], [6, 8]]


def test_check_fails_on_outputs_gradients_and_gaps():
    with pytest.raises(AssertionError, match=r"got .* wanted .* allowed"):
        optest.check(backend_of("glu", lambda x: glu(x, axis=-1) * (1 + 1e-12)), "glu", X)
    with pytest.raises(AssertionError, match="gradient of x"):
        optest.check(backend_of("glu", glu, lambda dout, x: {"x": 0 * x}), "glu", X)
    with pytest.raises(AssertionError, match="not checked"):
        optest.check(backend_of("glu", glu), "eye_", X)


def test_check_judges_an_op_without_inputs_in_the_dtype_that_it_is_asked_for():
    def in_half(*, start, stop, num, dtype):
        return np.linspace(start, stop, num, dtype="float16").astype(dtype)

    with pytest.raises(AssertionError, match="linspace in float32 is wrong"):
        optest.check(backend_of("linspace", in_half), "linspace", start=0, stop=1, num=8, dtype="float32")


def test_check_sends_the_callers_strides():
    backend = backend_of("glu", lambda x: glu(x.ravel("K").reshape(x.shape), axis=-1), strided=True)
    optest.check(backend, "glu", X)
    with pytest.raises(AssertionError):
        optest.check(backend, "glu", X.T)


class TestMatchMatrixTensor(optest.OpTest):
    lengths, width, dim_t = ([1, 2, 2], [3, 1, 4]), 20, 4

    def setUp(self):
        rng = np.random.default_rng(1)
        x, y = (rng.random((sum(lengths), self.width), np.float32) for lengths in self.lengths)
        w = rng.random((self.width, self.dim_t, self.width), np.float32)
        self.op_type = "match_matrix_tensor"
        self.inputs = {"X": (x, [self.lengths[0]]), "Y": (y, [self.lengths[1]]), "W": w}
        self.attrs = {"dim_t": self.dim_t}
        self.outputs = {"Tmp": np.tensordot(x, w, 1).reshape(-1, 1)}

    def test_check_output(self):
        self.check_output(check_dygraph=False, atol=1e-5)

    def test_check_grad(self):
        self.check_grad(["X", "Y"], "Out", check_dygraph=False, max_relative_error=0.005)


class TestMatchMatrixTensorOnePair(TestMatchMatrixTensor):
    lengths, width = ([5], [8]), 25


class TestSampler(optest.OpTest):
    def test_calc_output(self):
        self.op_type = "tdm_sampler"
        self.inputs = {
            "X": np.array([[0], [1]]),
            "Travel": np.array([[1], [2]]),
            "Layer": np.array([[1], [2]]),
        }
        self.attrs = {"neg_samples_num_list": [1], "layer_offset": [0, 2], "seed": 0, "dtype": 2}
        self.outputs = {"Mask": np.zeros(1), "Out": np.zeros(1), "Labels": np.zeros(1)}
        for place in self._get_places():
            outs, names = self._calc_output(place)
            assert names == ["Mask", "Out", "Labels"]
            assert outs[1].tolist() == [[1, 2], [2, 1]]
            assert outs[1].dtype == np.int32


def glu_test(backend=None, **attributes):
    test = optest.OpTest()
    vars(test).update(op_type="glu", inputs={"X": X}, backend=backend, **attributes)
    return test


def test_own_outputs_are_checked_as_well_as_the_reference():
    glu_test(outputs={"Out": glu(X, axis=-1)}).check_output()
    with pytest.raises(AssertionError, match=r"self\.outputs"):
        glu_test(outputs={"Out": 1.001 * glu(X, axis=-1)}).check_output()
    with pytest.raises(AssertionError, match="is wrong"):
        glu_test(backend_of("glu", lambda x: x[:, :10]), outputs={"Out": X[:, :10]}).check_output()


def test_check_grad_fails_a_wrong_gradient_and_skips_a_missing_one():
    with pytest.raises(AssertionError, match="gradient of x"):
        glu_test(backend_of("glu", glu, lambda dout, x: {"x": x})).check_grad(["X"], "Out")
    with pytest.raises(unittest.SkipTest, match="no gradient kernel"):
        glu_test(backend_of("glu", glu)).check_grad(["X"], "Out")
    with pytest.raises(ValueError, match="unknown differentiable input 'Y'"):
        glu_test().check_grad(["Y"], "Out")
