op: floor
extends: _step.yaml
doc: The greatest whole number that is not above x. The gradient is 0, at the steps too.
reference: numpy:floor
