op: eye_
extends: _fill.yaml
doc: Fills a matrix with 1 where the row equals the column, and 0 elsewhere.
dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
reference: patterns.py:eye_
accuracy: {exact: true}
cases:
  - {name: any, inputs: {x: [m, n]}}
  - {name: linear, inputs: {x: [40, 20]}}
  - {name: small, inputs: {x: [10, 5]}}
  - {name: tall, inputs: {x: [128, 64]}}
  - {name: large, inputs: {x: [260, 300]}}
errors:
  - {name: rank_1, inputs: {x: [5]}}
  - {name: rank_3, inputs: {x: [5, 5, 4]}}
  - {name: rank_6, inputs: {x: [2, 3, 2, 3, 2, 3]}}
