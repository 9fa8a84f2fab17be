op: isinf
extends: _classification.yaml
doc: Whether x is inf or -inf, or has a part that is, even beside a NaN. No integer is.
reference: numpy:isinf
