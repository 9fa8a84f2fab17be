"""`optest.paddle`: tests in Paddle's style pass on right kernels, fail on wrong ones, and get no weaker."""

import subprocess
import sys
import unittest

import numpy as np
import pytest
from paddle_calls import CALLS, declared, f, named, p
from planting import backend_of, write_spec

import optest
from optest.paddle import OpTest, convert_float_to_uint16, convert_uint16_to_float, skip_check_grad_ci
from optest.paddle._table import entries

NUMPY = optest.load_backend("numpy")
X, Y = p(6, 40), p(6)
every_call = pytest.mark.parametrize(
    ("op_type", "inputs", "attrs", "needs"), CALLS, ids=[one[0] for one in CALLS]
)


@pytest.fixture(autouse=True)
def no_silent_skip(monkeypatch):
    """pytest would report a skipped check as this test's own skip."""

    def skip(self, reason):
        raise NotChecked(reason)

    monkeypatch.setattr(OpTest, "skipTest", skip)


class NotChecked(Exception):
    pass


def op_test(op_type, inputs, attrs=None, outputs=None, backend=None):
    test = OpTest()
    vars(test).update(op_type=op_type, inputs=inputs, attrs=attrs, outputs=outputs, backend=backend)
    return test


def product(backend=None, out=X * Y[:, None]):
    return op_test("elementwise_mul", {"X": X, "Y": Y}, {"axis": 0}, {"Out": out}, backend)


def spoilt(forward=lambda out: out, backward=lambda out: out):
    """The NumPy backend, with a change to each of its results."""

    def each(change, results):
        if isinstance(results, dict):
            return {name: each(change, one) for name, one in results.items()}
        if isinstance(results, tuple | list):
            return type(results)(each(change, one) for one in results)
        if isinstance(results, optest.Ragged):
            return optest.Ragged(each(change, results.data), results.lengths)
        return results if results is None else np.asarray(change(results)).astype(results.dtype)

    backend = optest.Backend(
        "spoilt", dtypes=["bool", "int32", "int64", "float32", "float64", "complex64", "int8"]
    )
    for op in {op for op, _ in NUMPY._registered}:
        backend.op(op)(lambda *inputs, op_=op, **attrs: each(forward, NUMPY.call(op_, *inputs, **attrs)))
        backend.grad(op)(
            lambda dout, *inputs, op_=op, **attrs: each(
                backward, NUMPY.call_grad(op_, dout, *inputs, **attrs)
            )
        )
    return backend


WRONG = spoilt(forward=lambda out: ~out if out.dtype == bool else out + 1)
WRONG_GRADIENT = spoilt(backward=lambda gradient: 1.01 * gradient)


def test_it_is_one_class_and_imports_no_paddle():
    assert OpTest is optest.OpTest
    code = "import sys, optest.paddle; sys.exit('paddle' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_every_entry_has_a_call():
    assert {call[0] for call in CALLS} == entries().keys()


@every_call
def test_an_op_type_passes_on_right_kernels_and_fails_on_wrong_ones(op_type, inputs, attrs, needs):
    test = declared(op_type, inputs, attrs, NUMPY)
    test.check_output()
    with pytest.raises(AssertionError, match="spoilt: the output of"):
        test.check_output_with_place(WRONG, atol=9)
    if needs:
        test.check_grad(needs, next(iter(test.outputs)), max_relative_error=1e-3)
        with pytest.raises(AssertionError, match="spoilt: the gradient of"):
            test.check_grad_with_place(WRONG_GRADIENT, needs, next(iter(test.outputs)), max_relative_error=9)


def test_axis_lines_the_operands_up():
    product().check_output()
    product().check_grad(
        ["X", "Y"], "Out", user_defined_grads=[np.outer(Y, np.ones(40)) / 240, X.sum(1) / 240]
    )


def test_only_no_grad_set_freezes_an_input():
    asked = set()

    def gradient(dout, x, y, *, needs):
        asked.add(tuple(needs))
        return {"x": dout * y, "y": 0 * y}

    test = product(backend_of("multiply", lambda x, y: x * y, gradient))
    test.check_grad(["X"], "Out")
    assert asked == {("x", "y")}
    test.check_grad(["X"], "Out", no_grad_set={"Y"})
    assert asked == {("x", "y"), ("x",)}
    with pytest.raises(AssertionError, match="the gradient of y"):
        test.check_grad(["Y"], "Out")


def test_rope_pairs_neighbours_in_the_neox_style():
    q, angles = f(2, 5, 3, 4), f(5, 1, 2)
    turned = q.view("complex64") * np.exp(1j * angles)
    inputs = {"q": q, "sin": np.sin(angles).repeat(2, -1), "cos": np.cos(angles).repeat(2, -1)}
    op_test("fused_rotary_position_embedding", inputs, {}, {"out_q": turned.view("float32")}).check_output()


def test_an_op_needs_only_its_own_kernel():
    test = op_test(
        "matmul_v2", {"X": X, "Y": X}, {"trans_x": True}, {"Out": X.T @ X}, backend_of("matmul", np.matmul)
    )
    test.check_output()
    with pytest.raises(NotChecked, match="no gradient kernel"):
        test.check_grad(["X"], "Out")


@pytest.mark.parametrize(
    ("op_type", "inputs", "attrs", "outputs", "words"),
    [
        ("yolo_box", {"X": X}, {}, {}, "unknown op type 'yolo_box'"),
        (
            "reduce_sum",
            {"X": X},
            {"keep_dims": True},
            {},
            "unknown attr 'keep_dims'; did you mean 'keep_dim'",
        ),
        ("relu", {"X": X}, {"fuse_relu": True}, {}, "unknown attr 'fuse_relu'"),
        ("relu", {"X": X, "Z": X}, {}, {}, "unknown input 'Z'"),
        ("reshape2", {"X": X}, {"shape": [-1]}, {"Result": X}, "unknown output 'Result'"),
        ("transpose2", {"X": X}, {}, {}, "needs the attr 'axis'"),
        ("reduce_sum", {"X": X}, {"dim": [0.5]}, {}, "dim cannot be"),
    ],
)
def test_what_is_not_known_is_named(op_type, inputs, attrs, outputs, words):
    with pytest.raises(ValueError, match=words):
        op_test(op_type, inputs, attrs, outputs).check_output()


def test_what_the_catalogue_lacks_is_no_pass():
    with pytest.raises(NotChecked, match="no swish with a beta"):
        op_test("swish", {"X": X}, {"beta": 2.0}, {"Out": X}).check_output()
    with pytest.raises(NotChecked, match="no mean in int32"):
        op_test("reduce_mean", {"X": X.astype("int32")}).check_output()
    test = product()
    test._get_places = list
    with pytest.raises(NotChecked, match="no place"):
        test.check_output()


def test_a_specs_own_names_keep_their_meaning():
    index = np.zeros((6, 1), int)
    op_test("gather", {"X": X, "Index": index}, {"axis": 1}, {"Out": X[:, :1]}).check_output()
    op_test("sum", {"X": X}, {}, {"Out": X.sum()}).check_output()
    op_test("leaky_relu", {"X": -X}, {}, {"Out": -0.01 * X}).check_output()
    op_test(
        "gelu", {"X": X}, {"approximate": "tanh"}, {"Out": NUMPY.call("gelu", X, approximate="tanh")}
    ).check_output()
    x = f(2, 3, 4)
    test = op_test("layer_norm", {"X": x})
    np.testing.assert_array_equal(test._calc_output("numpy")[0][0], NUMPY.call("layer_norm", x))


def test_a_wrong_stated_value_fails_whatever_the_tolerance():
    with pytest.raises(AssertionError, match=r"Out in self\.outputs"):
        product(out=1.001 * X * Y[:, None]).check_output(atol=1)
    with pytest.raises(AssertionError, match=r"shape \[240\], wanted \[6, 40\]"):
        product(out=(X * Y[:, None]).ravel()).check_output()
    with pytest.raises(AssertionError, match="user_defined_grads"):
        product().check_grad(["X"], "Out", user_defined_grads=[np.zeros_like(X)])
    with pytest.raises(AssertionError, match=r"whether there is Out\[1\]"):
        op_test("split", {"X": X}, {"num": 2}, {"Out": named("out", X[:3])}).check_output()


def test_stated_gradients_are_checked_where_a_reference_cannot_be_followed(tmp_path):
    spec = "op: wave\ninputs: {x: {grad: true}}\nreference: ref.py:wave\ncases: [{name: a, inputs: {x: [3]}}]"
    specs = write_spec(
        tmp_path, spec, "import math\ndef wave(x):\n    return np.vectorize(math.sin)(x.tolist())"
    )
    backend = backend_of("wave", lambda x: np.sin(x), lambda dout, x: {"x": dout * np.cos(x)}, specs=specs)
    test = op_test("wave", {"X": Y}, backend=backend)
    test.check_grad(["X"], "Out", user_defined_grads=[np.cos(Y) / 6])
    with pytest.raises(AssertionError, match="user_defined_grads"):
        test.check_grad(["X"], "Out", user_defined_grads=[1.1 * np.cos(Y) / 6])


def test_side_outputs_are_compared_but_for_those_that_hold_nothing():
    op_test("reshape2", {"X": X}, {"shape": [-1]}, {"Out": X.ravel(), "XShape": f(3)}).check_output()
    test = declared("layer_norm", {"X": X}, {}, NUMPY)
    test.outputs["Variance"] = X.std(1)
    test.check_output(no_check_set=["Variance"])
    with pytest.raises(AssertionError, match=r"Variance in self\.outputs"):
        test.check_output()


def test_cotangents_and_items_may_be_named():
    parts, dout = named("out", X[:2], X[2:]), f(4, 40)
    test = op_test("split", {"X": X}, {"sections": [2, -1]}, {"Out": parts})
    own = {"user_defined_grad_outputs": [dout], "user_defined_grads": [np.vstack([0 * X[:2], dout])]}
    test.check_grad(["X"], ["out1"], **own)
    with pytest.raises(AssertionError, match="user_defined_grads"):
        test.check_grad(["X"], ["out1"], **own | {"user_defined_grad_outputs": [-dout]})


def test_stated_values_may_have_been_computed_in_a_half_type():
    x = np.random.default_rng(0).random((3000, 4)).astype("float16")
    assert (np.abs(x.sum(0) / x.sum(0, float) - 1) > 0.005).any()
    op_test("reduce_sum", {"X": x}, {}, {"Out": x.sum(0)}).check_output(atol=1e-3)
    with np.errstate(over="ignore"):
        overflowed = (99 * x).sum(0) / 3000
    op_test("reduce_mean", {"X": 99 * x}, {}, {"Out": overflowed}).check_output()


def test_uint16_is_bfloat16_and_may_have_been_truncated_afterwards():
    x, y = X, X + 0.01 * f(6, 40)
    inputs = {"X": convert_float_to_uint16(x), "Y": convert_float_to_uint16(y)}
    test = op_test("elementwise_sub", inputs, {}, {"Out": convert_float_to_uint16(x - y)})
    test.check_output()
    test.check_grad(["Y"], "Out", user_defined_grads=[convert_float_to_uint16(np.full(X.shape, -1 / X.size))])
    got = test.calc_output("numpy")[0]
    assert got.dtype == np.uint16
    np.testing.assert_allclose(convert_uint16_to_float(got), x - y, atol=0.01)
    test.outputs = {"Out": convert_float_to_uint16(x + y)}
    with pytest.raises(AssertionError, match=r"self\.outputs"):
        test.check_output()
    assert convert_uint16_to_float(convert_float_to_uint16(1.999)) == 2 - 2**-7


def test_a_tighter_stated_tolerance_holds():
    rough = spoilt(*[lambda out: out * np.float32(1 + 2**-22)] * 2)
    test, dout = op_test("exp", {"X": X}, {}, {"Out": np.exp(X)}, rough), [np.ones_like(X)]
    test.check_output()
    test.check_output(atol=1e-9)
    test.check_grad(["X"], "Out", user_defined_grad_outputs=dout)
    for check in (
        lambda: test.check_output(atol=1e-9, rtol=0),
        lambda: test.check_output_with_place(rough, rtol=1e-8),
        lambda: test.check_grad(["X"], "Out", max_relative_error=1e-8, user_defined_grad_outputs=dout),
        lambda: test.check_grad(["X"], "Out", None, 0.005, False, 1e-8, [np.exp(X)], dout),
    ):
        with pytest.raises(AssertionError, match="tolerance that the test states"):
            check()


def test_no_stated_tolerance_is_tighter_than_rounding_to_a_half_type():
    x = X.astype("float16")
    op_test("exp", {"X": x}, {}, {"Out": np.exp(X)}).check_output(atol=1e-7, rtol=1e-7)


def test_clip_may_pass_a_gradient_where_both_bounds_meet():
    op_test("clip", {"X": np.float32([0, 0.5, 1])}, {"min": 0.5, "max": 0.5}).check_grad(["X"], "Out")


def test_tied_places_are_open_to_the_test_too():
    x = np.float32([[1, 5, 5]])
    op_test("arg_max", {"X": x}, {"axis": 1}, {"Out": np.array([2])}).check_output()
    with pytest.raises(AssertionError, match=r"self\.outputs"):
        op_test(
            "arg_max", {"X": x + np.float32([0, 1, 0])}, {"axis": 1}, {"Out": np.array([2])}
        ).check_output()


def test_gradients_of_two_places_can_be_compared():
    test = product()
    ours = test._get_gradient(["X"], "numpy", "Out", None)
    np.testing.assert_allclose(ours[0][:, 0], Y / X.size, 1e-6)
    test._assert_is_close(ours, ours, ["X"], 1e-9, "places")
    with pytest.raises(AssertionError, match="places: X"):
        test._assert_is_close(ours, [ours[0] + 0.1], ["X"], 0.01, "places")


def test_a_checker_gets_checked_outputs():
    test, shapes = op_test("gaussian_random", {}, {"shape": [40, 50]}, {"Out": np.zeros(1)}), []
    test.check_output_customized(lambda outputs: shapes.append(outputs[0].shape))
    assert shapes == [(40, 50)]
    with pytest.raises(AssertionError, match="the output of normal_"):
        test.check_output_with_place_customized(print, WRONG)


def test_a_class_starts_from_paddles_seed_and_a_mark_skips_nothing():
    drawn, before = [], np.random.get_state()[1].copy()

    @skip_check_grad_ci(reason="inference only")
    class Drawing(OpTest):
        def test_it(self):
            drawn.append(np.random.random())

    unittest.defaultTestLoader.loadTestsFromTestCase(Drawing).run(unittest.TestResult())
    assert drawn == [np.random.RandomState(123).random()]
    assert (np.random.get_state()[1] == before).all()
    with pytest.raises(AssertionError, match="give a reason"):
        skip_check_grad_ci(Drawing)


FILE = """
import numpy as np
from optest.paddle import OpTest

class TestIt(OpTest):
    def test_output(self):
        self.op_type, self.inputs = "logsigmoid", {"X": np.float32([-1, 2])}
        self.check_output()
"""
NAIVE = """
import numpy as np, optest
backend = optest.Backend("naive", dtypes=["float32"])
backend.op("log_sigmoid")(lambda x: -np.logaddexp(0, -np.maximum(x, -80)))
"""


@pytest.mark.parametrize(
    ("options", "attribute"),
    [
        (["--optest-backend=naive.py"], ""),
        (["--optest-backend=naive.py", "-n2"], ""),
        ([], "from naive import backend\nTestIt.backend = backend"),
    ],
)
def test_the_cover_finds_what_the_file_missed(pytester, options, attribute):
    pytester.makepyfile(test_it=FILE + attribute, naive=NAIVE)
    done = pytester.runpytest_subprocess("test_it.py", "--optest-cover", "--optest-effort=quick", *options)
    done.assert_outcomes(passed=1, failed=1, skipped=3)
    done.stdout.fnmatch_lines(["FAILED optest::log_sigmoid?float32?*"])
    assert done.ret == 1


def test_a_cover_of_nothing_is_no_success(pytester):
    pytester.makepyfile("def test_own():\n    assert 1 + 1 == 2")
    done = pytester.runpytest("--optest-cover")
    assert (done.ret, "no OpTest touched an op" in done.stdout.str()) == (1, True)
