op: randperm
extends: _no_inputs.yaml
doc: The whole numbers from 0 to n - 1, as a vector of dtype, in an order that is as likely as any other.
dtypes: [int32, int64]
attrs:
  n: {type: int}
  dtype: {type: dtype, default: int64, choices: [int64, int32]}
reference: integers.py:randperm
properties: integers.py:is_a_fair_shuffle
cases:
  # A short one is drawn often enough to show an order that never comes, and a long one shows ties among sort keys.
  - {name: long, dtypes: int64, attrs: {n: 70001, dtype: int64}}
  - {name: long_in_int32, dtypes: int32, attrs: {dtype: int32}, sweep: {n: [32768, 40001]}}
  - {name: some, dtypes: int64, attrs: {dtype: int64}, sweep: {n: [0, 1, 3, 2048]}}
errors:
  - {name: negative, dtypes: int64, attrs: {n: -1}}
