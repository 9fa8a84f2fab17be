op: isnan
extends: _classification.yaml
doc: Whether x is NaN, of either sign, or has a part that is. No integer is.
reference: numpy:isnan
