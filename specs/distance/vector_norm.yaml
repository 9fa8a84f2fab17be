op: vector_norm
extends: ../reduction/_axes.yaml
doc: >
  sum(|x| ** ord) ** (1 / ord) over axis, or over all axes if it is None. An ord of inf or -inf gives the greatest or
  the least |x|, or NaN if any is NaN, and 0 counts the elements that are not zero, NaN among them. Under a negative
  ord, one zero makes the norm 0. The norm of nothing is 0, and is not asked for if ord is negative or infinite.
  The result is real if x is complex. At a kink, such as a norm of 0 or a tie, any subgradient is right, and NaN is not.
dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
attrs:
  ord: {type: float, default: 2, try: [1, inf, 3, 0, -inf, 0.5, -1], alias: p}
reference: distance.py:vector_norm
where: x.size > 0 or 0 <= ord < inf
errors:
  - {name: integer_input, inputs: {x: {shape: [2, 3], dtype: int32}}, raises: TypeError, may_accept: true}
  - {name: nothing_to_choose, inputs: {x: [3, 0]}, attrs: {axis: 1, ord: -inf}, may_accept: true}
bench:
  - {name: rows, inputs: {x: [4096, 1024]}, attrs: {axis: -1}}
