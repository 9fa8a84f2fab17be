op: isfinite
extends: _classification.yaml
doc: Whether x is neither NaN nor infinite, in both parts if it is complex. Every integer is.
reference: numpy:isfinite
