inputs: {x: {}, y: {}}
elementwise: true
cases:
  - {name: same_shape, inputs: {x: [..., n], y: [..., n]}}
  - {name: row, inputs: {x: [m, 3], y: [3]}}
  - {name: scalar_y, inputs: {x: [k], y: []}, extents: {k: [0, 1025]}}
  - {name: scalar_x, inputs: {x: [], y: [3, 17]}}
  - {name: column, inputs: {x: [5, 1], y: [5, 33]}}
  - {name: square, inputs: {x: [4, 4], y: [4]}}
  - {name: both_sides, inputs: {x: [3, 1, 5], y: [2, 1, 4, 1]}}
  - {name: one_meets_zero, inputs: {x: [1, 3], y: [0, 1]}}
  - {name: rank_0, inputs: {x: [], y: []}}
errors:
  - {name: shapes_differ, inputs: {x: [2, 3], y: [2, 4]}}
  - {name: aligned_from_the_left, inputs: {x: [2, 3], y: [2]}}
  - {name: same_size_only, inputs: {x: [2, 3], y: [3, 2]}}
