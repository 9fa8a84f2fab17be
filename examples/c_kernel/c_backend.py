"""A C kernel that fills optest's buffers.

optest run --backend examples/c_kernel/c_backend.py            passes
optest run --backend examples/c_kernel/c_backend.py:overrun    writes past its output, and is caught
"""

import ctypes
import math
import subprocess
import tempfile
from pathlib import Path

import numpy as np

import optest

FLOATS = np.ctypeslib.ndpointer(np.float32, flags="C_CONTIGUOUS")


class CBackend(optest.Backend):
    def __init__(self, name, *flags):
        super().__init__(name, dtypes=["float32"], out=True)
        self.flags = flags
        self.op("glu")(self.glu)
        self.grad("glu")(self.glu_grad)

    def setup(self):
        with tempfile.TemporaryDirectory() as folder:
            source, library = Path(__file__).with_name("glu.c"), Path(folder, "glu.so")
            subprocess.run(
                ["cc", "-O2", "-shared", "-fPIC", *self.flags, source, "-o", library, "-lm"], check=True
            )
            self.library = ctypes.CDLL(library)
        self.library.glu.argtypes = [FLOATS] * 2 + [ctypes.c_int64] * 2
        self.library.glu_grad.argtypes = [FLOATS] * 3 + [ctypes.c_int64] * 2

    # Neither names `axis`, so cases that set it are reported as unsupported.
    def glu(self, x, *, out):
        self.library.glu(x, out, math.prod(out.shape[:-1]), out.shape[-1])

    def glu_grad(self, dout, x, *, out):
        self.library.glu_grad(dout, x, out["x"], math.prod(dout.shape[:-1]), dout.shape[-1])


backend = CBackend("c")
overrun = CBackend("c-overrun", "-DPLANT_OVERRUN")
