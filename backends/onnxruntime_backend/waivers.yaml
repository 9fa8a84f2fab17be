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

# Fused ops of language models
- {<<: *cpu, op: addmm, dtype: float64, symptom: values, properties: {beta: 0.3}, max_budget: 1e9,
   reason: "Accuracy: a float64 kernel has float32 attrs"}

# Packed and paged attention, and recurrent layers
- {<<: *cpu, op: [lstm, gru], non_finite: true, properties: {values: nan_*}, reason: "Defect: the gates turn NaN into a number"}
- {<<: *cpu, op: lstm, dtype: float32, symptom: values, max_budget: 1e6,
   reason: "Accuracy: far below 0 a gate's error is absolute, not relative"}
- {<<: *cpu, op: [lstm, gru], symptom: SIGABRT, properties: {b: 0},
   reason: "Defect: an empty batch kills the process"}
- {<<: *cpu, op: gru, symptom: SIGABRT, properties: {t: 0},
   reason: "Defect: an empty sequence kills the process"}
- {<<: *cpu, op: lstm, symptom: [values, not repeatable], tensor: [hn, cn], properties: {t: 0},
   reason: "Defect: with no step, the first states are lost"}

# Quantised products, optimisers and sampling
- {<<: *cpu, op: bernoulli, check: output, symptom: [values, support, outlier, mean, spread, distribution, dependence],
   reason: "Defect: it gives 1 with the chance of 0"}
- {<<: *cpu, op: int8_matmul, dtype: uint8, symptom: values,
   reason: "Defect: without VNNI, pairs of uint8 by int8 products saturate at 16 bits"}
- {<<: *cpu, op: int8_matmul, symptom: [values, not repeatable], properties: {k: 0},
   reason: "Defect: the result of an empty sum is left unwritten"}

# Logic, trigonometry, special functions and activations
- {<<: *cpu, op: softshrink, non_finite: true, properties: {values: [nan_*, nonfinite]}, reason: "Defect: NaN is lost"}
- {<<: *cpu, op: softshrink, dtype: float64, symptom: values, reason: "Accuracy: the result is rounded to float32"}
- {<<: *cpu, op: selu, symptom: values, reason: "Accuracy: exp(x) - 1 cancels near 0"}
- {<<: *cpu, op: softshrink, check: error, symptom: not refused, properties: {case_name: negative_lambd},
   reason: "Lenient: the call is accepted"}

# Indexing, searching and ranges
- {<<: *cpu, op: arange, dtype: [float32, float64], symptom: values, reason: "Defect: the step is added up, so the elements drift or stall"}
- {<<: *cpu, op: unique, symptom: [shape, values], properties: {values: nan_*}, reason: "Defect: NaN is counted as another value"}

# Norms, distances and losses
- {<<: *cpu, op: [any, all], symptom: RuntimeException, properties: {elements: 0},
   reason: "Defect: a maximum or a minimum of no bools raises"}
- {<<: *cpu, op: [any, all, nll_loss, vector_norm], check: error, symptom: not refused,
   properties: {case_name: [axis_repeated, target_negative, unknown_reduction]}, reason: "Lenient: the call is accepted"}

# Quantisation
- {<<: *cpu, op: block_dequantize, symptom: Fail, properties: {rank: 1, elements: "<=128"},
   reason: "Defect: a vector of one block is refused"}

# Windows and sampling of images
- {<<: *cpu, op: [avg_pool1d, avg_pool2d, avg_pool3d, max_pool1d, max_pool2d, max_pool3d], symptom: [values, RuntimeException],
   properties: {case_name: same_at_any_stride, stride: [5, 1x4, 2x2x4]},
   reason: "Defect: SAME padding is negative when the stride is above the kernel"}
- {<<: *cpu, op: grid_sample, symptom: values, properties: {case_name: past_every_integer},
   reason: "Defect: a coordinate past int32 reads the wrong pixel"}
- {<<: *cpu, op: [max_pool1d, max_pool3d, max_pool2d_with_indices], non_finite: true,
   properties: {values: [nan_*, nonfinite]}, reason: "Defect: NaN is lost"}
- {<<: *cpu, op: max_pool2d_with_indices, symptom: values, tensor: indices,
   properties: {values: [nan_*, nonfinite]}, reason: "Defect: NaN is lost"}
- {<<: *cpu, op: max_pool2d_with_indices, symptom: property,
   properties: {values: [nan_*, nonfinite]}, reason: "Defect: NaN is lost"}
- {<<: *cpu, op: [max_pool1d, max_pool3d, max_pool2d_with_indices], non_finite: true,
   properties: {values: [neg_inf_*, nonfinite]}, reason: "Defect: -inf becomes the least finite number"}
- {<<: *cpu, op: [avg_pool1d, avg_pool3d, max_pool1d, max_pool2d_with_indices, max_pool3d], check: error,
   symptom: not refused, properties: {case_name: no_window}, reason: "Lenient: the call is accepted"}

# Transforms and linear algebra
- {<<: *cpu, op: [fft, ifft, rfft, stft], check: output, symptom: values, max_budget: 100,
   reason: "Accuracy: Bluestein's chirp has angles that are not reduced"}
- {<<: *cpu, op: ifft, dtype: float64, check: output, symptom: values, max_budget: 1e8,
   reason: "Defect: the factor 1/n is a float32"}
