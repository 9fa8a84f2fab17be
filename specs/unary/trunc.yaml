op: trunc
extends: _step.yaml
doc: x rounded towards 0 to a whole number, in its own dtype. The gradient is 0, at the steps too.
reference: numpy:trunc
