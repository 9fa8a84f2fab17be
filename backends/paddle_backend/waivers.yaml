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
- {<<: *cpu, op: [cast, exp, erf], symptom: values, properties: {values: [extreme, large, wide, negative, near_axes]},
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
   reason: &alone "Defect: a weight or a bias that is given alone gets no gradient"}
- {<<: *cpu, op: [batch_norm_training, instance_norm], check: grad, symptom: values, tensor: [weight, bias],
   case: ["*weight.layout=absent*", "*bias.layout=absent*"], reason: *alone}
- {<<: *cpu, op: [batch_norm, batch_norm_training], check: grad, symptom: frozen values,
   tensor: [weight, bias], reason: &needs_both "Defect: a weight or a bias gets no gradient if the other is frozen"}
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
- {<<: *cpu, op: [hypot, logsumexp, logaddexp, log_sigmoid, softshrink, sqrt], check: output, non_finite: true,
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

# Fused ops of language models
- {<<: *cpu, op: addmm, check: grad, properties: {rank: 1}, mode: skip,
   reason: "Defect: backward kills the process if an x of rank 1 needs no gradient"}
- {<<: *cpu, op: addmm, dtype: float64, symptom: values, properties: {beta: 0.3}, max_budget: 1e9,
   reason: "Accuracy: beta and alpha are taken as float32"}
- {<<: *cpu, op: addmm, check: grad, case: ["*/no_products/*", "*[/,][mnk]=0*"], mode: skip,
   reason: "Defect: backward kills the process if a matrix is empty and an input needs no gradient"}

# Packed and paged attention, and recurrent layers
- {<<: *cpu, op: [lstm, gru], check: grad, symptom: frozen ValueError, reason: "Defect: backward raises if a weight is frozen"}
- {<<: *cpu, op: [lstm, gru], symptom: RuntimeError, properties: {b: 0},
   reason: "Defect: it raises on an empty batch"}
- {<<: *cpu, op: gru, check: grad, non_finite: true, properties: {values: [large, wide, negative, offset]},
   reason: "Defect: a reset gate of 0 gives a gradient of NaN"}

# Quantised products, optimisers and sampling
- {<<: *cpu, op: multinomial, symptom: property, properties: {replacement: false, num_samples: ">1"},
   reason: "Defect: without replacement, an index is drawn twice"}
- {<<: *cpu, op: sgd_, dtype: float64, symptom: values, max_budget: 1e9, properties: {momentum: ">0"},
   reason: "Accuracy: a float64 kernel takes its attrs as float32"}

# Logic, trigonometry, special functions and activations
- {<<: *cpu, op: lerp, check: grad, symptom: values, tensor: weight, reason: "Defect: the weight gets no gradient"}
- {<<: *cpu, op: prelu, check: grad, symptom: frozen SIGSEGV, reason: "Defect: backward kills the process if x is frozen"}
- {<<: *cpu, op: atan2, check: grad, symptom: frozen ValueError, case: ["*=0", "*[=x]0[x,]*", "*/one_meets_zero/*"],
   reason: "Defect: backward raises if an empty input is frozen"}
- {<<: *cpu, op: not_equal, check: output, symptom: values, properties: {values: [extreme, midpoints, tiny, wide]},
   reason: &within "Defect: numbers within 1e-15 of each other are equal"}
- {<<: *cpu, op: not_equal, dtype: [float64, complex128], check: output, symptom: values, properties: {case_name: neighbours},
   reason: *within}
- {<<: *cpu, op: trunc, dtype: int64, check: output, symptom: values, properties: {values: [large, wide]},
   reason: "Defect: integers pass through a float"}
- {<<: *cpu, op: erfinv, check: output, non_finite: true, reason: "Defect: beyond ±1 it is infinite, not NaN"}
- {<<: *cpu, op: erfinv, check: output, symptom: values, reason: "Accuracy: (1 + x) / 2 loses a small x"}
- {<<: *cpu, op: hypot, check: grad, non_finite: true, properties: {values: [zeros, few_zeros, zero_one, halves]},
   reason: "Defect: the gradient at the origin is NaN"}
- {<<: *cpu, op: hypot, check: output, symptom: values, properties: {values: [extreme, nonfinite]},
   reason: "Defect: it is sqrt(x² + y²) as written, so the squares leave the range"}
- {<<: *cpu, op: tan, dtype: complex*, check: grad, non_finite: true, properties: {values: [large, wide, negative, offset]},
   reason: "Defect: a complex cosine overflows, which gives NaN"}
- {<<: *cpu, op: [hardsigmoid, selu, softshrink], dtype: float64, symptom: values, max_budget: 1e9,
   reason: "Accuracy: a float64 kernel takes its attrs as float32"}
- {<<: *cpu, op: selu, check: output, symptom: values, reason: "Accuracy: exp(x) - 1 cancels near 0"}
- {<<: *cpu, op: selu, dtype: float64, check: grad, symptom: values,
   reason: "Accuracy: the slope is the output plus a float32 constant, which does not cancel it"}
- {<<: *cpu, op: mish, symptom: values, properties: {values: [large, wide, negative, halves, midpoints, extreme]},
   reason: &gate "Accuracy: log(1 + e) loses a small e"}
- {<<: *cpu, op: mish, symptom: values, max_budget: 3, reason: *gate}

# Indexing, searching and ranges
- {<<: *cpu, op: index_put, check: error, properties: {case_name: [index_too_large, index_too_small, too_many_indices]}, mode: skip,
   reason: "Defect: an index out of range is not refused, and the store corrupts the heap"}
- {<<: *cpu, op: masked_scatter, check: error, symptom: not refused, properties: {case_name: source_too_short},
   reason: "Lenient: the call is accepted"}
- {<<: *cpu, op: arange, dtype: [float32, float64], symptom: values, reason: "Defect: the step is added up, so the elements drift or stall"}
- {<<: *cpu, op: bincount, symptom: dtype, properties: {elements: 0}, reason: "Defect: no weights at all sum to int64"}
- {<<: *cpu, op: [index_add, index_put], check: grad, symptom: frozen ValueError, case: ["*=0", "*[=x]0[x,]*"],
   reason: "Defect: backward raises if an empty input is frozen"}
- {<<: *cpu, op: repeat_interleave, symptom: ValueError, properties: {n: 0}, reason: "Defect: it raises on an empty axis"}
- {<<: *cpu, op: repeat_interleave, dtype: bfloat16, check: grad, symptom: values, properties: {case_name: long_runs},
   reason: "Accuracy: the gradient is summed in the half type"}
- {<<: *cpu, op: searchsorted, symptom: values, properties: {values: ["*_inf*", nonfinite]},
   reason: &infinite "Defect: an infinite value goes at the end, even -inf"}
- {<<: *cpu, op: searchsorted, symptom: values, properties: {case_name: signed_zeros}, reason: *infinite}
- {<<: *cpu, op: unique, symptom: shape, properties: {elements: 0}, reason: "Defect: the values of an empty tensor keep its shape"}
- {<<: *cpu, op: unique, dtype: "*float*", properties: {values: nan_*}, mode: skip,
   reason: "Defect: a NaN is not counted, and its inverse is left unwritten"}
- {<<: *cpu, op: masked_scatter, properties: {case_name: nothing}, mode: skip, reason: "Defect: an empty source kills the process"}
- {<<: *cpu, op: pixel_shuffle, check: error, properties: {upscale_factor: "<0"}, mode: skip,
   reason: "Defect: a negative factor is not refused, and the call does not end"}
- {<<: *cpu, op: slice_scatter, symptom: ValueError, properties: {case_name: nothing}, reason: &no_slice "Defect: it raises on an empty slice"}
- {<<: *cpu, op: slice_scatter, symptom: ValueError, properties: {n: 0}, reason: *no_slice}

# Norms, distances and losses
- {<<: *cpu, op: nll_loss, check: [output, grad], properties: {reduction: [mean, sum]}, mode: skip,
   reason: "Defect: an ignored target writes past the end of a reduced result"}
- {<<: *cpu, op: ctc_loss, properties: {case_name: [empty_targets, input_too_long, negative_length]}, mode: skip,
   reason: "Defect: empty samples, or a length out of range, kill the process"}
- {<<: *cpu, op: ctc_loss, non_finite: true, properties: {reduction: mean, case_name: batches},
   reason: "Defect: the mean divides by a target length of 0"}
- {<<: *cpu, op: ctc_loss, check: output, symptom: values, properties: {case_name: no_path, zero_infinity: false},
   reason: "Defect: a target with no alignment has a loss of 0"}
- {<<: *cpu, op: ctc_loss, symptom: values, properties: {values: [large, neg_inf_block]},
   reason: "Defect: a probability is raised to the least normal number"}
- {<<: *cpu, op: kl_div, check: grad, symptom: values, tensor: target, reason: "Defect: the target gets no gradient"}
- {<<: *cpu, op: instance_norm, check: grad, symptom: frozen ValueError, reason: "Defect: backward raises if x is frozen"}
- {<<: *cpu, op: normalize, check: grad, symptom: values, properties: {eps: ">1"},
   reason: "Defect: backward adds eps to the norm"}
- {<<: *cpu, op: vector_norm, check: grad, symptom: values, properties: {ord: 0, axis: "*x*"},
   reason: "Defect: over several axes, a count of elements has a gradient of 1"}
- {<<: *cpu, op: cdist, symptom: values, properties: {p: 2, case_name: shared_points},
   reason: &by_matmul "Defect: past 25 rows it is the root of |x|² + |y|² - 2x·y, which cancels and has no slope at 0"}
- {<<: *cpu, op: cdist, symptom: values, properties: {p: 2, m: ">25"}, reason: *by_matmul}
- {<<: *cpu, op: cdist, symptom: values, properties: {p: 2, n: ">25"}, reason: *by_matmul}
- {<<: *complex, op: std, symptom: [dtype, values], reason: "Defect: it squares the deviations, not their moduli"}
- {<<: *cpu, op: [batch_norm_training, huber_loss, instance_norm], dtype: float64, symptom: values, max_budget: 1e9,
   reason: &single "Accuracy: a float64 kernel takes its attrs as float32"}
- {<<: *cpu, op: [cdist, normalize], dtype: float64, symptom: values, properties: {p: 3}, max_budget: 1e9, reason: *single}
- {<<: *cpu, op: vector_norm, dtype: [float64, complex128], symptom: values, properties: {ord: 3}, max_budget: 1e9, reason: *single}
- {<<: *cpu, op: [ctc_loss, huber_loss, kl_div], check: error, symptom: not refused,
   properties: {case_name: [delta_not_positive, lengths_count, unknown_reduction]}, reason: "Lenient: the call is accepted"}
- {<<: *cpu, op: instance_norm, check: grad, symptom: frozen values, tensor: [weight, bias],
   reason: "Defect: a weight or a bias gets no gradient if the other is frozen"}
- {<<: *cpu, op: batch_norm_training, symptom: values, tensor: running_mean,
   properties: {running_mean.layout: stepped},
   reason: &not_updated "Defect: a running statistic that is a strided view is not updated"}
- {<<: *cpu, op: batch_norm_training, symptom: values, tensor: running_var,
   properties: {running_var.layout: stepped}, reason: *not_updated}

# Windows and sampling of images
- {<<: *cpu, op: [avg_pool1d, avg_pool2d, avg_pool3d], symptom: values,
   properties: {case_name: [uneven_padding, same_at_any_stride], count_include_pad: true},
   reason: "Defect: the count takes the padding at the end to be that at the start"}
- {<<: *cpu, op: avg_pool3d, symptom: values, properties: {count_include_pad: false, divisor_override: ">0"},
   reason: "Defect: divisor_override assumes a whole window"}
- {<<: *cpu, op: [conv1d, conv3d], symptom: values, properties: {padding: same, dilation: [2, 3, "?x?x?"]},
   reason: &undilated "Defect: 'same' padding drops the dilation"}
- {<<: *cpu, op: [conv1d, conv2d, conv3d], symptom: values, properties: {auto_pad: same_upper, dilation: [2, "?x*"]},
   reason: *undilated}
- {<<: *cpu, op: interpolate, symptom: values, properties: {size: [1, 1x*], mode: bicubic, align_corners: false},
   reason: "Defect: a size of 1 takes the first pixel, not the centre"}
- {<<: *cpu, op: grid_sample, check: grad, symptom: frozen SIGSEGV,
   reason: "Defect: the process dies if x needs no gradient"}
- {<<: *cpu, op: roi_align, check: grad, symptom: values, properties: {aligned: true},
   reason: "Defect: the gradient makes an aligned box at least one pixel wide"}
- {<<: *cpu, op: roi_align, check: output, non_finite: true, properties: {case_name: edges, aligned: true},
   reason: "Defect: a box with no samples gives NaN"}
- {<<: *cpu, op: [max_pool1d, max_pool3d, max_pool2d_with_indices], check: output, non_finite: true,
   properties: {values: [nan_*, nonfinite]}, reason: "Defect: NaN is lost"}
- {<<: *cpu, op: max_pool2d_with_indices, check: output, symptom: values, tensor: indices,
   properties: {values: [nan_*, nonfinite]}, reason: "Defect: NaN is lost"}
- {<<: *cpu, op: max_pool2d_with_indices, check: output, symptom: property,
   properties: {values: [nan_*, nonfinite]}, reason: "Defect: NaN is lost"}
- {<<: *cpu, op: [max_pool1d, max_pool3d, max_pool2d_with_indices], check: output, non_finite: true,
   properties: {values: ["*_inf*", nonfinite]}, reason: &finite_pool "Defect: infinity becomes a finite number"}
- {<<: *cpu, op: max_pool2d_with_indices, check: output, properties: {case_name: only_minus_infinity}, reason: *finite_pool}
- {<<: *cpu, op: max_pool2d_with_indices, check: output, symptom: property, properties: {values: neg_inf_*},
   reason: *finite_pool}
- {<<: *cpu, op: [avg_pool1d, avg_pool3d], dtype: float64, check: grad, symptom: values, max_budget: 1e9,
   reason: &float_weights "Accuracy: a float64 kernel has float32 weights"}
- {<<: *cpu, op: interpolate, dtype: float64, symptom: values, properties: {mode: bicubic}, max_budget: 1e9,
   reason: *float_weights}
- <<: *cpu
  op: [avg_pool1d, avg_pool3d, grid_sample, max_pool1d, max_pool2d_with_indices, max_pool3d, nms, unfold]
  check: error
  symptom: not refused
  properties: {case_name: [empty_image, lengths_differ, negative_padding, no_window, zero_divisor]}
  reason: "Lenient: the call is accepted"

# Transforms and linear algebra
- {<<: *cpu, op: solve, check: [grad, grad2], mode: skip,
   reason: &frozen_side "Defect: with y frozen, backward reads memory that it never wrote"}
- {<<: *cpu, op: solve_triangular, check: [grad, grad2], symptom: "frozen *", reason: *frozen_side}
- {<<: *cpu, op: solve_triangular, check: error, symptom: not refused, properties: {case_name: rows_differ},
   reason: "Defect: y may have more rows than x"}
- {<<: *cpu, op: det, check: error, symptom: not refused, properties: {case_name: rank_1}, reason: "Defect: a vector is accepted"}
- {<<: *cpu, op: det, check: [grad, grad2], symptom: values, properties: {case_name: singular},
   reason: "Defect: one singular matrix gives the whole stack a gradient of 0"}
- {<<: *cpu, op: eigh, check: [grad, grad2], symptom: values, properties: {rank: ">2"},
   reason: "Defect: every matrix gets the first one's cotangent of the eigenvalues"}
- {<<: *cpu, op: eigh, dtype: "complex*", symptom: "*dtype", properties: {elements: 0},
   reason: "Defect: an empty complex matrix has complex eigenvalues"}
- {<<: *cpu, op: qr, check: [grad, grad2], properties: {elements: 0}, mode: skip,
   reason: "Defect: backward crashes on an empty matrix"}
- {<<: *cpu, op: qr, check: grad, symptom: values, properties: {values: wide}, max_budget: 1e6,
   reason: "Accuracy: with more columns than rows, terms as large as the later columns cancel"}
- {<<: *cpu, op: svd, symptom: ["*property", "*not repeatable"], properties: {elements: 0, full_matrices: true},
   reason: "Defect: the full basis of an empty matrix is left unwritten"}
- {<<: *cpu, op: svd, check: [grad, grad2], dtype: "complex*", symptom: [values, ValueError],
   reason: "Defect: the term for the phases is broadcast over a matrix, not put on its diagonal"}
