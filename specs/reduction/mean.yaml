op: mean
extends: _axes.yaml
doc: The mean of x over axis, or over all axes if it is None; NaN if empty.
reference: reduction.py:mean
accuracy: {grad_terms: 1}
