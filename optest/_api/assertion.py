"""The verdict on one result, as the outcome of a test."""

from functools import cache

from optest._backend.api import Backend
from optest._backend.lookup import load_backend
from optest._base.errors import UsageError
from optest._base.result import Result
from optest._checks import grad
from optest._results.verdict import verdict_of

_loaded = cache(load_backend)


def as_backend(backend: Backend | str) -> Backend:
    return backend if isinstance(backend, Backend) else _loaded(backend)


def assert_not_wrong(result: Result) -> str | None:
    """Raise for a wrong kernel or a faulty spec. Otherwise returns why it is no pass, if it is none."""
    __tracebackhide__ = True
    what = "gradient" if result.check == grad.CHECK.name else result.check
    subject = f"{result.backend}: the {what} of {result.op} in {result.dtype}"
    state = verdict_of([result]).state
    if state == "error":
        raise UsageError(result.message)
    if state == "failed":
        lines = [f"{subject} is wrong", result.message, result.pattern, *result.other_faults]
        raise AssertionError("\n".join(filter(None, lines)))
    return None if state == "passed" else f"{subject} was not checked: {result.message}"
