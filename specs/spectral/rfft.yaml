op: rfft
extends: _transform.yaml
doc: >
  The first n // 2 + 1 terms of the fft of real x along axis, with the same n and norm. The result is complex, in
  the precision of x. As there, a root of unity may err by only a few roundings.
dtypes: [float32, float64]
reference: fourier.py:rfft
