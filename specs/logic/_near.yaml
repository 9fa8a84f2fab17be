extends: _comparison.yaml
cases:
  # Independent draws are seldom equal, or so close that a narrower type or a tolerance would merge them.
  - name: neighbours
    inputs: {x: [3, j], y: [3, j]}
    extents: {j: [11, 1025]}
    make: logic.py:side_by_side
    values: {only: [normal, wide, large]}
