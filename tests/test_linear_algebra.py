"""The transforms and factorisations admit every stable method, and none of the usual mistakes."""

import numpy as np
import pytest
import scipy.fft
import scipy.linalg
from planting import assert_passes, backend_of, first_failure

import optest


def each(function, signature):
    """On one matrix at a time. SciPy is given no empty ones."""

    def batched(x, *others, **attrs):
        if not all(one.size for one in (x, *others)) or (others and others[0].ndim == 1):
            raise optest.Unsupported("only whole matrices")
        return np.vectorize(lambda *own: function(*own, **attrs), signature=signature)(x, *others)

    return batched


def adjoint(x):
    return x.mT.conj()


def roots(turns, dtype):
    return np.exp((-2j * np.pi * turns).astype(np.result_type(dtype, np.complex64)))


def direct(x, is_reduced=True):
    k, n = np.arange(x.shape[-1]), x.shape[-1]
    if n > 1200:
        raise optest.Unsupported("too long")
    return x @ roots((np.outer(k, k) % n if is_reduced else np.outer(k, k)) / n, x.dtype)


def bluestein(x, is_reduced=True):
    k, n = np.arange(x.shape[-1]), x.shape[-1]
    chirp, length = roots((k * k % (2 * n) if is_reduced else k * k) / (2 * n), x.dtype), 4 << n.bit_length()
    wrapped = np.zeros(length, chirp.dtype)
    wrapped[k] = wrapped[-k] = chirp.conj()
    return scipy.fft.ifft(scipy.fft.fft(x * chirp, length) * scipy.fft.fft(wrapped))[..., :n] * chirp


def mirrored_irfft(x, *, n):
    """Right for even n alone."""
    return scipy.fft.irfft(x, n and max(n - n % 2, 2))[
        ..., np.arange(n) % max(n - n % 2, 2) if n else slice(None)
    ]


def leaky_irfft(x):
    return scipy.fft.irfft(x) + x[..., :1].imag / (2 * x.shape[-1])


def without_pivoting(x, y):
    both, n = np.hstack([x, y]), len(x)
    for k in range(n):
        both[k + 1 :] -= both[k + 1 :, [k]] / both[k, k] * both[k]
    return scipy.linalg.solve_triangular(both[:, :n], both[:, n:], check_finite=False)


def by_qr(x, y):
    q, r = scipy.linalg.qr(x)
    return scipy.linalg.solve_triangular(r, adjoint(q) @ y)


def by_lu(x, y):
    return scipy.linalg.lu_solve(scipy.linalg.lu_factor(x), y)


def gram_schmidt(x):
    k = min(x.shape)
    q = x[:, :k].copy()
    for j in range(k):
        q[:, j] /= np.linalg.norm(q[:, j])
        q[:, j + 1 :] -= np.outer(q[:, j], q[:, j].conj() @ q[:, j + 1 :])
    return q, np.triu(adjoint(q) @ x)


def svd_by_squares(x, *, full_matrices):
    u, _, vh = scipy.linalg.svd(x, full_matrices)
    return u, np.sqrt(np.abs(scipy.linalg.eigvalsh(adjoint(x) @ x)))[::-1][: min(x.shape)], vh


def lapack_eigh(driver, lower=True):
    return plain(lambda x: scipy.linalg.eigh(x, lower=lower, driver=driver), "(n,n)->(n),(n,n)")


def with_attr(name, function, signature):
    batched = each(function, signature)
    return {
        "mode": lambda x, *, mode: batched(x, mode=mode),
        "full_matrices": lambda x, *, full_matrices: batched(x, full_matrices=full_matrices),
    }[name]


def plain(function, signature):
    batched = each(function, signature)
    return (lambda x, y: batched(x, y)) if signature == SYSTEM else (lambda x: batched(x))


SYSTEM, SQUARE, QR, SVD = "(n,n),(n,k)->(n,k)", "(n,n)->(n,n)", "(m,n)->(m,k),(k,n)", "(m,n)->(m,a),(k),(b,n)"

SOUND = {
    "fft by a direct sum": lambda x: direct(x),
    "fft by Bluestein": lambda x: bluestein(x),
    "irfft by pocketfft": lambda x, *, n, axis, norm: scipy.fft.irfft(x, n, axis, norm),
    "solve by LU": plain(by_lu, SYSTEM),
    "solve by QR": plain(by_qr, SYSTEM),
    "solve by an inverse": plain(lambda x, y: scipy.linalg.inv(x) @ y, SYSTEM),
    "inv by the SVD": plain(scipy.linalg.pinv, SQUARE),
    "det by eigenvalues": plain(
        lambda x: (lambda d: d if np.iscomplexobj(x) else d.real)(scipy.linalg.eigvals(x).prod()), "(n,n)->()"
    ),
    "cholesky by LAPACK": plain(lambda x: scipy.linalg.cholesky(x, lower=True), SQUARE),
    "qr by LAPACK": with_attr("mode", lambda x, mode: scipy.linalg.qr(x, mode=MODES[mode]), QR),
    "svd by QR iteration": with_attr(
        "full_matrices",
        lambda x, full_matrices: scipy.linalg.svd(x, full_matrices, lapack_driver="gesvd"),
        SVD,
    ),
    **{f"eigh by {driver}": lapack_eigh(driver) for driver in ("ev", "evr", "evx")},
}
MODES = {"reduced": "economic", "complete": "full"}

UNSOUND = {
    "fft with angles that are not reduced": lambda x: direct(x, is_reduced=False),
    "fft with a chirp that is not reduced": lambda x: bluestein(x, is_reduced=False),
    "irfft of even lengths only": mirrored_irfft,
    "irfft that reads the first imaginary part": leaky_irfft,
    "solve without pivoting": plain(without_pivoting, SYSTEM),
    "solve by the normal equations": plain(lambda x, y: by_lu(adjoint(x) @ x, adjoint(x) @ y), SYSTEM),
    "solve_triangular that reads all of x": lambda x, y, *, upper: np.linalg.solve(x, y),
    "det without the sign of the pivoting": plain(
        lambda x: scipy.linalg.lu(x)[2].diagonal().prod(), "(n,n)->()"
    ),
    "cholesky that reads the upper triangle": lambda x: adjoint(np.linalg.cholesky(x, upper=True)),
    "cholesky that leaves the upper triangle": lambda x: np.linalg.cholesky(x) + np.triu(x, 1),
    "qr by Gram and Schmidt": plain(gram_schmidt, QR),
    "svd by squares": with_attr("full_matrices", svd_by_squares, SVD),
    "eigh that reads the upper triangle": lapack_eigh("evd", lower=False),
    "eigh in descending order": lambda x: tuple(one[..., ::-1] for one in np.linalg.eigh(x)),
}


def backend_for(name, kernel):
    return backend_of(name.split()[0], kernel, dtypes=["float32", "float64", "complex64", "complex128"])


def dtype_for(name):
    return "complex64" if name.startswith("irfft") else "float32"


@pytest.mark.parametrize("name", SOUND)
def test_a_stable_method_passes(name):
    assert_passes(backend_for(name, SOUND[name]), name.split()[0], dtype_for(name), effort="quick")


@pytest.mark.parametrize("name", UNSOUND)
def test_an_unstable_or_wrong_one_fails(name):
    failure = first_failure(
        backend_for(name, UNSOUND[name]), name.split()[0], dtype_for(name), effort="quick"
    )
    assert failure.symptom in ("values", "property"), failure.message


@pytest.mark.parametrize(
    ("share", "is_right"),
    [
        (lambda g: g, True),
        (lambda g: np.tril(g) + np.tril(g, -1), True),
        (lambda g: np.triu(g) + np.triu(g, 1), True),
        (np.tril, False),
        (np.conj, False),
    ],
)
def test_the_triangles_of_a_hermitian_input_may_share_its_gradient_in_any_way(share, is_right):
    numpy = optest.load_backend("numpy")

    def gradient(dout, x):
        return {"x": share(numpy.call_grad("cholesky", dout, x)["x"])}

    backend = backend_of("cholesky", lambda x: np.linalg.cholesky(x), gradient, dtypes=["complex64"])
    (assert_passes if is_right else first_failure)(backend, "cholesky", "complex64", effort="quick")
