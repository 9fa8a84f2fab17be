"""Every answer that a kernel gives is judged: of each call and tensor, under each of its names."""

import itertools
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from authoring import optest_command, write
from fates import finish, read, start, write_backend
from planting import assert_passes, backend_of, first_failure, results, write_spec

import optest
from optest._results.waivers import Waivers

NUMPY = optest.load_backend("numpy")
PRODUCT = "multiply/same_shape/float32/lead=2x,n=9"
ROWS = "rms_norm/rows/{}/lead=3x,n=33"


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def norm(x, weight, *, eps):
    return NUMPY.call("rms_norm", x, weight, eps=eps)


def norm_grad(dout, x, weight, *, eps):
    return NUMPY.call_grad("rms_norm", dout, x, weight, eps=eps)


def norm_wrong_at(due, **options):
    """Also the count of its calls, forward and backward together."""
    calls = itertools.count()

    def factor(x):
        return x.dtype.type(3 if next(calls) == due else 1)

    def gradient(dout, x, weight, *, eps, needs):
        found, times = norm_grad(dout, x, weight, eps=eps), factor(x)
        return {name: found[name] * times for name in needs}

    backend = backend_of(
        "rms_norm", lambda x, weight, *, eps: norm(x, weight, eps=eps) * factor(x), **options
    )
    backend.grad("rms_norm")(gradient)
    return backend, calls


@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize("checks", [(), ("output",), ("grad",)])
@pytest.mark.parametrize("deterministic", [True, False])
def test_one_wrong_call_fails_whichever_it_is(dtype, checks, deterministic):
    settings = {"cases": (ROWS.format(dtype),), "checks": checks}
    backend, calls = norm_wrong_at(None, deterministic=deterministic)
    assert_passes(backend, "rms_norm", dtype, **settings)
    for due in range(next(calls)):
        backend, _ = norm_wrong_at(due, deterministic=deterministic)
        assert "fail" in {result.status for result in results(backend, "rms_norm", dtype, **settings)}, due


def test_a_fault_that_only_the_first_call_shows_is_shown_with_that_calls_data():
    write(
        Path("k.py"),
        """\
        import numpy as np, optest
        backend, seen = optest.Backend("k"), []

        @backend.op("abs")
        def kernel(x):
            seen[:] = seen or [x.tobytes()]
            return np.abs(x) + x.dtype.type(seen == [x.tobytes()] and x.flat[0] == FIRST)
        """.replace("FIRST", "np.float32(open('first').read())"),
    )
    case, firsts = "abs/any_shape/float32/lead=2x,n=3", []
    assert_passes(backend_of("abs", lambda x: firsts.append(x.flat[0]) or np.abs(x)), "abs", cases=(case,))
    Path("first").write_text(str(firsts[0]))
    done = optest_command("run", "--backend", "k.py", "--case", case)
    assert (done.status, "in a first call with other values" in done.text) == (1, True)
    assert f"[[{firsts[0]:.6g}," in done.text
    assert optest_command("repro", case, "--backend", "k.py", "-o", "again.py").status == 0
    assert (
        b"AssertionError: out at" in subprocess.run([sys.executable, "again.py"], capture_output=True).stderr
    )


def test_a_fault_of_one_dtype_is_not_blamed_on_another():
    def gradient(dout, x, weight, *, eps):
        return {
            name: got * got.dtype.type(3 if x.itemsize == 4 else 1)
            for name, got in norm_grad(dout, x, weight, eps=eps).items()
        }

    assert_passes(backend_of("rms_norm", norm, gradient), "rms_norm", "float16", effort="quick")


class Taped(optest.Backend):
    """Autodiff as a framework has it: a kernel can tell which inputs need gradients."""

    needs = ()

    def __init__(self, forward_factor, gradient_factor):
        super().__init__("taped")
        self.gradient_factor = gradient_factor
        self.op("multiply")(lambda x, y: x * y * x.dtype.type(forward_factor(self.needs)))

    def vjp(self, forward, inputs, cotangents, needs):
        self.needs = needs
        forward(*inputs.values())
        self.needs = ()
        found = NUMPY.call_grad("multiply", *cotangents, **inputs)
        return found | {"x": found["x"] * found["x"].dtype.type(self.gradient_factor(needs))}


def test_the_forward_pass_under_autodiff_is_judged():
    assert_passes(Taped(lambda needs: 1, lambda needs: 1), "multiply", effort="quick")
    failure = first_failure(
        Taped(lambda needs: 1 + ("x" in needs), lambda needs: 1), "multiply", effort="quick"
    )
    assert (failure.check, failure.symptom, failure.tensor) == ("grad", "forward values", "out")


def test_inputs_are_frozen_in_turn_under_autodiff():
    backend = Taped(lambda needs: 1, lambda needs: 1 + ("y" not in needs))
    failure = first_failure(backend, "multiply", effort="quick")
    assert failure.message.startswith("with gradients wanted only for x, ")
    for symptom, status in ("values", "waived"), ("frozen values", "waived"), ("forward values", "fail"):
        waivers = Waivers([write(Path("w.yaml"), f"- {{symptom: {symptom}, reason: r}}")])
        assert waivers.applied(failure).status == status
    with pytest.raises(AssertionError, match="wanted only for x"):
        optest.check(backend, "multiply", np.float32([1, 2]), np.float32([3, 5]))


def test_all_inputs_but_one_are_tried_too():
    def gradient(dout, x, weight, bias, *, needs, **attrs):
        found = NUMPY.call_grad("linear", dout, x, weight, bias)
        return found | {"x": found["x"] * np.float32(1 + (needs == ("x", "bias")))}

    backend = backend_of("linear", lambda *inputs: NUMPY.call("linear", *inputs), gradient)
    assert "only for x and bias" in first_failure(backend, "linear", effort="quick").message


def test_a_vjp_may_move_the_inputs_and_says_so_if_it_hides_the_outputs():
    class ByDifferences(optest.Backend):
        def vjp(self, forward, inputs, cotangents, needs):
            (above,), (below,) = (forward(np.full_like(inputs["x"], step)) for step in (1, -1))
            return {"x": cotangents[0] * (above - below) / 2}

    backend = ByDifferences("differences")
    backend.op("negative")(lambda x: -x)
    found = assert_passes(backend, "negative", effort="quick", checks=("grad",))
    assert all("a vjp() that hides its outputs" in result.relaxed for result in found if not result.empty)


def test_a_wrong_output_is_reported_once_and_a_waiver_for_it_holds_in_either_check():
    backend = backend_of(
        "multiply", lambda x, y: 2 * x * y, lambda dout, x, y: {"x": dout * y, "y": dout * x}
    )
    assert [result.status for result in results(backend, "multiply", cases=(PRODUCT,))] == ["fail", "pass"]
    (alone,) = results(backend, "multiply", cases=(PRODUCT,), checks=("grad",))
    assert alone.symptom == "forward values"
    for check, status in ("output", "waived"), ("grad", "fail"):
        waivers = Waivers([write(Path("w.yaml"), f"- {{check: {check}, symptom: values, reason: r}}")])
        assert waivers.applied(alone).status == status


def slightly(dout, y):
    return dout * y * np.float32(1.001)


def gross_in_the_middle(dout, x, weight, *, eps):
    found = norm_grad(dout, x, weight, eps=eps)
    found["x"] *= np.float32(1.001)
    found["x"][1, 7] += 1000
    return found


def changing_its_input(x, y):
    x += 1
    return x * y


@pytest.mark.parametrize(
    ("kernels", "waiver", "shown"),
    [
        (
            (np.multiply, lambda dout, x, y: {"x": slightly(dout, y), "y": 1000 * dout * x}),
            "max_budget: 5000",
            ("y", "values"),
        ),
        (
            (np.multiply, lambda dout, x, y: {"x": 1000 * dout * y, "y": slightly(dout, x)}),
            "tensor: x",
            ("y", "values"),
        ),
        ((np.multiply, lambda dout, x, y: {"y": -dout * x}), "symptom: return value", ("y", "values")),
        ((lambda x, y: -x.astype(float) * y,), "symptom: dtype", ("out", "values")),
        ((changing_its_input,), "symptom: input changed", ("out", "values")),
    ],
    ids=["max_budget", "tensor", "a missing gradient", "dtype", "input changed"],
)
def test_a_waiver_of_one_fault_hides_no_other(kernels, waiver, shown):
    forward = lambda x, y: kernels[0](x, y)  # noqa: E731 - a ufunc's signature is no kernel's
    failure = first_failure(backend_of("multiply", forward, *kernels[1:]), "multiply", cases=(PRODUCT,))
    left = Waivers([write(Path("w.yaml"), f"- {{{waiver}, reason: r}}")]).applied(failure)
    assert (left.status, left.tensor, left.symptom) == ("fail", *shown)
    both = write(
        Path("w.yaml"), f"- {{{waiver}, reason: r}}\n- {{tensor: {shown[0]}, symptom: values, reason: s}}"
    )
    assert Waivers([both]).applied(failure).status == "waived"


def test_a_small_error_in_a_tensor_hides_no_large_one():
    backend = backend_of("rms_norm", norm, gross_in_the_middle)
    failure = first_failure(backend, "rms_norm", cases=(ROWS.format("float32"),))
    assert (
        Waivers([write(Path("w.yaml"), "- {max_budget: 5000, reason: r}")]).applied(failure).status == "fail"
    )


PROPERTY = """\
    op: halve
    dtypes: float32
    inputs: [x]
    properties: ref.py:holds
    cases: [{name: one, inputs: {x: {value: [2, 4]}}}]
"""


@pytest.mark.parametrize(
    "body",
    [
        "return bool((2 * out == x).all())",
        "return (2 * out == x).all()",
        "return 2 * out == x",
        "assert (2 * out == x).all()\n    yield from ()",
    ],
)
def test_a_property_fails_by_returning_false(tmp_path, body):
    specs = write_spec(tmp_path, PROPERTY, f"def holds(out, x):\n    {body}")
    assert_passes(backend_of("halve", lambda x: x / 2, specs=specs), "halve")
    assert first_failure(backend_of("halve", lambda x: x - 1, specs=specs), "halve").symptom == "property"


@pytest.mark.parametrize("workers", [0, 2])
@pytest.mark.parametrize(("divisor", "status"), [(2, 0), (3, 1)])
def test_asserts_hold_under_pythonoptimize(tmp_path, monkeypatch, workers, divisor, status):
    spec = PROPERTY.replace("float32", "[float32, float64]")
    write_spec(tmp_path, spec, "def holds(out, x):\n    import helper\n    helper.same(2 * out, x)")
    write(Path("helper.py"), "def same(a, b):\n    assert (a == b).all()")
    kernel = f"backend.op('halve')(lambda x: x / {divisor})"
    write(Path("k.py"), f"import optest\nbackend = optest.Backend('k', specs=['op.yaml'])\n{kernel}")
    monkeypatch.setenv("PYTHONOPTIMIZE", "1")
    finish(start("run", "--backend", "k.py", "--op", "halve", "-n", workers), status)


def test_properties_that_have_lost_their_asserts_give_no_verdict(tmp_path):
    write_spec(tmp_path, PROPERTY.replace("ref.py", "ref"), "def holds(out, x):\n    assert False")
    script = (
        "import numpy, optest, ref; b = optest.Backend('k', specs=['op.yaml']); b.op('halve')(lambda x: x)"
    )
    script += "; optest.check(b, 'halve', numpy.ones(2))"
    done = subprocess.run([sys.executable, "-O", "-c", script], capture_output=True, text=True)
    assert (done.returncode, "asserts turned off" in done.stderr) == (1, True)


def test_code_that_calls_sys_exit_gives_no_verdict(tmp_path):
    spec = PROPERTY.replace("properties", "reference")
    write_spec(tmp_path, spec, "import sys\ndef holds(x):\n    sys.exit()")
    head = "import optest, sys\nbackend = optest.Backend('k', specs=['op.yaml'])\n"
    head += "backend.op('halve')(lambda x: x)\n"
    write(Path("k.py"), head)
    write(Path("quitter.py"), f"{head}backend.setup = sys.exit")
    for words in [
        ("run", "--backend", "k.py", "--op", "halve"),
        ("run", "--backend", "quitter.py", "--in-process"),
        ("lint", "op.yaml"),
        ("export", "vectors", "--specs", "op.yaml", "--op", "halve"),
    ]:
        done = optest_command(*words)
        assert (done.status, "SystemExit" in done.text) == (2, True), done.text


@pytest.mark.parametrize("ending", ["os.abort()", "os._exit(3)"])
def test_a_backend_that_dies_as_it_shuts_down_fails_at_every_door(pytester, ending):
    backend = write_backend(pytester.path, op="fine")
    at_exit = f"import atexit\natexit.register(lambda: (HERE / 'calls').exists() and {ending})"
    write(backend, backend.read_text() + at_exit)
    run = ("run", "--backend", "fated.py", "--op", "op", "--effort", "quick", "--json", "out.json")
    for options in ("-n", 0), ("-n", 2), ("--resume",):
        assert "fated failed as it shut down" in finish(start(*run, *options), 1)
        assert optest_command("report", "out.json").status == 1
        os.remove("calls")
    write(Path("test_last.py"), "import pytest\n@pytest.mark.xfail\ndef test_last():\n    assert False")
    for options in (), ("-n2",), ("test_last.py",):
        done = pytester.runpytest_subprocess(
            "--optest-backend=fated.py", "--optest-effort=quick", "specs", *options
        )
        assert (done.ret, "failed as it shut down" in done.stdout.str()) == (1, True)
    for waiver, status in ("op: '*'", 1), ("check: shutdown", 0):
        finish(start(*run, "--waivers", write(Path("known.yaml"), f"- {{{waiver}, reason: known}}")), status)
    assert read("out.json")["problems"][-1]["text"].startswith("waived (known): fated failed")


def silu(x):
    return NUMPY.call("silu", x)


@pytest.mark.parametrize("order", [("silu", "swish"), ("swish", "silu")])
@pytest.mark.parametrize("wrong", ["silu", "swish", None])
def test_a_kernel_is_checked_under_each_name(order, wrong):
    backend = optest.Backend("both")
    for name in order:
        backend.op(name)((lambda x: -silu(x)) if name == wrong else silu)
    if wrong is None:
        assert_passes(backend, "silu", effort="quick")
    else:
        assert first_failure(backend, "silu", effort="quick").message.startswith(
            f"in the kernel for {wrong}, "
        )
        assert backend.call(wrong, np.ones(1)) < 0


def test_a_gradient_may_have_another_name_than_its_forward_kernel():
    backend = backend_of("silu", silu)
    backend.grad("swish")(lambda dout, x: {"x": dout})
    assert first_failure(backend, "silu", effort="quick").check == "grad"


@pytest.mark.parametrize(
    "spelt",
    [
        lambda f: lambda x, dim: f(x, dim),
        lambda f: lambda x, *, dim=-1: f(x, dim),
        lambda f: lambda x, dim=-1, **others: f(x, dim),
    ],
)
def test_a_kernel_may_name_an_attr_by_its_alias(spelt):
    right = backend_of("softmax", spelt(lambda x, dim: NUMPY.call("softmax", x, axis=dim)))
    found = assert_passes(right, "softmax", effort="quick", checks=("output",))
    assert {result.status for result in found if result.properties["axis"] == 0} == {"pass"}
    wrong = backend_of("softmax", spelt(lambda x, dim: NUMPY.call("softmax", x)))
    assert first_failure(wrong, "softmax", effort="quick").properties["axis"] != -1


def test_a_kernel_that_goes_wrong_while_it_is_timed_gets_no_time(tmp_path):
    write_spec(
        tmp_path,
        PROPERTY.replace("properties", "reference") + "    bench: [{name: big, inputs: {x: [9]}}]",
        "def holds(x): return x / 2",
    )
    write(
        Path("k.py"),
        """\
        import itertools, optest
        backend, calls = optest.Backend("k", specs=["op.yaml"]), itertools.count()
        backend.op("halve")(lambda x: x / 2 if next(calls) < 6 else x.copy())
        """,
    )
    assert "after the timed calls" in finish(start("bench", "--backend", "k.py", "--op", "halve"), 1)
