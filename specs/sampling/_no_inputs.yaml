random: true
inputs: {}
outputs:
  out: {dtype: {like: dtype}}
