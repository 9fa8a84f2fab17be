op: irfft
extends: _transform.yaml
doc: >
  The inverse of rfft along axis: the n real points whose spectrum starts with x. For m terms, n is 2·(m - 1) if
  null, and may be odd if given. x is first cut, or padded at its end with zeros, to n // 2 + 1 terms. The imaginary
  part of the first is ignored, and for even n so is that of the last. The norm is as in ifft, over n.
dtypes: [complex64, complex128]
inputs:
  x: {special: false}  # A NaN in one part need not reach the points at which that part's wave is 0.
reference: fourier.py:irfft
cases:
  - name: rows
    inputs: {x: [..., m]}
    extents: {...: [0, 129], m: [1, 129]}
    where: x.shape[axis] > (1 if n is None else 0)
  - name: odd_length
    inputs: {x: [3, m]}
    attrs: {n: 2 * m - 1, axis: -1}
    extents: {m: [1, 129]}
  - {name: mixed_radix, inputs: {x: [2, 578]}, attrs: {n: 1155, axis: -1, norm: backward}}
  - {name: prime, inputs: {x: [2, 261]}, attrs: {n: 521, axis: -1, norm: backward}}
  - {name: power_of_two, inputs: {x: [2049]}, attrs: {n: null, axis: -1, norm: backward}}
errors:
  - {name: one_term, inputs: {x: [3, 1]}, may_accept: true}
bench:
  - {name: frames, inputs: {x: [1024, 257]}}
