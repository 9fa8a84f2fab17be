// embedding, with a team for each row that it writes.

KERNEL embedding(
    const Index* __restrict__ ids, const Pack* __restrict__ table, Pack* __restrict__ out,
    Index padding, Index rows, Index packs
) {
    for (Index row = first_row(); row < rows; row += teams()) {
        Index id = ids[row];
        if (id == padding) {
            each_pack(packs, [&](int, Index i) { out[row * packs + i] = rounded(Values()); });
        } else {
            each_pack(packs, [&](int, Index i) { out[row * packs + i] = table[id * packs + i]; });
        }
    }
}

// Row r of the table was read for the places from uses[bounds[r]] up to uses[bounds[r + 1]].
// Each row is summed in that order and written once: no atomics, and no pass to zero the table.
KERNEL embedding_grad(
    const Pack* __restrict__ dout, const Index* __restrict__ uses, const Index* __restrict__ bounds,
    Pack* __restrict__ dtable, Index padding, Index by_frequency, Index rows, Index packs
) {
    for (Index row = first_row(); row < rows; row += teams()) {
        Index first = bounds[row], end = row == padding ? first : bounds[row + 1];
        for (Index i = threadIdx.x; i < packs; i += blockDim.x) {
            Values total = Values();
            for (Index use = first; use < end; use++) {
                Values g = widened(dout[uses[use] * packs + i]);
                EACH_ELEMENT(e) total.at[e] += g.at[e];
            }
            if (by_frequency && end > first) {
                EACH_ELEMENT(e) total.at[e] /= Real(end - first);
            }
            dtable[row * packs + i] = rounded(total);
        }
    }
}
