op: ceil
extends: _step.yaml
doc: The least whole number that is not below x. The gradient is 0, at the steps too.
reference: numpy:ceil
