# ONNX Runtime 1.32 on the CPU. docs/defects.md confirms each defect and accuracy limit with that library alone.
# Whether a cause shows depends on the seed, so each entry names every effort: only a deep run can call it stale.

# Wrong results
- {<<: &cpu {backend: onnxruntime, environment: {onnxruntime: 1.32.*, provider: CPUExecutionProvider}, effort: "*"},
   op: pow, dtype: [int32, int64], symptom: values,
   properties: {values: [same_sign, large, wide, negative, constant]}, reason: "Defect: integers pass through float64"}
- {<<: *cpu, op: sum, dtype: int64, symptom: values, properties: {values: [large, wide]},
   reason: "Defect: integers pass through float64"}
- {<<: *cpu, op: prod, dtype: "*int*", symptom: values, reason: "Defect: integers pass through float64"}
- {<<: *cpu, op: logsumexp, symptom: values, properties: {values: [large, wide, offset, negative]},
   reason: "Defect: over some axes the largest element is not subtracted"}
- {<<: *cpu, op: group_norm, symptom: values, properties: {values: [offset, negative, same_sign, constant]},
   reason: &cancels "Defect: the variance is E[x²] - E[x]², which cancels"}
- {<<: *cpu, op: group_norm, symptom: values, max_budget: 100, reason: *cancels}  # A short group may have little spread.
- {<<: *cpu, op: [uniform_, normal_, dropout], symptom: dependence,
   reason: "Defect: a draw is linear in the seed, so the streams of two seeds are correlated"}
- {<<: *cpu, op: cast, dtype: float8*, symptom: values, properties: {dtype: bool}, reason: "Defect: a float8 of -0 is true"}

# NaN and infinity
- {<<: *cpu, op: [max, min], non_finite: true, properties: {values: [nan_*, nonfinite]},
   reason: "Defect: NaN is lost unless it comes first"}
- {<<: *cpu, op: [max_pool2d, scatter_reduce], non_finite: true, properties: {values: [nan_*, nonfinite]},
   reason: "Defect: NaN is lost"}
- {<<: *cpu, op: max_pool2d, non_finite: true, properties: {values: [neg_inf_*, nonfinite]},
   reason: "Defect: -inf becomes the least finite number"}
- {<<: *cpu, op: [log_softmax, cross_entropy], dtype: float64, non_finite: true,
   properties: {values: [nan_*, nonfinite]}, reason: "Defect: a sum that is NaN is taken as 1e-20"}

# Crashes and exceptions
- {<<: *cpu, op: [normal_, uniform_], symptom: SIGABRT,
   properties: {case_name: [no_width, negative_std, reversed_bounds]},
   reason: "Defect: a spread that is not above 0 kills the process"}
- {<<: *cpu, op: cross_entropy, symptom: Fail, properties: {n: 0}, reason: "Defect: it raises on an empty batch"}
- {<<: *cpu, op: group_norm, symptom: Fail, properties: {b: 0}, reason: "Defect: it raises on an empty batch"}
- {<<: *cpu, op: pad, symptom: Fail, properties: {mode: circular, elements: 0},
   reason: "Defect: wrapping raises on an empty tensor"}

# Limits of accuracy
- {<<: *cpu, op: [attention, batch_norm, dropout, gelu, group_norm, layer_norm, rms_norm], dtype: float64,
   symptom: values, max_budget: 1e9, reason: "Accuracy: a float64 kernel has float32 attrs or constants"}
- {<<: *cpu, op: uniform_, dtype: float64, symptom: property, properties: {case_name: no_width},
   reason: "Accuracy: a float64 kernel has float32 attrs"}
- {<<: *cpu, op: [elu, celu], symptom: values, reason: "Accuracy: exp(x) - 1 cancels near 0"}
- {<<: *cpu, op: sigmoid, symptom: values, properties: {values: [large, wide, negative, halves, midpoints, extreme]},
   reason: &absolute "Accuracy: far below 0 the error is absolute, not relative"}
- {<<: *cpu, op: sigmoid, symptom: values, max_budget: 3, reason: *absolute}

# Bad calls that are not refused
- <<: *cpu
  op: [attention, avg_pool2d, broadcast_to, celu, cross_entropy, embedding, gelu, index_select, interpolate, logsumexp,
       max, max_pool2d, mean, min, prod, rope, scatter_reduce, sum]
  check: error
  symptom: not refused
  properties:
    case_name: [axis_repeated, does_not_fit, id_negative, index_rank, mask_shape, nearest_with_corners, no_window,
                odd_width, target_negative, unknown_approximation, unknown_reduction, weight_rank, zero_alpha]
  reason: "Lenient: the call is accepted"
