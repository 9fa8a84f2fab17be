op: index_put
doc: >
  A copy of x after x[tuple(indices)] = values. indices is a list of integer arrays, one for each of the leading axes
  of x, which broadcast together; a negative index counts from the end. values broadcasts to their shape followed by
  the other extents of x. With accumulate, values are added to x: repeated places add up, and integers wrap.
  Without it, an element that is named several times ends as any one of the values sent to it, and no gradient is
  checked through it.
dtypes: [float16, bfloat16, float32, float64, int8, uint8, int32, int64, complex64, complex128]
inputs:
  x: {grad: true, alias: input}
  indices: {list: true, dtype: [int64, int32], range: [0, "x.shape[0]"]}
  values: {grad: true}
attrs:
  accumulate: {type: bool, default: false}
reference: assignment.py:index_put
properties: assignment.py:one_wins
accuracy:
  {exact: assignment.py:only_moved, terms: assignment.py:most_terms, exact_sums: true, grad_terms: 1}
extents: {n: [0, 70001], j: [0, 8193], d: [0, 1025]}
x-both: &both {accumulate: [false, true]}
cases:
  - name: rows
    inputs: &rows {x: [n, d], indices: {items: [[j]]}, values: [j, d]}
  - name: elements
    inputs:
      x: [5, 7]
      indices: {items: [{shape: [19], range: [-5, 5]}, {shape: [19], range: [-7, 7]}]}
      values: [19]
    sweep: *both
  - name: crossed_indices
    inputs: {x: [9, 11, 2], indices: {items: [[3, 1], {shape: [4], range: [0, 11]}]}, values: [4, 2]}
    sweep: *both
  - {name: one_value, inputs: {x: [11, 3], indices: {items: [[2, 3]]}, values: []}, sweep: *both}
  - name: each_row_once
    inputs: {x: [300, 17], indices: {items: [[257]]}, values: [257, 17]}
    make: assignment.py:each_row_once
  - name: no_arithmetic
    inputs: *rows
    attrs: {accumulate: false}
    dtypes: [bool, float8_e4m3fn, float8_e5m2, float4_e2m1fn, int4, uint4]
errors:
  - {name: index_too_large, inputs: {x: [3], indices: {items: [{value: [0, 3]}]}, values: [2]}}
  - {name: index_too_small, inputs: {x: [3], indices: {items: [{value: [0, -4]}]}, values: [2]}}
  - {name: too_many_indices, inputs: {x: [3], indices: {items: [[2], [2]]}, values: [2]}}
  - {name: indices_do_not_broadcast, inputs: {x: [3, 3], indices: {items: [[2], [3]]}, values: []}}
  - {name: values_do_not_broadcast, inputs: {x: [3, 4], indices: {items: [[2]]}, values: [3, 4]}}
  - name: floating_index
    inputs: {x: [3], indices: {items: [{value: [0, 1], dtype: float32}]}, values: [2]}
    raises: TypeError
bench:
  - name: cache_update
    inputs: {x: [4096, 8, 128], indices: {items: [[256]]}, values: [256, 8, 128]}
    make: assignment.py:each_row_once
