op: scatter_add
extends: _scatter.yaml
doc: >
  A copy of x with each element of src added where index names along axis. index has the shape of src, and the
  extents of x on its other axes. Repeated indices add up, and integers wrap.
dtypes: [float16, bfloat16, float32, float64, int8, uint8, int32, int64, complex64, complex128]
reference: scatter.py:scatter_add
accuracy: {exact_sums: true, grad_terms: 1}
