op: std
extends: _axes.yaml
doc: >
  The square root of var: of the sum of squared distances from the mean over axis, or over all axes if it is
  None, divided by the count less correction. If that is not above 0, the result may be NaN (the Array API) or
  that of a division by 0. It is real if x is complex. Where it is 0, the gradient is 0 or another subgradient,
  and not NaN.
dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
reference: reduction.py:std
attrs:
  correction: {type: [int, float], default: 0, try: [1, 1.5]}
