op: fft
extends: _transform.yaml
doc: >
  The discrete Fourier transform along axis: out[k] is the sum of x[j]·exp(-2πi·jk/n). x is first cut, or padded
  at its end with zeros, to n points; n is its length if null. The sum is divided by 1, √n or n, for the norm
  backward, ortho or forward. The result is complex, in the precision of x. Real x has a real gradient.
  A root of unity may err by only a few roundings, so jk must be reduced modulo n before it becomes an angle.
reference: fourier.py:fft
