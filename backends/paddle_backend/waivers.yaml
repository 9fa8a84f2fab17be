# Paddle 3.3.1 on the CPU. docs/defects.md confirms each defect and accuracy limit with Paddle alone.
# Whether a cause shows depends on the seed, so each entry names every effort: only a deep run can call it stale.

# Never sent
- {<<: &cpu {backend: paddle*, environment: {paddle: 3.3.*, device: cpu}, effort: "*"},
   op: matmul, dtype: [int32, int64], properties: {case_name: broadcast_stacks}, mode: skip,
   reason: "Defect: broadcast stacks of integers corrupt the heap"}
- {<<: *cpu, op: [max, min], check: grad, properties: {elements: ">8000"}, mode: skip,
   reason: "Defect: the gradient takes quadratic time"}
- {<<: *cpu, op: cumprod, check: grad, properties: {elements: ">4000"}, mode: skip,
   reason: "Defect: the gradient takes quadratic time"}
- {<<: *cpu, op: log_softmax, properties: {n: ">32000"}, mode: skip, reason: "Defect: it takes quadratic time"}
- {<<: *cpu, op: log_softmax, properties: {c: ">32000"}, mode: skip, reason: "Defect: it takes quadratic time"}

# Wrong results
- {<<: *cpu, op: [softmax, log_softmax, cross_entropy], symptom: values,
   properties: {values: [large, wide, neg_inf_*, nonfinite]}, reason: "Defect: x - max(x) is clipped at -64"}
- {<<: *cpu, op: attention, check: grad, symptom: values, properties: {case_name: ["*_mask", own_value_width, rows_without_keys]},
   reason: "Defect: softmax is clipped at -64, so a hidden key keeps a share"}
- {<<: *cpu, op: attention, symptom: values, properties: {causal: true},
   reason: "Defect: a later key keeps a share, and a large one wins"}
- {<<: *cpu, op: attention, symptom: values, properties: {values: [large, wide, offset, negative, halves, integers, ties, zeros, few_zeros, zero_one]},
   reason: "Defect: softmax is clipped at -64"}
- {<<: *cpu, op: cross_entropy, symptom: [values, ValueError], properties: {label_smoothing: ">0"},
   reason: "Defect: smoothing disregards ignore_index"}
- {<<: *cpu, op: cross_entropy, symptom: values,
   properties: {reduction: mean, ignore_index: "<0", weight.layout: absent},
   reason: "Defect: the mean counts rows whose ignore_index is negative"}
- {<<: *cpu, op: avg_pool2d, symptom: values, properties: {count_include_pad: false, divisor_override: ">0"},
   reason: "Defect: divisor_override assumes a whole window"}
- {<<: *cpu, op: conv2d, symptom: values, properties: {padding: same, dilation: [2, "?x?"]},
   reason: "Defect: 'same' padding drops the dilation"}
- {<<: *cpu, op: interpolate, symptom: values, properties: {size: [1, 1x*], mode: bilinear, align_corners: false},
   reason: "Defect: a size of 1 takes the first pixel, not the centre"}
- {<<: *cpu, op: group_norm, symptom: values, properties: {values: [offset, negative, same_sign, constant]},
   reason: &cancels "Defect: the variance is E[x²] - E[x]², which cancels"}
- {<<: *cpu, op: group_norm, symptom: values, max_budget: 100, reason: *cancels}  # A short group may have little spread.
- {<<: *cpu, op: [cast, exp, erf], symptom: values, properties: {values: [extreme, large, wide, negative]},
   case: ["*/float16/*", "*dtype=float16"], reason: "Defect: some numbers near 1e-24 become up to 1e-4 in float16"}
- {<<: *cpu, op: equal, check: output, symptom: values, properties: {values: [extreme, midpoints, tiny, wide]},
   reason: "Defect: numbers within 1e-15 of each other are equal"}
- {<<: *cpu, op: [matmul, pow], dtype: [int32, int64], check: output, symptom: values,
   properties: {values: [same_sign, large, wide, negative, constant]}, reason: "Defect: integers pass through a float"}
- {<<: *cpu, op: clip, check: output, symptom: values, properties: {max: null},
   reason: "Defect: an absent bound stands for a finite one"}
- {<<: *cpu, op: trunc_normal_, symptom: [distribution, not random, outlier], case: ["*a=6.0*", "*mean=10.0*"],
   reason: "Defect: an interval in a far tail gives one of its ends"}
- {<<: *cpu, op: tdm_sampler, symptom: distribution, tensor: "* level * the next",
   reason: "Defect: every level draws with the same seed, so their negatives move together"}
- {<<: *cpu, backend: paddle-graph, op: embedding_renorm_, check: output, symptom: values,
   reason: "Defect: in a graph it changes nothing"}

# Wrong gradients
- {<<: *cpu, op: prod, check: grad, non_finite: true,
   reason: "Defect: the product is divided by x, so 0 gives NaN"}
- {<<: *cpu, op: [silu, celu], check: grad, non_finite: true,
   reason: "Defect: an exponential overflows, which gives NaN"}
- {<<: *cpu, op: binary_cross_entropy_with_logits, check: grad, symptom: values,
   properties: {values: [zeros, zero_one, few_zeros, halves]}, reason: "Defect: the gradient is wrong at a logit of 0"}
- {<<: *cpu, op: scatter_reduce, check: grad, symptom: values, properties: {include_self: false},
   reason: "Defect: an excluded x takes a share of a tie"}
- {<<: *cpu, op: embedding, check: grad, symptom: values, properties: {sparse: true, padding_idx: ">-100000"},
   reason: "Defect: a sparse gradient includes the padding row"}
- {<<: *cpu, op: group_norm, check: grad, symptom: values, properties: {weight.layout: absent},
   reason: "Defect: with no weight, the gradient of x is wrong"}
- {<<: *cpu, op: group_norm, check: grad, symptom: values,
   properties: {values: [zeros, zero_one, few_zeros, halves, tiny, wide, integers, ties]},
   reason: "Defect: x is recovered from the output, which fails if a weight is 0 or small"}
- {<<: *cpu, op: batch_norm, check: grad, symptom: values, case: ["*weight.layout=absent*", "*bias.layout=absent*"],
   reason: "Defect: a weight or a bias that is given alone gets no gradient"}
- {<<: *cpu, op: batch_norm, check: grad, symptom: frozen values, tensor: [weight, bias],
   reason: &needs_both "Defect: a weight or a bias gets no gradient if the other is frozen"}
- {<<: *cpu, backend: paddle-graph, op: batch_norm, check: grad, symptom: frozen AttributeError, reason: *needs_both}
- {<<: *cpu, op: layer_norm, check: grad, symptom: frozen values, tensor: x,
   reason: "Defect: the gradient of x leaves a frozen weight out"}

# NaN and infinity
- {<<: *cpu, op: [relu, max_pool2d, scatter_reduce, logcumsumexp], check: output, non_finite: true,
   properties: {values: [nan_*, nonfinite]}, reason: "Defect: NaN is lost"}
- {<<: *cpu, op: [softmax, cross_entropy, attention], dtype: float32, check: output, symptom: values,
   properties: {values: [nan_*, pos_inf, nonfinite]}, reason: "Defect: the vector loop loses NaN"}
- {<<: *cpu, op: [max_pool2d, logcumsumexp], check: output, non_finite: true, properties: {values: ["*_inf*", nonfinite]},
   reason: "Defect: infinity becomes a finite number"}
- {<<: *cpu, op: [logsumexp, logaddexp, log_sigmoid, sqrt], check: output, non_finite: true,
   properties: {values: ["*_inf*", nonfinite]}, reason: "Defect: infinity gives NaN"}
- {<<: *cpu, op: [gelu, hardswish, swiglu], check: output, non_finite: true, properties: {values: extreme},
   reason: "Accuracy: an intermediate overflows"}

# Crashes and exceptions on valid calls
- {<<: *cpu, op: [floor_divide, remainder], dtype: [int32, int64], symptom: SIGFPE, properties: {values: large},
   reason: "Defect: the least integer over -1 kills the process"}
- {<<: *cpu, op: matmul, check: grad, symptom: ValueError, properties: {case_name: broadcast_stacks},
   reason: "Defect: backward raises on stacks that broadcast both ways"}
- {<<: *cpu, op: [attention, batch_norm, group_norm, layer_norm, linear, matmul], check: grad,
   symptom: frozen ValueError, case: ["*=0", "*[=x]0[x,]*"], reason: "Defect: backward raises if an empty input is frozen"}
- {<<: *cpu, op: match_matrix_tensor, check: grad, symptom: frozen ValueError,
   reason: "Defect: backward raises if an input is frozen"}
- {<<: *cpu, op: [embedding, embedding_renorm_], symptom: ValueError, properties: {max_norm: ">=0"},
   case: ["*[=x]0[x,]*", "*/no_ids/*"], reason: "Defect: renorming raises on an empty matrix of ids"}
- {<<: *cpu, backend: paddle-graph, op: embedding, symptom: TypeError, properties: {max_norm: ">=0"},
   reason: "Defect: max_norm raises in a graph"}
- {<<: *cpu, backend: paddle-graph, op: embedding_renorm_, symptom: RuntimeError, case: "*[=x]0[x,]*",
   reason: "Defect: renorming raises on an empty matrix of ids"}
- {<<: *cpu, backend: paddle-graph, op: [scatter_add, scatter_reduce, swiglu], symptom: [RuntimeError, ValueError], check: [output, grad],
   reason: "Defect: an unknown extent is compared as -1"}
- {<<: *cpu, op: [kaiming_normal_, kaiming_uniform_], symptom: ZeroDivisionError, properties: {elements: 0},
   reason: "Defect: it raises on an empty weight"}

# Limits of accuracy
- {<<: *cpu, dtype: float64, symptom: values, max_budget: 1e9,
   op: [adamw_, batch_norm, celu, dropout, elu, embedding, embedding_renorm_, group_norm, layer_norm],
   reason: "Accuracy: a float64 kernel takes its attrs as float32"}
- {<<: *cpu, op: [normal_, uniform_], dtype: [float64, complex128], symptom: property, properties: {case_name: no_width},
   reason: "Accuracy: a float64 kernel takes its attrs as float32"}
- {<<: *cpu, op: [avg_pool2d, adaptive_avg_pool2d], dtype: float64, check: grad, symptom: values, max_budget: 1e9,
   reason: "Accuracy: a float64 kernel has float32 weights"}
- {<<: *cpu, op: interpolate, dtype: float64, symptom: values, properties: {mode: bilinear}, max_budget: 1e9,
   reason: "Accuracy: a float64 kernel has float32 weights"}
- {<<: *cpu, op: [elu, celu], check: output, symptom: values, reason: "Accuracy: exp(x) - 1 cancels near 0"}
- {<<: *cpu, op: [softplus, log_sigmoid], check: output, symptom: values,
   properties: {values: [large, wide, negative, halves, midpoints, extreme]}, reason: &small "Accuracy: log(1 + e) loses a small e"}
- {<<: *cpu, op: [softplus, log_sigmoid], check: output, symptom: values, max_budget: 3, reason: *small}
- {<<: *cpu, op: swiglu, dtype: float32, check: grad, symptom: values, properties: {values: [large, wide, offset]},
   reason: "Accuracy: 1 + x - silu(x) cancels"}
- {<<: *cpu, op: batch_norm, dtype: float32, check: grad, symptom: values,
   properties: {values: same_sign, elements: ">8192"}, max_budget: 30, reason: "Accuracy: the mean of a long batch drifts"}
- {<<: *cpu, op: [avg_pool2d, adaptive_avg_pool2d], dtype: float16, symptom: values,
   properties: {elements: ">131008"}, reason: "Defect: the window's size overflows float16"}
- {<<: *cpu, op: [embedding, index_select], dtype: [float16, bfloat16], check: grad, symptom: values,
   properties: {elements: ">1024"}, reason: "Accuracy: the gradient is summed in the half type"}
- {<<: *cpu, op: interpolate, dtype: [float16, bfloat16], check: grad, symptom: values,
   properties: {case_name: large_zoom}, reason: &summed "Accuracy: the gradient is summed in the half type"}
- {<<: *cpu, op: [embedding, index_select, interpolate], dtype: [float16, bfloat16], check: grad, symptom: values,
   max_budget: 10, reason: *summed}

# Complex numbers and float8
- {<<: &complex {<<: *cpu, dtype: complex*}, op: pow, check: grad, symptom: values, reason: "Defect: the cotangent is conjugated"}
- {<<: *complex, op: prod, check: grad, symptom: values, reason: "Defect: the derivative is not conjugated"}
- {<<: *complex, op: var, symptom: [dtype, values], reason: "Defect: it squares the deviations, not their moduli"}
- {<<: *complex, op: [sigmoid, silu], non_finite: true, properties: {values: [large, wide, negative, offset, extreme, midpoints]},
   reason: "Defect: a complex exponential overflows, which gives NaN"}
- {<<: *cpu, op: [exp, sigmoid, silu], dtype: complex128, symptom: values, reason: "Defect: the exponential is taken in float32"}
- {<<: *complex, op: negative, check: output, non_finite: true, properties: {values: [nan_*, "*_inf*", nonfinite]},
   reason: "Defect: x is multiplied by -1 + 0i, so infinity or NaN spoils its other part"}
- {<<: *complex, op: [expm1, log1p], check: output, symptom: values, reason: "Accuracy: the 1 is added or taken away, which cancels near 0"}
- {<<: *cpu, op: cast, check: output, non_finite: true, properties: {dtype: float8_e4m3fn, values: [nan_*, nonfinite]},
   reason: "Defect: NaN becomes 448 in float8_e4m3fn"}

# Bad calls that are not refused
- {<<: *cpu, op: cross_entropy, check: output, symptom: values, properties: {case_name: all_ignored},
   reason: &none_left "Lenient: a mean over no targets is 0, not NaN"}
- {<<: *cpu, op: cross_entropy, check: output, non_finite: true, properties: {reduction: mean, ignore_index: ">=0", n: "<=8"},
   reason: *none_left}  # A few targets may all be ignored by chance.
- <<: *cpu
  op: [adaptive_avg_pool2d, argmax, argmin, avg_pool2d, batch_norm, cross_entropy, embedding, flip, gather, linear,
       max_pool2d, normal_, pad, reshape, transpose, trunc_normal_]
  check: error
  symptom: not refused
  properties:
    case_name: [ambiguous, axis_twice, empty_image, floating_index, floating_target, id_negative, index_beyond_x,
                negative_size, negative_std, no_permutation, no_window, nothing_to_choose, odd_widths,
                padding_out_of_range, reversed_bounds, too_many_widths, weight_length, weight_rank, zero_divisor]
  reason: "Lenient: the call is accepted"
