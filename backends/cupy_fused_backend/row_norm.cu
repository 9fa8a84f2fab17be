// layer_norm and rms_norm, with a team for each row. rms_norm is layer_norm with no centring and no bias.

INLINE Values loaded_or(Real absent, const Pack* vector, Index i) {
    if (vector) return widened(vector[i]);
    Values values;
    EACH_ELEMENT(e) values.at[e] = absent;
    return values;
}

// Takes a row to unit size. Its mean is kept in two parts, so that a large one costs no digits.
template <bool CENTRE>
struct Scaling {
    Real origin = 0, offset = 0, factor;

    INLINE Scaling(const Row& x, Index packs, Real eps) {
        if (CENTRE) {
            origin = Real(x.memory[0].at[0]);
            offset = mean(x, packs, [](Real deviation) { return deviation; });
        }
        factor = 1 / sqrt(mean(x, packs, [](Real deviation) { return deviation * deviation; }) + eps);
    }

    INLINE Real deviation(Real value) const { return CENTRE ? value - origin - offset : value; }

    INLINE Values operator()(Values values) const {
        EACH_ELEMENT(e) values.at[e] = deviation(values.at[e]) * factor;
        return values;
    }

    template <class Term>
    INLINE Real mean(const Row& x, Index packs, Term term) const {
        Real total = 0;
        each_pack(packs, [&](int slot, Index i) {
            Values values = x(slot, i);
            EACH_ELEMENT(e) total += term(deviation(values.at[e]));
        });
        return team_sum(total) / Real(packs * PACK);
    }
};

// One team's sums down the columns. The host adds up the teams' rows, so no atomics are needed.
struct ColumnSums {
    Values* memory;  // Zeroed.
    Values kept[KEPT];

    INLINE explicit ColumnSums(Values* start) : memory(start), kept() {}

    INLINE void add(int slot, Index i, Values terms) {
        if (slot < KEPT) {
            EACH_ELEMENT(e) kept[slot].at[e] += terms.at[e];
        } else {
            Values sums = memory[i];
            EACH_ELEMENT(e) sums.at[e] += terms.at[e];
            memory[i] = sums;
        }
    }

    INLINE void store(Index packs) {
        each_pack(packs, [&](int slot, Index i) {
            if (slot < KEPT) memory[i] = kept[slot];
        });
    }
};

template <bool CENTRE>
INLINE void normalise(
    const Pack* all_x, const Pack* weight, const Pack* bias, Pack* out, Real eps, Index rows, Index packs
) {
    for (Index row = first_row(); row < rows; row += teams()) {
        Row x(all_x + row * packs, packs);
        Scaling<CENTRE> scaling(x, packs, eps);
        each_pack(packs, [&](int slot, Index i) {
            Values unit = scaling(x(slot, i)), w = loaded_or(1, weight, i), b = loaded_or(0, bias, i);
            EACH_ELEMENT(e) unit.at[e] = unit.at[e] * w.at[e] + b.at[e];
            out[row * packs + i] = rounded(unit);
        });
    }
}

// `sums` has a row for each team's share of the weight's gradient, and then as many for the bias's.
template <bool CENTRE>
INLINE void normalise_grad(
    const Pack* all_dout, const Pack* all_x, const Pack* weight, Pack* dx, Values* sums,
    Real eps, Index rows, Index packs
) {
    ColumnSums dweight(sums + first_row() * packs), dbias(dweight.memory + CENTRE * teams() * packs);
    for (Index row = first_row(); row < rows; row += teams()) {
        Row x(all_x + row * packs, packs), dout(all_dout + row * packs, packs);
        Scaling<CENTRE> scaling(x, packs, eps);
        Real shift = 0, stretch = 0;
        each_pack(packs, [&](int slot, Index i) {
            Values unit = scaling(x(slot, i)), g = dout(slot, i), w = loaded_or(1, weight, i), products;
            EACH_ELEMENT(e) {
                products.at[e] = g.at[e] * unit.at[e];
                shift += g.at[e] * w.at[e];
                stretch += products.at[e] * w.at[e];
            }
            dweight.add(slot, i, products);
            if (CENTRE) dbias.add(slot, i, g);
        });
        shift = CENTRE ? team_sum(shift) / Real(packs * PACK) : 0;
        stretch = team_sum(stretch) / Real(packs * PACK);
        each_pack(packs, [&](int slot, Index i) {
            Values unit = scaling(x(slot, i)), g = dout(slot, i), w = loaded_or(1, weight, i);
            EACH_ELEMENT(e) g.at[e] = scaling.factor * (g.at[e] * w.at[e] - shift - unit.at[e] * stretch);
            dx[row * packs + i] = rounded(g);
        });
    }
    dweight.store(packs);
    if (CENTRE) dbias.store(packs);
}

KERNEL layer_norm(
    const Pack* __restrict__ x, const Pack* __restrict__ weight, const Pack* __restrict__ bias,
    Pack* __restrict__ out, double eps, Index rows, Index packs
) {
    normalise<true>(x, weight, bias, out, eps, rows, packs);
}

KERNEL rms_norm(
    const Pack* __restrict__ x, const Pack* __restrict__ weight, Pack* __restrict__ out,
    double eps, Index rows, Index packs
) {
    normalise<false>(x, weight, nullptr, out, eps, rows, packs);
}

KERNEL layer_norm_grad(
    const Pack* __restrict__ dout, const Pack* __restrict__ x, const Pack* __restrict__ weight,
    Pack* __restrict__ dx, Values* __restrict__ sums, double eps, Index rows, Index packs
) {
    normalise_grad<true>(dout, x, weight, dx, sums, eps, rows, packs);
}

KERNEL rms_norm_grad(
    const Pack* __restrict__ dout, const Pack* __restrict__ x, const Pack* __restrict__ weight,
    Pack* __restrict__ dx, Values* __restrict__ sums, double eps, Index rows, Index packs
) {
    normalise_grad<false>(dout, x, weight, dx, sums, eps, rows, packs);
}
