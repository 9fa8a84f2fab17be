extends: ../binary/_binary.yaml
dtypes: [int8, uint8, int32, int64, bool]
errors:
  - {name: floating_input, inputs: {x: &floats {shape: [3], dtype: float32}, y: *floats}, raises: TypeError}
