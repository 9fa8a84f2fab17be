from optest import Saved
from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.formulas import merged, sigmoid, sigmoid_slope
from optest.backends._families import Family
from optest.backends._rules import Plan, floating, has_rank, has_shape, rule
from optest.backends._types import Array, Gradients, Part

kernels = Family()

Layer = list[Array]  # weight_ih, weight_hh, bias_ih and bias_hh.


@rule("lstm")
def lstm_rule(
    x: Array,
    h0: Array,
    c0: Array,
    weight_ih: Array,
    weight_hh: Array,
    bias_ih: Array,
    bias_hh: Array,
    *,
    batch_first: bool,
    reverse: bool,
) -> Plan:
    floating(h0=h0, c0=c0)
    has_shape(h0.shape, c0=c0)
    return _plan(4, x, h0, [weight_ih, weight_hh, bias_ih, bias_hh], batch_first, reverse)


@rule("gru")
def gru_rule(
    x: Array,
    h0: Array,
    weight_ih: Array,
    weight_hh: Array,
    bias_ih: Array,
    bias_hh: Array,
    *,
    batch_first: bool,
    reverse: bool,
) -> Plan:
    return _plan(3, x, h0, [weight_ih, weight_hh, bias_ih, bias_hh], batch_first, reverse)


def _plan(gates: int, x: Array, h0: Array, layer: Layer, batch_first: bool, reverse: bool) -> Plan:
    """`steps` selects each step of x in turn."""
    weight_ih, weight_hh, bias_ih, bias_hh = layer
    floating(x=x, h0=h0, weight_ih=weight_ih, weight_hh=weight_hh, bias_ih=bias_ih, bias_hh=bias_hh)
    has_rank(3, x=x)
    has_rank(2, h0=h0)
    (count, batch), hidden = x.shape[1::-1] if batch_first else x.shape[:2], h0.shape[1]
    has_shape((batch, hidden), h0=h0)
    has_shape((gates * hidden, x.shape[2]), weight_ih=weight_ih)
    has_shape((gates * hidden, hidden), weight_hh=weight_hh)
    has_shape((gates * hidden,), bias_ih=bias_ih, bias_hh=bias_hh)
    times = reversed(range(count)) if reverse else range(count)
    return {"steps": [(slice(None), t) if batch_first else (t,) for t in times]}


@kernels.op("lstm")
def lstm(xp: Namespace, x: Array, h0: Array, c0: Array, *layer: Array, steps: list[Part]) -> Saved:
    weight_ih, weight_hh, bias_ih, bias_hh = layer
    gates, h, c = _affine(x, weight_ih, bias_ih), h0.copy(), c0.copy()
    out, earlier_h, earlier_c = (xp.empty((*x.shape[:2], h.shape[1]), x.dtype) for _ in range(3))
    for step in steps:
        earlier_h[step], earlier_c[step] = h, c
        gates[step] += _affine(h, weight_hh, bias_hh)
        i, f, g, o = _parts(gates[step], 4)
        c = sigmoid(xp, f) * c + sigmoid(xp, i) * xp.tanh(g)
        out[step] = h = sigmoid(xp, o) * xp.tanh(c)
    return Saved((out, h, c), (gates, earlier_h, earlier_c))


@kernels.grad("lstm")
def lstm_grad(
    xp: Namespace, dout: Array, x: Array, h0: Array, c0: Array, *layer: Array, steps: list[Part], saved: Array
) -> Gradients:
    (dstates, dh, dc), (gates, earlier_h, earlier_c) = dout, saved
    i, f, g, o = _parts(gates, 4)
    admitted, kept, candidate = sigmoid(xp, i), sigmoid(xp, f), xp.tanh(g)
    c = kept * earlier_c + admitted * candidate
    h_by_c = sigmoid(xp, o) * _tanh_slope(xp, c)
    # The slopes of c by the first three gates, and of h by the last. Each step turns its own into gradients.
    slopes = [
        candidate * sigmoid_slope(xp, i),
        earlier_c * sigmoid_slope(xp, f),
        admitted * _tanh_slope(xp, g),
    ]
    dgates = xp.concatenate([*slopes, xp.tanh(c) * sigmoid_slope(xp, o)], 2)
    for step in reversed(steps):
        dh = dh + dstates[step]
        dc = dc + dh * h_by_c[step]
        dgates[step] *= xp.concatenate([dc, dc, dc, dh], 1)
        dh, dc = dgates[step] @ layer[1], dc * kept[step]
    return {"h0": dh.copy(), "c0": dc.copy()} | _through_weights(dgates, dgates, x, earlier_h, layer[0])


@kernels.op("gru")
def gru(xp: Namespace, x: Array, h0: Array, *layer: Array, steps: list[Part]) -> Saved:
    weight_ih, weight_hh, bias_ih, bias_hh = layer
    from_x, h = _affine(x, weight_ih, bias_ih), h0.copy()
    from_h = xp.empty(from_x.shape, x.dtype)
    out, earlier_h = (xp.empty((*x.shape[:2], h.shape[1]), x.dtype) for _ in range(2))
    for step in steps:
        earlier_h[step], from_h[step] = h, _affine(h, weight_hh, bias_hh)
        _, z, n = _gru_gates(xp, from_x[step], from_h[step])
        out[step] = h = sigmoid(xp, -z) * xp.tanh(n) + sigmoid(xp, z) * h
    return Saved((out, h), (from_x, from_h, earlier_h))


@kernels.grad("gru")
def gru_grad(
    xp: Namespace, dout: Array, x: Array, h0: Array, *layer: Array, steps: list[Part], saved: Array
) -> Gradients:
    (dstates, dh), (from_x, from_h, earlier_h) = dout, saved
    r, z, n = _gru_gates(xp, from_x, from_h)
    # The slopes of h by each gate. Each step turns its own into gradients.
    by_n = sigmoid(xp, -z) * _tanh_slope(xp, n)
    by_r = by_n * sigmoid_slope(xp, r) * _parts(from_h, 3)[2]
    by_z = (earlier_h - xp.tanh(n)) * sigmoid_slope(xp, z)
    dfrom_x, dfrom_h = (xp.concatenate([by_r, by_z, last], 2) for last in (by_n, by_n * sigmoid(xp, r)))
    for step in reversed(steps):
        dh = dh + dstates[step]
        for slopes in (dfrom_x, dfrom_h):
            slopes[step] *= xp.concatenate([dh, dh, dh], 1)
        dh = dfrom_h[step] @ layer[1] + dh * sigmoid(xp, z[step])
    return {"h0": dh.copy()} | _through_weights(dfrom_x, dfrom_h, x, earlier_h, layer[0])


def _gru_gates(xp: Namespace, from_x: Array, from_h: Array) -> tuple[Array, Array, Array]:
    """Before their sigmoid or tanh."""
    (xr, xz, xn), (hr, hz, hn) = _parts(from_x, 3), _parts(from_h, 3)
    return xr + hr, xz + hz, xn + sigmoid(xp, xr + hr) * hn


def _affine(x: Array, weight: Array, bias: Array) -> Array:
    return x @ weight.T if bias is None else x @ weight.T + bias


def _parts(gates: Array, count: int) -> list[Array]:
    width = gates.shape[-1] // count
    return [gates[..., part * width : (part + 1) * width] for part in range(count)]


def _tanh_slope(xp: Namespace, x: Array) -> Array:
    return 4 * sigmoid_slope(xp, 2 * x)


def _through_weights(
    dfrom_x: Array, dfrom_h: Array, x: Array, earlier_h: Array, weight_ih: Array
) -> Gradients:
    by_x, by_h = merged(dfrom_x, 0, 2), merged(dfrom_h, 0, 2)
    return {
        "x": dfrom_x @ weight_ih,
        "weight_ih": by_x.T @ merged(x, 0, 2),
        "weight_hh": by_h.T @ merged(earlier_h, 0, 2),
        "bias_ih": by_x.sum(0),
        "bias_hh": by_h.sum(0),
    }
