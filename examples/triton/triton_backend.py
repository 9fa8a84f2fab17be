"""optest run --backend examples/triton/triton_backend.py

With TRITON_INTERPRET=1 it runs on the CPU, and otherwise on a GPU.
"""

import os

from example_kernels import MOST_COLUMNS, TILE, attention, matmul, rms_norm, rms_norm_backward

from optest.backends.torch_backend import TorchBackend

if os.environ.get("TRITON_INTERPRET") == "1":  # The interpreter's bfloat16 arithmetic is wrong.
    backend = TorchBackend("triton", device="cpu", ops="none", dtypes=["float16", "float32"])
else:
    backend = TorchBackend("triton", device="cuda", ops="none", dtypes=["float16", "bfloat16", "float32"])

rows_in_registers = f"weight is not None and 0 < x.shape[-1] <= {MOST_COLUMNS}"
backend.op("rms_norm", where=rows_in_registers, batch_invariant=True)(rms_norm)
backend.grad("rms_norm", destroys=["dout"], batch_invariant=True)(rms_norm_backward)

whole_tiles = f"x.shape[0] % {TILE} == x.shape[1] % {TILE} == y.shape[1] % {TILE} == 0"
backend.op("matmul", where=f"x.ndim == y.ndim == 2 and {whole_tiles}")(matmul)

head_widths = "q.shape[-1] in (32, 64, 128) and v.shape[-1] == q.shape[-1]"
backend.op("attention", where=f"mask is None and {head_widths}")(attention)
