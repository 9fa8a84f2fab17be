op: count_nonzero
extends: _counting.yaml
doc: >
  How many elements of x are other than zero, over axis, or over all axes if it is None, as int64.
  NaN is not zero, and -0 is.
outputs:
  out: {dtype: int64}
reference: counting.py:count_nonzero
make: counting.py:some_zeros
