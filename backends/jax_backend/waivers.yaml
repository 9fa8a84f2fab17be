# JAX 0.10.2 on the CPU. docs/defects.md confirms each defect and accuracy limit with JAX alone.
# Whether a cause shows depends on the seed, so each entry names every effort: only a deep run can call it stale.

# Wrong results
- {<<: &cpu {backend: jax*, environment: {jax: 0.10.*, device: "cpu*"}, effort: "*"},
   op: [max, min, max_pool1d, max_pool2d, max_pool3d], check: output, non_finite: true,
   properties: {values: [nan_*, nonfinite], elements: ">4000"}, reason: &loses_nan "Defect: a large reduction loses NaN"}
- {<<: *cpu, op: vector_norm, check: output, non_finite: true,
   properties: {values: [nan_*, nonfinite], elements: ">4000", ord: "*inf"}, reason: *loses_nan}
- {<<: *cpu, op: pow, dtype: "*int*", check: output, symptom: values,
   properties: {values: [same_sign, large, wide, negative, constant]},
   reason: "Defect: only the exponent's lowest six bits are used"}
- {<<: *cpu, op: pow, check: grad, non_finite: true, properties: {values: [zeros, zero_one, few_zeros, halves]},
   reason: "Defect: 0 to the power 0 has a gradient of NaN"}
- {<<: *cpu, backend: jax-jit, op: attention, symptom: values, properties: {values: wide}, reason: "Defect: large scores give NaN"}
- {<<: *cpu, op: trunc_normal_, dtype: [float16, bfloat16], symptom: outlier,
   reason: "Defect: in half types, a uniform draw of 0 gives the lower bound, however far away"}
- {<<: *cpu, op: trunc_normal_, symptom: [not random, outlier, distribution], case: ["*a=6.0*", "*mean=10.0*"],
   reason: "Defect: an interval in a far tail gives one of its ends"}
- {<<: *cpu, op: [kaiming_normal_, kaiming_uniform_, xavier_normal_, xavier_uniform_], symptom: ZeroDivisionError,
   properties: {elements: 0}, reason: "Defect: it raises on an empty weight"}

# Intermediates that are kept in a half type
- {<<: *cpu, op: [softmax, log_softmax, logsumexp], dtype: float16, symptom: values, properties: {n: ">65504"},
   reason: "Defect: a sum over the row overflows float16"}
- {<<: *cpu, op: [max, min], dtype: float16, check: grad, symptom: values, properties: {n: ">65504", values: constant},
   reason: "Defect: the count of ties overflows float16"}
- {<<: *cpu, op: [conv2d, conv_transpose2d, cumsum], dtype: float16, check: output, non_finite: true,
   reason: "Accuracy: partial sums overflow float16"}
- {<<: *cpu, op: [divide, reciprocal], dtype: float16, check: grad, symptom: values,
   properties: {values: [large, wide, negative, offset, tiny]}, reason: &square "Accuracy: 1 / y² leaves the range of float16"}
- {<<: *cpu, op: [divide, reciprocal], dtype: float16, check: grad, non_finite: true, reason: *square}
- {<<: *cpu, op: [pow, rsqrt], dtype: float16, check: grad, non_finite: true,
   reason: "Accuracy: the power leaves the range of float16 before it is scaled"}
- {<<: *cpu, op: [fmod, remainder], dtype: float16, check: grad, tensor: y, non_finite: true,
   reason: "Accuracy: the quotient overflows float16 before it is scaled"}
- {<<: *cpu, op: hardswish, dtype: bfloat16, check: grad, symptom: values,
   max_budget: 8, reason: "Accuracy: x + 3 is rounded, which moves the kink at 3"}
- {<<: *cpu, op: [conv2d, conv_transpose2d], dtype: [float16, bfloat16], check: grad, symptom: values, tensor: bias,
   reason: &broadcast "Accuracy: a broadcast's gradient is summed in the half type"}
- {<<: *cpu, op: [add, subtract, multiply, divide, pow, maximum, minimum, logaddexp, fmod, remainder, where, broadcast_to],
   dtype: [float16, bfloat16], check: grad, symptom: values, max_budget: 10, reason: *broadcast}
- {<<: *cpu, op: [embedding, gather, index_select, scatter_add, scatter_reduce], dtype: [float16, bfloat16], symptom: values,
   properties: {elements: ">1024"}, reason: &scatter "Accuracy: a scatter adds in the half type"}
- {<<: *cpu, op: [embedding, gather, index_select, scatter_add, scatter_reduce], dtype: [float16, bfloat16], symptom: values,
   max_budget: 10, reason: *scatter}
- {<<: *cpu, dtype: [float16, bfloat16], symptom: distribution,
   op: [uniform_, normal_, trunc_normal_, kaiming_normal_, kaiming_uniform_, xavier_normal_, xavier_uniform_],
   reason: "Accuracy: a draw has only the dtype's bits, so the tails are cut short"}

# Other limits of accuracy
- {<<: *cpu, op: scatter_reduce, check: grad, symptom: values, tensor: x, properties: {reduce: [amax, amin]},
   reason: "Accuracy: the cotangent of an x that loses is taken back in parts, which leave a rounding"}
- {<<: *cpu, op: attention, dtype: float64, symptom: values, reason: "Accuracy: softmax is taken in float32"}
- {<<: *cpu, op: log1p, dtype: float64, check: output, symptom: values, max_budget: 20,
   reason: &log1p "Accuracy: near -0.41 the error is 100 units in the last place"}
- {<<: *cpu, op: [log, log1p], dtype: complex128, check: output, symptom: values, max_budget: 20, reason: *log1p}
- {<<: *cpu, op: [floor_divide, remainder], check: output, symptom: values, properties: {values: extreme},
   reason: "Accuracy: a subnormal remainder is taken for 0, and so is not corrected"}

# Complex numbers and float4
- {<<: *cpu, op: cast, dtype: float4_e2m1fn, check: output, symptom: values, properties: {dtype: "*int*"},
   reason: "Defect: 6, the largest float4, becomes the largest integer"}
- {<<: &complex {<<: *cpu, dtype: complex*}, op: sign, check: grad, symptom: values, reason: "Defect: the gradient of z / |z| is 0"}
- {<<: *complex, op: sqrt, symptom: values, properties: {values: [axes, zero_one, zeros, few_zeros, integers, halves]},
   reason: "Defect: the sign of a zero does not choose the side of the cut"}
- {<<: *complex, op: pow, symptom: values, properties: {values: [large, wide, negative, offset, extreme]},
   reason: "Accuracy: the modulus is a product of two factors, which leave the range before it does"}
- {<<: *complex, op: [sin, cos], non_finite: true, properties: {values: [large, wide, extreme]},
   reason: "Accuracy: cosh overflows before it is scaled"}

# Bad calls that are not refused
- <<: *cpu
  op: [celu, conv2d, embedding, gather, index_select, kaiming_normal_, kaiming_uniform_, log_softmax, normal_, pad,
       scatter_add, scatter_reduce, softmax, trunc_normal_, uniform_]
  check: error
  symptom: not refused
  properties:
    case_name: [id_negative, id_too_large, index_beyond_x, index_rank, index_too_large, integer_input, mirror_too_wide,
                negative_padding, negative_std, no_window, reversed_bounds, unknown_mode, weight_rank, zero_alpha]
  reason: "Lenient: the call is accepted"

# Fused ops of language models
- {<<: *cpu, op: grouped_matmul, check: output, non_finite: true, properties: {values: [nan_*, "*_inf*", nonfinite]},
   reason: "Defect: NaN or infinity in one group's matrix reaches every group"}
- {<<: *cpu, op: grouped_matmul, check: error, symptom: not refused, properties: {case_name: lengths_do_not_add_up},
   reason: "Lenient: the call is accepted"}

# Quantised products, optimisers and sampling
- {<<: *cpu, op: randint, dtype: int32, symptom: mean, properties: {case_name: most_of_int32},
   reason: "Defect: over a wide range, a draw is the remainder of only 32 bits"}

# Indexing, searching and ranges
- <<: *cpu
  op: [gather_nd, index_add, index_put, repeat_interleave, scatter, searchsorted]
  check: error
  symptom: not refused
  properties:
    case_name: [index_too_large, index_too_small, negative_count, repeats_rank, sorter_of_another_shape, sorter_out_of_range]
  reason: "Lenient: the call is accepted"
- {<<: *cpu, op: tile, check: error, symptom: MLIRError, properties: {case_name: negative_count},
   reason: "Lenient: a negative count is refused only by the compiler"}

# Norms, distances and losses
- {<<: *cpu, op: [std, vector_norm], check: grad, non_finite: true, reason: "Defect: a root of 0 has a gradient of NaN"}

# Windows and sampling of images
- {<<: *cpu, op: [conv1d, conv3d, unfold], check: error, symptom: not refused,
   properties: {case_name: [negative_padding, no_window]}, reason: "Lenient: the call is accepted"}
- {<<: *cpu, op: [conv1d, conv2d], check: error, symptom: RuntimeError, properties: {case_name: unknown_auto_pad},
   reason: "Lenient: the call is refused with RuntimeError"}
- {<<: *cpu, op: unfold, check: output, non_finite: true, properties: {values: [nan_*, "*_inf*", nonfinite]},
   reason: "Defect: NaN or infinity spoils the rest of its patch"}

# Transforms and linear algebra
- {<<: *cpu, op: det, check: [grad, jvp, grad2], symptom: values, properties: {case_name: singular},
   reason: "Defect: the gradient is 0 where an early pivot is 0"}
- {<<: *cpu, op: det, check: [grad, jvp, grad2], symptom: IndexError, properties: {n: 0},
   reason: "Defect: the gradient raises on an empty matrix"}
- {<<: *cpu, op: angle, dtype: [float16, bfloat16, float32], symptom: ["*dtype", ValueError], properties: {rank: 0},
   reason: "Defect: a real scalar gives float64"}
- {<<: *cpu, op: qr, check: grad, symptom: values, properties: {values: wide}, max_budget: 1e6,
   reason: &wide_qr "Accuracy: with more columns than rows, terms as large as the later columns cancel"}
- {<<: *cpu, op: qr, check: grad, symptom: values, properties: {values: same_sign, n: ">64"}, max_budget: 4, reason: *wide_qr}
