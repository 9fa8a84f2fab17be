op: logaddexp
extends: _differentiable.yaml
doc: log(exp(x) + exp(y)), broadcast, without overflow.
reference: numpy:logaddexp
