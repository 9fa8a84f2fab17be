op: repeat_interleave
extends: ../movement/_movement.yaml
doc: >
  Each slice of x along axis, repeated in place as often as repeats says. repeats is an integer tensor: a vector with a
  count for each slice, or one count for them all, of rank 0 or 1. A count may be 0. With a null axis, x is first made
  flat in row-major order.
inputs:
  repeats: {dtype: [int64, int32], range: [0, 4]}
attrs:
  axis: {type: int, default: null, alias: dim}
reference: rearrangement.py:repeat_interleave
accuracy: {grad_terms: rearrangement.py:longest_run}
cases:
  - name: last_axis
    inputs: {x: [..., n], repeats: [n]}
    attrs: {axis: -1}
    extents: {...: [0, 1025]}
  - name: one_count
    inputs: {x: [m, 3, d], repeats: {shape: [], range: [2, 5]}}
    sweep: {axis: [1, null, 0, -1]}
    extents: {m: [0, 257], d: [0, 1025]}
    values: {only: normal}
  - {name: one_count_in_a_vector, inputs: {x: [3, 4], repeats: {value: [2]}}, sweep: {axis: [null, 0]}}
  - {name: flattened, inputs: {x: [3, 4], repeats: [12]}}
  - {name: empty_ends, inputs: {x: [7, 3], repeats: {value: [0, 0, 3, 0, 1, 2, 0]}}, sweep: {axis: [0, -2]}}
  - {name: none_left, inputs: {x: [2, 3], repeats: {value: 0}}, sweep: {axis: [null, 1]}}
  - name: long_runs
    inputs: {x: [3, 2], repeats: {value: [300, 1, 4100]}}
    attrs: {axis: 0}
    values: {only: same_sign}
  - {name: many_sums, inputs: {x: [32, 64], repeats: {value: 8}}, attrs: {axis: 0}, values: {only: normal}}
  - {name: scalar, inputs: {x: [], repeats: {value: 3}}}
errors:
  - {name: negative_count, inputs: {x: [3], repeats: {value: [2, -1, 2]}}}
  - {name: too_few_counts, inputs: {x: [3, 4], repeats: [3]}, attrs: {axis: 1}}
  - {name: repeats_rank, inputs: {x: [2, 2], repeats: [2, 2]}}
  - {name: axis_out_of_range, inputs: {x: [3, 3], repeats: [3]}, sweep: {axis: [2, -3]}}
  - {name: floating_counts, inputs: {x: [2], repeats: {value: [1, 2], dtype: float32}}, raises: TypeError}
bench:
  - {name: key_heads, inputs: {x: [2, 8, 512, 128], repeats: {value: 4}}, attrs: {axis: 1}}
