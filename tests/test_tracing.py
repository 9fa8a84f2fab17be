"""References as people write them are followed step by step, and their derivative is the numeric one."""

import threading

import numpy as np
import pytest
from scipy import special

from optest._trace.array import Trace
from optest._trace.run import follow
from optest._trace.tape import Tape

IDS = np.array([2, 0, 2, 1])


def written_by_row(x, y):
    out = np.zeros(x.shape)
    for row in range(len(x)):
        out[row][1:] += x[row, :-1] * y[row, 0]
        out[row, 0] = out[row, 1] * 2
    return out


def edited_in_place(x, y):
    view = x[1:].T
    view *= y[:2].T
    x -= x.mean(0)
    np.exp(x, out=x, where=y > 0)
    return x


def scattered(x, y):
    out = np.ones_like(x)
    np.add.at(out, IDS[:3], y)
    np.multiply.at(out, ([0, 0], [1, 1]), x[0, :2])
    np.maximum.at(out, 1, y[2])
    np.put_along_axis(out, IDS[:3, None], x[:, :1], 1)
    return out


def recurrence(x, y):
    state, states = 0, []
    for decay, step in zip(x.T, y.T, strict=True):
        state = np.exp(-np.abs(decay)) * state + step
        states.append(state)
    return np.array(states)


REFERENCES = {
    "loops": written_by_row,
    "in place": edited_in_place,
    "scatters": scattered,
    "recurrence": recurrence,
    "moments": lambda x, y: (x - np.mean(x, -1, keepdims=True)) / x.std(-1, ddof=1, keepdims=True) * y.var(),
    "norms": lambda x, y: (
        x / np.linalg.norm(x, axis=1, keepdims=True) + np.linalg.norm(y[0], 3) + np.linalg.norm(y)
    ),
    "einsum": lambda x, y: np.einsum("ij,kj,k->ki", x, y, y[:, 0]) + np.einsum("...j,...j", x, y[:1]),
    "products": lambda x, y: x.dot(y.T) @ np.outer(x[:, 0], y[0]) + np.tensordot(x, y) * np.vecdot(x, y)[0],
    "vectors": lambda x, y: (
        np.inner(x, y[0]) + x @ y[1] + np.vdot(x, y) + (y[:, 0] @ x)[:3] + np.trace(x @ y.T)
    ),
    "scans": lambda x, y: (
        x.cumsum(1) + np.cumprod(y * (IDS != 0), 1) + np.logaddexp.accumulate(x, 0) + y.prod(0)
    ),
    "order": lambda x, y: np.sort(x) * np.maximum.accumulate(y, 1) + x.clip(-0.5, y.max()) + np.diff(y).min(),
    "joins": lambda x, y: (
        np.pad(np.concatenate([x, y[::-1]]), 1, "reflect")[IDS] + np.tile(np.roll(y, 1), 2)[0, 2:]
    ),
    "choices": lambda x, y: np.where(x > 0, x**2, np.select([y > 0], [np.tril(y)], 1.5)) + np.abs(x) ** y,
    "segments": lambda x, y: np.add.reduceat(x, [0, 1, 3], 1)[:, :1] * np.bincount(IDS, y[0]),
    "conversions": lambda x, y: np.asarray(x, np.float64) * np.array(y) + np.full(4, 2.0) * np.arange(4),
    "masked": lambda x, y: np.ma.masked_where(x > 9, x * y),
    "special": lambda x, y: special.erf(x) * special.expit(y) + special.gammaln(x * x + 1) + np.arcsinh(y),
    "scipy's softmax": lambda x, y: special.softmax(x, -1) + special.log_softmax(y, 0),
    "scipy's logsumexp": lambda x, y: special.logsumexp(x * y, -1),
}


def followed(reference, x, y):
    operands, dtypes = {"x": x, "y": y}, dict.fromkeys("xy", np.dtype("float32"))
    return follow(
        Trace(tape=Tape()), lambda own, _: {"out": reference(*own.values())}, operands, {}, dtypes, "xy"
    )


@pytest.mark.parametrize("name", REFERENCES)
@np.errstate(all="ignore")
def test_the_traced_answer_and_gradient_are_those_of_the_plain_function(name):
    reference, rng = REFERENCES[name], np.random.default_rng(0)
    x, y, dx, dy = rng.normal(size=(4, 3, 4))
    out, run = np.asarray(reference(x.copy(), y.copy())), followed(reference, x, y)
    np.testing.assert_allclose(run.answers["out"][0].values, out, 1e-12)
    assert not run.trace.has_escaped

    cotangent = rng.normal(size=out.shape)
    gradients = run.gradients(run.adjoints({"out": cotangent}))
    ahead, behind = (np.asarray(reference(x + step * dx, y + step * dy)) for step in (1e-6, -1e-6))
    numeric = np.vdot(cotangent, ahead - behind) / 2e-6
    assert np.vdot(gradients["x"], dx) + np.vdot(gradients["y"], dy) == pytest.approx(numeric, 1e-6)


@pytest.mark.parametrize("reference", [lambda x, y: np.linalg.pinv(x @ y.T), lambda x, y: x * float(y.sum())])
def test_values_that_leave_the_trace_are_noticed(reference):
    assert followed(reference, *np.random.default_rng(0).normal(size=(2, 3, 4))).trace.has_escaped


def test_numpy_is_itself_in_other_threads_and_afterwards():
    seen, original = [], np.zeros

    def failing(x, y):
        thread = threading.Thread(target=lambda: seen.append(type(np.zeros(2))))
        thread.start()
        thread.join()
        seen.append(type(np.zeros(2)))
        raise KeyError

    with pytest.raises(KeyError):
        followed(failing, np.ones(2), np.ones(2))
    assert [kind is np.ndarray for kind in seen] == [True, False]
    assert np.zeros is original
