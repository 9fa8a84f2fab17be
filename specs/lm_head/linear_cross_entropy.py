from typing import Any

import numpy as np
from numpy.random import Generator

from optest import AnyOf
from optest.specs.contraction.products import linear
from optest.specs.loss.cross_entropy import cross_entropy, some_ignored

Inputs = dict[str, Any]

_LARGEST_PRODUCT = 2.0**10  # Past where exp overflows in any dtype, and well within float16.


def linear_cross_entropy(
    x: np.ndarray,
    weight: np.ndarray,
    target: np.ndarray,
    bias: np.ndarray | None,
    *,
    ignore_index: int,
    label_smoothing: float,
    softcap: float | None,
    reduction: str,
) -> Any:
    logits = linear(x, weight, bias)
    if softcap is not None:
        logits = softcap * np.tanh(logits / softcap)
    loss = cross_entropy(
        logits, target, None, ignore_index=ignore_index, label_smoothing=label_smoothing, reduction=reduction
    )
    return AnyOf(np.nan, 0.0) if reduction == "mean" and (target == ignore_index).all() else loss


def training_batch(rng: Generator, inputs: Inputs, attrs: Inputs) -> Inputs:
    """Some targets are ignored, and x and weight shrink by a power of two if their product is too large."""
    factors = {name: inputs[name] for name in ("x", "weight")}
    x, weight = (np.nan_to_num(factor, posinf=0, neginf=0) for factor in factors.values())
    excess = np.abs(x @ weight.T).max(initial=0) / _LARGEST_PRODUCT
    made = some_ignored(rng, inputs, attrs)
    if excess > 1:
        made |= {name: factor / 2 ** np.ceil(np.log2(excess) / 2) for name, factor in factors.items()}
    return made


def ignored_prompt(rng: Generator, inputs: Inputs, attrs: Inputs) -> Inputs:
    made = {"target": inputs["target"]} | training_batch(rng, inputs, attrs)
    made["target"][: len(inputs["target"]) // 2] = attrs["ignore_index"]
    return made


def leading_classes_ruled_out(rng: Generator, inputs: Inputs, attrs: Inputs) -> Inputs:
    """A running logsumexp then meets whole chunks of -inf."""
    bias, target = inputs["bias"], inputs["target"]
    hidden = len(bias) * 3 // 4
    bias[:hidden] = -np.inf
    return {"bias": bias, "target": hidden + target % (len(bias) - hidden)}
