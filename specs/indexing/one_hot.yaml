op: one_hot
doc: >
  An int64 array of the shape x.shape + (num_classes,), with 1 where the place on its last axis is the element of x,
  and 0 elsewhere. x lies in [0, num_classes). A num_classes of -1 stands for the largest element of x plus 1.
dtypes: [int64]
inputs:
  x: {dtype: [int64, int32], range: [0, num_classes], alias: [input, tensor]}
attrs:
  num_classes: {type: int, default: -1}
outputs:
  out: {dtype: int64}
reference: indexing.py:one_hot
cases:
  - name: any_shape
    inputs: {x: [..., n]}
    attrs: {num_classes: c}
    extents: {c: [1, null]}
    where: x.size * c <= 2 ** 19
  - {name: inferred, inputs: {x: {shape: [3, 5], range: [0, 40]}}}
  - {name: scalar, inputs: {x: []}, attrs: {num_classes: 5}}
errors:
  # JAX and ONNX give a row of zeros, or count from the end.
  - {name: class_too_large, inputs: {x: {value: [0, 3]}}, attrs: {num_classes: 3}, may_accept: true}
  - {name: class_negative, inputs: {x: {value: [0, -1]}}, attrs: {num_classes: 3}, may_accept: true}
  - {name: nothing_to_infer_from, inputs: {x: [0]}}
  - name: floating_classes
    inputs: {x: {value: [0, 1], dtype: float32}}
    attrs: {num_classes: 3}
    raises: TypeError
    may_accept: true
