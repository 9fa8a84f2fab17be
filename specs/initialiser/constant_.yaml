op: constant_
extends: _constant.yaml
doc: Fills x with val, cast to its dtype. Integers truncate, bool is val != 0, and float16 overflows to infinity.
attrs:
  val: {type: float, try: [0.8, -731.3, 0, 100000.5]}
reference: patterns.py:constant_
cases:
  - {name: linear, inputs: {x: [40, 20]}, sweep: {val: [1, 0.8, 0, 1.9]}}
  - {name: small, inputs: {x: [10, 5]}, attrs: {val: -0.4}}
  - {name: conv, inputs: {x: [100, 52, 3, 4]}, attrs: {val: 8.4}, dtypes: [float32]}
  - {name: narrow, inputs: {x: [..., n]}, sweep: {val: [-1.9, 0, 0.8, 127, -128]}, dtypes: [int8]}
  - {name: truth, inputs: {x: [..., n]}, sweep: {val: [1, 0, 0.8, -2, 256]}, dtypes: [bool]}
