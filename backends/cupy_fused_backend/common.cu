// What the kernels share. They are compiled once for each element type and pack size:
//   -DFLOAT16, -DBFLOAT16, -DFLOAT32 or -DFLOAT64
//   -DPACK=n: elements in one load. It is 16 bytes' worth where every row is so aligned, and otherwise 1.
// Lengths and offsets count packs, not elements.

#if defined(FLOAT16)
#include <cuda_fp16.h>
typedef __half Element;
#elif defined(BFLOAT16)
#include <cuda_bf16.h>
typedef __nv_bfloat16 Element;
#elif defined(FLOAT32)
typedef float Element;
#else
typedef double Element;
#endif

#if defined(FLOAT64)
typedef double Real;
#else
typedef float Real;  // Half types compute in float32 and round once.
#endif

typedef long long Index;

#define KERNEL extern "C" __global__ void __launch_bounds__(MOST_THREADS)
#define INLINE __device__ __forceinline__
#define EACH_ELEMENT(e) _Pragma("unroll") for (int e = 0; e < PACK; e++)

constexpr int WARP = 32;

struct alignas(sizeof(Element) * PACK) Pack {
    Element at[PACK];
};

struct alignas(PACK > 1 ? sizeof(Pack) : sizeof(Real)) Values {
    Real at[PACK];
};

INLINE Values widened(Pack pack) {
    Values values;
    EACH_ELEMENT(e) values.at[e] = Real(pack.at[e]);
    return values;
}

INLINE Pack rounded(Values values) {
    Pack pack;
    EACH_ELEMENT(e) pack.at[e] = Element(values.at[e]);
    return pack;
}

// A team is the blockDim.x threads that work on one row. It is one warp, or else the whole block.
INLINE Index first_row() { return Index(blockIdx.x) * blockDim.y + threadIdx.y; }
INLINE Index teams() { return Index(gridDim.x) * blockDim.y; }

// Combines a value from each thread of a team, in a fixed order. Every thread gets the result.
template <class Combine>
INLINE Real across_team(Real value, Combine combine) {
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        value = combine(value, __shfl_xor_sync(0xffffffffu, value, distance));
    }
    if (blockDim.x == WARP) return value;

    __shared__ Real of_warp[MOST_THREADS / WARP];
    __syncthreads();  // Slower warps may still be reading the last results.
    if (threadIdx.x % WARP == 0) of_warp[threadIdx.x / WARP] = value;
    __syncthreads();
    value = of_warp[0];
    for (unsigned warp = 1; warp < blockDim.x / WARP; warp++) value = combine(value, of_warp[warp]);
    return value;
}

INLINE Real team_sum(Real value) {
    return across_team(value, [](Real a, Real b) { return a + b; });
}

// Calls visit(slot, i) for each of this thread's packs of a row. The first KEPT have slots of their own,
// which unrolling turns into registers. The rest have the slot KEPT.
template <class Visit>
INLINE void each_pack(Index packs, Visit visit) {
#pragma unroll
    for (int slot = 0; slot < KEPT; slot++) {
        Index i = threadIdx.x + slot * blockDim.x;
        if (i < packs) visit(slot, i);
    }
    for (Index i = threadIdx.x + KEPT * blockDim.x; i < packs; i += blockDim.x) visit(KEPT, i);
}

// Calls visit(row, i) for this thread's packs of a matrix, whose rows may be few or short.
template <class Visit>
INLINE void each_cell(Index rows, Index packs, Visit visit) {
    Index start = Index(blockIdx.y) * blockDim.x + threadIdx.x, step = Index(gridDim.y) * blockDim.x;
    for (Index row = first_row(); row < rows; row += teams()) {
        for (Index i = start; i < packs; i += step) visit(row, i);
    }
}

// A row for kernels that make several passes. It is read once, if it fits in the team's registers.
struct Row {
    const Pack* memory;
    Pack kept[KEPT];

    INLINE Row(const Pack* start, Index packs) : memory(start) {
        each_pack(packs, [&](int slot, Index i) {
            if (slot < KEPT) kept[slot] = memory[i];
        });
    }

    INLINE Values operator()(int slot, Index i) const {
        if (slot < KEPT) return widened(kept[slot]);
        return widened(memory[i]);
    }
};
