# PyTorch 2.13 on the CPU. docs/defects.md confirms each defect and accuracy limit with PyTorch alone.

# Wrong results
- {backend: torch*, op: group_norm, dtype: [float32, float64], symptom: values,
   properties: {x.layout: channels_last, values: [offset, negative, same_sign, constant]},
   reason: "Defect: channels-last variance is E[x²] - E[x]², which cancels"}
- {backend: torch*, op: batch_norm, check: grad, properties: {x.layout: channels_last, dout.layout: channels_last},
   symptom: [values, not repeatable], dtype: [float32, float64],
   reason: "Defect: backward reads a strided weight or mean as if it were contiguous"}
- {backend: torch*, op: [fmod, remainder], check: output, symptom: values, properties: {values: extreme},
   reason: "Defect: the vector loop gives NaN where x / y overflows"}
- {backend: torch*, op: scatter_reduce, check: grad, symptom: values,
   properties: {include_self: false, reduce: [amax, amin]},
   reason: "Defect: an excluded x takes a share of a tie"}
- {backend: torch*, op: embedding_bag, check: grad, symptom: values, properties: {scale_grad_by_freq: true},
   reason: "Defect: a row is scaled by another row's frequency"}
- {backend: torch*, op: embedding_renorm_, check: output, symptom: values, properties: {norm_type: 0},
   reason: "Defect: a row that is named from both ends is scaled twice"}
- {backend: torch*, op: quantize, check: output, symptom: values, properties: {values: [halves, same_sign]},
   reason: "Defect: the zero point is added before rounding"}
- {backend: torch*, op: pow, dtype: bfloat16, check: grad, symptom: values, properties: {values: wide},
   reason: "Defect: y - 1 is rounded to an even number, which loses the sign"}
- {backend: torch*, op: trunc_normal_, dtype: [float16, bfloat16], properties: {mean: 10},
   symptom: [outlier, spread, distribution], reason: "Defect: in half types, a draw of 0 accepts any candidate"}

# NaN and infinity
- {backend: torch*, op: attention, check: output, symptom: values, properties: {values: nan_*, mask.layout: absent},
   reason: "Defect: a row of NaN scores gives 0"}
- {backend: torch*, op: [conv2d, conv_transpose2d], dtype: bfloat16, check: output, symptom: values,
   properties: {values: [nan_*, "*_inf*", nonfinite]},
   reason: "Defect: NaN or infinity spoils outputs whose window does not hold it"}
- {backend: torch*, op: gelu, check: output, symptom: values,
   properties: {values: [pos_inf, nonfinite, extreme], approximate: none},
   reason: "Defect: infinity gives NaN, and the largest numbers overflow"}
- {backend: torch*, op: hardswish, check: output, symptom: values, properties: {values: extreme},
   reason: "Accuracy: 6x overflows"}

# Exceptions on valid calls
- {backend: torch*, op: group_norm, check: grad, symptom: RuntimeError, properties: {weight.layout: absent},
   reason: "Defect: backward raises if there is a bias and no weight"}
- {backend: torch*, op: dropout, symptom: [dtype, RuntimeError], properties: {elements: 0},
   reason: "Defect: for an empty tensor the mask is not bool, and backward raises"}
- {backend: torch*, op: [dirac_, xavier_normal_, xavier_uniform_], symptom: [IndexError, ZeroDivisionError],
   properties: {elements: 0}, reason: "Defect: it raises on an empty kernel"}

# Intermediates that are kept in a half type
- {backend: torch*, op: [conv2d, conv_transpose2d], dtype: bfloat16, check: grad, symptom: values, tensor: [weight, bias],
   properties: {b: ">64"}, environment: {cpu_capability: AVX2}, effort: [standard, deep],
   reason: "Accuracy: without AVX-512, the gradient is summed over the batch in bfloat16"}
- {backend: torch*, op: [log_softmax, logsumexp], dtype: float16, symptom: values, properties: {n: ">65504"},
   reason: "Defect: the sum of exponentials overflows float16"}
- {backend: torch*, op: log_softmax, dtype: bfloat16, check: grad, symptom: values, properties: {n: ">8192"},
   max_budget: 2, reason: "Accuracy: the sum of exponentials and its logarithm are each rounded to bfloat16"}
- {backend: torch*, op: cross_entropy, dtype: float16, symptom: values,
   properties: {values: [large, offset, constant, same_sign], elements: ">128"},
   reason: "Defect: the sum over classes or rows overflows float16"}
- {backend: torch*, op: cross_entropy, dtype: float16, check: output, symptom: values,
   properties: {values: large, reduction: mean, weight.layout: [contiguous, stepped, offset, reversed, broadcast]},
   reason: "Defect: a loss times its class weight overflows float16, before the mean divides the weight out"}
- {backend: torch*, op: embedding_bag, dtype: float16, check: output, symptom: values,
   properties: {mode: mean, n: ">8192"}, reason: "Defect: a bag's sum or size overflows float16"}
- {backend: torch*, op: avg_pool2d, dtype: float16, check: grad, symptom: values, properties: {elements: ">131008"},
   reason: "Defect: the window's size overflows float16"}
- {backend: torch*, op: conv_transpose2d, dtype: float16, check: output, symptom: values, properties: {values: large},
   reason: "Accuracy: partial sums overflow float16"}
- {backend: torch*, op: [conv2d, conv_transpose2d], dtype: float16, check: grad, symptom: values,
   properties: {b: ">256"}, reason: "Accuracy: the gradient is summed over the batch in float16"}
- {backend: torch*, op: embedding_bag, dtype: [float16, bfloat16], check: grad, symptom: values, properties: {n: ">64"},
   reason: "Accuracy: the gradient is summed in the half type"}
- {backend: torch*, op: [embedding, index_select, layer_norm], dtype: [float16, bfloat16], check: grad,
   symptom: values, properties: {elements: ">1024"}, reason: "Accuracy: the gradient is summed in the half type"}
- {backend: torch*, op: [batch_norm, group_norm], dtype: [float16, bfloat16], check: grad, symptom: values,
   properties: {values: same_sign, elements: ">1024"}, reason: "Accuracy: the mean is saved in the half type"}
- {backend: torch*, op: prod, dtype: float16, symptom: values, properties: {case_name: outer_axis, m: ">8192"},
   max_budget: 2, reason: "Accuracy: an outer axis is multiplied in float16"}
- {backend: torch*, op: scatter_reduce, dtype: float16, check: grad, symptom: values,
   properties: {reduce: prod, values: tiny}, reason: "Accuracy: the gradient is divided out of a product that underflows"}
- {backend: torch*, op: [pow, rsqrt], dtype: float16, check: grad, symptom: values, properties: {values: [tiny, normal]},
   reason: "Accuracy: the power overflows before it is scaled"}
- {backend: torch*, op: adamw_, dtype: float16, check: output, symptom: values,
   properties: {values: [zeros, few_zeros, zero_one, halves, tiny, large]},
   reason: "Accuracy: eps underflows float16, and the squared gradient leaves its range"}
- {backend: torch*, op: attention, dtype: bfloat16, check: grad, symptom: values, properties: {values: wide},
   reason: "Accuracy: backward rounds huge scores unlike forward, and their exponential overflows"}

# Other limits of accuracy
- {backend: torch-compile, op: remainder, check: output, symptom: values, reason: "Accuracy: it is x - y·floor(x / y)"}
- {backend: torch*, op: erf, dtype: bfloat16, check: output, symptom: values, properties: {values: [tiny, wide, extreme]},
   reason: "Accuracy: the vector loop has an absolute error of 2e-7 near 0"}
- {backend: torch*, op: celu, dtype: float64, check: grad, symptom: values, properties: {alpha: "!=1"}, max_budget: 1e4,
   reason: "Accuracy: backward takes alpha as float32"}

# Bad calls that are not refused
- {backend: torch*, op: [attention, embedding], check: error, symptom: not refused,
   properties: {case_name: [unequal_lengths, sparse_by_frequency]}, reason: "Lenient: the forward call is accepted"}
