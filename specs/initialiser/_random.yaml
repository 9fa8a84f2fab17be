extends: _any_shape.yaml
random: true
errors:
  - {name: integer_tensor, inputs: {x: {shape: [4, 5], dtype: int32}}, raises: TypeError}
