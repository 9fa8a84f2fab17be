"""ONNX's own node test cases, judged by optest's references as if they were a kernel's answers."""

import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import optest
from optest._base.dtypes import DEFAULT_DTYPES

onnx = pytest.importorskip("onnx")

from onnx.backend.test.case.node import collect_testcases  # noqa: E402
from onnx_calls import TRANSLATORS, NoCounterpart, translate  # noqa: E402

# How each ends. docs/cross-checks.md says why.
DISAGREEMENTS = {
    "averagepool_2d_ceil_last_window_starts_on_pad": r"got 0\.1510999+5, wanted 0\.151055",
    "gridsample_bicubic": r"got -0\.14059999+6, wanted -0\.140625",
    "roialign_aligned_false": r"got 0\.3510000+11, wanted 0\.35105",
    "roialign_aligned_true": r"got 0\.4002000+9, wanted 0\.40015",
    "reduce_max_empty_set": "zero-size array",
    "reduce_max_empty_set_bool": "zero-size array",
    "reduce_min_empty_set": "zero-size array",
}
INCONCLUSIVE = ["clip_min_greater_than_max"] + [
    f"bitshift_{side}_{dtype}_negative_shift" for side in ("left", "right") for dtype in ("int8", "int32")
]
PAGE = Path(__file__).parents[2] / "docs" / "cross-checks.md"


def node_cases():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Some cases overflow on purpose.
        cases = collect_testcases()
    # An "expanded" case repeats another's data.
    cases = [case for case in cases if len(case.model.graph.node) == 1 and "expanded" not in case.name]
    return [case for case in cases if case.model.graph.node[0].op_type in TRANSLATORS]


def as_array(value):
    return onnx.numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else np.asarray(value)


def call_of(case):
    node = case.model.graph.node[0]
    inputs, outputs = (list(map(as_array, values)) for values in case.data_sets[0])
    return translate(node, [inputs.pop(0) if name else None for name in node.input], outputs)


def judge(call):
    backend = optest.Backend("onnx", dtypes=[*DEFAULT_DTYPES, "complex64"])
    backend.op(call.op)(lambda *inputs, **attrs: call.expected)
    optest.check(backend, call.op, *call.inputs, **call.attrs)


def calls_by_name(cases):
    calls = {}
    for case in cases:
        with suppress(NoCounterpart):
            calls[case.name.removeprefix("test_")] = call_of(case)
    return calls


CASES = node_cases()
CALLS = calls_by_name(CASES)
AGREEMENTS = [name for name in CALLS if name not in [*DISAGREEMENTS, *INCONCLUSIVE]]


@pytest.mark.parametrize("name", AGREEMENTS)
def test_the_reference_accepts_what_onnx_expects(name):
    judge(CALLS[name])


@pytest.mark.parametrize("name", DISAGREEMENTS)
def test_a_disagreement_is_the_one_explained(name):
    with pytest.raises((AssertionError, ValueError), match=DISAGREEMENTS[name]):
        judge(CALLS[name])
    assert f"`{name}`" in PAGE.read_text(encoding="utf-8")


@pytest.mark.parametrize("name", INCONCLUSIVE)
def test_a_case_that_cannot_be_judged_is_no_agreement(name):
    with pytest.raises(AssertionError, match=r"was not checked: .*the spec leaves the result unspecified"):
        judge(CALLS[name])


def test_zeros_do_not_pass_for_a_loss_that_rounding_could_lose():
    call = CALLS["sce_small_loss_float16_mean"]
    with pytest.raises(AssertionError, match="all zeros would pass too"):
        judge(call._replace(expected=np.zeros_like(call.expected)))


@pytest.mark.parametrize("name", ["add", "softmax_axis_0", "conv_with_strides_padding", "attention_4d_gqa"])
def test_an_answer_that_is_slightly_off_would_be_refused(name):
    with pytest.raises(AssertionError):
        judge(CALLS[name]._replace(expected=CALLS[name].expected * np.float32(1.001)))


def test_the_page_gives_the_counts():
    page = " ".join(PAGE.read_text(encoding="utf-8").split())
    if f"ONNX {onnx.__version__}" not in page:
        pytest.skip("the page is about another version of ONNX")
    ops = {call.op for call in CALLS.values()}
    assert f"{len(AGREEMENTS)} of {len(CALLS)} cases agree, over {len(ops)} ops" in page
    assert f"{len(INCONCLUSIVE)} are inconclusive" in page
    assert f"Another {len(CASES) - len(CALLS)} cases" in page
