op: imag
extends: _parts.yaml
doc: The imaginary part of complex x, in the real dtype of its precision. The gradient is i·dout.
dtypes: [complex64, complex128]
accuracy: {exact: true}
reference: numpy:imag
