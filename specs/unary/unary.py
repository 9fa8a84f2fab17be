import ml_dtypes
import numpy as np

from optest import AnyOf


def sign(x: np.ndarray) -> AnyOf:
    return AnyOf(np.sign(x), np.where(np.isnan(x), 0, np.sign(x)))


def round_half_even(x: np.ndarray) -> np.ndarray:
    return np.rint(x) if x.dtype.kind in "fc" else x


def rsqrt(x: np.ndarray) -> np.ndarray | AnyOf:
    out = 1 / np.sqrt(x)
    return out if x.dtype.kind == "c" else AnyOf(out, np.abs(out))


def log1p(x: np.ndarray) -> np.ndarray:
    if x.dtype.kind != "c":
        return np.log1p(x)
    from scipy import special  # NumPy's adds 1 first.

    return special.log1p(x)


def flat_grad(dout: np.ndarray, x: np.ndarray) -> dict[str, np.ndarray]:
    return {"x": np.zeros_like(x)}


def sign_grad(dout: np.ndarray, x: np.ndarray) -> dict[str, np.ndarray] | None:
    return None if x.dtype.kind == "c" else flat_grad(dout, x)


def nan_to_num(
    x: np.ndarray, *, nan: float, posinf: float | None, neginf: float | None, case_dtype: np.dtype
) -> np.ndarray:
    largest = float(ml_dtypes.finfo(case_dtype).max)
    high, low = largest if posinf is None else posinf, -largest if neginf is None else neginf
    return np.nan_to_num(x, nan=nan, posinf=high, neginf=low)


def nan_to_num_grad(dout: np.ndarray, x: np.ndarray) -> dict[str, np.ndarray]:
    return {"x": np.where(np.isfinite(x), dout, 0)}
