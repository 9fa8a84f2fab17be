"""The fused CUDA kernels without a GPU: `optest run --backend tests/cuda_emulator/fused.py`.

g++ compiles the very source that NVRTC does, against the headers here, and the real launch code runs it on
the arrays of the CuPy stand-in. A pass shows that the kernels should run on a GPU, not that they have.
"""

import ctypes
import math
import re
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

import optest
from optest.backends._precision import working_dtype
from optest.backends.cupy_fused_backend import _launch
from optest.backends.cupy_fused_backend._backend import FusedBackend

HERE = Path(__file__).parent
sys.path.append(str(HERE.parent))

from cupy_standin import DeviceArray, Refused, StandIn, load, unwrapped  # noqa: E402

GUARD, POISON = 256, 0xFF  # Bytes on either side of an output. All ones is NaN.
# A load of a pack that is not aligned faults on a GPU, and here too. -Og compiles twice as fast as -O1.
FLAGS = ["-Og", "-shared", "-fPIC", "-fsanitize=alignment", "-fsanitize-undefined-trap-on-error"]
WORDS = {"Index": (int, ctypes.c_longlong), "double": (float, ctypes.c_double)}


def signatures(source):
    """The types of each kernel's parameters, such as `Pack*`."""
    return {
        name: [re.sub(r"const |__restrict__|\w+\s*$|\s", "", each) for each in parameters.split(",")]
        for name, parameters in re.findall(r"^KERNEL (\w+)\(([^)]*)\)", source, re.MULTILINE)
    }


@cache
def library(source, *options):
    """Each kernel gains an entry that takes its arguments as an array of 64-bit words."""
    for name, types in signatures(source).items():
        arguments = ", ".join(f"*({kind}*)(words + {position})" for position, kind in enumerate(types))
        source += f'\nextern "C" void enter_{name}(long long* words) {{ {name}({arguments}); }}'
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "library.so")
        command = ["g++", *FLAGS, *options, f"-I{HERE}", "-xc++", "-", "-o", output]
        subprocess.run(command, input=source, text=True, check=True)
        return ctypes.CDLL(str(output), ctypes.RTLD_LOCAL if options else ctypes.RTLD_GLOBAL)


@cache
def scheduler():
    launch = library('#include "scheduler.cpp"').launch
    launch.restype = ctypes.c_bool
    return launch


def word(argument, kind, dtype):
    """An argument as CuPy would pass it, if that is what the kernel takes."""
    if kind in WORDS:
        python_type, c_type = WORDS[kind]
        if type(argument) is not python_type:
            raise Refused(f"{argument!r} passed as {kind}")
        return bytes(c_type(argument))
    if type(argument) is int and argument == 0:
        return bytes(8)
    array = unwrapped(argument)
    wanted = {"Pack*": dtype, "Values*": working_dtype(dtype), "Index*": np.int64}[kind]
    if array.dtype != wanted or not array.flags.c_contiguous:
        raise Refused(f"{array.dtype} with strides {array.strides} passed as {kind}")
    return bytes(ctypes.c_void_p(array.ctypes.data))


class EmulatedGpu(_launch.Gpu):
    most_blocks = 5  # Few, so that small cases too go round the kernels' loops over the grid.

    def __init__(self, xp, source):
        super().__init__(xp)
        self.source, self.guards = source, []

    def empty(self, shape, dtype):
        memory = np.full(math.prod(shape) * dtype.itemsize + 2 * GUARD, POISON, np.uint8)
        self.guards = [*self.guards[-2:], memory[:GUARD], memory[-GUARD:]]
        return DeviceArray(memory[GUARD:-GUARD].view(dtype).reshape(shape))

    def _address(self, array):
        return unwrapped(array).ctypes.data

    def _compiled(self, name, dtype, pack):
        launch, kinds = scheduler(), signatures(self.source)[name]
        kernels = library(self.source, "-include", "builtins.h", *_launch.compiler_options(dtype, pack))

        def run(grid, block, arguments):
            if not (all(grid) and math.prod(block) % 32 == 0 and 0 < math.prod(block) <= 512):
                raise Refused(f"a launch of {grid} blocks of {block} threads")
            words = b"".join(word(*pair, dtype) for pair in zip(arguments, kinds, strict=True))
            sizes = [(ctypes.c_uint * 2)(*each) for each in (grid, block)]
            if not launch(kernels[f"enter_{name}"], words, *sizes):
                raise Refused(f"only some threads of {name} reach a barrier or a shuffle")
            if any((guard != POISON).any() for guard in self.guards):
                raise Refused(f"{name} wrote outside its output")

        return run


class Emulated(StandIn, FusedBackend):
    def __init__(self, source):
        self.source = source
        super().__init__("cupy-fused-emulated", load)

    def setup(self):
        super().setup()
        if not shutil.which("g++"):
            raise optest.Unsupported("the emulator needs g++")

    def environment(self):
        return super().environment() | {"device": "none: CUDA source compiled for the CPU"}

    def _gpu(self):
        return EmulatedGpu(self.xp, self.source)


backend = Emulated(_launch.source())
