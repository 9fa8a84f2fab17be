op: clip_grad_norm_
doc: >
  Returns total_norm, a scalar: the norm of order norm_type of all the elements of the list grads, as one vector, before
  clipping. Each array is multiplied in place by min(1, max_norm / (total_norm + 1e-6)), from the norm as it was before any
  overflow of float16. If the norm is NaN, an element may become NaN or stay as it is. norm_type is positive, and may be
  inf. The norm of complex arrays is real.
dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
inputs:
  grads: {list: true, mutates: true}
attrs:
  max_norm: {type: float, try: [0.7, 30]}
  norm_type: {type: float, default: 2, try: [1, inf, 3]}
outputs:
  total_norm: {}
reference: descent.py:clip_grad_norm_
accuracy: {terms: descent.py:elements}
cases:
  - name: three_arrays
    inputs: {grads: {items: [[..., n], [7], [2, 3]]}}
  - {name: one_array, inputs: {grads: {items: [[9, 33]]}}}
  - {name: scalars, inputs: {grads: {items: [[], [5], []]}}}
  - {name: long_last_array, inputs: {grads: {items: [[3], [65537]]}}}
  # Fused kernels take the arrays in batches of a few dozen to 110.
  - name: many_arrays
    inputs:
      grads:
        items: [&a [1], &b [3], &c [2, 2], *a, *b, *c, *a, *b, *c, *a, *b, *c, *a, *b, *c, *a, *b, *c, *a, *b, *c, *a, *b, *c,
                *a, *b, *c, *a, *b, *c, *a, *b, *c, *a, *b, *c, *a, *b, *c, *a, *b, *c, *a, *b, *c, *a, *b, *c, *a, *b, *c,
                *a, *b, *c, *a, *b, *c, *a, *b, *c, *a, *b, *c, *a, *b, *c, *a, *b, *c, *a, *b, *c, *a, *b, *c, *a, *b, *c,
                *a, *b, *c, *a, *b, *c, *a, *b, *c, *a, *b, *c, *a, *b, *c, *a, *b, *c, *a, *b, *c, *a, *b, *c, *a, *b, *c,
                *a, *b, *c, *a, *b, *c, [9]]
    attrs: {max_norm: 0.7, norm_type: 2}
  - name: near_the_epsilon
    inputs: {grads: {items: [{shape: [4], range: [1e-6, 4e-6]}, {shape: [3], range: [1e-6, 4e-6]}]}}
    attrs: {max_norm: 2e-6}
    dtypes: [bfloat16, float32, float64]
  - {name: later_view, inputs: {grads: {items: [[3, 4], {shape: [3, 4], strides: [8, 2]}]}}, attrs: {max_norm: 0.7}}
  - {name: no_room, inputs: {grads: {items: [[4], [2, 3]]}}, attrs: {max_norm: 0}}
  - {name: no_limit, inputs: {grads: {items: [[4], [2, 3]]}}, attrs: {max_norm: inf}, dtypes: [bfloat16, float32]}
errors:
  - {name: integers, inputs: {grads: {items: [{shape: [3], dtype: int32}]}}, raises: TypeError}
bench:
  - {name: layer, inputs: {grads: {items: [[1024, 4096], [4096], [1024, 1024], [1024]]}}}
