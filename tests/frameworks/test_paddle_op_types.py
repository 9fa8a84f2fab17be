"""The table of op types against Paddle's own operators, and files that use Paddle's places and modes."""

import unittest

import numpy as np
import paddle
import pytest
from paddle_calls import CALLS, declared

import optest
from optest.backends.paddle_backend import PaddleBackend
from optest.paddle import check_out_dtype, dygraph_guard, get_places, static_guard

NOT_ON_THE_CPU = {"flash_attn", "flash_attn_unpadded", "fused_rotary_position_embedding"}
NOT_ON_THE_CPU |= {"rms_norm", "fused_rms_norm_ext"}
FILE = """
import numpy as np
import paddle
from optest.paddle import OpTest

paddle.enable_static()
OpTest._get_places = lambda self: [paddle.CPUPlace()]

class TestSum(OpTest):
    def setUp(self):
        x = np.random.random((3, 4)).astype("float32")
        self.op_type, self.inputs, self.outputs = "reduce_sum", {"X": x}, {"Out": x.sum(0).astype("float64")}
        self.attrs = {"in_dtype": paddle.base.core.VarDesc.VarType.FP32, "out_dtype": paddle.float64}

    def test_output(self):
        self.check_output()
        assert not paddle.in_dynamic_mode()

    def test_grad(self):
        self.check_grad_with_place(paddle.CPUPlace(), ["X"], "Out")
"""


@pytest.mark.parametrize(("op_type", "inputs", "attrs", "needs"), CALLS, ids=[call[0] for call in CALLS])
def test_an_entry_means_what_paddles_operator_does(op_type, inputs, attrs, needs):
    if op_type in NOT_ON_THE_CPU:
        with pytest.raises(unittest.SkipTest, match="is not registered"):
            declared(op_type, inputs, attrs, "paddle")
        return
    test = declared(op_type, inputs, attrs, "paddle")
    try:
        for test.backend in ("numpy", "paddle"):
            test.check_output()
        if needs:
            test.check_grad(needs, next(iter(test.outputs)))
    except unittest.SkipTest as skipped:
        pytest.fail(str(skipped))


def conv_test(backend):
    inputs = {
        "Input": np.float32(np.random.default_rng(0).random((1, 4, 4, 2))),
        "Filter": np.ones((2, 2, 2, 2), "f"),
    }
    test = declared("conv2d", inputs, {"data_format": "NHWC"}, "numpy")
    test.backend = backend
    return test


def test_a_fault_in_the_operator_fails_though_the_catalogues_call_misses_it(monkeypatch):
    backend = PaddleBackend("vendor")
    run = backend.operators.run
    monkeypatch.setattr(backend.operators, "run", lambda *call: [1.001 * one for one in run(*call)])
    with pytest.raises(AssertionError, match="vendor: Output of Paddle's own conv2d"):
        conv_test(backend).check_output(atol=1)
    with pytest.raises(AssertionError, match="the gradient of Filter in Paddle's own conv2d"):
        conv_test(backend).check_grad(["Filter"], "Output", max_relative_error=1)


def test_a_kernel_that_the_device_lacks_skips():
    test = conv_test("paddle")
    test.inputs = {name: array.astype("float16") for name, array in test.inputs.items()}
    with pytest.raises(unittest.SkipTest, match="Paddle's conv2d was not checked"):
        test.check_output()


def test_a_paddle_place_runs_on_the_adapter_unless_a_backend_is_chosen(pytester):
    pytester.makepyfile(test_sum=FILE)
    done = pytester.runpytest_subprocess(
        "-v", "--optest-cover", "--optest-effort=quick", "--optest-waivers=paddle"
    )
    done.stdout.fnmatch_lines(
        ["*test_grad PASSED*", "*test_output PASSED*", "optest::cast?bool?*", "optest::sum*"]
    )
    assert done.ret == 0
    pytester.makepyfile(
        bad="import optest\nbackend = optest.Backend('bad')\nbackend.op('cast')(lambda x, dtype: x)"
    )
    pytester.runpytest_subprocess("test_sum.py", "--optest-backend=bad.py").assert_outcomes(failed=2)


def test_a_device_that_is_not_there_is_an_error():
    class Place:
        def __repr__(self):
            return "Place(npu:1)"

    with pytest.raises(ValueError, match="npu:1"):
        conv_test(None).check_output_with_place(Place())
    assert optest.load_backend("optest.paddle.devices:npu_1").paddle_device == "npu:1"


def test_the_guards_restore_the_mode():
    with static_guard():
        with dygraph_guard():
            assert paddle.in_dynamic_mode()
        assert not paddle.in_dynamic_mode()
    assert paddle.in_dynamic_mode()
    assert get_places()[0].is_cpu_place()


def test_check_out_dtype():
    check_out_dtype(paddle.abs, [([2, 3],)], ["float32", "float64"])
    with pytest.raises(ValueError, match="gives bool for float32"):
        check_out_dtype(paddle.isnan, [([2, 3],)], ["float32"])
