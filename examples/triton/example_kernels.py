"""Three Triton kernels. Each takes only some shapes, and triton_backend.py says which."""

import torch
import triton
import triton.language as tl

TILE = 32
MOST_COLUMNS = 8192  # A row of rms_norm stays in registers.


@triton.jit
def _rms_norm(x_ptr, weight_ptr, out_ptr, rows, width, eps, ROWS: tl.constexpr, WIDTH: tl.constexpr):
    row, column = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None], tl.arange(0, WIDTH)[None, :]
    at, inside = row.to(tl.int64) * width + column, (row < rows) & (column < width)
    x = tl.load(x_ptr + at, inside, 0).to(tl.float32)
    weight = tl.load(weight_ptr + column, column < width, 0).to(tl.float32)
    tl.store(out_ptr + at, x / tl.sqrt(tl.sum(x * x, 1)[:, None] / width + eps) * weight, inside)


@triton.jit
def _rms_norm_backward(
    dout_ptr, x_ptr, weight_ptr, shares_ptr, rows, width, eps, ROWS: tl.constexpr, WIDTH: tl.constexpr
):
    row, column = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None], tl.arange(0, WIDTH)[None, :]
    at, inside = row.to(tl.int64) * width + column, (row < rows) & (column < width)
    x, dout = tl.load(x_ptr + at, inside, 0).to(tl.float32), tl.load(dout_ptr + at, inside, 0).to(tl.float32)
    scaled = dout * tl.load(weight_ptr + column, column < width, 0).to(tl.float32)
    root = tl.sqrt(tl.sum(x * x, 1)[:, None] / width + eps)
    normal = tl.where(inside, x / root, 0)
    share = tl.sum(dout * normal, 0)[None, :]
    tl.store(shares_ptr + tl.program_id(0).to(tl.int64) * width + column, share, column < width)
    tl.store(dout_ptr + at, (scaled - normal * tl.sum(scaled * normal, 1)[:, None] / width) / root, inside)


def _row_blocks(x):
    """The blocks depend on the width alone, so a row is summed in one order whatever the batch."""
    width = triton.next_power_of_2(x.shape[-1])
    rows = x.numel() // x.shape[-1]
    return rows, triton.cdiv(rows, MOST_COLUMNS // width), {"ROWS": MOST_COLUMNS // width, "WIDTH": width}


def rms_norm(x, weight, *, eps):
    (rows, programs, block), out = _row_blocks(x), torch.empty_like(x)
    _rms_norm[(programs,)](x, weight, out, rows, x.shape[-1], eps, **block)
    return out


def rms_norm_backward(dout, x, weight, *, eps):
    """The gradient of x takes the place of dout."""
    rows, programs, block = _row_blocks(x)
    shares = x.new_empty((programs, x.shape[-1]), dtype=torch.float32)
    _rms_norm_backward[(programs,)](dout, x, weight, shares, rows, x.shape[-1], eps, **block)
    return {"x": dout, "weight": shares.sum(0).to(weight.dtype)}


@triton.jit
def _matmul(x_ptr, y_ptr, out_ptr, k, n, TILE: tl.constexpr):
    row = (tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]).to(tl.int64)
    column, inner = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :], tl.arange(0, TILE).to(tl.int64)
    sums = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, k, TILE):
        x = tl.load(x_ptr + row * k + (start + inner)[None, :])
        y = tl.load(y_ptr + (start + inner)[:, None] * n + column)
        sums = tl.dot(x, y, sums, input_precision="ieee")
    tl.store(out_ptr + row * n + column, sums)


def matmul(x, y):
    """Whole tiles only: no load or store has a mask."""
    (m, k), n = x.shape, y.shape[1]
    out = x.new_empty((m, n))
    _matmul[(m // TILE, n // TILE)](x, y, out, k, n, TILE=TILE)
    return out


@triton.jit
def _attention(
    q_ptr, k_ptr, v_ptr, out_ptr, queries, keys, group, scale,
    CAUSAL: tl.constexpr, WIDTH: tl.constexpr, TILE: tl.constexpr,
):  # fmt: skip
    head, column = tl.program_id(0).to(tl.int64), tl.arange(0, WIDTH)[None, :]
    query = tl.program_id(1) * TILE + tl.arange(0, TILE)[:, None]
    own = (head * queries + query) * WIDTH + column
    q = tl.load(q_ptr + own, query < queries, 0)
    peak, mass = tl.full((TILE, 1), float("-inf"), tl.float32), tl.zeros((TILE, 1), tl.float32)
    sums = tl.zeros((TILE, WIDTH), tl.float32)
    for start in range(0, keys, TILE):
        key = start + tl.arange(0, TILE)
        shared = (head // group * keys + key[:, None]) * WIDTH + column
        k, v = (
            tl.load(k_ptr + shared, key[:, None] < keys, 0),
            tl.load(v_ptr + shared, key[:, None] < keys, 0),
        )
        is_seen = key[None, :] < keys
        if CAUSAL:
            is_seen = is_seen & (key[None, :] <= query)
        scores = tl.where(is_seen, tl.dot(q, tl.trans(k), input_precision="ieee") * scale, float("-inf"))
        higher = tl.maximum(peak, tl.max(scores, 1)[:, None])
        powers, decay = tl.exp(scores - higher), tl.exp(peak - higher)
        mass = mass * decay + tl.sum(powers, 1)[:, None]
        sums = tl.dot(powers.to(v.dtype), v, sums * decay, input_precision="ieee")
        peak = higher
    tl.store(out_ptr + own, sums / mass, query < queries)


def attention(q, k, v, mask, *, causal, scale):
    """Online softmax over tiles of keys."""
    (batch, heads, queries, width), out = q.shape, torch.empty_like(q)
    scale = width**-0.5 if scale is None else scale
    _attention[(batch * heads, triton.cdiv(queries, TILE))](
        q, k, v, out, queries, k.shape[2], heads // k.shape[1], scale, CAUSAL=causal, WIDTH=width, TILE=TILE
    )
    return out
