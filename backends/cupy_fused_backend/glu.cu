// glu and swiglu: one pass over memory, forward or backward.

struct Sigmoid {
    Real value, slope;

    // By way of exp(-|x|), which neither overflows nor cancels in a saturated gate.
    INLINE explicit Sigmoid(Real x) {
        Real decay = exp(-fabs(x)), larger = 1 / (1 + decay), smaller = decay * larger;
        value = x < 0 ? smaller : larger;
        slope = smaller * larger;
    }
};

// Calls visit(row, i) for this thread's packs of a matrix, whose rows may be few or short.
template <class Visit>
INLINE void each_cell(Index rows, Index packs, Visit visit) {
    Index start = Index(blockIdx.y) * blockDim.x + threadIdx.x, step = Index(gridDim.y) * blockDim.x;
    for (Index row = first_row(); row < rows; row += teams()) {
        for (Index i = start; i < packs; i += step) visit(row, i);
    }
}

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

KERNEL swiglu(
    const Pack* __restrict__ x, const Pack* __restrict__ y, Pack* __restrict__ out, Index rows, Index packs
) {
    each_cell(rows, packs, [&](Index row, Index i) {
        Index at = row * packs + i;
        Values gate = widened(x[at]), value = widened(y[at]);
        EACH_ELEMENT(e) value.at[e] *= gate.at[e] * Sigmoid(gate.at[e]).value;
        out[at] = rounded(value);
    });
}

KERNEL swiglu_grad(
    const Pack* __restrict__ dout, const Pack* __restrict__ x, const Pack* __restrict__ y,
    Pack* __restrict__ dx, Pack* __restrict__ dy, Index rows, Index packs
) {
    each_cell(rows, packs, [&](Index row, Index i) {
        Index at = row * packs + i;
        Values g = widened(dout[at]), gate = widened(x[at]), value = widened(y[at]);
        Values dgate, dvalue;
        EACH_ELEMENT(e) {
            Sigmoid sigmoid(gate.at[e]);
            dgate.at[e] = (sigmoid.value + gate.at[e] * sigmoid.slope) * value.at[e] * g.at[e];
            dvalue.at[e] = gate.at[e] * sigmoid.value * g.at[e];
        }
        dx[at] = rounded(dgate);
        dy[at] = rounded(dvalue);
    });
}
