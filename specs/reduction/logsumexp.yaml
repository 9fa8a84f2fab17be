op: logsumexp
extends: _axes.yaml
doc: log(sum(exp(x))) over axis, or over all axes if it is None, without overflow; -inf if empty.
reference: reduction.py:logsumexp
