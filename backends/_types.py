"""Names for what kernels take and return."""

from typing import Any, TypeAlias

Array: TypeAlias = Any  # A NumPy or a CuPy array.
Gradients: TypeAlias = dict[str, Any]
Shape: TypeAlias = tuple[int, ...]
Axes: TypeAlias = tuple[int, ...]
Part: TypeAlias = tuple[Any, ...]  # A basic index, which selects a view.
