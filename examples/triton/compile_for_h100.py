"""The interpreter accepts code that the compiler would not. Compiling needs no GPU."""

import example_kernels as kernels
import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

VARIANTS = [
    (kernels._rms_norm, {"ROWS": 64, "WIDTH": 128}),
    (kernels._rms_norm_backward, {"ROWS": 1, "WIDTH": kernels.MOST_COLUMNS}),
    (kernels._matmul, {"TILE": kernels.TILE}),
    (kernels._attention, {"CAUSAL": True, "WIDTH": 128, "TILE": kernels.TILE}),
]

for kernel, constants in VARIANTS:
    types = {"shares_ptr": "*fp32", "eps": "fp32", "scale": "fp32"} | dict.fromkeys(constants, "constexpr")
    signature = {
        name: types.get(name, "*bf16" if name.endswith("_ptr") else "i32") for name in kernel.arg_names
    }
    compiled = triton.compile(ASTSource(kernel, signature, constants), target=GPUTarget("cuda", 90, 32))
    print(f"{kernel.__name__}: {compiled.metadata.shared:,} bytes of shared memory")
