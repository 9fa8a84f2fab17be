"""Running kernels with planted faults through the harness, in this process."""

import textwrap

import optest
from optest._backend.driver import Driver
from optest._engine.run import Run
from optest._engine.settings import Settings


def backend_of(op, forward, gradient=None, **options):
    backend = optest.Backend("planted", **options)
    backend.op(op)(forward)
    if gradient:
        backend.grad(op)(gradient)
    return backend


def run_of(backend, op, dtype="float32", **settings):
    dtypes = (dtype,) if isinstance(dtype, str) else dtype
    return Run(Settings(ops=(op,), dtypes=dtypes, **settings), executors=[Driver(backend)])


def results(backend, op, dtype="float32", **settings):
    """Lazily, which the command line cannot do: most tests want only the first failure."""
    with run_of(backend, op, dtype, **settings) as run:
        for unit in run.units:
            yield from run.results(unit)


def first_failure(backend, op, dtype="float32", **settings):
    for result in results(backend, op, dtype, **settings):
        assert result.status != "error", result.message
        if result.status == "fail":
            return result
    raise AssertionError(f"the fault in {op} was not caught")


def assert_passes(backend, op, dtype="float32", **settings):
    found = list(results(backend, op, dtype, **settings))
    assert [
        (r.case, r.message) for r in found if r.status not in ("pass", "unsupported", "inconclusive")
    ] == []
    assert any(result.status == "pass" for result in found)
    return found


def write_spec(folder, spec, code):
    """The spec's functions are named as ref.py:name."""
    (folder / "ref.py").write_text("import numpy as np\nimport optest\n" + textwrap.dedent(code))
    (folder / "op.yaml").write_text(textwrap.dedent(spec))
    return [folder / "op.yaml"]
