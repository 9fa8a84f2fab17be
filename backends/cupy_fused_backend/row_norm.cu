// The norms of rows, with a team for each. rms_norm is layer_norm with no centring and no bias, and
// fused_add_rms_norm is rms_norm of a sum.

INLINE Values loaded_or(Real absent, const Pack* vector, Index i) {
    if (vector) return widened(vector[i]);
    Values values;
    EACH_ELEMENT(e) values.at[e] = absent;
    return values;
}

INLINE Values operator+(Values a, Values b) {
    EACH_ELEMENT(e) a.at[e] += b.at[e];
    return a;
}

// Like a Row, for the sum of two. The sum is not rounded to a half type, in which it might overflow.
struct SummedRow {
    const Pack *first, *second;
    Values kept[KEPT];

    INLINE SummedRow(const Pack* x, const Pack* y, Index packs) : first(x), second(y) {
        each_pack(packs, [&](int slot, Index i) {
            if (slot < KEPT) kept[slot] = (*this)(KEPT, i);
        });
    }

    INLINE Values operator()(int slot, Index i) const {
        if (slot < KEPT) return kept[slot];
        return widened(first[i]) + widened(second[i]);
    }
};

// Takes a row to unit size. Its mean is kept in two parts, so that a large one costs no digits.
template <bool CENTRE>
struct Scaling {
    Real origin = 0, offset = 0, factor;

    template <class AnyRow>
    INLINE Scaling(const AnyRow& x, Index packs, Real eps) {
        if constexpr (CENTRE) {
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

    template <class AnyRow, class Term>
    INLINE Real mean(const AnyRow& x, Index packs, Term term) const {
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
            memory[i] = memory[i] + terms;
        }
    }

    INLINE void store(Index packs) {
        each_pack(packs, [&](int slot, Index i) {
            if (slot < KEPT) memory[i] = kept[slot];
        });
    }
};

// read(start) gives the row of the input that starts there.
template <bool CENTRE, class Read>
INLINE void normalise(
    Read read, const Pack* weight, const Pack* bias, Pack* out, Real eps, Index rows, Index packs
) {
    for (Index row = first_row(); row < rows; row += teams()) {
        auto x = read(row * packs);
        Scaling<CENTRE> scaling(x, packs, eps);
        each_pack(packs, [&](int slot, Index i) {
            Values unit = scaling(x(slot, i)), w = loaded_or(1, weight, i), b = loaded_or(0, bias, i);
            EACH_ELEMENT(e) unit.at[e] = unit.at[e] * w.at[e] + b.at[e];
            out[row * packs + i] = rounded(unit);
        });
    }
}

// `sums` has a row for each team's share of the weight's gradient, and then as many for the bias's.
// write(at, values) takes a pack of the input's gradient.
template <bool CENTRE, class Read, class Write>
INLINE void normalise_grad(
    const Pack* all_dout, Read read, const Pack* weight, Write write, Values* sums,
    Real eps, Index rows, Index packs
) {
    ColumnSums dweight(sums + first_row() * packs), dbias(dweight.memory + CENTRE * teams() * packs);
    for (Index row = first_row(); row < rows; row += teams()) {
        auto x = read(row * packs);
        Row dout(all_dout + row * packs, packs);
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
            write(row * packs + i, g);
        });
    }
    dweight.store(packs);
    if (CENTRE) dbias.store(packs);
}

INLINE auto rows_of(const Pack* x, Index packs) {
    return [=](Index start) { return Row(x + start, packs); };
}

INLINE auto into(Pack* dx) {
    return [=](Index at, Values values) { dx[at] = rounded(values); };
}

KERNEL layer_norm(
    const Pack* __restrict__ x, const Pack* __restrict__ weight, const Pack* __restrict__ bias,
    Pack* __restrict__ out, double eps, Index rows, Index packs
) {
    normalise<true>(rows_of(x, packs), weight, bias, out, eps, rows, packs);
}

KERNEL rms_norm(
    const Pack* __restrict__ x, const Pack* __restrict__ weight, Pack* __restrict__ out,
    double eps, Index rows, Index packs
) {
    normalise<false>(rows_of(x, packs), weight, nullptr, out, eps, rows, packs);
}

KERNEL layer_norm_grad(
    const Pack* __restrict__ dout, const Pack* __restrict__ x, const Pack* __restrict__ weight,
    Pack* __restrict__ dx, Values* __restrict__ sums, double eps, Index rows, Index packs
) {
    normalise_grad<true>(dout, rows_of(x, packs), weight, into(dx), sums, eps, rows, packs);
}

KERNEL rms_norm_grad(
    const Pack* __restrict__ dout, const Pack* __restrict__ x, const Pack* __restrict__ weight,
    Pack* __restrict__ dx, Values* __restrict__ sums, double eps, Index rows, Index packs
) {
    normalise_grad<false>(dout, rows_of(x, packs), weight, into(dx), sums, eps, rows, packs);
}

KERNEL fused_add_rms_norm(
    const Pack* __restrict__ x, const Pack* __restrict__ residual, const Pack* __restrict__ weight,
    Pack* __restrict__ out, Pack* __restrict__ stream, double eps, Index rows, Index packs
) {
    auto add_and_store = [&](Index start) {
        SummedRow sum(x + start, residual + start, packs);
        each_pack(packs, [&](int slot, Index i) { stream[start + i] = rounded(sum(slot, i)); });
        return sum;
    };
    normalise<false>(add_and_store, weight, nullptr, out, eps, rows, packs);
}

// The two inputs have one gradient. Storing it twice costs less than copying it afterwards.
KERNEL fused_add_rms_norm_grad(
    const Pack* __restrict__ dout, const Pack* __restrict__ dstream,
    const Pack* __restrict__ x, const Pack* __restrict__ residual, const Pack* __restrict__ weight,
    Pack* __restrict__ dx, Pack* __restrict__ dresidual, Values* __restrict__ sums,
    double eps, Index rows, Index packs
) {
    auto add = [&](Index start) { return SummedRow(x + start, residual + start, packs); };
    auto store_twice = [&](Index at, Values of_norm) {
        Pack total = rounded(of_norm + widened(dstream[at]));
        dx[at] = total;
        dresidual[at] = total;
    };
    normalise_grad<false>(dout, add, weight, store_twice, sums, eps, rows, packs);
}
