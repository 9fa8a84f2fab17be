random: true
dtypes: [int64]
inputs: {}
outputs:
  out: {dtype: {like: dtype}}
