"""The stand-in, held to real CuPy: `optest run --backend tests/cupy_held.py`.

Each call that a kernel makes on the stand-in is made on CuPy too, over a mock runtime. The two must agree
on dtypes, shapes and exceptions. With `:compiling`, NVRTC also compiles every kernel that CuPy would launch.
"""

import sys
from functools import cache
from pathlib import Path
from types import MethodType

from numpy.lib.array_utils import byte_bounds

import optest
from optest.backends._precision import as_bytes

sys.path.append(str(Path(__file__).parent))

import cuda_mock
import cupy_standin
from cupy_standin import DeviceArray, Refused, StandIn, Twin, load

COUNTING = {"flatnonzero", "nonzero", "unique"}  # Their lengths come from launches, as does a mask's.
on_numpy = cupy_standin.call
name_of = cache(str)
agreed = set()  # A check makes the same calls several times.


class Disagreement(Exception):
    """The stand-in is wrong about CuPy."""


def on_both(name, real, host, args, kwargs):
    try:
        answer = on_numpy(name, real, host, args, kwargs)
    except Refused:
        raise  # It may be the stricter of the two.
    except Exception as error:
        answer = error
    operands = [*args, *kwargs.values()]
    summary = name, id(real), *kwargs, outline(operands, layout)
    if summary not in agreed and not isinstance(answer, Twin):
        is_counted = name in COUNTING or (name == "__getitem__" and has_mask(args[1]))
        form = rank if is_counted else extents
        ours, theirs = outline(answer, form), outline(on_cupy(real, args, kwargs), form)
        if ours != theirs:
            called = f"{name}{outline(operands, extents)}"
            raise Disagreement(f"{called} is {ours} on the stand-in, but {theirs} on CuPy")
        agreed.add(summary)
    if isinstance(answer, Exception):
        raise answer
    return answer


def on_cupy(real, args, kwargs):
    is_a_draw = isinstance(real, MethodType) and isinstance(real.__self__, type)
    if is_a_draw:  # The stand-in binds it to no real generator.
        real = getattr(sys.modules["cupy"].random.default_rng(0), real.__name__)
    try:
        return real(*mirrored(args), **{key: mirrored(value) for key, value in kwargs.items()})
    except Exception as error:
        return error


def mirrored(value):
    """With CuPy's arrays of the same dtypes, shapes and strides."""
    if type(value) in (list, tuple):
        return type(value)(map(mirrored, value))
    if not isinstance(value, DeviceArray):
        return value
    cupy, host = sys.modules["cupy"], value._host
    if not host.size:
        return cupy.ndarray(host.shape, as_bytes(host).dtype).view(host.dtype)
    low, high = byte_bounds(host)
    return cupy.ndarray(
        host.shape, host.dtype, cupy.cuda.alloc(high - low) + (host.ctypes.data - low), host.strides
    )


def has_mask(index):
    parts = index if isinstance(index, tuple) else (index,)
    return any(isinstance(part, DeviceArray) and part.dtype == bool for part in parts)


def outline(value, form):
    """As text, with arrays in the given form, and an exception as the built-in one that it is a kind of."""
    if isinstance(value, list | tuple):
        return f"({', '.join(outline(item, form) for item in value)})"
    if isinstance(value, DeviceArray):
        return form(value._host)
    if isinstance(value, Exception):
        return next(kind.__name__ for kind in type(value).__mro__ if kind.__module__ == "builtins")
    return form(value) if isinstance(value, sys.modules["cupy"].ndarray) else repr(value)


def rank(array):
    return f"{name_of(array.dtype)} of rank {array.ndim}"


def extents(array):
    return f"{name_of(array.dtype)}{list(array.shape)}"


def layout(array):
    return f"{extents(array)}{array.strides}"


class Held(StandIn):
    def __init__(self, name, compiles):
        super().__init__(name, load)
        self.compiles = compiles

    def setup(self):
        super().setup()
        if "cupy" in sys.modules:
            raise optest.Unsupported("it needs a process in which CuPy is yet to be imported")
        cuda_mock.install(self.compiles)
        cupy_standin.call = on_both


backend, compiling = Held("cupy-held", compiles=False), Held("cupy-compiling", compiles=True)
