// As much of CUDA as the fused kernels use, for a host compiler.

#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(threads)
#define __shared__ static  // Blocks run one at a time.

struct Dim {
    unsigned x, y;
};
extern Dim threadIdx, blockIdx, blockDim, gridDim;

void __syncthreads();
double shuffle(double value, int distance);

template <class Real>
Real __shfl_xor_sync(unsigned, Real value, int distance) {
    return shuffle(value, distance);
}

// In C++ rather than from <math.h>, which takes longer to compile than the kernels.
#define FUNCTION(name)                                                            \
    inline float name(float x) { return __builtin_##name##f(x); }                 \
    inline double name(double x) { return __builtin_##name(x); }
namespace maths {
FUNCTION(erfc) FUNCTION(exp) FUNCTION(fabs) FUNCTION(sqrt)
inline float fmax(float a, float b) { return __builtin_fmaxf(a, b); }
inline double fmax(double a, double b) { return __builtin_fmax(a, b); }
}
using namespace maths;
