op: swiglu
doc: silu(x) times y, which has the shape of x. silu(-inf) may be 0 (the limit) or NaN (the product).
inputs:
  x: {grad: true}
  y: {grad: true}
elementwise: true
reference: glu.py:swiglu
cases:
  - {name: any_shape, inputs: {x: [..., n], y: [..., n]}}
  - {name: rank_0, inputs: {x: [], y: []}}
errors:
  - {name: shapes_differ, inputs: {x: [2, 3], y: [2, 4]}}
bench:
  - {name: feed_forward, inputs: {x: [512, 5632], y: [512, 5632]}}
