// rope: one pass over memory, forward or backward. A thread turns PACK pairs, so `packs` is half a row of x.

struct Angles {
    const Pack *cosines, *sines;
    const Index* positions;  // [batch, length], or null for 0, 1, 2 and so on.
    Index heads, length;

    // The row of the tables for a row of x.
    INLINE Index position(Index row) const {
        Index token = row % length;
        return positions ? positions[row / length / heads * length + token] : token;
    }
};

// A thread's two packs are neighbours if the pairs are, and otherwise half a row apart.
template <bool INTERLEAVED>
INLINE void rotate(const Pack* x, Angles angles, Real direction, Pack* out, Index rows, Index packs) {
    each_cell(rows, packs, [&](Index row, Index i) {
        Index first = 2 * row * packs + (INTERLEAVED ? 2 * i : i), second = first + (INTERLEAVED ? 1 : packs);
        Index angle = angles.position(row) * packs + i;
        Values cosine = widened(angles.cosines[angle]), sine = widened(angles.sines[angle]);
        Values both[2] = {widened(x[first]), widened(x[second])};
        EACH_ELEMENT(e) {
            int at_a = INTERLEAVED ? 2 * e : e, at_b = at_a + (INTERLEAVED ? 1 : PACK);
            Real &a = both[at_a / PACK].at[at_a % PACK], &b = both[at_b / PACK].at[at_b % PACK];
            Real c = cosine.at[e], s = direction * sine.at[e], turned_a = a * c - b * s;
            b = a * s + b * c;
            a = turned_a;
        }
        out[first] = rounded(both[0]);
        out[second] = rounded(both[1]);
    });
}

// With a direction of -1 this is its own gradient, since the transpose of a rotation turns the other way.
KERNEL rope(
    const Pack* __restrict__ x, const Pack* __restrict__ cosines, const Pack* __restrict__ sines,
    const Index* __restrict__ positions, Pack* __restrict__ out,
    Index heads, Index length, Index interleaved, double direction, Index rows, Index packs
) {
    Angles angles{cosines, sines, positions, heads, length};
    if (interleaved) rotate<true>(x, angles, direction, out, rows, packs);
    else rotate<false>(x, angles, direction, out, rows, packs);
}
