"""Real CuPy without a GPU. Memory is the host's, and a launch does nothing, so new arrays hold zeros.

Everything that CuPy does on the host is its own: it picks a loop, checks the arguments, works out dtypes and
shapes, and writes each kernel's source. Call `install` before anything imports CuPy.
"""

import ctypes
import re
import sys
from importlib import import_module
from types import ModuleType, SimpleNamespace

libc = ctypes.CDLL(None)
libc.calloc.restype, libc.calloc.argtypes = ctypes.c_ssize_t, [ctypes.c_size_t] * 2
libc.free.restype, libc.free.argtypes = None, [ctypes.c_ssize_t]

C_TYPES = {"PyObject *": ctypes.py_object, "int": ctypes.c_int, "unsigned int": ctypes.c_uint}
C_TYPES |= {"intptr_t": ctypes.c_ssize_t, "size_t": ctypes.c_size_t}
# By cudaDeviceAttr: threads in a block, shared memory, multiprocessors, and an H100's compute capability.
ATTRIBUTES = {1: 1024, 8: 48 << 10, 16: 132, 75: 9, 76: 0}


def nothing(*_):
    pass


def always(answer):
    return lambda *_: answer


def allocate(size, *_):
    return libc.calloc(size, 1)


def copy(target, source, size, *_):
    ctypes.memmove(target, source, size)


def fill(target, byte, size, *_):
    ctypes.memset(target, byte, size)


RUNTIME = {
    **dict.fromkeys(["_ensure_context", "setDevice", "deviceSynchronize", "streamSynchronize"], nothing),
    **dict.fromkeys(["eventRecord", "eventSynchronize", "eventDestroy"], nothing),
    **dict.fromkeys(["getDevice", "eventQuery", "streamIsCapturing"], always(0)),
    **dict.fromkeys(["getDeviceCount", "eventCreateWithFlags"], always(1)),
    **dict.fromkeys(["malloc", "hostAlloc"], allocate),
    **dict.fromkeys(["free", "freeHost"], libc.free),
    **dict.fromkeys(["memcpy", "memcpyAsync"], copy),
    **dict.fromkeys(["memset", "memsetAsync"], fill),
    **dict.fromkeys(["runtimeGetVersion", "driverGetVersion"], always(13000)),
    "pointerGetMemoryType": always(0),
    "deviceGetAttribute": lambda attribute, device: ATTRIBUTES[attribute],
    "getDeviceProperties": always({"name": b"none: a mock runtime", "warpSize": 32}),
}
DRIVER = {
    **dict.fromkeys(["moduleLoadData", "moduleGetFunction"], always(1)),
    **dict.fromkeys(["moduleUnload", "launchKernel"], nothing),
    "funcGetAttribute": always(1024),
}


class Library(ModuleType):
    """cuBLAS or cuSOLVER, of which every constant is 0 and every function returns it."""

    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        if re.fullmatch(r"x\w+_bufferSize", name):  # On the device and on the host.
            return always((0, 0))
        return 0 if name.isupper() else succeed if name.endswith("getrsBatched") else always(0)


def succeed(*arguments):
    """Its status goes to the host's memory, where CuPy has left it unset."""
    ctypes.c_int.from_address(arguments[-2]).value = 0


class Solvers(ModuleType):
    """CuPy's compiled wrappers of cuSOLVER for stacks, which are linked to it. These only make the arrays."""

    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        return always(True)

    def _geqrf_orgqr_batched(self, a, mode):
        batch, m, n = a.shape
        k = m if mode == "complete" else min(m, n)
        return empty((batch, m, k), a.dtype), empty((batch, k, n), a.dtype)

    def _gesvdj_batched(self, a, is_full, *_):
        batch, m, n = a.shape
        u, v = (empty((batch, rows, rows if is_full else min(m, n)), a.dtype) for rows in (m, n))
        return u, empty((batch, min(m, n)), a.real.dtype), v

    def _gesvd_batched(self, a, dtype, is_full, *_):
        return self._gesvdj_batched(a, is_full)

    def syevj(self, a, *_):
        return empty(a.shape[:-1], a.real.dtype), empty(a.shape, a.dtype)


def empty(shape, dtype):
    return sys.modules["cupy"].empty(shape, dtype)


class FftPlan:
    """cuFFT's plan for rows, which has only to make an array of the right form."""

    gpus = work_area = None

    def __init__(self, nx, fft_type, batch, devices=None):
        self.nx, self.fft_type, self.batch = nx, fft_type, batch

    def get_output_array(self, rows):
        length = self.nx // 2 + 1 if self.fft_type in ("R2C", "D2Z") else self.nx
        dtype = {"C": "complex64", "Z": "complex128", "R": "float32", "D": "float64"}[self.fft_type[-1]]
        return empty((*rows.shape[:-1], length), dtype)

    fft = nothing


def cufft():
    """In place of CuPy's own module, which is linked to the library."""
    module = ModuleType("cupy.cuda.cufft")
    vars(module).update({f"CUFFT_{kind}": kind for kind in ("C2C", "R2C", "C2R", "Z2Z", "D2Z", "Z2D")})
    vars(module).update(CUFFT_FORWARD=-1, CUFFT_INVERSE=1, get_current_plan=nothing)
    vars(module).update(Plan1d=FftPlan, PlanNd=type("PlanNd", (), {}))
    return module


def install(compiles):
    """`compiles` says whether NVRTC is given each kernel, which takes minutes."""
    assert "cupy" not in sys.modules, "CuPy's modules are bound to the real runtime by now"
    replace("cupy_backends.cuda.api.runtime", RUNTIME)
    replace("cupy_backends.cuda.api.driver", DRIVER)
    for name in ("cublas", "cusolver"):
        libraries = import_module("cupy_backends.cuda.libs")
        sys.modules[f"{libraries.__name__}.{name}"] = vars(libraries)[name] = Library(name)
    sys.modules["cupyx._cusolver"] = Solvers("cupyx._cusolver")
    cupy = import_module("cupy")
    sys.modules["cupy.cuda.cufft"] = cupy.cuda.cufft = cufft()
    cupy.cuda.set_allocator(None)  # The pool would hand out stale counts, for which CuPy would allocate.
    cupy.cuda.thrust.sort = cupy.cuda.thrust.argsort = nothing  # They have a runtime of their own linked in.
    if not compiles:
        cupy.cuda.compiler._compile_module_with_cache = empty_module
    return cupy


def empty_module(*_, name_expressions=None, **__):
    module = sys.modules["cupy"].cuda.function.Module()
    module._set_mapping({name: name for name in name_expressions or ()})
    return module


capsules = SimpleNamespace(
    name=ctypes.pythonapi["PyCapsule_GetName"], set=ctypes.pythonapi["PyCapsule_SetPointer"]
)
capsules.name.restype, capsules.name.argtypes = ctypes.c_char_p, [ctypes.py_object]
capsules.set.argtypes = [ctypes.py_object, ctypes.c_void_p]


def replace(module_name, functions):
    """Cython modules call one another through capsules, whose names are C signatures."""
    module = import_module(module_name)
    for name, function in functions.items():
        if hasattr(module, name):
            setattr(module, name, function)
        capsule = module.__pyx_capi__[name]
        callback = as_c_function(function, capsules.name(capsule).decode())
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(callback))  # Arrays are freed until the very end.
        capsules.set(capsule, ctypes.cast(callback, ctypes.c_void_p))


def as_c_function(function, signature):
    returned, listed = re.fullmatch(r"(.*?) ?\((.*)\)", signature).groups()
    parameters = [
        C_TYPES[kind] for kind in listed.split(", ") if kind in C_TYPES
    ]  # Less Cython's own, the last.
    return ctypes.PYFUNCTYPE(C_TYPES[returned], *parameters)(function)
