op: logsumexp
extends: _axes.yaml
doc: log(sum(exp(x))) over axis, or over all axes if it is None, without overflow; -inf if empty.
dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
reference: reduction.py:logsumexp
