"""Without CuPy or a GPU, the CuPy backend says so."""

import subprocess
import sys
from types import SimpleNamespace

import pytest

import optest
from optest.backends.cupy_backend._device import CupyBackend


def not_installed(name):
    raise ModuleNotFoundError(name)


def no_gpu(name):
    return SimpleNamespace(__version__="14.10.0", cuda=SimpleNamespace(is_available=lambda: False))


def too_old(name):
    return SimpleNamespace(__version__="14.0.1", cuda=SimpleNamespace(is_available=lambda: True))


@pytest.mark.parametrize(
    ("load", "reason"),
    [(not_installed, "not installed"), (no_gpu, "no GPU"), (too_old, "14.2.0 or later, and this is 14.0.1")],
)
def test_setup_gives_the_reason(load, reason):
    with pytest.raises(optest.Unsupported, match=reason):
        CupyBackend("cupy", load).setup()


def test_importing_the_backends_loads_no_heavy_library():
    program = (
        "import sys, optest.backends.cupy_backend, optest.backends.numpy_backend;"
        "print([name for name in ('cupy', 'numba', 'scipy') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
