from optest.backends._arguments.training import AdamStep
from optest.backends._array_kernels import Namespace
from optest.backends._families import Family
from optest.backends._precision import widen
from optest.backends._types import Array, Gradients

kernels = Family()


@kernels.op("dropout")
def dropout(xp: Namespace, x: Array, *, p: float, gain: float, seed: int) -> tuple[Array, Array]:
    mask = (xp.random.default_rng(seed).random(x.size) >= p).reshape(x.shape)
    return xp.where(mask, x * gain, 0), mask


@kernels.grad("dropout")
def dropout_grad(
    xp: Namespace, dout: Array, x: Array, *, gain: float, outputs: tuple[Array, Array]
) -> Gradients:
    return {"x": xp.where(outputs[1], dout * gain, 0)}


@kernels.op("adamw_", raw=True)
def adamw(
    xp: Namespace, param: Array, grad: Array, m: Array, v: Array, *, adam: AdamStep
) -> tuple[Array, ...]:
    g = widen(grad)
    new_m = adam.beta1 * widen(m) + (1 - adam.beta1) * g
    new_v = adam.beta2 * widen(v) + (1 - adam.beta2) * g * g
    step = adam.rate * new_m / (xp.sqrt(new_v) / adam.root_correction + adam.eps)
    for tensor, values in ((param, adam.decay * widen(param) - step), (m, new_m), (v, new_v)):
        tensor[...] = values.astype(tensor.dtype, copy=False)
    return param, m, v
