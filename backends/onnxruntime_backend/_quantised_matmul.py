import numpy as np

from optest.backends._adapter import Table, unsupported_if
from optest.backends._types import Array
from optest.backends.onnxruntime_backend._graph import Constant, Output, node


def _int4_matmul(x: Array, weight: Array, scale: Array, zero_point: Array, *, group_size: int) -> Output:
    unsupported_if(
        group_size not in (16, 32, 64, 128, 256), "MatMulNBits has groups of 16, 32, 64, 128 or 256"
    )
    unsupported_if(weight.size == 0, "MatMulNBits takes no empty weight")
    (n, k), groups = weight.shape, scale.shape[1]
    # As in a model they are constants, which the session repacks for its fast kernels.
    codes = Constant(_packed(weight, group_size).reshape(n, groups, group_size // 2))
    zeros = None if zero_point is None else Constant(_packed(zero_point, 2))
    attrs = {"K": k, "N": n, "bits": 4, "block_size": group_size}
    return node("MatMulNBits", x, codes, Constant(scale), zeros, domain="com.microsoft", **attrs)


def _packed(rows: Array, multiple: int) -> Array:
    """Unsigned, in rows that are filled out to a multiple, two to a byte with the low half first."""
    codes = (rows.astype(np.int8) + (8 if rows.dtype.name == "int4" else 0)).astype(np.uint8)
    codes = np.pad(codes, ((0, 0), (0, -rows.shape[1] % multiple)))
    return codes[:, ::2] | codes[:, 1::2] << 4


KERNELS: Table = {
    "int8_matmul": lambda x, y: node("MatMulInteger", x, y),
    "int4_matmul": _int4_matmul,
}

# The table packs this op's arguments, so a bad one need not reach ONNX Runtime.
OPTIONS = {"int4_matmul": {"rejects": None}}
