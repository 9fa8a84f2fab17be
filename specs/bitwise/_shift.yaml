extends: _bitwise.yaml
dtypes: [int8, uint8, int32, int64]
make: shifts.py:within_the_width
cases:
  # C leaves these undefined, and processors keep only the lowest bits of the count.
  - name: past_the_width
    inputs: {x: [3, 43], y: [3, 43]}
    make: shifts.py:past_the_width
    values: {only: [normal, wide]}
