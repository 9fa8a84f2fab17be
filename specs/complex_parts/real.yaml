op: real
extends: _parts.yaml
doc: The real part of x, in the real dtype of its precision. Real x is returned as it is.
accuracy: {exact: true}
reference: numpy:real
