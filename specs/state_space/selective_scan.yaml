op: selective_scan
doc: >
  Mamba's selective state space scan, with the layouts of its selective_scan_fn: u, delta and z are [batch, channels, length],
  A is [channels, states], B and C are [batch, states, length], and D and delta_bias are [channels]. All have one dtype.
  The step is s = delta + delta_bias, or softplus(s) if delta_softplus. From a state h of zeros, for each t in turn,
  h[b, c, n] = exp(s[b, c, t] * A[c, n]) * h[b, c, n] + s[b, c, t] * B[b, n, t] * u[b, c, t], and
  y[b, c, t] = the sum over n of C[b, n, t] * h[b, c, n], plus D[c] * u[b, c, t]. The one output is y, times silu(z) if z is given.
  The state and the factor on it are kept in float32 or wider. A is negative, no step is, and nothing is infinite.
  A NaN that enters a state stays in it, and may also reach that channel's earlier outputs, as in kernels that work on chunks.
inputs:
  u: {grad: true, alias: x}
  delta: {grad: true}
  A: {grad: true, range: [-inf, 0]}
  B: {grad: true}
  C: {grad: true}
  D: &optional {grad: true, optional: true}
  z: *optional
  delta_bias: *optional
attrs:
  delta_softplus: {type: bool, default: false}
reference: selective_scan.py:selective_scan
make: selective_scan.py:forward_steps
accuracy:
  terms: A.shape[1] + 1
  grad_terms: max(u.shape[0] * u.shape[2], u.shape[1]) + A.shape[1]
# The output is a product of five inputs, so other classes leave the range. Entries send large steps and gates.
values: {only: [normal, same_sign, integers, constant, zeros, zero_one, few_zeros, tiny, nan_first, nan_middle, nan_last]}
cases:
  - name: sequences  # Kernels carry the state between chunks of up to 2,048 steps.
    inputs: {u: &any [b, c, l], delta: *any, A: [c, n], B: [b, n, l], C: [b, n, l], D: [c], z: *any, delta_bias: [c]}
    extents: {b: [0, 9], c: [0, 65], l: [0, 2113], n: [1, 17]}
  - name: long_memory  # The first steps still count at the last, and each adds less than a half type can tell.
    inputs:
      u: {shape: [1, 2, 4200], range: &positive [0.5, 1.5]}
      delta: {shape: [1, 2, 4200], range: [0.001, 0.02]}
      A: {shape: [2, 2], range: [-0.1, -0.01]}
      B: &gains {shape: [1, 2, 4200], range: *positive}
      C: *gains
    attrs: {delta_softplus: false}
  - name: many_states
    inputs: {u: [2, 3, 9], delta: [2, 3, 9], A: [3, 130], B: [2, 130, 9], C: [2, 130, 9], D: [3]}
  - name: large_steps  # They overflow a plain softplus, and wipe the state.
    inputs:
      u: {shape: [2, 3, 8], range: &small [-1, 1]}
      delta: {shape: [2, 3, 8], value: [0.5, -30, -800, 0.25, 45, 1, 100, 800]}
      A: [3, 4]
      B: &bounded {shape: [2, 4, 8], range: *small}
      C: *bounded
      delta_bias: [3]
    attrs: {delta_softplus: true}
  - name: saturated_gates
    inputs:
      u: [1, 2, 6]
      delta: [1, 2, 6]
      A: [2, 3]
      B: [1, 3, 6]
      C: [1, 3, 6]
      z: {shape: [1, 2, 6], value: [-800, 100, -100, 0, 20, -20]}
errors:
  - {name: delta_shape, inputs: {u: &u [2, 3, 5], delta: [2, 3, 4], A: [3, 4], B: &B [2, 4, 5], C: *B}}
  - {name: channels_differ, inputs: {u: *u, delta: *u, A: [2, 4], B: *B, C: *B}}
  - {name: states_differ, inputs: {u: *u, delta: *u, A: [3, 6], B: *B, C: *B}}
  - {name: C_length, inputs: {u: *u, delta: *u, A: [3, 4], B: *B, C: [2, 4, 6]}}
  - {name: D_length, inputs: {u: *u, delta: *u, A: [3, 4], B: *B, C: *B, D: [4]}}
  - {name: z_shape, inputs: {u: *u, delta: *u, A: [3, 4], B: *B, C: *B, z: [2, 3, 4]}}
bench:
  - name: mixer
    inputs: {u: &wide [1, 256, 1024], delta: *wide, A: [256, 16], B: &state [1, 16, 1024], C: *state, D: [256], z: *wide}
    attrs: {delta_softplus: true}
