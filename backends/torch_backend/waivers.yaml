# PyTorch 2.13 on the CPU. docs/defects.md confirms each defect and accuracy limit with PyTorch alone.
# Whether a cause shows depends on the seed, so each entry names every effort: only a deep run can call it stale.
# A cause that needs a rare value has two entries: one for data that is rich in it, and a narrower one for any data.

# Wrong results
- {<<: &cpu {backend: torch*, environment: {torch: 2.13.*, device: cpu}, effort: "*"},
   op: group_norm, dtype: [float32, float64], symptom: values,
   properties: {x.layout: channels_last, values: [offset, negative, same_sign, constant]},
   reason: &cancels "Defect: channels-last variance is E[x²] - E[x]², which cancels"}
- {<<: *cpu, op: group_norm, dtype: [float32, float64], symptom: values, properties: {x.layout: channels_last},
   max_budget: 100, reason: *cancels}  # A short group may have little spread.
- {<<: *cpu, op: batch_norm, check: grad, properties: {x.layout: channels_last, dout.layout: channels_last},
   symptom: values, dtype: [float32, float64],
   reason: &strided "Defect: backward reads a strided weight or mean as if it were contiguous"}
- {<<: *cpu, op: batch_norm, check: grad, properties: {x.layout: channels_last, dout.layout: channels_last},
   symptom: not repeatable, reason: *strided}  # A half type's check also makes the call in float32.
- {<<: *cpu, op: [fmod, remainder], check: output, non_finite: true,
   reason: "Defect: the vector loop gives NaN where x / y overflows"}
- {<<: *cpu, op: scatter_reduce, check: [grad, grad2], symptom: values,
   properties: {include_self: false, reduce: [amax, amin]},
   reason: "Defect: an excluded x takes a share of a tie"}
- {<<: *cpu, op: embedding_bag, check: grad, symptom: values, properties: {scale_grad_by_freq: true},
   reason: "Defect: a row is scaled by another row's frequency"}
- {<<: *cpu, op: embedding_renorm_, check: output, symptom: values, properties: {norm_type: 0},
   reason: &twice "Defect: a row that is named from both ends is scaled twice"}
- {<<: *cpu, op: embedding_renorm_, dtype: [float64, complex128], symptom: values, properties: {case_name: any_ids},
   max_budget: 1e9, reason: *twice}  # Under any other norm, the second scaling is by 1 - 1e-7.
- {<<: *cpu, op: quantize, check: output, symptom: values, max_budget: 2,
   properties: {values: [halves, integers, ties, zero_one]}, reason: &early "Defect: the zero point is added before rounding"}
- {<<: *cpu, op: quantize, check: output, symptom: values, max_budget: 2, properties: &many {elements: ">1024"}, reason: *early}
- {<<: *cpu, op: pow, dtype: bfloat16, check: grad, symptom: values, tensor: x, properties: {values: &far [large, wide, negative, offset]},
   reason: "Defect: y - 1 is rounded to an even number, which loses the sign"}
- {<<: *cpu, op: trunc_normal_, dtype: [float16, bfloat16], properties: {mean: 10},
   symptom: [outlier, spread, distribution], reason: "Defect: in half types, a draw of 0 accepts any candidate"}

# NaN and infinity
- {<<: *cpu, op: attention, check: output, non_finite: true, properties: {values: nan_*, mask.layout: absent},
   reason: "Defect: a row of NaN scores gives 0"}
- {<<: *cpu, op: [conv2d, conv_transpose2d], dtype: bfloat16, check: output, non_finite: true,
   properties: {values: [nan_*, "*_inf*", nonfinite]},
   reason: "Defect: NaN or infinity spoils outputs whose window does not hold it"}
- {<<: *cpu, op: gelu, check: output, non_finite: true, properties: {approximate: none},
   reason: "Defect: infinity gives NaN, and the largest numbers overflow"}
- {<<: *cpu, op: hardswish, check: output, non_finite: true,
   reason: "Accuracy: 6x overflows"}

# Crashes and exceptions on valid calls
- {<<: *cpu, op: group_norm, check: grad, symptom: frozen SIGSEGV, properties: {x.layout: channels_last},
   reason: "Defect: channels-last backward kills the process if x needs no gradient"}
- {<<: *cpu, op: group_norm, check: [grad, grad2], symptom: RuntimeError, properties: {weight.layout: absent},
   reason: "Defect: backward raises if there is a bias and no weight"}
- {<<: *cpu, op: dropout, symptom: [dtype, RuntimeError], properties: {elements: 0},
   reason: "Defect: for an empty tensor the mask is not bool, and backward raises"}
- {<<: *cpu, op: [dirac_, xavier_normal_, xavier_uniform_], symptom: [IndexError, ZeroDivisionError],
   properties: {elements: 0}, reason: "Defect: it raises on an empty kernel"}

# Intermediates that are kept in a half type
- {<<: *cpu, op: [conv2d, conv_transpose2d], dtype: bfloat16, check: grad, symptom: values, tensor: [weight, bias],
   properties: {b: ">64"}, environment: {torch: 2.13.*, device: cpu, cpu_capability: AVX2},
   reason: "Accuracy: without AVX-512, the gradient is summed over the batch in bfloat16"}
- {<<: *cpu, op: [log_softmax, logsumexp], dtype: float16, symptom: values, properties: {n: ">65504"},
   reason: "Defect: the sum of exponentials overflows float16"}
- {<<: *cpu, op: log_softmax, dtype: [float16, bfloat16], check: grad, symptom: values, properties: {elements: ">8192"},
   max_budget: 2, reason: "Accuracy: the sum of exponentials and its logarithm are each rounded to the half type"}
- {<<: *cpu, op: cross_entropy, dtype: float16, non_finite: true, properties: {elements: ">128"},
   reason: &sums "Defect: the sum over classes or rows overflows float16"}
- {<<: *cpu, op: cross_entropy, dtype: float16, check: grad, symptom: values, properties: {elements: ">8192"},
   reason: *sums}
- {<<: *cpu, op: cross_entropy, dtype: float16, check: output, non_finite: true,
   properties: {reduction: mean, weight.layout: [contiguous, stepped, offset, reversed, broadcast]},
   reason: "Defect: a loss times its class weight overflows float16, before the mean divides the weight out"}
- {<<: *cpu, op: embedding_bag, dtype: float16, check: output, symptom: values,
   properties: {mode: mean, n: ">8192"}, reason: &bag "Defect: a bag's sum or size overflows float16"}
- {<<: *cpu, op: embedding_bag, dtype: float16, check: output, non_finite: true, properties: {mode: mean, values: large},
   reason: *bag}
- {<<: *cpu, op: avg_pool2d, dtype: float16, check: grad, symptom: values, properties: {elements: ">131008"},
   reason: "Defect: the window's size overflows float16"}
- {<<: *cpu, op: conv_transpose2d, dtype: float16, check: output, non_finite: true,
   reason: "Accuracy: partial sums overflow float16"}
- {<<: *cpu, op: [conv2d, conv_transpose2d], dtype: float16, check: grad, symptom: values,
   properties: {b: ">256"}, reason: "Accuracy: the gradient is summed over the batch in float16"}
- {<<: *cpu, op: embedding_bag, dtype: [float16, bfloat16], check: grad, symptom: values, properties: {n: ">64"},
   reason: "Accuracy: the gradient is summed in the half type"}
- {<<: *cpu, op: [embedding, index_select, layer_norm], dtype: [float16, bfloat16], check: grad,
   symptom: values, properties: {elements: ">1024"}, reason: &summed "Accuracy: the gradient is summed in the half type"}
- {<<: *cpu, op: [embedding, embedding_bag, index_select], dtype: [float16, bfloat16], check: grad, symptom: values,
   max_budget: 10, reason: *summed}
- {<<: *cpu, op: cross_entropy, dtype: bfloat16, symptom: values, properties: {n: ">1024"}, max_budget: 3,
   reason: "Accuracy: partial sums of the losses and their weights are kept in bfloat16"}
- {<<: *cpu, op: [batch_norm, group_norm], dtype: [float16, bfloat16], check: grad, symptom: values,
   tensor: weight, properties: {values: same_sign, elements: ">1024"}, reason: "Accuracy: the mean is saved in the half type"}
- {<<: *cpu, op: prod, dtype: float16, symptom: values, properties: {elements: ">8192"},
   max_budget: 3, reason: "Accuracy: an outer or strided axis is multiplied in float16"}
- {<<: *cpu, op: scatter_reduce, dtype: float16, check: grad, symptom: values,
   properties: {reduce: prod}, reason: "Accuracy: the gradient is divided out of a product that underflows"}
- {<<: *cpu, op: [pow, rsqrt], dtype: float16, check: grad, tensor: x, non_finite: true,
   reason: &power "Accuracy: the power leaves the range of float16 before it is scaled"}
- {<<: *cpu, op: pow, dtype: float16, check: grad, symptom: values, tensor: x, properties: {values: *far},
   reason: *power}
- {<<: *cpu, op: [fmod, remainder], dtype: float16, check: grad, tensor: y, non_finite: true,
   reason: "Accuracy: the quotient overflows float16 before it is scaled"}
- {<<: *cpu, op: logcumsumexp, dtype: [float16, bfloat16], check: [grad, grad2], symptom: values, properties: {values: *far},
   reason: "Accuracy: backward rounds a large logarithm, and then takes its exponential"}
- {<<: *cpu, op: adamw_, dtype: float16, check: output, symptom: values, tensor: param,
   properties: {values: [zeros, few_zeros, zero_one, halves, tiny, large, wide]},
   reason: &eps "Accuracy: eps underflows float16, and the squared gradient leaves its range"}
- {<<: *cpu, op: adamw_, dtype: float16, check: output, symptom: values, tensor: param, properties: *many, reason: *eps}
- {<<: *cpu, op: adamw_, dtype: float16, check: output, symptom: values, tensor: param,
   properties: {case_name: first_step}, reason: *eps}  # With no v yet, a small gradient is enough.
- {<<: *cpu, op: attention, dtype: bfloat16, check: grad, symptom: values, properties: {values: *far},
   reason: &huge "Accuracy: backward rounds huge scores unlike forward, and their exponential overflows"}
- {<<: *cpu, op: attention, check: grad, non_finite: true, properties: {values: [wide, offset]}, reason: *huge}

# Other limits of accuracy
- {<<: *cpu, backend: torch-compile, op: remainder, check: output, symptom: values, reason: "Accuracy: it is x - y·floor(x / y)"}
- {<<: *cpu, op: erf, dtype: bfloat16, check: output, symptom: values, properties: {values: [tiny, wide, extreme]},
   reason: &near_zero "Accuracy: the vector loop has an absolute error of 2e-7 near 0"}
- {<<: *cpu, op: erf, dtype: bfloat16, check: output, symptom: values, properties: *many, reason: *near_zero}
- {<<: *cpu, op: celu, dtype: float64, check: [grad, jvp, grad2], symptom: values, properties: {alpha: "!=1"}, max_budget: 1e8,
   reason: "Accuracy: backward takes alpha as float32"}

# Complex numbers
- {<<: &complex {<<: *cpu, dtype: complex*}, op: [add, subtract], check: output, non_finite: true,
   properties: {values: [nan_*, "*_inf*", nonfinite]}, reason: "Defect: y is multiplied by 1 + 0i, so infinity or NaN spoils its other part"}
- {<<: *complex, op: [sigmoid, silu], non_finite: true, properties: {values: [large, wide, negative, extreme, midpoints]},
   reason: &exponential "Defect: a complex exponential overflows, which gives NaN"}
- {<<: *complex, op: logaddexp, check: grad, non_finite: true, properties: {values: *far}, reason: *exponential}
- {<<: *complex, op: [log1p, logaddexp, logcumsumexp], non_finite: true, properties: {values: [large, wide, extreme]},
   reason: "Defect: log1p of a tiny number with a subnormal imaginary part is NaN"}
- {<<: *complex, op: logsumexp, check: grad, symptom: values, properties: {values: [large, wide]},
   reason: "Accuracy: backward rounds the difference from a large imaginary part"}

# Bad calls that are not refused
- {<<: *cpu, op: [attention, embedding], check: error, symptom: not refused,
   properties: {case_name: [unequal_lengths, sparse_by_frequency]}, reason: "Lenient: the forward call is accepted"}
- {<<: *cpu, backend: torch-compile, op: softmax, check: error, symptom: not refused,
   properties: {case_name: integer_input}, reason: "Lenient: once compiled, it takes integers"}

# Forward mode and second derivatives
- {<<: *complex, op: silu, check: jvp, symptom: values, reason: "Defect: a complex tangent is conjugated"}
- {<<: *cpu, op: logcumsumexp, check: jvp, symptom: values, properties: {values: [large, wide, negative, offset]},
   reason: "Defect: a tangent is lost if a later element is far larger"}
- {<<: *cpu, op: logcumsumexp, dtype: [float64, complex128], check: jvp, symptom: values, max_budget: 1e6,
   reason: "Accuracy: a tangent's divisor has 1e-13 added"}
- {<<: *cpu, op: logcumsumexp, check: jvp, symptom: IndexError, properties: {elements: 0}, reason: "Defect: an empty axis raises"}
- {<<: *cpu, op: var, dtype: [float16, bfloat16], check: jvp, symptom: dtype, properties: {elements: 0},
   reason: "Defect: an empty half input gets a float32 tangent"}
- {<<: *cpu, op: pow, check: grad2, symptom: values, tensor: y, properties: {values: [zeros, few_zeros, zero_one, halves, integers, ties]},
   reason: "Defect: the mixed derivative is lost at an exponent of 0"}
- {<<: *cpu, op: logaddexp, check: grad2, non_finite: true, properties: {values: *far},
   reason: "Defect: an exponential overflows in the second derivative"}
- {<<: *cpu, op: embedding, check: grad2, symptom: values, properties: {scale_grad_by_freq: true},
   reason: "Defect: the second derivative ignores scale_grad_by_freq"}
- {<<: *cpu, op: embedding, check: grad2, symptom: RuntimeError, properties: {n: 0},
   reason: &no_ids "Defect: no ids raise in the second derivative"}
- {<<: *cpu, op: embedding, check: grad2, symptom: RuntimeError, properties: {lead: 0}, reason: *no_ids}
- {<<: *cpu, op: [batch_norm, layer_norm], check: grad2, symptom: [RuntimeError, frozen values],
   properties: {weight.layout: absent}, reason: "Defect: with a bias and no weight, the second derivative raises or is 0"}
- {<<: *cpu, op: group_norm, check: jvp, symptom: RuntimeError, properties: {x.layout: channels_last},
   reason: "Defect: forward mode raises on a channels-last x"}
- {<<: *cpu, op: scatter_reduce, check: grad2, symptom: values, tensor: x, properties: {reduce: prod},
   reason: "Accuracy: the gradient is divided out of the product, so its own derivative cancels"}
- {<<: *cpu, op: [gelu, layer_norm, group_norm, divide, pow], dtype: float16, check: grad2, non_finite: true,
   reason: &higher "Accuracy: a power or a product leaves the range of float16 before it is scaled"}
- {<<: *cpu, op: layer_norm, dtype: float16, check: jvp, non_finite: true, reason: *higher}

# Fused ops of language models
- {<<: *cpu, op: causal_conv1d, dtype: bfloat16, check: grad, symptom: values, tensor: [weight, bias],
   properties: {b: ">64"}, environment: {torch: 2.13.*, device: cpu, cpu_capability: AVX2},
   reason: "Accuracy: without AVX-512, the gradient is summed over the batch in bfloat16"}
- {<<: *cpu, op: geglu, check: output, non_finite: true, properties: {approximate: none},
   reason: "Defect: infinity gives NaN, and the largest numbers overflow"}

# Packed and paged attention, and recurrent layers
- {<<: *cpu, op: [paged_attention, varlen_attention], check: output, non_finite: true, properties: {values: nan_*},
   reason: "Defect: a row of NaN scores gives 0"}
- {<<: *cpu, op: varlen_attention, check: grad, non_finite: true, properties: {values: [wide, offset]}, reason: *huge}

# Quantised products, optimisers and sampling
- {<<: *cpu, op: clip_grad_norm_, symptom: RuntimeError, properties: {case_name: three_arrays, norm_type: inf, n: 0},
   reason: &no_largest "Defect: the norm of order inf raises if any gradient is empty"}
- {<<: *cpu, op: clip_grad_norm_, symptom: RuntimeError, properties: {case_name: three_arrays, norm_type: inf, lead: 0},
   reason: *no_largest}
- {<<: *cpu, op: clip_grad_norm_, dtype: float16, symptom: values, tensor: grads,
   properties: {values: [large, wide, negative, offset]}, reason: &to_zero "Accuracy: a norm that overflows float16 clips to 0"}
- {<<: *cpu, op: clip_grad_norm_, dtype: float16, symptom: values, tensor: grads, properties: {elements: ">4096", norm_type: 1},
   reason: *to_zero}
- {<<: *cpu, op: adam_, dtype: float16, check: output, symptom: values, tensor: param,
   properties: {values: [zeros, few_zeros, zero_one, halves, tiny, large, wide]}, reason: *eps}
- {<<: *cpu, op: adam_, dtype: float16, check: output, symptom: values, tensor: param, properties: *many, reason: *eps}
- {<<: *cpu, op: adam_, dtype: float16, check: output, symptom: values, tensor: param,
   properties: {case_name: first_step}, reason: *eps}

# Logic, trigonometry, special functions and activations
- {<<: *cpu, op: hypot, check: grad, non_finite: true, properties: {values: [zeros, few_zeros, zero_one, halves]},
   reason: "Defect: the gradient at the origin is NaN"}
- {<<: *cpu, op: [sinh, cosh], dtype: [bfloat16, float32, float64], non_finite: true, properties: {case_name: near_overflow},
   reason: &halved "Accuracy: the vector loop overflows with exp, before it halves"}
- {<<: *cpu, op: [sinh, cosh], dtype: [bfloat16, float32, float64], non_finite: true,
   properties: {values: [large, wide, extreme]}, reason: *halved}
- {<<: *cpu, op: lgamma, dtype: [float32, float64], check: output, non_finite: true, properties: {values: extreme},
   reason: "Accuracy: the vector loop overflows just before the result does"}
- {<<: *cpu, op: [atan, atan2, asinh, acosh], dtype: float16, check: grad, symptom: values,
   properties: {values: [large, wide, negative, offset, tiny]}, reason: &squares "Accuracy: x² leaves the range of float16"}
- {<<: *cpu, op: atan2, dtype: float16, check: grad, non_finite: true, reason: *squares}
- {<<: *cpu, op: hardsigmoid, dtype: float64, check: [grad, jvp, grad2], symptom: values, max_budget: 1e8,
   reason: "Accuracy: backward takes 1/6 as float32"}

# Indexing, searching and ranges
- {<<: *cpu, op: bincount, symptom: dtype, properties: {elements: 0}, reason: "Defect: no weights at all sum to int64"}
- {<<: *cpu, op: pixel_unshuffle, symptom: [shape, RuntimeError], properties: {elements: 0},
   reason: &unshuffled "Defect: pixel_unshuffle leaves the shape of an empty tensor as it is"}
- {<<: *cpu, op: pixel_shuffle, check: [grad, grad2], symptom: RuntimeError, properties: {elements: 0},
   reason: *unshuffled}
- {<<: *cpu, op: linspace, dtype: float16, symptom: values, properties: {case_name: span_past_float16},
   reason: "Defect: stop - start overflows float16"}
- {<<: *cpu, op: segment_reduce, dtype: [float16, bfloat16], check: output, symptom: values, properties: {reduce: [sum, mean]},
   reason: "Accuracy: a segment is summed in the half type"}
- {<<: *cpu, op: segment_reduce, dtype: float16, check: grad, symptom: values, properties: {reduce: prod},
   reason: "Accuracy: the gradient is divided out of a product that underflows"}
- {<<: *cpu, op: segment_reduce, check: grad, symptom: values, properties: {reduce: [max, min]},
   reason: "Defect: each tied element gets all of a negative cotangent"}
- {<<: *cpu, op: [index_add, index_put], dtype: [float16, bfloat16], check: output, symptom: values,
   properties: {elements: ">1024"}, reason: "Accuracy: repeated places are added up in the half type"}
- {<<: *cpu, op: gather_nd, dtype: [float16, bfloat16], check: grad, symptom: values, properties: {elements: ">1024"},
   reason: "Accuracy: the gradient is summed in the half type"}
- {<<: *cpu, op: repeat_interleave, dtype: [float16, bfloat16], check: grad, symptom: values, properties: {case_name: long_runs},
   reason: "Accuracy: the gradient is summed in the half type"}
- {<<: *cpu, op: [gather_nd, index_add, index_put], dtype: [float16, bfloat16], symptom: values, max_budget: 10,
   reason: "Accuracy: repeated places are added up in the half type"}

# Norms, distances and losses
- {<<: *cpu, op: cdist, symptom: values, properties: {p: 2, case_name: shared_points},
   reason: &by_matmul "Defect: past 25 rows it is |x|² + |y|² - 2x·y, which cancels"}
- {<<: *cpu, op: cdist, symptom: values, properties: {p: 2, m: ">25"}, reason: *by_matmul}
- {<<: *cpu, op: cdist, symptom: values, properties: {p: 2, n: ">25"}, reason: *by_matmul}
- {<<: *cpu, op: binary_cross_entropy, dtype: float16, check: grad, non_finite: true,
   reason: "Defect: the divisor's floor of 1e-12 underflows float16"}
- {<<: *cpu, op: binary_cross_entropy, dtype: float64, check: grad, symptom: values, max_budget: 1e8,
   reason: "Accuracy: the divisor's floor is the float32 nearest to 1e-12"}
- {<<: *cpu, op: instance_norm, check: grad, symptom: values,
   properties: {b: 1, dout.layout: channels_last}, reason: "Defect: backward misreads a channels-last cotangent of one sample"}
- {<<: *cpu, op: instance_norm, symptom: IndexError, properties: {b: 0}, reason: "Defect: it raises on an empty batch"}
- {<<: *cpu, op: nll_loss, dtype: bfloat16, symptom: values, properties: {n: ">1024"}, max_budget: 3,
   reason: "Accuracy: partial sums of the losses and their weights are kept in bfloat16"}

# Windows and sampling of images
- {<<: *cpu, op: avg_pool3d, symptom: RuntimeError, properties: {case_name: kernel_beyond_volume},
   reason: "Defect: a kernel that fits only with the padding is refused"}
- {<<: *cpu, op: grid_sample, dtype: [float16, bfloat16], symptom: values, properties: {case_name: past_every_integer},
   reason: "Defect: in a half type, a coordinate past int32 reads the image"}
- {<<: *cpu, op: conv_transpose1d, dtype: float16, check: output, non_finite: true,
   reason: "Accuracy: partial sums overflow float16"}

# Transforms and linear algebra
- {<<: *cpu, op: det, check: [grad, jvp, grad2], symptom: values, properties: {case_name: singular},
   reason: "Defect: the gradient is 0 where a pivot is 0"}
- {<<: *cpu, op: svd, check: grad, dtype: "complex*", symptom: values, properties: {values: [large, wide, offset]},
   reason: "Accuracy: the rounding of a complex cotangent is multiplied by a singular value"}
- {<<: *cpu, op: [fft, ifft, rfft, irfft], symptom: RuntimeError, properties: {elements: 0},
   reason: "Defect: MKL's FFT raises on an empty batch"}
- {<<: *cpu, op: std, check: grad, symptom: values, properties: {values: constant},
   reason: "Accuracy: the mean of equal values is off by a rounding, which the gradient divides by itself"}
