"""A path goes through states, which are the labels with a blank before, between and after them."""

from typing import Any

import numpy as np
from numpy.random import Generator

from optest import AnyOf
from optest.specs.loss.reduction import reduced
from optest.specs.softmax.softmax import log_shares

Named = dict[str, Any]


def _states(targets: np.ndarray, blank: int) -> np.ndarray:
    states = np.full((len(targets), 2 * targets.shape[1] + 1), blank)
    states[:, 1::2] = targets
    return states


def _arrivals(emitted: np.ndarray, states: np.ndarray) -> np.ndarray:
    """The log-probability of coming to each state, [T + 1, N, states], before that frame's own is added."""
    place = np.arange(states.shape[1])
    steps_from = np.where(place > 0, place - 1, -1)
    skips_from = np.where((place > 1) & (states != np.roll(states, 2, 1)), place - 2, -1)
    nowhere = np.full((len(states), 1), -np.inf)
    arrivals = [np.where(place < 2, 0.0, nowhere)]
    for frame in emitted:
        at = np.concatenate([arrivals[-1] + frame, nowhere], 1)
        moved = np.logaddexp(at[:, steps_from], np.take_along_axis(at, skips_from, 1))
        arrivals.append(np.logaddexp(at[:, :-1], moved))
    return np.stack(arrivals)


def _total(arrivals: np.ndarray, input_lengths: np.ndarray, target_lengths: np.ndarray) -> np.ndarray:
    """The paths that have ended are those that one more frame could take to the last blank."""
    return arrivals[input_lengths, np.arange(len(input_lengths)), 2 * target_lengths]


def ctc_loss(
    log_probs: np.ndarray,
    targets: np.ndarray,
    input_lengths: np.ndarray,
    target_lengths: np.ndarray,
    *,
    blank: int,
    reduction: str,
    zero_infinity: bool,
) -> Any:
    states = _states(targets, blank)
    emitted = np.take_along_axis(log_probs, states[None], 2)
    losses = -_total(_arrivals(emitted, states), input_lengths, target_lengths)
    if zero_infinity:
        losses = np.where(losses == np.inf, 0, losses)
    if reduction == "mean":
        losses = losses / np.maximum(target_lengths, 1)
    return reduced(losses, reduction, len(losses))


def gradient(
    dout: np.ndarray,
    log_probs: np.ndarray,
    targets: np.ndarray,
    input_lengths: np.ndarray,
    target_lengths: np.ndarray,
    *,
    blank: int,
    reduction: str,
    zero_infinity: bool,
) -> dict[str, AnyOf]:
    states = _states(targets, blank)
    emitted = np.take_along_axis(log_probs, states[None], 2)
    frame, sample, place = np.ix_(*map(range, emitted.shape))
    # What follows a state is what comes before it, with the frames and the labels in reverse.
    frames_left, states_left = input_lengths[:, None] - 1 - frame, 2 * target_lengths[:, None] - place
    mirror = frames_left, sample, states_left
    before, after = _arrivals(emitted, states), _arrivals(emitted[mirror], states[mirror[1:]][0])
    total, mirrored_total = (_total(one, input_lengths, target_lengths)[:, None] for one in (before, after))

    shares = np.zeros_like(log_probs)
    by_state = np.exp(before[:-1] + emitted + after[mirror] - total)
    np.add.at(shares, (frame, sample, states), np.where(states_left >= 0, by_state, 0))
    # A frame's shares add up to 1. A kernel that sums them gets the ratio of two such totals.
    through_softmax = np.exp(log_probs + (mirrored_total - total)) - shares

    factor = dout / (np.maximum(target_lengths, 1) * len(targets)) if reduction == "mean" else dout
    has_path = total > -np.inf
    first, second = (
        np.where((frames_left >= 0) & has_path, factor[..., None] * one, 0)
        for one in (through_softmax, -shares)
    )
    is_open = np.broadcast_to(~has_path & (not zero_infinity), log_probs.shape)
    return {"log_probs": AnyOf(np.ma.masked_array(first, is_open), second, whole=True)}


def normalised(rng: Generator, inputs: Named, attrs: Named) -> Named:
    return {"log_probs": log_shares(inputs["log_probs"], 2)}


def alignable(rng: Generator, inputs: Named, attrs: Named) -> Named:
    """Labels that are not blank, and lengths that leave a path. The first sample is as long as can be."""
    frames, batch, classes = inputs["log_probs"].shape
    targets, blank = inputs["targets"], attrs["blank"]
    labels = np.where(targets == blank, (blank + 1) % classes, targets)
    frames_needed = np.cumsum(1 + (np.diff(labels, prepend=blank) == 0), 1)
    input_lengths = rng.integers((frames + 1) // 2, frames + 1, batch)
    input_lengths[0] = frames
    most = (frames_needed <= input_lengths[:, None]).sum(1)
    target_lengths = rng.integers(most // 2, most + 1)
    target_lengths[0] = most[0]
    return normalised(rng, inputs, attrs) | {
        "targets": np.where(np.arange(targets.shape[1]) < target_lengths[:, None], labels, targets),
        "input_lengths": input_lengths,
        "target_lengths": target_lengths,
    }
