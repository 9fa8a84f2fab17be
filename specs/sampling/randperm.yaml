op: randperm
extends: _no_inputs.yaml
doc: The whole numbers from 0 to n - 1, as a vector of dtype, in an order that is as likely as any other.
attrs:
  n: {type: int}
  dtype: {type: dtype, default: int64, choices: [int64, int32]}
reference: integers.py:randperm
properties: integers.py:is_a_fair_shuffle
cases:
  # A short one is drawn often enough to show an order that never comes, and a long one shows ties among sort keys.
  - {name: long, attrs: {n: 70001}}
  - {name: some, attrs: {dtype: int64}, sweep: {n: [0, 1, 3, 2048]}}
errors:
  - {name: negative, attrs: {n: -1}}
