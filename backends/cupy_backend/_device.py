"""Moving data to and from the GPU."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any, ClassVar

import numpy as np

import optest
from optest.backends._array_kernels import Namespace
from optest.backends._families import install
from optest.backends._precision import ALL_NAMES, as_bytes
from optest.backends._types import Array

_LEAST_CUPY = "14.2.0"  # Before it, the sign of NaN is 0.


class CupyBackend(optest.Backend):
    """The shared array kernels on CuPy. `load` imports CuPy's modules by name, when they are first used."""

    _dtypes: ClassVar[Sequence[str]] = ALL_NAMES

    def __init__(self, name: str, load: Callable[[str], Any] = import_module) -> None:
        super().__init__(name, strided=True, rejects="exact", dtypes=self._dtypes)
        self.xp = Namespace("cupy", "cupyx.scipy.special", load)
        self._install_kernels()

    def _install_kernels(self) -> None:
        install(self, "optest.backends._array_kernels", self.xp, on_gpu=True)

    def setup(self) -> None:
        try:
            cuda = self.xp.cuda
        except ImportError as error:
            raise optest.Unsupported("CuPy is not installed: pip install 'optest[cupy]'") from error
        if np.lib.NumpyVersion(self.xp.__version__) < _LEAST_CUPY:
            raise optest.Unsupported(
                f"it needs CuPy {_LEAST_CUPY} or later, and this is {self.xp.__version__}"
            )
        try:
            if not cuda.is_available():
                raise optest.Unsupported("CuPy finds no GPU")
        except RuntimeError as error:
            raise optest.Unsupported(f"CuPy finds no usable GPU: {error}") from error

    def environment(self) -> dict[str, Any]:
        runtime = self.xp.cuda.runtime
        return {
            "cupy": self.xp.__version__,
            "cuda": runtime.runtimeGetVersion(),
            "device": runtime.getDeviceProperties(runtime.getDevice())["name"].decode(),
        }

    def to_device(self, array: np.ndarray) -> Array:
        # CuPy can give bytes the name of a small type, but cannot allocate or copy one.
        return self.xp.asarray(as_bytes(array)).view(array.dtype)

    def to_host(self, tensor: Array) -> np.ndarray:
        return as_bytes(tensor).get().view(tensor.dtype)

    def view(self, base: Array, shape: Sequence[int], strides: Sequence[int], offset: int) -> Array:
        # Negative strides come from slicing, which is the route that CuPy's own views take.
        reach = [(extent - 1) * stride for extent, stride in zip(shape, strides, strict=True)]
        lowest = 0 if 0 in shape else offset + sum(step for step in reach if step < 0)
        byte_strides = [abs(stride) * base.itemsize for stride in strides]
        forwards = self.xp.lib.stride_tricks.as_strided(as_bytes(base)[lowest:], shape, byte_strides)
        return forwards[(..., *(slice(None, None, -1 if stride < 0 else 1) for stride in strides))].view(
            base.dtype
        )

    def synchronize(self) -> None:
        self.xp.cuda.runtime.deviceSynchronize()
