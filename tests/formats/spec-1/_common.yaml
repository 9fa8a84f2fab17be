dtypes: [bf16, FLOAT32]
