op: adam_
extends: adamw_.yaml
doc: >
  One step of Adam, counted from 1. With g = grad + weight_decay * param, m and v move towards g and its square by
  1 - beta1 and 1 - beta2. param then loses lr * m' / (sqrt(v') + eps), where m' = m / (1 - beta1^step) and
  v' = v / (1 - beta2^step). It overwrites and returns param, m and v, and leaves grad as it is. Only grad may hold NaN
  or infinity. Each part of a complex number is a parameter of its own.
reference: adamw.py:adam_
