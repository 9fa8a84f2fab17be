op: linspace
doc: >
  The vector of num evenly spaced numbers in dtype: element i is start + i * (stop - start) / (num - 1), or with
  num in place of num - 1 if endpoint is false. A single element is start. Each element, the last one too, may be off
  by a few roundings of its two terms, so counting from either end is right and a running sum of the step is wrong.
attrs:
  start: {type: float, try: [0, -2.7, 1000]}
  stop: {type: float, try: [1, 0, -41.3, 1000]}
  num: {type: int, alias: steps}
  endpoint: {type: bool, default: true}
  dtype: {type: dtype}
outputs:
  out: {dtype: {like: dtype}}
reference: ranges.py:linspace
formula: ranges.py:linspace_in_dtype
accuracy: {terms: 1}
# With no input to follow, the attr dtype must be the case's own, so each dtype has its entries.
x-any: &any {extents: {n: [0, null]}, sweep: {num: [n]}}
x-few: &few {sweep: {num: [1, 2], endpoint: [true, false]}}
cases:
  - {<<: *any, name: any_float16, dtypes: float16, attrs: {dtype: float16}}
  - {<<: *any, name: any_bfloat16, dtypes: bfloat16, attrs: {dtype: bfloat16}}
  - {<<: *any, name: any_float32, dtypes: float32, attrs: {dtype: float32}}
  - {<<: *any, name: any_float64, dtypes: float64, attrs: {dtype: float64}}
  - {<<: *few, name: few_float32, dtypes: float32, attrs: {start: -2.7, stop: 1, dtype: float32}}
  - {name: span_past_float16, dtypes: float16, attrs: {start: -60000, stop: 60000, num: 33, dtype: float16}}
errors:
  - {name: negative_num, dtypes: float32, attrs: {num: -1, dtype: float32}}
