"""A twin is a subclass of Kernel. A fault is a subclass of its twin that gets one step wrong."""

from typing import NamedTuple

import optest

# Stands in for 2^31, so that the huge check takes megabytes. No other case of standard effort is this large.
OFFSET_LIMIT = 2**21
BIG_BYTES = 2**23  # Likewise for the big check.

CLASSES = {
    "strides": "strides ignored",
    "channels_last": "channels-last kernel",
    "tail": "vector body and tail disagree",
    "threshold": "another kernel above some size",
    "offsets": "32-bit offsets",
    "narrow": "narrow accumulator, count or index",
    "cancellation": "cancellation",
    "overflow": "overflow inside, or a hidden clamp",
    "nan": "NaN dropped",
    "infinity": "infinity, wrong identity",
    "special_point": "gradient wrong at a special point",
    "duplicates": "duplicate indices",
    "options": "options interact",
    "window": "window geometry",
    "integers": "integer rules",
    "rounding": "per-dtype path, rounding",
    "empty": "zero-size shortcut",
    "output": "output read, unwritten or overrun",
    "aliasing": "input overwritten or aliased",
    "random": "random fills",
    "state": "races, stale state",
    "compiled": "compiled mode only",
    "half": "slightly wrong, in a half type alone",
    "aligned": "fast path for whole tiles",
    "equal": "equal extents confused",
    "absent": "special data, with an optional input absent",
    "later_input": "special values in a later input",
    "permuted": "other permutations and slices",
    "stand_in": "a view, in a library with no negative strides",
    "frozen": "some gradients only, on special data",
    "binades": "top and bottom binades",
    "big": "large in every extent",
    "lists": "32-bit offsets over a list",
    "missing_term": "a tangent that lacks a term",
    "cut_off": "a saved value cut from the graph",
    "conjugate": "forgotten conjugate",
    "cut": "wrong side of a branch cut",
    "double_rounding": "double rounding in a narrow cast",
    "saturation": "wrong saturation",
}
HALVES = ("float16", "bfloat16")


class Kernel:
    """Its `forward`, and any `gradient`, `tangent` and `grad2`, are the kernels of `op`."""

    op = ""
    strided = True
    out = False
    options = {}
    further_dtypes = ()  # Optional ones that it takes or returns, beside that of the case.
    library = optest.Backend

    @classmethod
    def backend(cls, *dtypes):
        """A new one, with none of the state that earlier calls left. With no dtypes, it has all."""
        named = [*dtypes, *cls.further_dtypes] if dtypes else None
        kernel = cls()
        backend = cls.library(cls.__name__, strided=cls.strided, out=cls.out, dtypes=named, **cls.options)
        backend.op(cls.op)(kernel.forward)
        for name, register in (
            ("gradient", backend.grad),
            ("tangent", backend.tangent),
            ("grad2", backend.grad2),
        ):
            if hasattr(kernel, name):
                register(cls.op)(getattr(kernel, name))
        return backend


class Fault(NamedTuple):
    kernel: type[Kernel]
    fault_class: str
    dtype: str
    check: str

    @property
    def name(self):
        return self.kernel.__name__

    @property
    def twin(self):
        return self.kernel.__base__


FAULTS = []
MODELS = []  # Each with a dtype in which it is sound.


def model(*dtypes):
    """Enter a kernel that rounds as production kernels do."""

    def enter(kernel):
        MODELS.extend((kernel, dtype) for dtype in dtypes)
        return kernel

    return enter


def fault(fault_class, dtype="float32", check="output", among=FAULTS):
    """Enter a kernel in the corpus, with a dtype and a check in which it is wrong."""

    def enter(kernel):
        among.append(Fault(kernel, CLASSES[fault_class], dtype, check))
        return kernel

    return enter
