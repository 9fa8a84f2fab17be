"""The CuPy backend without a GPU: `optest run --backend tests/cupy_standin.py`.

Its kernels run on a strict wrapper around NumPy. The wrapper has only the names, signatures and dtypes of
the installed CuPy, refuses to mix host and device memory, and copies the places where CuPy's arithmetic is
known to be coarser than NumPy's. A pass here shows that the kernels should run on a GPU, not that they have.
"""

import inspect
import re
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import MethodType, ModuleType

import ml_dtypes
import numpy as np

import optest
from optest.backends._precision import SMALL
from optest.backends._trees import leaves
from optest.backends.cupy_backend._device import CupyBackend

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
HOST_MODULES = {"cupy": "numpy", "cupyx.scipy.special": "scipy.special"}
UPLOADS = {"asarray", "array"}
DOWNLOADS = {"asnumpy", "get", "tolist", "tobytes", "tofile", "dump", "dumps"}
ATOMIC_DTYPES = {"add": "eilfdIL", "maximum": "ilfdIL", "minimum": "ilfdIL", "subtract": "iI"}
UFUNC_METHODS = {"at": ATOMIC_DTYPES, "accumulate": {"add", "multiply"}, "reduce": {"add", "multiply"}}
# These go to libraries, or to CUDA source, where bfloat16 is partial. Kernels widen it first.
NO_BFLOAT16 = {"matmul", "dot", "tensordot", "qr", "sort", "argsort", "unique", "cumsum", "cumprod"}
NO_BFLOAT16 |= {"sum", "prod", "mean", "max", "min", "argmax", "argmin"}
# CuPy compiles with -ftz=true. These and the ufuncs compute, so they take a subnormal float32 for 0.
COMPUTING = {"sum", "prod", "mean", "max", "min", "argmax", "argmin", "cumsum", "cumprod", "clip", "at"}
COMPUTING |= {"any", "all", "flatnonzero", "nonzero", "searchsorted"}


class Refused(Exception):
    """CuPy would not do this. It is no TypeError or ValueError, which an error case could take for a pass."""


class DeviceArray:
    __array_ufunc__ = None
    __hash__ = None

    def __init__(self, host):
        self._host = np.asarray(host)

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        if name in ("data", "flags", "base", "flat"):
            raise Refused(f"ndarray.{name} differs in CuPy")
        real_attribute(import_module("cupy").ndarray, name)
        host = getattr(self._host, name)
        return self._method(name) if callable(host) else to_device(host)

    def _method(self, name):
        real = getattr(import_module("cupy").ndarray, name)
        return lambda *args, **kwargs: call(name, real, getattr(np.ndarray, name), (self, *args), kwargs)

    def __array__(self, *args, **kwargs):
        raise Refused("an implicit copy to the host")

    def __iter__(self):
        raise Refused("a loop on the host over a device array")

    def __getitem__(self, index):
        return self._method("__getitem__")(index)

    def __setitem__(self, index, value):
        self._method("__setitem__")(index, value)

    def __len__(self):
        return len(self._host)

    # One number may come back, to choose a branch.
    def __bool__(self):
        return bool(self._host)

    def __int__(self):
        return int(self._host)

    def __float__(self):
        return float(self._host)


def define_operators():
    def ufunc(name):
        return getattr(load("cupy"), name)

    arithmetic = {
        **{"add": "add", "sub": "subtract", "mul": "multiply", "truediv": "divide", "pow": "power"},
        **{"floordiv": "floor_divide", "mod": "remainder", "matmul": "matmul", "and": "bitwise_and"},
        **{"or": "bitwise_or", "xor": "bitwise_xor", "lshift": "left_shift", "rshift": "right_shift"},
    }
    others = {"lt": "less", "le": "less_equal", "gt": "greater", "ge": "greater_equal", "eq": "equal"}
    others |= {"ne": "not_equal", "neg": "negative", "abs": "absolute", "invert": "invert"}
    for symbol, name in (arithmetic | others).items():
        setattr(DeviceArray, f"__{symbol}__", lambda *operands, name=name: ufunc(name)(*operands))
    for symbol, name in arithmetic.items():
        setattr(DeviceArray, f"__r{symbol}__", lambda a, b, name=name: ufunc(name)(b, a))
        setattr(DeviceArray, f"__i{symbol}__", lambda a, b, name=name: ufunc(name)(a, b, out=a))


class Twin:
    """A module, function or random generator of CuPy's, whose work its NumPy twin does."""

    def __init__(self, name, real, host):
        self._name, self._real, self._host = name, real, host

    def __getattr__(self, name):
        real, host = real_attribute(self._real, name), getattr(self._host, name)
        if name in UFUNC_METHODS and self._name not in UFUNC_METHODS[name]:
            raise Refused(f"CuPy has no {self._name}.{name}")
        if name == "at":
            host = atomic(self._name)
        is_twin = isinstance(real, ModuleType) or (callable(real) and not isinstance(real, type))
        setattr(self, name, Twin(name, real, COARSER.get(name, host)) if is_twin else real)
        return getattr(self, name)

    def __call__(self, *args, **kwargs):
        return call(self._name, self._real, self._host, args, kwargs)


@cache
def load(name):
    return Twin(name, import_module(name), import_module(HOST_MODULES[name]))


def real_attribute(owner, name):
    if name in DOWNLOADS:
        raise Refused(f"{name} copies to the host")
    if not hasattr(owner, name):
        raise Refused(f"CuPy has no {name}")
    return getattr(owner, name)


def call(name, real, host, args, kwargs):
    try:
        signature(real).bind(*args, **kwargs)
    except TypeError as error:
        raise Refused(f"CuPy's {name}: {error}") from None
    if name in UPLOADS and not isinstance(args[0], DeviceArray):
        check_small(name, [uploaded := np.array(*args, **kwargs)])
        return DeviceArray(uploaded)
    arrays, keywords = unwrapped(args), {key: unwrapped(value) for key, value in kwargs.items()}
    check_operands(name, real, arrays)
    try:
        result = arithmetic_of(name, real, host)(*arrays, **keywords)
    except IndexError as error:
        if any(isinstance(part, np.ndarray) for index in arrays[1:] for part in leaves(index)):
            raise Refused(f"CuPy wraps an array of indices around, and does not say: {error}") from None
        raise
    check_small(name, [*arrays, result])
    if isinstance(result, np.random.Generator):
        return Twin("Generator", BoundMethods(import_module("cupy").random.Generator), result)
    return kwargs.get("out", to_device(result))


def arithmetic_of(name, real, host):
    if name == "astype":
        return astype
    if not (hasattr(real, "types") or name in COMPUTING):
        return host

    def flushing(*operands, **options):
        target = operands[:1] if name == "at" else ()
        result = host(*target, *map(flushed, operands[len(target) :]), **options)
        for written in (*target, *([options["out"]] if "out" in options else ())):
            written[...] = flushed(written)
        return flushed(result)

    return flushing


def flushed(value):
    if isinstance(value, np.ndarray | np.generic) and value.dtype == np.complex64:
        return np.stack([flushed(value.real), flushed(value.imag)], -1).view(np.complex64)[..., 0]
    if not isinstance(value, np.ndarray | np.generic) or value.dtype != np.float32:
        return value
    is_subnormal = (np.abs(value) < np.finfo(np.float32).smallest_normal) & (value != 0)
    return np.where(is_subnormal, np.copysign(np.float32(0), value), value) if is_subnormal.any() else value


class BoundMethods:
    """Stands for an instance of a class that cannot be made without a GPU."""

    def __init__(self, kind):
        self._kind = kind

    def __getattr__(self, name):
        return MethodType(getattr(self._kind, name), self._kind)


@cache
def signature(function):
    try:
        return inspect.signature(function)
    except ValueError:
        pass
    if hasattr(function, "nin"):
        parameters = ", ".join("abc"[: function.nin]) + ", /, out=0, *, casting=0, dtype=0"
    else:  # A compiled method's docstring starts with its signature, C types and all.
        parameters = re.search(r"\((.*)\)", function.__doc__.partition("\n")[0])[1]
        parameters = re.sub(r"\w+ (?=\w)", "", re.sub(r"=(\([^)]*\)|[^,]*)", "=0", parameters))
        if inspect.isbuiltin(function):
            parameters = parameters.removeprefix("self, ")
    return inspect.signature(eval(f"lambda {parameters}: 0"))


def check_operands(name, real, operands):
    dtypes = [operand.dtype for operand in operands if isinstance(operand, np.ndarray)]
    is_ufunc = hasattr(real, "types")
    if is_ufunc and any(isinstance(operand, list | tuple) for operand in operands):
        raise Refused(f"a host sequence passed to {name}")
    lacks_bfloat16 = name in NO_BFLOAT16 or (is_ufunc and "E" not in "".join(real.types))
    if lacks_bfloat16 and BFLOAT16 in dtypes:
        raise Refused(f"{name} of bfloat16")
    if is_ufunc and "F" not in "".join(real.types) and any(dtype.kind == "c" for dtype in dtypes):
        raise Refused(f"{name} of complex numbers")
    if is_ufunc and "e->d" in real.types and np.float16 in dtypes:
        raise Refused(f"{name} turns float16 into float64")
    if name == "sort" and inspect.ismethoddescriptor(real) and not operands[0].flags.c_contiguous:
        raise Refused("sorting a non-contiguous array in place")
    if name in ("sort", "argsort") and operands[0].ndim == 0:
        raise Refused("sorting rank 0")


def check_small(name, values):
    """CuPy can give bytes the name of an 8- or 4-bit type, but cannot allocate, copy or compute one."""
    if not any(isinstance(value, np.ndarray | np.generic) and value.dtype in SMALL for value in values):
        return
    is_a_slice = name == "__getitem__" and not any(isinstance(part, np.ndarray) for part in leaves(values[1]))
    if not (is_a_slice or name == "view"):
        raise Refused(f"{name} of an 8- or 4-bit type")


def unwrapped(value):
    if isinstance(value, DeviceArray):
        return value._host
    if isinstance(value, np.ndarray):
        raise Refused("a host array passed to the device")
    return type(value)(map(unwrapped, value)) if type(value) in (list, tuple) else value


def to_device(value):
    if isinstance(value, np.ndarray | np.generic):
        return DeviceArray(value)
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(to_device, value))
    return value


def atomic(name):
    def at(array, places, values):
        if array.dtype.char not in ATOMIC_DTYPES[name]:
            raise Refused(f"{name}.at of {array.dtype}")
        if name not in ("maximum", "minimum") or array.dtype.kind != "f":
            return getattr(np, name).at(array, places, values)
        # They call fmaxf and fminf, which drop NaN, on float64 too.
        {"maximum": np.fmax, "minimum": np.fmin}[name].at(array, places, values)
        array[places] = flushed(array[places].astype(np.float32))

    return at


def astype(array, dtype, **options):
    """CuPy reaches bfloat16 by way of float32, which rounds twice. To or from float64, float32 is flushed."""
    if dtype == BFLOAT16 != array.dtype:
        array = astype(array, np.float32)
    if dtype in (np.float64, bool) and array.dtype != dtype:
        array = flushed(array.astype(np.float32) if array.dtype == BFLOAT16 else array)
    result = array.astype(dtype, **options)
    return flushed(result) if array.dtype == np.float64 else result


def where(condition, x, y):
    """It has no loop for bfloat16."""
    chosen = np.where(condition, x, y)
    return chosen.astype(np.float32) if chosen.dtype == BFLOAT16 else chosen


def floor_divide(x, y, **options):
    return (
        np.floor(x / y, **options) if np.result_type(x, y).kind == "f" else np.floor_divide(x, y, **options)
    )


def remainder(x, y, **options):
    return np.subtract(x, floor_divide(x, y) * y, **options)


def fmod(x, y, dtype=None):
    """Integers go through float64."""
    return np.fmod(np.float64(x), np.float64(y)).astype(dtype or np.result_type(x, y))


def if_complex(coarse, plain):
    def function(*operands, out=None):
        if not any(map(np.iscomplexobj, operands)):
            return plain(*operands, out=out)
        dtype = np.result_type(*operands)
        return np.positive(coarse(*(np.asarray(operand, dtype) for operand in operands)), out=out)

    return function


def thrust_divide(x, y):
    """It scales by a reciprocal, which leaves the range before the quotient does."""
    scale = flushed(1 / (abs(y.real) + abs(y.imag)))
    x, y = x * scale, y * scale
    return x * y.conj() * (1 / (y * y.conj()).real)


COARSER = {
    "divide": if_complex(thrust_divide, np.divide),
    "expm1": if_complex(lambda z: np.exp(z) - 1, np.expm1),
    "log1p": if_complex(lambda z: np.log(z + 1), np.log1p),
    "floor_divide": floor_divide,
    "remainder": remainder,
    "mod": remainder,
    "fmod": fmod,
    "where": where,
}
define_operators()


class StandIn(CupyBackend):
    def setup(self):
        if find_spec("cupy") is None:
            raise optest.Unsupported("the stand-in reads CuPy's signatures, and CuPy is not installed")

    def environment(self):
        return {"cupy": import_module("cupy").__version__, "device": "none: a stand-in on NumPy"}

    def to_host(self, tensor):
        return unwrapped(tensor).copy()

    def synchronize(self):
        pass


backend = StandIn("cupy-standin", load)
