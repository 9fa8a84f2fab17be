dtypes:
  [float16, bfloat16, float32, float64, int8, uint8, int32, int64, bool,
   complex64, complex128, float8_e4m3fn, float8_e5m2, float4_e2m1fn, int4, uint4]
accuracy: {exact: true, terms: 1}
