"""Products, solvers, factorisations and Fourier transforms."""

import math
from typing import Any

from optest.paddle._steps import Steps
from optest.paddle._table import Ints, op_type
from optest.paddle._tensor import Tensor


def _transposed(x: Tensor, is_transposed: bool = True) -> Tensor:
    return x.moveaxis(-1, -2) if is_transposed and x.ndim > 1 else x


def _as_matrix(x: Tensor, row_axes: int) -> Tensor:
    return x.reshape(math.prod(x.shape[:row_axes]), math.prod(x.shape[row_axes:]))


@op_type("matmul_v2", "bmm")
def matmul_v2(
    on: Steps, x: Tensor, y: Tensor, *, trans_x: bool = False, trans_y: bool = False, alpha: float = 1.0
) -> Any:
    out = on("matmul", _transposed(x, trans_x), _transposed(y, trans_y))
    return out if alpha == 1 else on("multiply", out, on.attr(alpha, x))


@op_type("matmul")
def matmul(
    on: Steps,
    x: Tensor,
    y: Tensor,
    *,
    transpose_x: bool = False,
    transpose_y: bool = False,
    alpha: float = 1.0,
) -> Any:
    """Unlike matmul_v2, it turns a vector that is transposed."""
    x = x[None] if transpose_x and x.ndim == 1 else x
    y = y[:, None] if transpose_y and y.ndim == 1 else y
    return matmul_v2(on, x, y, trans_x=transpose_x, trans_y=transpose_y, alpha=alpha)


@op_type("mul")
def mul(on: Steps, x: Tensor, y: Tensor, *, x_num_col_dims: int = 1, y_num_col_dims: int = 1) -> Any:
    out = on("matmul", _as_matrix(x, x_num_col_dims), _as_matrix(y, y_num_col_dims))
    return out.reshape(*x.shape[:x_num_col_dims], *y.shape[y_num_col_dims:])


@op_type("mv")
def mv(on: Steps, x: Tensor, vec: Tensor) -> Any:
    return on("matmul", x, vec)


@op_type("dot")
def dot(on: Steps, x: Tensor, y: Tensor) -> Any:
    return on("matmul", x[..., None, :], y[..., None])[..., 0, 0]


@op_type("addmm")
def addmm(on: Steps, input: Tensor, x: Tensor, y: Tensor, *, beta: float = 1.0, alpha: float = 1.0) -> Any:
    return on("addmm", input, x, y, beta=beta, alpha=alpha)


@op_type("fc")
def fc(
    on: Steps,
    input: Tensor,
    w: Tensor,
    bias: Tensor | None = None,
    *,
    in_num_col_dims: int = 1,
    activation_type: str = "",
) -> Any:
    out = on(
        "linear", input.reshape(*input.shape[:in_num_col_dims], -1), _transposed(w), bias and bias.reshape(-1)
    )
    return on(activation_type, out) if activation_type else out


@op_type("linear_v2")
def linear(on: Steps, input: Tensor, weight: Tensor, bias: Tensor, *, transpose_weight: bool = False) -> Any:
    return on("linear", input, _transposed(weight, not transpose_weight), bias)


@op_type("inverse", gives="Output")
def inverse(on: Steps, input: Tensor) -> Any:
    return on("inv", input)


@op_type("determinant")
def determinant(on: Steps, input: Tensor) -> Any:
    return on("det", input)


@op_type("triangular_solve")
def triangular_solve(
    on: Steps,
    x: Tensor,
    y: Tensor,
    *,
    upper: bool = True,
    transpose: bool = False,
    unitriangular: bool = False,
) -> Any:
    return on(
        "solve_triangular",
        _transposed(x, transpose),
        y,
        upper=upper != transpose,
        unitriangular=unitriangular,
    )


@op_type("svd", gives="U S VH")
def svd(on: Steps, x: Tensor, *, full_matrices: bool = False) -> Any:
    return on("svd", x, full_matrices=full_matrices)


@op_type("eigh", gives="Eigenvalues Eigenvectors")
def eigh(on: Steps, x: Tensor, *, uplo: str = "L") -> Any:
    return on("eigh", x if uplo == "L" else on.host("conj", _transposed(x)))


def _along_each(on: Steps, x: Tensor, axes: tuple[int, ...], norm: str, forward: bool) -> Any:
    for axis in axes:
        x = on("fft" if forward else "ifft", x, axis=axis, norm=norm)
    return x


def _turned(norm: str) -> str:
    return {"forward": "backward", "backward": "forward"}.get(norm, norm)


@op_type("fft_c2c")
def fft_c2c(on: Steps, x: Tensor, *, axes: Ints, normalization: str, forward: bool) -> Any:
    return _along_each(on, x, axes, normalization, forward)


@op_type("fft_r2c")
def fft_r2c(on: Steps, x: Tensor, *, axes: Ints, normalization: str, forward: bool, onesided: bool) -> Any:
    if not onesided:
        return _along_each(on, x, axes, normalization, forward)
    half = on("rfft", x, axis=axes[-1], norm=normalization if forward else _turned(normalization))
    return _along_each(on, half if forward else on("conj", half), axes[:-1], normalization, forward)


@op_type("fft_c2r")
def fft_c2r(
    on: Steps, x: Tensor, *, axes: Ints, normalization: str, forward: bool, last_dim_size: int = 0
) -> Any:
    half = _along_each(on, x, axes[:-1], normalization, forward)
    norm = _turned(normalization) if forward else normalization
    return on(
        "irfft", on("conj", half) if forward else half, n=last_dim_size or None, axis=axes[-1], norm=norm
    )


@op_type("stft")
def stft(
    on: Steps, x: Tensor, window: Tensor, *, n_fft: int, hop_length: int, normalized: bool, onesided: bool
) -> Any:
    options = {"normalized": normalized, "onesided": onesided}
    return on("stft", x, window, n_fft=n_fft, hop_length=hop_length, center=False, **options)
