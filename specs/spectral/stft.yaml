op: stft
doc: >
  The short-time Fourier transform of real x, [time] or [batch, time], as a complex [frequency, frame] or
  [batch, frequency, frame]. With center, x is first padded by n_fft // 2 at each end: with its reflection, which
  does not repeat the end point, or with zeros if pad_mode is constant. Frame t is the n_fft points from
  t·hop_length on, for as long as a whole one fits. Each is multiplied by window and gets the fft, which normalized
  divides by √n_fft. onesided keeps the first n_fft // 2 + 1 frequencies. hop_length is n_fft // 4 if null, and
  win_length is n_fft. window has win_length points, and is all ones if absent. It is padded with zeros to n_fft,
  (n_fft - win_length) // 2 of them on the left.
dtypes: [float32, float64]
inputs:
  x: {grad: true, alias: input}
  window: {grad: true, optional: true}
attrs:
  n_fft: {type: int}
  hop_length: {type: int, default: null, try: [3, 11]}
  win_length: {type: int, default: null}
  center: {type: bool, default: true}
  pad_mode: {type: str, default: reflect, choices: [reflect, constant]}
  normalized: {type: bool, default: false}
  onesided: {type: bool, default: true}
reference: fourier.py:stft
accuracy:
  terms: n_fft
cases:
  - name: signals
    inputs: {x: [b, t + f], window: [f]}
    attrs: {n_fft: f}
    extents: {b: [1, 17], t: [0, 257], f: [4, 65]}
  # A kernel may skip the window's padding or multiply by it, and so may lose a NaN there or keep it.
  - &finite
    name: short_window
    inputs: {x: [2, 41], window: [9]}
    attrs: {n_fft: 16, win_length: 9}
    values: {only: [normal, same_sign, wide]}
  - {<<: *finite, name: even_window_in_odd_frame, inputs: {x: [37], window: [6]}, attrs: {n_fft: 11, win_length: 6}}
  - {name: shorter_than_a_frame, inputs: {x: [2, 9], window: [16]}, attrs: {n_fft: 16, center: true}}
  - {name: padded_with_zeros, inputs: {x: [2, 21], window: [8]}, attrs: {n_fft: 8, center: true, pad_mode: constant}}
  - name: speech
    inputs: {x: [1200], window: [400]}
    attrs: {n_fft: 400, hop_length: 160, center: true, pad_mode: reflect, normalized: false, onesided: true}
errors:
  - {name: rank_0, inputs: {x: []}, attrs: {n_fft: 4}}
  - {name: no_whole_frame, inputs: {x: [2, 7]}, attrs: {n_fft: 8, center: false}}
  - {name: too_short_to_reflect, inputs: {x: [2, 4]}, attrs: {n_fft: 8}, may_accept: true}
  - {name: hop_of_zero, inputs: {x: [2, 32]}, attrs: {n_fft: 8, hop_length: 0}}
  - {name: window_past_frame, inputs: {x: [2, 32], window: [9]}, attrs: {n_fft: 8, win_length: 9}}
  - {name: window_length, inputs: {x: [2, 32], window: [5]}, attrs: {n_fft: 8, win_length: 6}}
bench:
  - {name: utterances, inputs: {x: [4, 48000], window: [400]}, attrs: {n_fft: 400, hop_length: 160}}
