extends: ../scan/_along_axis.yaml
dtypes: [float16, bfloat16, float32, float64, int8, uint8, int32, int64]
outputs:
  values: {}
  indices: {dtype: int64}
properties: order.py:indices_name_values
grad_reference: order.py:order_grad
accuracy: {exact: true, grad_terms: 1}
