# A spec in format 1 that uses every key. It must load, with this meaning, in every later release.
format: 1
op: blend
extends: _common.yaml
alias: [mix]
doc: x moved towards the sum of the others by alpha; the row totals of rows; and state, plus 1 if counted.
x-sizes: &sizes {x: [n], others: {items: [[n], [n]]}, rows: {shape: [5, 2], lengths: [2, 3]}, state: [1]}
inputs:
  x: {grad: true, alias: input, range: [-4, 4]}
  others: {list: true, dtype: {like: x}, special: false}
  rows: {ragged: true, dtype: [int32, int64], range: [0, 9]}
  state: {optional: true, mutates: counted, accuracy: {exact: true}}
attrs:
  alpha: {type: [float, int], default: 1e-1, try: [.5], alias: weight}
  counted: {type: bool, default: False}
  mode: {type: str, default: off, choices: [off, n]}
  axes: {type: ints, default: None, try: [[0]]}
  index_dtype: {type: dtype, default: i64, choices: [int64, int32]}
outputs:
  out: {accuracy: {floor: abs(x)}}
  totals: {dtype: {like: index_dtype}, grad: false}
reference: blend.py:blend
grad_reference: blend.py:numeric
properties: blend.py:totals_are_not_negative
make: blend.py:as_drawn
elementwise: false
random: false
accuracy: {terms: 3, exact_sums: false, underflow: 0, grad_terms: 1, grad_floor: {x: 1}}
extents: {n: [0, 40]}
where: alpha >= 0
values: {only: [normal, ties], without: ties}
cases:
  - name: any_length
    inputs: *sizes
  - name: 2
    inputs: {<<: *sizes, x: {shape: [2 * 2], value: 1.5}, others: {items: [[4]]}, rows: {shape: [m, 2], lengths: {count: 2}}}
    attrs: {counted: true}
    sweep: {alpha: [0, 2.5]}
    extents: {m: 3}
    where: m > 1
    dtypes: fp32
    values: {only: normal}
errors:
  - {name: negative_alpha, inputs: *sizes, attrs: {alpha: -1}, raises: [ValueError, TypeError]}
bench:
  - {name: long, inputs: {<<: *sizes, x: [4096], others: {items: [[4096]]}}}
