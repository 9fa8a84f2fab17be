// glu, swiglu and geglu: one pass over memory, forward or backward.

struct Sigmoid {
    Real value, slope;

    // By way of exp(-|x|), which neither overflows nor cancels in a saturated gate.
    INLINE explicit Sigmoid(Real x) {
        Real decay = exp(-fabs(x)), larger = 1 / (1 + decay), smaller = decay * larger;
        value = x < 0 ? smaller : larger;
        slope = smaller * larger;
    }
};

// The standard normal distribution function. Unlike 1 + erf, erfc does not cancel below zero.
struct Normal {
    Real value, slope;

    INLINE explicit Normal(Real x) {
        constexpr Real ROOT_HALF = 0.7071067811865476, PEAK = 0.3989422804014327;
        value = erfc(-x * ROOT_HALF) / 2;
        slope = exp(-x * x / 2) * PEAK;
    }
};

// Its approximation (1 + tanh(z)) / 2, as sigmoid(2z).
struct TanhNormal {
    Real value, slope;

    INLINE explicit TanhNormal(Real x) {
        constexpr Real STEEPNESS = 1.5957691216057308, CUBIC = 0.044715;  // The first is 2 sqrt(2 / pi).
        Sigmoid sigmoid(STEEPNESS * x * (1 + CUBIC * x * x));
        value = sigmoid.value;
        // In this order a saturated gate gives 0, even where x * x overflows.
        slope = STEEPNESS * (sigmoid.slope + sigmoid.slope * x * x * (3 * CUBIC));
    }
};

// A row of x is `packs` of values and then as many of gates.
KERNEL glu(const Pack* __restrict__ x, Pack* __restrict__ out, Index rows, Index packs) {
    each_cell(rows, packs, [&](Index row, Index i) {
        Index at = 2 * row * packs + i;
        Values value = widened(x[at]), gate = widened(x[at + packs]);
        EACH_ELEMENT(e) value.at[e] *= Sigmoid(gate.at[e]).value;
        out[row * packs + i] = rounded(value);
    });
}

KERNEL glu_grad(
    const Pack* __restrict__ dout, const Pack* __restrict__ x, Pack* __restrict__ dx, Index rows, Index packs
) {
    each_cell(rows, packs, [&](Index row, Index i) {
        Index at = 2 * row * packs + i;
        Values g = widened(dout[row * packs + i]), value = widened(x[at]), gate = widened(x[at + packs]);
        Values dvalue, dgate;
        EACH_ELEMENT(e) {
            Sigmoid sigmoid(gate.at[e]);
            dvalue.at[e] = g.at[e] * sigmoid.value;
            dgate.at[e] = value.at[e] * sigmoid.slope * g.at[e];
        }
        dx[at] = rounded(dvalue);
        dx[at + packs] = rounded(dgate);
    });
}

// x * Curve(x) * y.
template <class Curve>
INLINE void gated(const Pack* x, const Pack* y, Pack* out, Index rows, Index packs) {
    each_cell(rows, packs, [&](Index row, Index i) {
        Index at = row * packs + i;
        Values gate = widened(x[at]), value = widened(y[at]);
        EACH_ELEMENT(e) value.at[e] *= gate.at[e] * Curve(gate.at[e]).value;
        out[at] = rounded(value);
    });
}

template <class Curve>
INLINE void gated_grad(
    const Pack* dout, const Pack* x, const Pack* y, Pack* dx, Pack* dy, Index rows, Index packs
) {
    each_cell(rows, packs, [&](Index row, Index i) {
        Index at = row * packs + i;
        Values g = widened(dout[at]), gate = widened(x[at]), value = widened(y[at]);
        Values dgate, dvalue;
        EACH_ELEMENT(e) {
            Curve curve(gate.at[e]);
            dgate.at[e] = (curve.value + gate.at[e] * curve.slope) * value.at[e] * g.at[e];
            dvalue.at[e] = gate.at[e] * curve.value * g.at[e];
        }
        dx[at] = rounded(dgate);
        dy[at] = rounded(dvalue);
    });
}

KERNEL swiglu(
    const Pack* __restrict__ x, const Pack* __restrict__ y, Pack* __restrict__ out, Index rows, Index packs
) {
    gated<Sigmoid>(x, y, out, rows, packs);
}

KERNEL swiglu_grad(
    const Pack* __restrict__ dout, const Pack* __restrict__ x, const Pack* __restrict__ y,
    Pack* __restrict__ dx, Pack* __restrict__ dy, Index rows, Index packs
) {
    gated_grad<Sigmoid>(dout, x, y, dx, dy, rows, packs);
}

KERNEL geglu(
    const Pack* __restrict__ x, const Pack* __restrict__ y, Pack* __restrict__ out,
    Index by_tanh, Index rows, Index packs
) {
    if (by_tanh) gated<TanhNormal>(x, y, out, rows, packs);
    else gated<Normal>(x, y, out, rows, packs);
}

KERNEL geglu_grad(
    const Pack* __restrict__ dout, const Pack* __restrict__ x, const Pack* __restrict__ y,
    Pack* __restrict__ dx, Pack* __restrict__ dy, Index by_tanh, Index rows, Index packs
) {
    if (by_tanh) gated_grad<TanhNormal>(dout, x, y, dx, dy, rows, packs);
    else gated_grad<Normal>(dout, x, y, dx, dy, rows, packs);
}
