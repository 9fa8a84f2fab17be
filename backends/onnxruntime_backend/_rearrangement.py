from optest.backends._adapter import Table, unsupported_if
from optest.backends._types import Array
from optest.backends.onnxruntime_backend._graph import Output, ints, node
from optest.backends.onnxruntime_backend._support import reshaped


def _tile(x: Array, *, repetitions: tuple[int, ...]) -> Output:
    """Tile takes a count for each axis."""
    shape, counts = (
        (1,) * (max(x.ndim, len(repetitions)) - len(own)) + own for own in (x.shape, repetitions)
    )
    return node("Tile", x if shape == x.shape else reshaped(x, shape), ints(counts))


def _on_images(operator: str, x: Array, factor: int) -> Output:
    unsupported_if(x.ndim == 3 or x.ndim > 4, f"{operator} takes one batch axis")
    return node(operator, x, blocksize=factor, mode="CRD")


KERNELS: Table = {
    "stack": lambda xs, *, axis: node(
        "ConcatFromSequence", node("SequenceConstruct", *xs), axis=axis, new_axis=1
    ),
    "tile": _tile,
    "pixel_shuffle": lambda x, *, upscale_factor: _on_images("DepthToSpace", x, upscale_factor),
    "pixel_unshuffle": lambda x, *, downscale_factor: _on_images("SpaceToDepth", x, downscale_factor),
}
