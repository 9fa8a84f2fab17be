/* glu along the last axis of a contiguous float32 matrix, four columns at a time. */
#include <math.h>
#include <stdint.h>

enum { LANES = 4 };

static float sigmoid(float gate) { return 1.0f / (1.0f + expf(-gate)); }

void glu(const float *x, float *out, int64_t rows, int64_t width) {
    for (int64_t row = 0; row < rows; row++) {
        const float *value = x + row * 2 * width, *gate = value + width;
        for (int64_t start = 0; start < width; start += LANES) {
#ifdef PLANT_OVERRUN
            /* The tail is stored as a whole vector. The next row hides it, but the last row has no next. */
            int64_t stop = start + LANES;
#else
            int64_t stop = start + LANES < width ? start + LANES : width;
#endif
            for (int64_t i = start; i < stop; i++) out[row * width + i] = value[i] * sigmoid(gate[i]);
        }
    }
}

void glu_grad(const float *dout, const float *x, float *dx, int64_t rows, int64_t width) {
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t i = 0; i < width; i++) {
            int64_t value = row * 2 * width + i, gate = value + width;
            float s = sigmoid(x[gate]), g = dout[row * width + i];
            dx[value] = g * s;
            dx[gate] = g * x[value] * s * (1.0f - s);
        }
    }
}
