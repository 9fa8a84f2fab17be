"""Gradients here are not holomorphic. Each kernel gives the conjugate one, from a conjugate cotangent."""

from optest.backends._array_kernels import Namespace
from optest.backends._families import Family
from optest.backends._precision import is_complex
from optest.backends._rules import inexact, rule
from optest.backends._types import Array, Gradients

kernels = Family()


@rule("real", "imag", "conj", "angle")
def part_rule(x: Array) -> None:
    inexact(x=x)


@kernels.op("real")
def real(xp: Namespace, x: Array) -> Array:
    return x.real.copy()


@kernels.grad("real")
def real_grad(xp: Namespace, dout: Array, x: Array) -> Gradients:
    return {"x": dout.astype(x.dtype)}


@kernels.op("imag")
def imag(xp: Namespace, x: Array) -> Array:
    return x.imag.copy()


@kernels.grad("imag")
def imag_grad(xp: Namespace, dout: Array, x: Array) -> Gradients:
    return {"x": dout * -1j if is_complex(x) else xp.zeros_like(x)}


@kernels.op("conj")
def conj(xp: Namespace, x: Array) -> Array:
    return xp.conjugate(x) if is_complex(x) else x.copy()


@kernels.grad("conj")
def conj_grad(xp: Namespace, dout: Array, x: Array) -> Gradients:
    return {"x": conj(xp, dout)}


@kernels.op("angle")
def angle(xp: Namespace, x: Array) -> Array:
    return xp.arctan2(x.imag, x.real)


@kernels.grad("angle")
def angle_grad(xp: Namespace, dout: Array, x: Array) -> Gradients:
    if not is_complex(x):
        return {"x": xp.zeros_like(x)}
    modulus = xp.where(x == 0, 1, abs(x))  # It divides twice, since its square may leave the range.
    return {"x": (x.imag / modulus + 1j * (x.real / modulus)) * (-dout / modulus)}
