op: clip
extends: ../unary/_exact.yaml
doc: >
  x, raised to min and lowered to max; either may be None. NaN stays NaN. The result is unspecified if min is
  above max, and where x equals both, as no one slope is agreed there. At a bound, any slope in [0, 1] is
  right.
attrs:
  min: {type: [int, float], default: null}
  max: {type: [int, float], default: null}
reference: selection.py:clip
cases:
  - name: any_shape
    inputs: {x: [..., n]}
    sweep: {min: [-0.5, null, 0.0], max: [0.75, null]}
    dtypes: [float16, bfloat16, float32, float64]
  - name: integers
    inputs: {x: [..., n]}
    sweep: {min: [2, null, 0], max: [7, null]}
    dtypes: [int8, uint8, int32, int64]
  - name: at_most_zero
    inputs: {x: [5, 13]}
    sweep: {min: [-1, null], max: [0]}
    dtypes: [float16, bfloat16, float32, float64, int8, int32, int64]
  - {name: rank_0, inputs: {x: []}, attrs: {min: 0, max: 1}}
