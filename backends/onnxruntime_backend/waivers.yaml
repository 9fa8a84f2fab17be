# ONNX Runtime 1.32 on the CPU. docs/defects.md confirms each defect and accuracy limit with that library alone.

# Wrong results
- {backend: onnxruntime, op: pow, dtype: [int32, int64], symptom: values,
   properties: {values: [same_sign, large, wide, negative, constant]}, reason: "Defect: integers pass through float64"}
- {backend: onnxruntime, op: sum, dtype: int64, symptom: values, properties: {values: [large, wide]},
   reason: "Defect: integers pass through float64"}
- {backend: onnxruntime, op: prod, dtype: "*int*", symptom: values, reason: "Defect: integers pass through float64"}
- {backend: onnxruntime, op: logsumexp, symptom: values, properties: {values: [large, wide, offset, negative]},
   reason: "Defect: over some axes the largest element is not subtracted"}
- {backend: onnxruntime, op: group_norm, symptom: values, properties: {values: [offset, negative, same_sign, constant]},
   reason: &cancels "Defect: the variance is E[x²] - E[x]², which cancels"}
- {backend: onnxruntime, op: group_norm, symptom: values, properties: {b: ">1024"}, max_budget: 100, reason: *cancels}

# NaN and infinity
- {backend: onnxruntime, op: [max, min], symptom: values, properties: {values: [nan_middle, nan_last]},
   reason: "Defect: NaN is lost unless it comes first"}
- {backend: onnxruntime, op: [max_pool2d, scatter_reduce], symptom: values, properties: {values: [nan_*, nonfinite]},
   reason: "Defect: NaN is lost"}
- {backend: onnxruntime, op: max_pool2d, symptom: values, properties: {values: neg_inf_*},
   reason: "Defect: -inf becomes the least finite number"}
- {backend: onnxruntime, op: [log_softmax, cross_entropy], dtype: float64, symptom: values,
   properties: {values: [nan_middle, nan_last]}, reason: "Defect: a sum that is NaN is taken as 1e-20"}

# Crashes and exceptions
- {backend: onnxruntime, op: [normal_, uniform_], symptom: SIGABRT,
   properties: {case_name: [no_width, negative_std, reversed_bounds]},
   reason: "Defect: a spread that is not above 0 kills the process"}
- {backend: onnxruntime, op: cross_entropy, symptom: Fail, properties: {n: 0}, reason: "Defect: it raises on an empty batch"}
- {backend: onnxruntime, op: group_norm, symptom: Fail, properties: {b: 0}, reason: "Defect: it raises on an empty batch"}
- {backend: onnxruntime, op: pad, symptom: Fail, properties: {mode: circular, elements: 0},
   reason: "Defect: wrapping raises on an empty tensor"}

# Limits of accuracy
- {backend: onnxruntime, op: [attention, batch_norm, dropout, gelu, group_norm, layer_norm, rms_norm], dtype: float64,
   symptom: values, max_budget: 1e8, reason: "Accuracy: a float64 kernel has float32 attrs or constants"}
- {backend: onnxruntime, op: uniform_, dtype: float64, symptom: property, properties: {case_name: no_width},
   reason: "Accuracy: a float64 kernel has float32 attrs"}
- {backend: onnxruntime, op: [elu, celu], symptom: values, reason: "Accuracy: exp(x) - 1 cancels near 0"}
- {backend: onnxruntime, op: sigmoid, symptom: values, properties: {values: [large, wide, halves, midpoints, extreme]},
   reason: "Accuracy: far below 0 the error is absolute, not relative"}

# Bad calls that are not refused
- backend: onnxruntime
  op: [attention, avg_pool2d, broadcast_to, celu, cross_entropy, embedding, gelu, index_select, interpolate, logsumexp,
       max, max_pool2d, mean, min, prod, rope, scatter_reduce, sum]
  check: error
  symptom: not refused
  properties:
    case_name: [axis_repeated, does_not_fit, id_negative, index_rank, mask_shape, nearest_with_corners, no_window,
                odd_width, target_negative, unknown_approximation, unknown_reduction, weight_rank, zero_alpha]
  reason: "Lenient: the call is accepted"
