"""Every built-in op as compiled Numba loops. A loop compiles when it first runs, and is cached on disk."""

import numpy as np

import optest
from optest.backends._families import install
from optest.backends._precision import ALL_NAMES

try:
    import numba
except ModuleNotFoundError as error:
    raise optest.Unsupported("Numba is not installed: pip install 'optest[numba]'") from error

from optest.backends.numba_backend._support.layout import dense as _dense

__all__ = ["backend"]


class _NumbaBackend(optest.Backend):
    def environment(self) -> dict[str, str]:
        return {"numba": numba.__version__, "numpy": np.__version__}


backend = _NumbaBackend("numba", strided=True, rejects="exact", dtypes=ALL_NAMES)
install(backend, __name__, prepare=_dense)
