"""`optest.assert_matches` on NumPy's arrays. frameworks/test_matches.py has PyTorch and JAX."""

import subprocess
import sys

import numpy as np
import pytest

import optest
from optest._base.errors import UsageError

X = np.random.default_rng(0).standard_normal((4, 8)).astype(np.float32)
W, IDS = X[0].copy(), np.array([3, 0, 7, 7])


def softmax(x, scale=1.0):
    powers = np.exp(scale * x - (scale * x).max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def drops_the_tail(x, scale=1.0):
    powers = np.exp(scale * x - (scale * x).max(-1, keepdims=True))
    return powers / powers[..., :100].sum(-1, keepdims=True)


def overflows(x, scale=1.0):
    return np.exp(scale * x) / np.exp(scale * x).sum(-1, keepdims=True)


def ignores_strides(x, scale=1.0):
    return softmax(x.ravel("K").reshape(x.shape), scale)


def wrong_on_the_example(x, scale=1.0):
    return softmax(x, scale) * (1 + np.array_equal(x, X))


def pick(x, ids):
    return np.take_along_axis(x, ids[:, None], 1)[:, 0]


def quick(*arguments, **options):
    return optest.assert_matches(*arguments, effort="quick", **options)


def failure(*arguments, **options):
    with pytest.raises(AssertionError) as caught:
        quick(*arguments, **options)
    return str(caught.value)


def watched(function):
    def kernel(*inputs, **keywords):
        kernel.calls.append([np.array(one) for one in inputs])
        return function(*inputs, **keywords)

    kernel.calls = []
    return kernel


def test_a_correct_kernel_passes_with_a_summary():
    summary = optest.assert_matches(softmax, softmax, (X,), {"scale": 0.3}, shapes=["... n"])
    assert summary.counts["pass"] > 200 and not summary.counts["fail"]
    assert list(summary.budget_used) == ["out"] and 0 < summary.budget_used["out"] < 1


@pytest.mark.parametrize(
    ("kernel", "cause"),
    [
        (drops_the_tail, "n > 100"),
        (overflows, "the data is"),
        (ignores_strides, "say strided=False"),
        (wrong_on_the_example, "in the example"),
    ],
)
def test_a_wrong_kernel_fails_with_its_cause_and_lines_that_fail_alike(kernel, cause):
    message = failure(kernel, softmax, (X,), {"scale": 0.5}, shapes=["... n"])
    assert cause in message
    lines = message.rpartition("To see it again:\n")[2]
    assert len(lines.splitlines()) <= 5
    with pytest.raises(AssertionError, match=f"FAIL numpy {kernel.__name__} output: values"):
        exec(lines, {kernel.__name__: kernel, "softmax": softmax})


def test_without_shapes_they_stay_and_values_vary_but_for_indices():
    quick(kernel := watched(pick), pick, (X, IDS))
    assert {x.shape for x, _ in kernel.calls} == {X.shape}
    assert len({x.tobytes() for x, _ in kernel.calls}) > 4
    assert all((ids == IDS).all() for _, ids in kernel.calls)


def test_indices_keep_to_their_range_and_to_the_examples_marks():
    quick(
        kernel := watched(pick), pick, (X, np.array([3, -1, 7, 7])), shapes=["t v", "t < v"], where="t > 30"
    )
    drawn = [(x.shape[1], ids) for x, ids in kernel.calls if len(ids) > 4]
    assert all(ids.min() >= -1 and ids.max() < count for count, ids in drawn)
    assert any(ids.min() == -1 for _, ids in drawn)


@pytest.mark.parametrize(
    ("shape", "where", "step"),
    [("t n", "n % 64 == 0", 64), ("t 2*n", "n % 24 == 0", 48), ("t h*d", "d == 5", 5)],
)
def test_where_holds_for_every_case_but_the_example(shape, where, step):
    quick(kernel := watched(softmax), softmax, (X,), shapes=[shape], where=where)
    shapes = {x.shape for (x,) in kernel.calls}
    assert X.shape in shapes and len(shapes) > 3
    assert all(n % step == 0 for _, n in shapes - {X.shape})


@pytest.mark.parametrize(
    "shapes",
    [
        ["t n", None, "n"],
        ["t n", "n"],
        ["[t, n]", None, " n "],
        ["\N{HORIZONTAL ELLIPSIS} n", "n"],
        {"x": "t n", "n": "n"},
    ],
)
def test_shapes_as_people_type_them(shapes):
    def affine(x, shift, n):
        return x * n + shift

    quick(kernel := watched(affine), affine, (X, 0.5, W), shapes=shapes)
    assert any(x.shape[-1] == len(n) == 1025 for x, _, n in kernel.calls)


def test_nested_arguments_keywords_and_several_outputs():
    def reference(parts, *, weight):
        return {"sum": parts[0] + parts[1], "best": (parts[0] * weight).argmax(-1), "nothing": None}

    def kernel(parts, *, weight, factor=1):
        return dict(reversed(reference(parts, weight=factor * weight).items()))

    call = (([X, X],), {"weight": W})
    assert quick(kernel, reference, *call, shapes=["t n", "n"]).budget_used.keys() == {"sum_", "best"}
    assert "best at" in failure(
        lambda parts, weight: kernel(parts, weight=weight, factor=-1), reference, *call
    )


def test_levels_may_move_by_rounding_and_no_further():
    def quantise(x, rounding=np.rint):
        return rounding(np.clip(x / 0.3, -100, 100)).astype(np.int8)

    call = {"args": (X.astype(np.float16),), "shapes": ["t n"], "finite_only": True}
    assert quick(quantise, quantise, **call).counts["pass"]
    assert "values" in failure(lambda x: quantise(x, np.trunc), quantise, **call)


def test_work_in_place():
    def add_in_place(x, y):
        x += y

    def sloppy(x, y):
        x += y
        return x.copy()

    assert "new_x" in quick(add_in_place, add_in_place, (X, W)).budget_used
    assert "new_x" in failure(lambda x, y: None, add_in_place, (X, W))
    assert quick(np.add, sloppy, (X, W)).counts["pass"]
    assert "destroys={'forward': ['x']}" in failure(sloppy, lambda x, y: x + y, (X, W))
    assert quick(sloppy, lambda x, y: x + y, (X, W), destroys=["x"]).counts["pass"]
    assert (X[0] == W).all()


def test_nan_is_due_only_where_it_comes_of_an_input():
    def hide(x):
        return np.where(np.arange(8) < 4, x, 0).sum(-1)

    assert quick(hide, lambda x: (x * (np.arange(8) < 4)).sum(-1), (X,)).counts["pass"]
    message = failure(lambda x: np.fmax(x, 0), lambda x: np.maximum(x, 0), (X,))
    assert "a number where NaN is due" in message and "finite_only=True" in message


def test_a_positive_input_stays_positive_where_the_reference_needs_it():
    quick(kernel := watched(np.sqrt), np.sqrt, (np.abs(X) + 1,))
    assert min(x.min() for (x,) in kernel.calls) >= 0
    assert "values" in failure(np.abs, np.positive, (np.abs(X) + 1,))


def test_a_miss_that_the_reference_shares_is_no_excuse_if_it_is_far():
    def running_sum(x):
        return sum(x[:, at] for at in range(x.shape[1]))

    def squares(x):
        return x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-3)

    half = X.astype(np.float16)
    assert "the data is" in failure(squares, squares, (half,))
    assert quick(running_sum, running_sum, (half,), shapes=["t n"]).counts["pass"]


def test_an_extent_that_the_reference_loops_over_still_gets_long():
    def by_rows(x):
        return np.stack([2 * row for row in x])

    def doubles(x):
        lengths.append(len(x))
        return 2 * x

    call, lengths = {"args": (X,), "shapes": ["t 8"], "finite_only": True}, []
    quick(doubles, by_rows, **call)
    assert max(lengths) == 259
    assert quick(lambda x: 2 * x, by_rows, where="t % 128 == 0", **call).counts["pass"] > 2


def test_a_large_example_is_judged_on_a_sample_that_holds_its_last_row(monkeypatch):
    monkeypatch.setattr("optest._tools.calls.trial._MOST_WHOLE", 1000)
    x = np.tile(X, (100, 1))
    assert "a sample of rows" in str(quick(softmax, softmax, (x,)))
    wrong = lambda x: softmax(x) * (np.arange(400) < 399)[:, None].astype(x.dtype)  # noqa: E731
    assert "out at [399, " in failure(wrong, softmax, (x,))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"shapes": ["t n"]}, "an entry, or None, for each argument: 2 \\(x, ids\\), not 1"),
        ({"shapes": ["n", "t"]}, "x, of shape \\[4, 8\\], does not fit 'n': that has 1 extents, not 2"),
        ({"shapes": ["t n", "n"]}, "n is 4 here, but 8 in x"),
        ({"shapes": ["t 3*n", "t"]}, "3\\*n is not 8"),
        ({"shapes": ["t 2 * n", "t"]}, "without spaces"),
        ({"shapes": ["t 1,024", "t"]}, "extents or thousands"),
        ({"shapes": ["t n", "t < v"]}, "its range has an unknown name 'v'"),
        ({"shapes": ["t n", "t"]}, 'give their range, as in "t < n"'),
        ({"shapes": {"y": "t"}}, "unknown argument 'y'"),
        ({"shapes": ["t n", "t < n"], "where": "m > 1"}, "where has an unknown name 'm'"),
        ({"shapes": ["t n", "t < n"], "where": "n < 0"}, "no shapes were found that meet where='n < 0'"),
        ({"where": "n > 1"}, "Its names are those of `shapes`"),
        ({"args": (1, 2)}, "args holds no tensor"),
        ({"args": (X.astype("timedelta64[s]"), IDS)}, "x is of timedelta64"),
        ({"args": (X,)}, "the reference fails on the example: TypeError"),
        ({"kwargs": IDS}, "kwargs must be a dict"),
        ({"reference": lambda x, ids: None}, "is a return statement missing"),
        ({"rtol": 1e-3}, "unknown backend option 'rtol'"),
        ({"max_time": "5s"}, "max_time takes a number"),
    ],
)
def test_mistakes(changes, message):
    with pytest.raises(UsageError, match=message):
        quick(**{"kernel": pick, "reference": pick, "args": (X, IDS)} | changes)


def test_a_reference_that_fails_on_a_shape_gets_a_where_that_works():
    def by_fours(x):
        return x.reshape(len(x), -1, 4).sum(-1)

    with pytest.raises(UsageError, match=r'(?s)fails on a generated shape.*where="n % 4 == 0"'):
        quick(by_fours, by_fours, (X,), shapes=["t n"])
    assert quick(by_fours, by_fours, (X,), shapes=["t n"], where="n % 4 == 0").counts["pass"]


def test_what_did_not_run_is_no_pass():
    def declines(x):
        raise optest.Unsupported("not today")

    assert failure(declines, softmax, (X,)) == "nothing was checked for declines\n  unsupported: not today"
    with pytest.warns(UserWarning, match="the run is partial"):
        counts = quick(softmax, softmax, (X,), max_time=0).counts
    assert counts["pass"] == 1 and counts["not_run"]


def test_check_returns_a_summary_and_can_leave_gradients_out():
    summary = optest.check("numpy", "softmax", X)
    assert summary.counts == {"pass": 2} and summary.budget_used.keys() == {"out", "x"}
    assert optest.check("numpy", "softmax", X, grad=False).counts == {"pass": 1}


TEST_FILE = """
import numpy as np
import optest

def right(x, w, eps): return x * w / (np.abs(x).sum(-1, keepdims=True) + eps)
def wrong(x, w, eps): return x * w / (np.abs(x[:, :40]).sum(-1, keepdims=True) + eps)

def test_it():
    x = np.ones((2, 8), np.float32)
    options = {"shapes": ["t n", "n", None], "where": "n % 8 == 0", "effort": "quick"}
    optest.assert_matches(wrong, right, (x, x[0], 1e-3), **options)
"""


def test_a_failure_in_pytest_and_an_op_that_starts_from_it(tmp_path):
    def run(*words):
        return subprocess.run([sys.executable, "-m", *words], cwd=tmp_path, capture_output=True, text=True)

    (tmp_path / "test_mine.py").write_text(TEST_FILE)
    shown = run("pytest", "-q").stdout
    assert "wrong does not match right" in shown and "optest/_" not in shown
    assert run("optest", "new", "op", "mine", "--from", "test_mine.py", "--folder", "ops").returncode == 0
    done = run("optest", "run", "--backend", "ops/mine_backend.py", "--op", "mine", "--effort", "quick")
    assert done.returncode == 1 and "n > 40" in done.stdout
