op: arange
doc: >
  The vector of start + i * step in dtype, for i from 0 up to but not including ceil((stop - start) / step).
  That length is worked out in float64, or exactly if all three are ints. The vector is empty if stop does not lie
  ahead of start. Each element may be off by a few roundings of its two terms, so a running sum of step is wrong.
  With an integer dtype the three are ints, and every element is exact.
dtypes: [float16, bfloat16, float32, float64, int8, uint8, int32, int64]
attrs:
  start: {type: [int, float], default: 0, try: [5, -7.5, 1000]}
  stop: {type: [int, float], alias: end}
  step: {type: [int, float], default: 1, try: [0.1, -0.75, 3, -2]}
  dtype: {type: dtype}
outputs:
  out: {dtype: {like: dtype}}
reference: ranges.py:arange
formula: ranges.py:arange_in_dtype
accuracy: {terms: 1}
# With no input to follow, the attr dtype must be the case's own, so each dtype has its entries.
x-floats: &floats
  extents: {n: [0, null]}
  # A stop on the grid is sent only where no rounding can move it off.
  sweep: {stop: ["start + max(n - 0.5, 0) * step", "start + (n if step * 4 % 1 == 0 else n + 0.25) * step"]}
x-ints: &ints
  extents: {n: [0, null]}
  sweep: {stop: [start + n * step, start + n * step + step // 2]}
cases:
  - {<<: *floats, name: any_float16, dtypes: float16, attrs: {dtype: float16}, where: abs(stop) < 65504}
  - {<<: *floats, name: any_bfloat16, dtypes: bfloat16, attrs: {dtype: bfloat16}}
  - {<<: *floats, name: any_float32, dtypes: float32, attrs: {dtype: float32}}
  - {<<: *floats, name: any_float64, dtypes: float64, attrs: {dtype: float64}}
  - {<<: *ints, name: any_int8, dtypes: int8, attrs: {dtype: int8}, where: start == int(start) and step == int(step) and start < 128 and abs(stop) < 128}
  - {<<: *ints, name: any_uint8, dtypes: uint8, attrs: {dtype: uint8}, where: 0 <= start < 256 and step == int(step) and step > 0 and stop < 256}
  - {<<: *ints, name: any_int32, dtypes: int32, attrs: {dtype: int32}, where: &whole start == int(start) and step == int(step)}
  - {<<: *ints, name: any_int64, dtypes: int64, attrs: {dtype: int64}, where: *whole}
  - {name: tenths_float16, dtypes: float16, attrs: {start: 0, stop: 409.65, step: 0.1, dtype: float16}}
  - {name: tenths_bfloat16, dtypes: bfloat16, attrs: {start: 0, stop: 409.65, step: 0.1, dtype: bfloat16}}
  - {name: tenths_float32, dtypes: float32, attrs: {start: 0, stop: 3276.85, step: 0.1, dtype: float32}}
  - {name: tenths_float64, dtypes: float64, attrs: {start: 0, stop: 3276.85, step: 0.1, dtype: float64}}
  - {name: small_steps_far_out, dtypes: float32, attrs: {start: 2 ** 24, stop: 2 ** 24 + 1024, step: 0.5, dtype: float32}}
  - {name: span_past_int8, dtypes: int8, attrs: {start: -128, stop: 127, dtype: int8}, sweep: {step: [1, 100]}}
  - {name: past_float32, dtypes: int32, attrs: {start: 2 ** 24 - 3, stop: 2 ** 24 + 33, step: 1, dtype: int32}}
  - name: past_floats
    dtypes: int64
    attrs: {stop: start + 37, step: 3, dtype: int64}
    sweep: {start: [2 ** 24 + 1, 2 ** 53 + 1, -2 ** 62 - 1]}
  - {name: stop_behind, dtypes: float32, attrs: {start: 3, stop: 3 - 5 * step, dtype: float32}, sweep: {step: [1, -0.5]}}
  - {name: stop_behind_int64, dtypes: int64, attrs: {start: 3, stop: 3 - 5 * step, dtype: int64}, sweep: {step: [1, -2]}}
errors:
  - {name: zero_step, dtypes: float32, attrs: {stop: 5, step: 0, dtype: float32}}
  - {name: zero_step_int64, dtypes: int64, attrs: {stop: 5, step: 0, dtype: int64}}
  - {name: stop_is_nan, dtypes: float32, attrs: {stop: nan, dtype: float32}}
