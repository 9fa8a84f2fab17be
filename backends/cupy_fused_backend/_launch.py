"""Compiling the CUDA source, and choosing the shape of a launch."""

import math
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from optest.backends._array_kernels import Namespace
from optest.backends._types import Array, Shape

PACK_BYTES = 16  # The widest load.
_WARP, _BLOCK_THREADS, _MOST_THREADS = 32, 128, 512


@cache
def source() -> str:
    files = sorted(Path(__file__).parent.glob("*.cu"), key=lambda file: (file.stem != "common", file.stem))
    return "".join(f'#line 1 "{file.name}"\n{file.read_text(encoding="utf-8")}' for file in files)


def _kept(pack: int) -> int:
    """Packs of a row that each thread holds in registers. With over 16 elements, a norm's gradient spills."""
    return min(4, 16 // pack)


def compiler_options(dtype: np.dtype, pack: int) -> tuple[str, ...]:
    macros = (dtype.name.upper(), f"PACK={pack}", f"KEPT={_kept(pack)}", f"MOST_THREADS={_MOST_THREADS}")
    return ("--std=c++17", *(f"-D{macro}" for macro in macros))


class Launch(NamedTuple):
    """A launch over a matrix. A kernel's last two arguments are `rows` and `packs`."""

    dtype: np.dtype
    pack: int
    rows: int
    packs: int
    grid: tuple[int, int]  # Blocks down the rows, then along them.
    block: tuple[int, int]  # Threads along a row, then rows.

    @property
    def teams(self) -> int:
        return self.grid[0] * self.block[1]


class Gpu:
    most_blocks = 65535  # Along either side of a grid. Kernels loop over whatever is left.

    def __init__(self, xp: Namespace) -> None:
        self.xp = xp
        self._kernel = cache(self._compiled)

    def contiguous(self, array: Array) -> Array:
        return self.xp.asarray(array, order="C")

    def empty(self, shape: tuple[int, ...], dtype: np.dtype) -> Array:
        return self.xp.empty(shape, dtype)

    def by_rows(self, rows: int, width: int, *inputs: Array, most_teams: int | None = None) -> Launch:
        """A team of threads for each row, large enough to hold it in registers if any is."""
        pack = self._pack(width, inputs)
        team = min(max(_WARP, _power_of_two(_parts(width // pack, _kept(pack)))), _MOST_THREADS)
        teams_in_block = _BLOCK_THREADS // _WARP if team == _WARP else 1
        blocks = min(_parts(min(rows, most_teams or rows), teams_in_block), self.most_blocks)
        return Launch(inputs[0].dtype, pack, rows, width // pack, (blocks, 1), (team, teams_in_block))

    def by_cells(self, rows: int, width: int, *inputs: Array) -> Launch:
        """A thread for each pack."""
        pack = self._pack(width, inputs)
        along = min(_power_of_two(width // pack), _BLOCK_THREADS)
        down = _BLOCK_THREADS // along
        grid = min(_parts(rows, down), self.most_blocks), min(_parts(width // pack, along), self.most_blocks)
        return Launch(inputs[0].dtype, pack, rows, width // pack, grid, (along, down))

    def run(self, name: str, launch: Launch, *arguments: Any) -> None:
        """CuPy passes an int as long long and a float as double. An absent array goes as a null pointer."""
        if launch.rows and launch.packs:
            kernel = self._kernel(name, launch.dtype, launch.pack)
            words = [0 if argument is None else argument for argument in arguments]
            kernel(launch.grid, launch.block, (*words, launch.rows, launch.packs))

    def _compiled(self, name: str, dtype: np.dtype, pack: int) -> Callable[..., None]:
        return self.xp.RawModule(code=source(), options=compiler_options(dtype, pack)).get_function(name)

    def _address(self, array: Array) -> int:
        return array.data.ptr

    def _pack(self, width: int, inputs: tuple[Array, ...]) -> int:
        """Outputs are fresh allocations, which are always aligned."""
        size = inputs[0].itemsize
        starts = [width * size, *(self._address(array) for array in inputs if array is not None)]
        return 1 if any(start % PACK_BYTES for start in starts) else PACK_BYTES // size


def matrix(shape: Shape, axis: int = -1) -> tuple[int, int]:
    return math.prod(shape[:axis]), math.prod(shape[axis:])


def indices(array: Array) -> Array:
    """As a kernel's `Index*`."""
    return array.astype(np.int64, order="C", copy=False).ravel()


def _parts(count: int, size: int) -> int:
    return -(-count // size)


def _power_of_two(least: int) -> int:
    return 1 << max(least - 1, 0).bit_length()
