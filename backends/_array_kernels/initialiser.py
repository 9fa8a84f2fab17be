from optest.backends._array_kernels import Namespace
from optest.backends._families import Family
from optest.backends._precision import smallest
from optest.backends._types import Array

kernels = Family()

_FAR_TAIL = -30  # Not far below this, the normal's CDF underflows.


def _store(x: Array, values: Array) -> Array:
    x[...] = values.astype(x.dtype, copy=False).reshape(x.shape)
    return x


@kernels.op("uniform_", "xavier_uniform_", "kaiming_uniform_", raw=True)
def uniform(xp: Namespace, x: Array, *, a: float, b: float, bounds: tuple[float, float], seed: int) -> Array:
    share = xp.random.default_rng(seed).random(x.size)
    return _store(x, xp.clip(a * (1 - share) + b * share, *bounds))


@kernels.op("normal_", "xavier_normal_", "kaiming_normal_", raw=True)
def normal(xp: Namespace, x: Array, *, mean: float, std: float, seed: int) -> Array:
    return _store(x, mean + std * xp.random.default_rng(seed).standard_normal(x.size))


@kernels.op("trunc_normal_", raw=True)
def trunc_normal(
    xp: Namespace,
    x: Array,
    *,
    mean: float,
    scale: float,
    low: float,
    high: float,
    bounds: tuple[float, float],
    seed: int,
) -> Array:
    share = xp.clip(xp.random.default_rng(seed).random(x.size), 2.0**-53, 1 - 2.0**-53)
    log_low, log_high = (xp.special.log_ndtr(xp.full(1, end)) for end in (low, high))
    log_cdf = log_high + xp.log1p(share * xp.expm1(log_low - log_high))
    if high > _FAR_TAIL:
        z = xp.special.ndtri(xp.exp(log_cdf))
    else:
        z = -xp.sqrt(-2 * log_cdf)
        for _ in range(4):  # Newton's method: out here the slope of log_ndtr is about -z - 1/z.
            z += (xp.special.log_ndtr(z) - log_cdf) / (z + 1 / z)
    return _store(x, xp.clip(mean + scale * z, *bounds))


@kernels.op("constant_", "ones_", "zeros_", raw=True)
def constant(xp: Namespace, x: Array, *, val: float) -> Array:
    x[...] = val
    return x


@kernels.op("eye_", "dirac_", raw=True)
def dirac(xp: Namespace, x: Array, *, groups: int) -> Array:
    x[...] = 0
    if x.size:
        centre = x[(..., *(extent // 2 for extent in x.shape[2:]))]
        rows, columns = centre.shape
        centre[...] = xp.arange(rows)[:, None] % (rows // groups) == xp.arange(columns)
    return x


@kernels.op("orthogonal_", raw=True)
def orthogonal(xp: Namespace, x: Array, *, gain: float, rows: int, columns: int, seed: int) -> Array:
    if x.size == 0:
        return x
    q, r = xp.linalg.qr(xp.random.default_rng(seed).standard_normal((max(rows, columns), min(rows, columns))))
    q = q * xp.where(r.diagonal() < 0, -gain, gain)
    return _store(x, q if rows >= columns else q.T)


@kernels.op("sparse_", raw=True)
def sparse(xp: Namespace, x: Array, *, std: float, zeros: int, seed: int) -> Array:
    rng = xp.random.default_rng(seed)
    shuffled_rows = xp.argsort(rng.random(x.shape), axis=0)
    values = std * rng.standard_normal(x.shape)
    # A draw that rounded to zero would be one zero too many.
    values = xp.copysign(xp.maximum(xp.abs(values), smallest(x.dtype) if std else 0), values)
    return _store(x, xp.where(shuffled_rows < zeros, 0, values))
