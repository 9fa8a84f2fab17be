from optest.backends._adapter import Pair, Table, pair
from optest.backends._types import Array
from optest.backends.onnxruntime_backend._graph import Output, ints, node


def _interpolate(x: Array, *, size: Pair, mode: str, align_corners: bool) -> Output:
    coordinates = "align_corners" if align_corners else "asymmetric" if mode == "nearest" else "half_pixel"
    return node(
        "Resize",
        *(x, None, None, ints(x.shape[:2] + pair(size))),
        mode={"bilinear": "linear"}.get(mode, mode),
        coordinate_transformation_mode=coordinates,
        nearest_mode="floor",
    )


KERNELS: Table = {
    "interpolate": _interpolate,
}
