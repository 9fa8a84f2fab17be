from optest.backends._families import install
from optest.backends._precision import USUAL_NAMES
from optest.backends.cupy_backend._device import CupyBackend
from optest.backends.cupy_fused_backend._launch import Gpu


class FusedBackend(CupyBackend):
    _dtypes = USUAL_NAMES

    def _install_kernels(self) -> None:
        install(self, __package__, gpu := self._gpu(), prepare=gpu.contiguous)

    def _gpu(self) -> Gpu:
        return Gpu(self.xp)
