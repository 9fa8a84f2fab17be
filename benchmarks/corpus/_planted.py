"""Kernels that are wrong under conditions drawn at random, so that no one chose their triggers."""

import functools
import math
import random
import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .contraction import Linear
from .normalisation import LayerNorm, Softmax
from .scan import Cumsum
from .unary import Exp
from .window import Conv


class Condition(NamedTuple):
    trigger: str  # As in TRIGGERS.
    holds: Callable


def of_length(names, read, most=2000):
    def draw(rng):
        bound, width = round(math.exp(rng.uniform(1.5, math.log(most)))), rng.choice([4, 8, 16])
        words, test = rng.choice(
            [
                (f"> {bound}", lambda n: n > bound),
                (f"> {bound}", lambda n: n > bound),
                (f"is no multiple of {width}", lambda n: n % width != 0),
                (f"is a multiple of {width}", lambda n: n > 0 and n % width == 0),
            ]
        )
        return Condition("|".join(f"{name} {words}" for name in names), lambda call: test(read(call)))

    return draw


def fixed(trigger, holds):
    return lambda rng: Condition(trigger, holds)


def of_rank(rng):
    rank = rng.choice([1, 3, 4])
    if rank > 1 and rng.random() < 0.5:
        return Condition(f"rank > {rank - 1}", lambda call: call["x"].ndim >= rank)
    return Condition(f"rank is {rank}", lambda call: call["x"].ndim == rank)


def is_not_one(name):
    return fixed(f"{name} is *", lambda call: np.any(np.asarray(call[name]) != 1))


def is_large(call):
    return np.any(np.abs(call["x"][np.isfinite(call["x"])]) > 200)


def is_outer(call):
    return call["axis"] % call["x"].ndim != call["x"].ndim - 1


ONE_AXIS = re.compile(r"x.shape\[\[]axis]|elements")  # At rank 1, these are `n` too.
LARGE = fixed("the data is *large*", is_large)
VIEW = fixed("x is not contiguous|x is *stepped*", lambda call: not call["x"].flags.c_contiguous)
ROW = of_length(["[nk]", "x.shape[[]-1]"], lambda call: call["x"].shape[-1])
ALONG = of_length(["x.shape[[]axis]"], lambda call: call["x"].shape[call["axis"]])
ROWS = of_length(["lead"], lambda call: math.prod(call["x"].shape[:-1]), 200)
NO_BIAS = fixed("bias is absent", lambda call: call["bias"] is None)
OUTER = fixed("axis is not the last", is_outer)
CONDITIONS = {
    Exp: [of_length(["elements"], lambda call: call["x"].size, 20000), of_rank, VIEW, LARGE],
    Softmax: [ALONG, OUTER, of_rank, VIEW, LARGE],
    Cumsum: [ALONG, OUTER, of_rank, VIEW, LARGE],
    LayerNorm: [ROW, ROWS, of_rank, VIEW, LARGE, NO_BIAS, fixed("eps is *", lambda call: call["eps"] > 0.01)],
    Linear: [ROW, of_length(["n"], lambda call: len(call["weight"]), 200), of_rank, VIEW, NO_BIAS],
    Conv: [
        *map(is_not_one, ["stride", "dilation", "groups"]),
        fixed("padding is *", lambda call: call["padding"] not in (0, (0, 0), "valid")),
        NO_BIAS,
        VIEW,
    ],
}


def planted(index, count):
    """A kernel with so many faults, each of one or two conditions, and each alone with its trigger."""
    rng = random.Random(f"{index} of {count}")
    twin = rng.choice(list(CONDITIONS))
    draws = rng.sample(CONDITIONS[twin], 4)
    faults = [[draw(rng) for draw in draws[at : at + rng.choice([1, 2, 2])]] for at in (0, 2)[:count]]
    triggers = ["; ".join(condition.trigger for condition in fault) for fault in faults]
    triggers = [ONE_AXIS.sub("[nex]*", one) if "rank is 1" in one else one for one in triggers]
    alone = {
        trigger: _kernel(twin, [fault], f"Alone{at}")
        for at, (trigger, fault) in enumerate(zip(triggers, faults, strict=True))
    }
    return _kernel(twin, faults, f"{twin.__name__}{index}"), [
        (kernel, trigger) for trigger, kernel in alone.items()
    ]


def _kernel(twin, faults, name):
    names = twin.forward.__code__.co_varnames[1:]

    @functools.wraps(twin.forward)
    def forward(self, *inputs, **attrs):
        out, call = twin.forward(self, *inputs, **attrs), dict(zip(names, inputs, strict=False)) | attrs
        has_work = out.size and call["x"].size and call["x"].ndim
        if has_work and any(all(condition.holds(call) for condition in fault) for fault in faults):
            return np.where(np.isfinite(out), 3 * out + 1, out)
        return out

    return type(name, (twin,), {"forward": forward})
