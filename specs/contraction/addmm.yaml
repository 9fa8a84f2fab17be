op: addmm
doc: >
  beta * x + alpha * (mat1 @ mat2), for mat1 [m, k], mat2 [k, n] and an x that broadcasts to [m, n]. With beta = 0, x is not
  read: NaN and infinity in it do not reach the result. With alpha = 0, those in mat1 and mat2 may or may not.
dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
inputs:
  x: {grad: true, alias: input}
  mat1: {grad: true}
  mat2: {grad: true}
attrs:
  beta: {type: float, default: 1, try: [0.25, 0]}
  alpha: {type: float, default: 1, try: [-1.5]}  # Short, so that sums stay exact if a kernel scales first.
reference: products.py:addmm
accuracy:
  terms: mat1.shape[1] + 1
  exact_sums: true
  grad_terms: max(mat1.shape[0], mat2.shape[1])
cases:
  - name: matrices
    inputs: {x: [m, n], mat1: [m, k], mat2: [k, n]}
    extents: {m: [0, 8193], n: [0, 8193]}
  - name: bias_row
    inputs: {x: [c], mat1: [r, 5], mat2: [5, c]}
    extents: {r: [0, 4097], c: [0, 257]}
    values: {only: [normal, same_sign, nan_last]}
  - {name: bias_column, inputs: {x: [6, 1], mat1: [6, 3], mat2: [3, 6]}}
  - {name: bias_of_one_row, inputs: {x: [1, 6], mat1: [6, 3], mat2: [3, 6]}}
  - {name: bias_scalar, inputs: {x: [], mat1: [4, 3], mat2: [3, 5]}}
  - name: several_tiles  # x counts once, however the products are split.
    inputs: {x: [67, 70], mat1: [67, 133], mat2: [133, 70]}
    attrs: {beta: 0.3, alpha: -1.7}
  - {name: no_products, inputs: {x: [3, 4], mat1: [3, 0], mat2: [0, 4]}, sweep: {beta: [1, 0.3, 0]}}
  - {name: zero_alpha, inputs: {x: [3, 4], mat1: [3, 5], mat2: [5, 4]}, attrs: {alpha: 0}, sweep: {beta: [1, 0.3, 0]}}
  - name: unread_x
    inputs: {x: {shape: [5, 3], value: [nan, inf, -inf]}, mat1: [5, j], mat2: [j, 3]}
    attrs: {beta: 0}
    extents: {j: [0, 65]}
    values: {only: [nan_last]}
  # One row or column may go to a kernel for vectors.
  - name: unread_row
    inputs: {x: {shape: [1, 3], value: [nan, inf, -inf]}, mat1: [1, 4], mat2: [4, 3]}
    attrs: {beta: 0}
    values: {only: [nan_last]}
  - name: unread_column
    inputs: {x: {shape: [3, 1], value: [nan, inf, -inf]}, mat1: [3, 4], mat2: [4, 1]}
    attrs: {beta: 0}
    values: {only: [nan_last]}
errors:
  - {name: inner_extents, inputs: {x: [3, 2], mat1: [3, 4], mat2: [5, 2]}}
  - {name: x_does_not_fit, inputs: {x: [3, 3], mat1: [3, 4], mat2: [4, 2]}}
  - {name: x_is_larger, inputs: {x: [2, 3, 2], mat1: [3, 4], mat2: [4, 2]}}
  - {name: stack, inputs: {x: [3, 2], mat1: [2, 3, 4], mat2: [4, 2]}}
bench:
  - {name: projection, inputs: {x: [3072], mat1: [512, 768], mat2: [768, 3072]}}
