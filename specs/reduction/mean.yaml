op: mean
extends: _axes.yaml
doc: The mean of x over axis, or over all axes if it is None; NaN if empty.
dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
reference: reduction.py:mean
accuracy: {grad_terms: 1}
