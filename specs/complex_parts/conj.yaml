op: conj
extends: _parts.yaml
doc: The complex conjugate of x. Real x is returned as it is. The gradient is the conjugate of dout.
accuracy: {exact: true}
reference: numpy:conjugate
