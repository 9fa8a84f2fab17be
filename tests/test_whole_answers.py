"""Where a tensor may follow either of two conventions, it may not mix them."""

import numpy as np
import pytest
from planting import assert_passes, backend_of, first_failure, write_spec

import optest

NUMPY = optest.load_backend("numpy")
SPEC = """
op: either
dtypes: [float32, int32]
inputs: {x: {}}
reference: ref.py:either
cases: [{name: row, inputs: {x: [64]}, values: {only: same_sign}}]
"""


@pytest.mark.parametrize("dtype", ["float32", "int32"])
def test_an_output_is_all_of_one_answer(dtype, tmp_path):
    (spec,) = write_spec(tmp_path, SPEC, "def either(x):\n    return optest.AnyOf(x, -x, whole=True)")
    for kernel in (lambda x: x.copy(), lambda x: -x):
        assert_passes(backend_of("either", kernel), "either", dtype, specs=[str(spec)])
    mixed = backend_of("either", lambda x: np.concatenate([x[:9], -x[9:]]))
    assert first_failure(mixed, "either", dtype, specs=[str(spec)]).symptom == "values"


def test_ctc_s_gradient_may_not_have_the_softmax_s_term_for_some_classes_only():
    def forward(*inputs, **attrs):
        return NUMPY.call("ctc_loss", *inputs, **attrs)

    def gradient(dout, log_probs, *inputs, **attrs):
        plain = NUMPY.call_grad("ctc_loss", dout, log_probs, *inputs, **attrs)["log_probs"]
        term = np.nan_to_num(np.exp(log_probs)) * -plain.sum(2, keepdims=True)
        return {"log_probs": plain + np.where(plain != 0, term, 0)}

    failure = first_failure(backend_of("ctc_loss", forward, gradient), "ctc_loss", effort="quick")
    assert (failure.check, failure.symptom) == ("grad", "values")
