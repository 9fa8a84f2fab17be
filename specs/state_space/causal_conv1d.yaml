op: causal_conv1d
doc: >
  A depthwise convolution that reads no later step, as in Mamba. For x [batch, channels, length], weight [channels, width] and
  bias [channels], out[b, c, t] = bias[c] + the sum over j of weight[c, j] * x[b, c, t - (width - 1) + j], where x is 0 before
  its first step. So the last tap meets the current step, and out has the shape of x, even if that is shorter than weight.
  activation is null, or "silu" to apply silu after the bias; silu(-inf) may be 0 or NaN. weight is finite.
inputs:
  x: {grad: true, alias: input}
  weight: {grad: true, special: false}
  bias: {grad: true, optional: true}
attrs:
  activation: {type: str, default: null, choices: [silu]}
reference: causal_conv1d.py:causal_conv1d
make: causal_conv1d.py:sums_in_range
accuracy:
  terms: weight.shape[1] + 1
  grad_terms: max(x.shape[0] * x.shape[2], weight.shape[1])
cases:
  - name: sequences
    inputs: {x: [b, c, l], weight: [c, w], bias: [c]}
    extents: {b: [0, 257], c: [0, 1025], l: [0, 8193], w: [1, 7]}
  - name: shorter_than_weight
    inputs: {x: [3, 5, s], weight: [5, 4], bias: [5]}
    extents: {s: [1, 3]}
    values: {only: [normal, nan_last]}
  - {name: one_step, inputs: {x: [3, 8, 1], weight: [8, 4], bias: [8]}}
  - {name: two_steps, inputs: {x: [3, 8, 2], weight: [8, 4], bias: [8]}}
  - name: channels_innermost  # As a projection leaves them, which has a kernel of its own.
    inputs: {x: {shape: [2, 8, 131], strides: [1048, 1, 8]}, weight: [8, 4], bias: [8]}
  - {name: wide_weight, inputs: {x: [2, 3, 40], weight: [3, 31], bias: [3]}}
errors:
  - {name: channels_differ, inputs: {x: [2, 3, 5], weight: [4, 2]}}
  - {name: bias_length, inputs: {x: [2, 3, 5], weight: [3, 2], bias: [2]}}
  - {name: no_taps, inputs: {x: [2, 3, 5], weight: [3, 0]}, may_accept: true}
  - {name: x_rank, inputs: {x: [5], weight: [3, 2]}}
  - {name: unknown_activation, inputs: {x: [2, 3, 5], weight: [3, 2]}, attrs: {activation: cubic}}
bench:
  - {name: mixer, inputs: {x: [2, 1536, 2048], weight: [1536, 4], bias: [1536]}, attrs: {activation: silu}}
