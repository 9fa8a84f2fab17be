// softmax along rows, with a team for each.

// The largest element that is not NaN. A NaN reaches the whole row through the sum.
INLINE Real peak(const Row& x, Index packs) {
    Real top = Real(x.memory[0].at[0]);
    each_pack(packs, [&](int slot, Index i) {
        Values values = x(slot, i);
        EACH_ELEMENT(e) top = fmax(top, values.at[e]);
    });
    return across_team(top, [](Real a, Real b) { return fmax(a, b); });
}

INLINE Values exponentials(Values values, Real top) {
    EACH_ELEMENT(e) values.at[e] = exp(values.at[e] - top);
    return values;
}

KERNEL softmax(const Pack* __restrict__ all_x, Pack* __restrict__ out, Index rows, Index packs) {
    for (Index row = first_row(); row < rows; row += teams()) {
        Row x(all_x + row * packs, packs);
        Real top = peak(x, packs), total = 0;
        each_pack(packs, [&](int slot, Index i) {
            Values weights = exponentials(x(slot, i), top);
            EACH_ELEMENT(e) total += weights.at[e];
        });
        Real factor = 1 / team_sum(total);
        each_pack(packs, [&](int slot, Index i) {
            Values weights = exponentials(x(slot, i), top);
            EACH_ELEMENT(e) weights.at[e] *= factor;
            out[row * packs + i] = rounded(weights);
        });
    }
}

// From x rather than the output: it is as many bytes, and has not been rounded to a half type.
KERNEL softmax_grad(
    const Pack* __restrict__ all_dout, const Pack* __restrict__ all_x, Pack* __restrict__ dx,
    Index rows, Index packs
) {
    for (Index row = first_row(); row < rows; row += teams()) {
        Row x(all_x + row * packs, packs), dout(all_dout + row * packs, packs);
        Real top = peak(x, packs), total = 0, weighted = 0;
        each_pack(packs, [&](int slot, Index i) {
            Values weights = exponentials(x(slot, i), top), g = dout(slot, i);
            EACH_ELEMENT(e) {
                total += weights.at[e];
                weighted += weights.at[e] * g.at[e];
            }
        });
        Real factor = 1 / team_sum(total);
        Real average = team_sum(weighted) * factor;
        each_pack(packs, [&](int slot, Index i) {
            Values weights = exponentials(x(slot, i), top), g = dout(slot, i);
            EACH_ELEMENT(e) g.at[e] = weights.at[e] * factor * (g.at[e] - average);
            dx[row * packs + i] = rounded(g);
        });
    }
}
