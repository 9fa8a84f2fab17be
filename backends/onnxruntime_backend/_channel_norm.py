from typing import Any

from optest.backends._adapter import Table
from optest.backends._types import Array
from optest.backends.onnxruntime_backend._graph import Output, node, several
from optest.backends.onnxruntime_backend._support import affine, stash_type


def _batch_norm(x: Array, mean: Any, var: Any, weight: Any, bias: Any, *, eps: float) -> Output:
    is_training = mean is None and var is None
    if is_training:  # Running statistics are required, though they play no part in the output.
        # They are fed, since they are updated in place, and equal constants would share that memory.
        var, mean = (constant.array for constant in affine(x, 1, None, None))
    inputs = (x, *affine(x, 1, weight, bias), mean, var)
    count = 3 if is_training else 1
    return several(count, "BatchNormalization", *inputs, epsilon=float(eps), training_mode=is_training)[0]


KERNELS: Table = {
    "group_norm": lambda x, weight, bias, *, groups, eps: node(
        "GroupNormalization",
        *(x, *affine(x, 1, weight, bias)),
        num_groups=groups,
        epsilon=float(eps),
        stash_type=stash_type(x),
    ),
    "batch_norm": _batch_norm,
    "instance_norm": lambda x, weight, bias, *, eps: node(
        "InstanceNormalization", x, *affine(x, 1, weight, bias), epsilon=float(eps)
    ),
}
