op: negative
extends: _exact.yaml
doc: Minus x. Integers wrap.
reference: numpy:negative
