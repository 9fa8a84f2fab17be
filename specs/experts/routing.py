from typing import Any

import numpy as np

import optest
from optest.specs.softmax import softmax

_CLEAR_LEAD = 1 / 16  # No dtype's rounding closes such a gap between two probabilities.


def moe_route(logits: np.ndarray, *, k: int, renormalize: bool) -> tuple[np.ndarray, np.ndarray]:
    """Experts are masked where rounding might tie them. The properties judge those."""
    order = np.argsort(-logits, 1)
    ranked = np.take_along_axis(softmax.shares(logits, 1), order, 1)
    weights = ranked[:, :k] / ranked[:, :k].sum(1, keepdims=True) if renormalize else ranked[:, :k]

    leads = np.pad(ranked[:, :-1] - ranked[:, 1:] > _CLEAR_LEAD, [(0, 0), (1, 1)], constant_values=True)
    is_clear = (leads[:, :-1] & leads[:, 1:])[:, :k]
    return np.ma.array(weights, mask=np.isnan(weights)), np.ma.array(order[:, :k], mask=~is_clear)


def experts_have_the_weights(outputs: Any, logits: np.ndarray, *, k: int) -> None:
    experts = outputs["experts"]
    assert _are_experts(experts, logits), "an expert is out of range"
    assert (np.diff(np.sort(experts, 1), axis=1) != 0).all(), "a token has one expert twice"
    rows = np.isfinite(logits.max(1))
    chances = softmax.shares(logits[rows], 1)
    of_chosen_experts = np.take_along_axis(chances, experts[rows], 1)
    of_best_experts = np.take_along_axis(chances, np.argsort(-logits[rows], 1)[:, :k], 1)
    optest.close(of_chosen_experts, of_best_experts)


def gradient(
    dout: np.ndarray, logits: np.ndarray, *, renormalize: bool, outputs: Any
) -> dict[str, np.ndarray] | None:
    """By way of the whole softmax, in which the experts that are not chosen cancel only to rounding."""
    experts = outputs[1]
    if experts.shape != dout.shape or experts.dtype.kind != "i" or not _are_experts(experts, logits):
        return None  # The output check reports such experts.
    chances = softmax.shares(logits, 1)
    if renormalize:
        chosen = np.take_along_axis(chances, experts, 1)
        total = chosen.sum(1, keepdims=True)
        dout = (dout - (dout * chosen).sum(1, keepdims=True) / total) / total
    dchances = np.zeros_like(chances)
    np.put_along_axis(dchances, experts, dout, 1)
    dlogits = chances * (dchances - (dchances * chances).sum(1, keepdims=True))
    return {"logits": np.ma.array(dlogits, mask=np.isnan(chances))}


def _are_experts(experts: np.ndarray, logits: np.ndarray) -> bool:
    return bool(((experts >= 0) & (experts < logits.shape[1])).all())
