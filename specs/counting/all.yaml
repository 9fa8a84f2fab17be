op: all
extends: _counting.yaml
doc: >
  Whether every element of x is other than zero, over axis, or over all axes if it is None; true if empty.
  NaN is not zero, and -0 is. The result is bool for every dtype.
outputs:
  out: {dtype: bool}
reference: counting.py:all_nonzero
make: counting.py:hardly_any_zeros
