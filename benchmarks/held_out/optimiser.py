"""Optimiser steps."""

import numpy as np
from corpus._entries import Kernel
from corpus._parts import stored

from ._entries import fault


class PlainAdamw(Kernel):
    op = "adamw_"

    def decay_rate(self, beta, dtype):
        return beta

    def store_moment(self, moment, values):
        moment[...] = stored(values, moment)

    def forward(self, param, grad, m, v, *, lr, beta1, beta2, eps, weight_decay, step):
        g, rate1, rate2 = grad.astype(float), self.decay_rate(beta1, m.dtype), self.decay_rate(beta2, v.dtype)
        first = rate1 * m.astype(float) + (1 - rate1) * g
        second = rate2 * v.astype(float) + (1 - rate2) * g * g
        update = first / (1 - beta1**step) / (np.sqrt(second / (1 - beta2**step)) + eps)
        param[...] = stored(param.astype(float) * (1 - lr * weight_decay) - lr * update, param)
        self.store_moment(m, first)
        self.store_moment(v, second)
        return param, m, v


@fault("strides")
class AdamwUpdatesCopiesOfStridedMoments(PlainAdamw):
    """A moment that is not contiguous is packed for the kernel, and the result is never copied back."""

    def store_moment(self, moment, values):
        if moment.flags.c_contiguous:
            super().store_moment(moment, values)


@fault("rounding", "bfloat16")
class AdamwCastsBetasToStateDtype(PlainAdamw):
    """0.999 is 1 in bfloat16, so the second moment never moves."""

    def decay_rate(self, beta, dtype):
        return float(dtype.type(beta))


class PlainSgd(Kernel):
    op = "sgd_"

    def decayed(self, grad, param, weight_decay):
        return grad.astype(float) + weight_decay * param.astype(float)

    def direction(self, g, buffer, momentum, nesterov, first_step):
        return g + momentum * buffer if nesterov else buffer

    def forward(
        self, param, grad, momentum_buffer, *, lr, momentum, dampening, weight_decay, nesterov, first_step
    ):
        g = self.decayed(grad, param, weight_decay)
        if momentum:
            buffer = g if first_step else momentum * momentum_buffer.astype(float) + (1 - dampening) * g
            momentum_buffer[...] = stored(buffer, param)
            g = self.direction(g, buffer, momentum, nesterov, first_step)
        param[...] = stored(param.astype(float) - lr * g, param)
        return param, momentum_buffer


@fault("options")
class SgdFirstStepSkipsNesterov(PlainSgd):
    """The branch that starts the buffer has no look-ahead."""

    def direction(self, g, buffer, momentum, nesterov, first_step):
        return super().direction(g, buffer, momentum, nesterov and not first_step, first_step)


@fault("aliasing", "float16")
class SgdAddsDecayIntoGrad(PlainSgd):
    """The weight decay is added in place, to the caller's gradient."""

    def decayed(self, grad, param, weight_decay):
        g = super().decayed(grad, param, weight_decay)
        if weight_decay and grad.flags.writeable:
            grad[...] = stored(g, grad)
        return g


class PlainClipGradNorm(Kernel):
    op = "clip_grad_norm_"

    def powers(self, grad, norm_type):
        return (np.abs(grad.astype(float)) ** norm_type).sum()

    def forward(self, grads, *, max_norm, norm_type):
        if norm_type == np.inf:
            norm = np.max([np.abs(grad.astype(float)).max(initial=0) for grad in grads])
        else:
            norm = np.sum([self.powers(grad, norm_type) for grad in grads]) ** (1 / norm_type)
        factor = np.minimum(max_norm / (norm + 1e-6), 1)
        for grad in grads:
            grad[...] = stored(grad.astype(float) * factor, grad)
        return stored(norm, grads[0])


@fault("overflow", "float16")
class ClipGradNormKeepsPartialSumsInHalf(PlainClipGradNorm):
    """Each array's sum of powers waits in a buffer of its dtype, so a 2-norm past 256 becomes infinite."""

    def powers(self, grad, norm_type):
        return float(stored(super().powers(grad, norm_type), grad))
