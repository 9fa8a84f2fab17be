op: pad
extends: _movement.yaml
doc: >
  x with a border. widths holds how much goes before and after each axis, from the first. constant fills it with
  value, reflect mirrors x about its edge elements, replicate repeats them, and circular wraps around.
attrs:
  widths: {type: ints, try: [[0, 0, 1, 2, 2, 1], [0, 0, 0, 0, 0, 2]]}
  mode: {type: str, default: constant, choices: [constant, reflect, replicate, circular]}
  value: {type: [int, float], default: 0, try: [7]}
reference: movement.py:pad
where: mode == "constant" or value == 0
cases:
  - name: planes
    inputs: {x: [c, h + 2, w + 2]}
    extents: {c: [0, 257], h: [1, 257], w: [1, 8193]}
  - {name: every_axis, inputs: {x: [3, 4, 3, 5]}, attrs: {widths: [1, 0, 0, 2, 2, 1, 3, 1]}}
  - {name: widest_mirror, inputs: {x: [2, 4]}, attrs: {widths: [0, 0, 3, 3]}}
  - {name: vector, inputs: {x: [5]}, attrs: {widths: [2, 1]}}
  - {name: no_border, inputs: {x: [2, 3]}, attrs: {widths: [0, 0, 0, 0]}}
  - {name: one_element, inputs: {x: [2, 1]}, attrs: {widths: [0, 0, 9, 4]}, sweep: {mode: [constant, replicate]}}
  - {name: only_border, inputs: {x: [2, 0]}, attrs: {widths: [1, 0, 1, 2], mode: constant}}
  - name: floating_value
    inputs: {x: [2, 3]}
    attrs: {widths: [1, 0, 1, 2], mode: constant}
    sweep: {value: [-0.1, -inf, nan]}
    dtypes: [float16, bfloat16, float32, float64]
errors:
  - {name: odd_widths, inputs: {x: [3, 4]}, attrs: {widths: [1, 1, 1]}}
  - {name: too_many_widths, inputs: {x: [3]}, attrs: {widths: [1, 1, 1, 1]}}
  - {name: unknown_mode, inputs: {x: [3, 4, 5]}, attrs: {mode: smooth}}
  - {name: mirror_too_wide, inputs: {x: [2, 4]}, attrs: {widths: [0, 0, 4, 0], mode: reflect}}
