from typing import Any

import numpy as np

from optest.backends._adapter import Pair, Table, pair
from optest.backends._types import Array
from optest.backends.onnxruntime_backend._graph import Constant, Output, ints, node


def _interpolate(
    x: Array, *, size: Pair | None, mode: str, align_corners: bool, antialias: bool | None, scale_factor: Any
) -> Output:
    coordinates = "align_corners" if align_corners else "asymmetric" if mode == "nearest" else "half_pixel"
    scales = (
        None if scale_factor is None else Constant(np.array([1, 1, *np.full(2, scale_factor)], np.float32))
    )
    return node(
        "Resize",
        *(x, None, scales, None if size is None else ints(x.shape[:2] + pair(size))),
        mode={"bilinear": "linear", "bicubic": "cubic"}.get(mode, mode),
        coordinate_transformation_mode=coordinates,
        nearest_mode="floor",
        **({"antialias": 1, "exclude_outside": 1, "cubic_coeff_a": -0.5} if antialias else {}),
    )


KERNELS: Table = {
    "interpolate": _interpolate,
}
