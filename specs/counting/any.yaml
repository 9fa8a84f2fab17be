op: any
extends: _counting.yaml
doc: >
  Whether any element of x is other than zero, over axis, or over all axes if it is None; false if empty.
  NaN is not zero, and -0 is. The result is bool for every dtype.
outputs:
  out: {dtype: bool}
reference: counting.py:any_nonzero
make: counting.py:mostly_zeros
