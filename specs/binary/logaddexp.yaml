op: logaddexp
extends: _differentiable.yaml
doc: log(exp(x) + exp(y)), broadcast, without overflow.
reference: numpy:logaddexp
accuracy:
  floor: 1
  grad_floor:  # exp(x - out) inherits the rounding of out, and the other input may take 1 minus that.
    x: 1 + exp(x - out) * abs(out)
    y: 1 + exp(y - out) * abs(out)
