"""Causes by experiment, on kernels whose triggers are known."""

import numpy as np
import pytest
import yaml
from authoring import optest_command
from corpus.loss import CrossEntropy
from corpus.normalisation import Softmax
from corpus.window import MaxPool
from planting import backend_of, run_of, write_spec

from optest._engine.diagnosis import diagnose

SPEC = """
    op: double
    elementwise: true
    inputs: [x]
    attrs: {flag: {type: bool, default: false}}
    reference: ref.py:double
    cases: [{name: rows, inputs: {x: [..., n]}}]
"""


def findings_of(backend, op, dtype="float32", **settings):
    with run_of(backend, op, dtype, checks=["output"], effort="quick", **settings) as run:
        return diagnose(run, [result for unit in run.units for result in run.results(unit)])


def rules(findings):
    return sorted(sorted(way) for finding in findings for way in finding.cause.when)


def doubling(folder, is_faulty, **options):
    specs = write_spec(folder, SPEC, "def double(x): return 2 * x")
    kernel = lambda x, flag: 2 * x + 1 + np.abs(x) if x.size and is_faulty(x, flag) else 2 * x  # noqa: E731
    return backend_of("double", kernel, specs=specs, **options)


@pytest.mark.parametrize(
    ("is_faulty", "expected"),
    [
        (lambda x, flag: x.ndim > 2, [["rank > 2"]]),
        (lambda x, flag: x.size > 21 and flag, [["elements > 21", "flag is True"]]),
        (lambda x, flag: x.shape[-1] % 16 == 1 and x.shape[-1] > 16, [["n % 16 = 1", "n > 16"]]),
        (lambda x, flag: x.shape[-1] > 300 or flag, [["flag is True"], ["n > 300"]]),
    ],
)
def test_the_trigger_is_named_and_nothing_else(tmp_path, is_faulty, expected):
    found = findings_of(doubling(tmp_path, is_faulty, strided=True), "double")
    assert (rules(found), len(found)) == (expected, len(expected))


def test_a_backend_that_gets_no_views_is_not_blamed_on_them(tmp_path):
    found = findings_of(doubling(tmp_path, lambda x, flag: np.any((abs(x) > 200) & np.isfinite(x))), "double")
    ((clause,),) = rules(found)
    assert clause.startswith("the data is") and "large" in clause


def test_a_failure_that_does_not_come_again_has_no_cause(tmp_path):
    calls = iter(range(10**6))
    (finding, *_) = findings_of(doubling(tmp_path, lambda x, flag: next(calls) < 12), "double")
    assert finding.needs.startswith("cause not found: it did not fail again")


def test_an_error_in_the_experiments_does_not_cost_the_finding(tmp_path):
    with run_of(doubling(tmp_path, lambda x, flag: flag), "double", effort="quick") as run:
        results = list(run.results(*run.units))
        run.again = lambda result, case: 1 / 0
        (finding,) = diagnose(run, results)
    assert finding.needs.startswith("cause not found: an experiment raised ZeroDivisionError")
    assert finding.results == [result for result in results if result.status == "fail"]


def test_a_length_follows_the_axis_and_may_be_zero():
    def forward(x, axis):
        assert x.shape[axis]
        return Softmax().forward(x, axis=axis) + (x.shape[axis] > 100)

    found = findings_of(backend_of("softmax", forward), "softmax")
    assert rules(found) == [["x.shape[axis] = 0"], ["x.shape[axis] > 100"]]


def test_an_error_that_grows_from_a_bound_has_that_bound():
    def forward(x, weight, eps):
        wide = x.astype(float)
        scale = np.sqrt(np.sum(wide[..., :512] ** 2, -1, keepdims=True) / max(x.shape[-1], 1) + eps)
        return (wide / scale * (1 if weight is None else weight.astype(float))).astype(x.dtype)

    case = "rms_norm/rows/bfloat16/lead=2x,n=2049"
    assert rules(findings_of(backend_of("rms_norm", forward), "rms_norm", "bfloat16", cases=[case])) == [
        ["n > 512"]
    ]


def test_two_options_that_are_both_needed():
    def forward(x, *, kernel_size, stride, padding, dilation, ceil_mode):
        attrs = {"kernel_size": kernel_size, "stride": stride, "ceil_mode": ceil_mode}
        out = MaxPool().forward(x, padding=padding, dilation=dilation, **attrs)
        return out + 1 if np.any(padding) and np.max(dilation) > 1 else out

    (finding,) = findings_of(backend_of("max_pool2d", forward), "max_pool2d")
    assert sorted(finding.cause.properties) == ["dilation", "padding"]


def test_a_misplaced_eps_is_one_finding():
    def forward(x, weight, eps):
        wide = x.astype(float)
        scale = np.sqrt(np.mean(wide**2, -1, keepdims=True)) + eps if x.size else 1
        return (wide / scale * (1 if weight is None else weight.astype(float))).astype(x.dtype)

    (finding,) = findings_of(backend_of("rms_norm", forward), "rms_norm", ("bfloat16", "float32"))
    assert "eps is 0.1" in finding.needs


def two_faults(logits, target, weight, *, ignore_index, label_smoothing, reduction):
    """One is a convention, and one a defect of a loop over blocks."""
    attrs = {"ignore_index": ignore_index, "label_smoothing": label_smoothing, "reduction": reduction}
    loss = CrossEntropy().forward(logits, target, weight, **attrs)
    if np.all(target == ignore_index):
        return np.zeros_like(loss)
    return loss * np.nan if np.all(logits[:, :64] == -np.inf, 1).any() and logits.shape[1] > 64 else loss


backend = backend_of("cross_entropy", two_faults)


def test_two_faults_are_stored_reported_and_waived_apart(tmp_path):
    results, waivers = tmp_path / "results.json", tmp_path / "waivers.yaml"
    run = ["run", "--backend", __name__, "--in-process", "--op", "cross_entropy", "--dtype", "float32"]
    run += ["--check", "output"]
    printed = optest_command(*run, "--json", results).text
    causes = [block.splitlines()[1].strip() for block in printed.split("\n\n") if block.startswith("FAIL")]
    assert len(causes) == 2
    assert all(cause in optest_command("report", results).text for cause in causes)
    optest_command("waive", results, "--reason", "known", "--output", waivers)
    assert all(f"# It {cause}\n" in waivers.read_text() for cause in causes)
    convention, defect = sorted(yaml.safe_load(waivers.read_text()), key=lambda one: "neg_inf" in str(one))
    waivers.write_text(yaml.safe_dump([convention]))
    left = optest_command(*run, "--waivers", waivers)
    assert (left.status, left.text.count("FAIL")) == (1, 1)
    assert "neg_inf_block" in left.text and "neg_inf_block" in str(defect)
