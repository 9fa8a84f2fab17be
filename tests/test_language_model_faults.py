"""The fused ops of language models: kernels in the styles of real ones pass, and their reported faults fail.

Each maker returns a forward kernel, and perhaps a gradient, which is correct unless it is given a fault.
"""

from itertools import pairwise

import numpy as np
import pytest
from planting import assert_passes, backend_of, first_failure

import optest

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

SYMPTOMS = ("values", "property", "biased")  # And no exception, which would be a slip in this file.


def wide(array):
    return array.astype(np.promote_types(array.dtype, np.float32))


def softmax(x):
    powers = np.exp(x - x.max(1, keepdims=True))
    return powers / powers.sum(1, keepdims=True)


def silu(x):
    return x / (1 + np.exp(-x))


def fused_add_rms_norm(style):
    def forward(x, residual, weight, *, eps):
        total = wide(x) + wide(residual)
        stream = total.astype(x.dtype)
        if style == "truncates the stream":
            stream = (total.view(np.uint32) & 0xFFFF0000).view(np.float32).astype(x.dtype)
        read = wide(stream) if style == "norms the rounded sum" else total
        squares = wide(stream * stream) if style == "squares in half" else read * read
        unit = read / np.sqrt(squares.sum(-1, keepdims=True) / max(x.shape[-1], 1) + eps)
        return unit.astype(x.dtype) * weight, stream

    return [forward]


def addmm(style):
    def forward(x, mat1, mat2, *, beta, alpha):
        out = np.zeros((len(mat1), mat2.shape[1]), wide(x).dtype)
        if (beta or style == "reads x at beta 0") and (len(mat2) or style != "returns early at k = 0"):
            out += beta * wide(x)
        return (out + (alpha * wide(mat1)) @ wide(mat2)).astype(x.dtype)

    return [forward]


def linear_cross_entropy(style):
    """A running logsumexp over chunks of classes, on logits that are stored in the dtype."""

    def chunked(x, weight, bias, softcap):
        logits = wide((wide(x) @ wide(weight).T + (0 if bias is None else wide(bias))).astype(x.dtype))
        logits = logits if softcap is None else softcap * np.tanh(logits / softcap)
        top, total = np.full(len(x), -np.inf, logits.dtype), 0
        for start in range(0, len(weight), 4096):
            chunk = logits[:, start : start + 4096]
            old, top = top, np.maximum(top, chunk.max(1))
            shift = top if style == "subtracts -inf" else np.where(top == -np.inf, 0, top)
            total = total * (1 if style == "never rescales" else np.exp(old - shift))
            total = total + np.exp(chunk - shift[:, None]).sum(1)
        return logits, top + np.log(total)

    def divisor(is_kept, reduction):
        count = len(is_kept) if style == "counts ignored tokens" else int(is_kept.sum())
        return max(count, 1) if reduction == "mean" else 1

    def forward(x, weight, target, bias, *, ignore_index, label_smoothing, softcap, reduction):
        (logits, lse), is_kept = chunked(x, weight, bias, softcap), target != ignore_index
        losses = lse - (1 - label_smoothing) * logits[np.arange(len(x)), target * is_kept]
        losses = np.where(is_kept, losses - (label_smoothing and label_smoothing * logits.mean(1)), 0)
        return np.asarray(
            losses if reduction == "none" else losses.sum() / divisor(is_kept, reduction), x.dtype
        )

    def gradient(dout, x, weight, target, bias, *, ignore_index, label_smoothing, softcap, reduction):
        (logits, lse), is_kept = chunked(x, weight, bias, softcap), target != ignore_index
        g = np.exp(logits - lse[:, None]) - label_smoothing / len(weight)
        g[np.arange(len(x)), target * is_kept] -= 1 - label_smoothing
        if softcap and style != "forgets the softcap's slope":
            g *= 1 - (logits / softcap) ** 2
        dout = dout.ravel()[:1] if style == "takes the first cotangent for all" else dout
        g = wide((g * (is_kept * wide(dout) / divisor(is_kept, reduction))[:, None]).astype(x.dtype))
        gradients = {"x": g @ wide(weight), "weight": g.T @ wide(x), "bias": g.sum(0)}
        return {name: own.astype(x.dtype) for name, own in gradients.items()}

    return [forward, gradient]


def top_p_filter(style):
    def forward(logits, *, p):
        chances = softmax(wide(logits))
        if style == "sorts rounded probabilities":
            chances = wide(chances.astype(logits.dtype))
        order = np.argsort(-chances, 1)
        ranked = np.take_along_axis(chances, order, 1)
        totals = ranked.astype(logits.dtype).cumsum(1) if style == "adds in half" else ranked.cumsum(1)
        stays = (totals if style == "drops the token that crosses p" else totals - ranked) < p
        if style in ("adds up the tail", "may keep nothing"):
            stays = ranked[:, ::-1].cumsum(1)[:, ::-1].astype(logits.dtype) > np.array(1 - p, logits.dtype)
        if style == "keeps one more":
            stays = np.roll(stays, 1, 1)
        stays[:, 0] |= style != "may keep nothing"
        if style == "looks at 1,024 candidates":
            stays[:, 1024:] = False
        is_kept = np.take_along_axis(stays, np.argsort(order, 1), 1)
        if style == "sorts rounded probabilities":  # By a threshold, which keeps every tie.
            is_kept = chances >= np.where(is_kept, chances, 1).min(1, keepdims=True)
        return np.where(is_kept, logits, -np.inf).astype(logits.dtype)

    return [forward]


def moe_route(style):
    """k rounds of argmax, each of which marks its winner."""

    def forward(logits, *, k, renormalize):
        chances, rows = softmax(wide(logits)), np.arange(len(logits))
        scores = np.nan_to_num(wide(chances.astype(np.float16 if style == "ranks in half" else logits.dtype)))
        scores, mark = (wide(logits), -np.inf) if style == "marks logits" else (scores, -1)
        experts = np.zeros((len(logits), k), np.int64)
        for place in range(k):  # The last of a tie wins.
            experts[:, place] = scores.shape[1] - 1 - scores[:, ::-1].argmax(1)
            scores[rows, experts[:, place]] = 0 if style == "marks with 0" else mark
        weights = np.take_along_axis(chances, experts, 1)
        if renormalize or style == "takes the softmax of the chosen":
            weights /= weights.sum(1, keepdims=True)
        return weights.astype(logits.dtype), experts % 256 if style == "names experts by a byte" else experts

    return [forward]


def grouped_matmul(style):
    def groups(x):
        bounds = [slice(*pair) for pair in pairwise(np.cumsum([0, *x.lengths]))]
        return enumerate([one for one in bounds if one.start < one.stop or style != "skips empty groups"])

    def forward(x, weight):
        out = np.zeros((len(x.data), weight.shape[2]), weight.dtype)
        for group, rows in groups(x):
            out[rows] = wide(x.data[rows]) @ wide(weight[group])
        return optest.Ragged(out, x.lengths)

    def gradient(dout, x, weight):
        dweight = np.zeros_like(weight)
        for group, rows in groups(x):
            is_stale = style == "leaves an empty group's gradient" and rows.start == rows.stop
            dweight[group] = dweight[group - 1] if is_stale else wide(x.data[rows]).T @ wide(dout.data[rows])
        return {"x": forward(dout, weight.mT), "weight": dweight}

    return [forward, gradient]


def causal_conv1d(style):
    def forward(x, weight, bias, *, activation):
        out, length = np.zeros(x.shape, wide(x).dtype), x.shape[2]
        taps = weight[:, :length] if style == "cuts the wrong end of a long weight" else weight
        for lag in range(min(taps.shape[1], length)):
            earlier = np.roll(wide(x), lag, 2)
            earlier[..., np.arange(length) % (128 if style == "has no halo" else length) < lag] = 0
            out += earlier * wide(taps[:, -1 - lag, None])
        out = wide((out + (0 if bias is None else wide(bias)[:, None])).astype(x.dtype))
        return (silu(out) if activation else out).astype(x.dtype)

    return [forward]


def selective_scan(style):
    def step_by_step(exponents, inflows, dtype):
        states, state = np.empty_like(inflows), 0
        for t, decay in enumerate(np.exp(exponents)):
            state = decay * state * (style != "drops the state between chunks" or t != 2048) + inflows[t]
            states[t] = state = wide(state.astype(dtype)) if style == "keeps the state in half" else state
        return states

    def by_chunks(exponents, inflows, dtype):
        states, state = np.empty_like(inflows), 0
        for start in range(0, len(inflows), 64):
            chunk = slice(start, start + 64)
            sums = exponents[chunk].cumsum(0)
            if style == "divides by the decay":
                own = np.exp(sums) * (inflows[chunk] * np.exp(-sums)).cumsum(0)
            else:
                is_earlier = np.tri(len(sums), dtype=bool)[..., None, None, None]
                own = (np.exp(np.where(is_earlier, sums[:, None] - sums, -np.inf)) * inflows[chunk]).sum(1)
            states[chunk] = own + np.exp(sums) * state
            state = states[chunk][-1]
        return states

    def forward(u, delta, A, B, C, D, z, delta_bias, *, delta_softplus):
        steps = wide(delta) + (0 if delta_bias is None else wide(delta_bias)[:, None])
        if delta_softplus:
            steps = np.where(
                (steps > 20) & (style != "has a plain softplus"), steps, np.log(1 + np.exp(steps))
            )
        steps, signal, B, C = (np.moveaxis(wide(one), 2, 0) for one in (steps, u, B, C))
        scan = by_chunks if style in ("works on chunks", "divides by the decay") else step_by_step
        states = scan(steps[..., None] * wide(A), (steps * signal)[..., None] * B[:, :, None], u.dtype)
        y = np.moveaxis((states * C[:, :, None]).sum(3), 0, 2) + (
            0 if D is None else wide(D)[:, None] * wide(u)
        )
        return (y if z is None else y * silu(wide(z))).astype(u.dtype)

    return [forward]


SOUND = [
    (fused_add_rms_norm, "norms the wide sum"),
    (fused_add_rms_norm, "norms the rounded sum"),
    (addmm, "scales first"),
    (linear_cross_entropy, "runs over chunks"),
    (top_p_filter, "adds up the head"),
    (top_p_filter, "adds up the tail"),
    (top_p_filter, "sorts rounded probabilities"),
    (moe_route, "marks with -1"),
    (grouped_matmul, "loops"),
    (causal_conv1d, "rounds before silu"),
    (selective_scan, "goes step by step"),
    (selective_scan, "works on chunks"),
]
FAULTY = [
    (fused_add_rms_norm, "truncates the stream", "bfloat16"),
    (fused_add_rms_norm, "squares in half", "float16"),
    (addmm, "reads x at beta 0", "float32"),
    (addmm, "returns early at k = 0", "float32"),
    (linear_cross_entropy, "subtracts -inf", "float32"),
    (linear_cross_entropy, "never rescales", "float32"),
    (linear_cross_entropy, "counts ignored tokens", "bfloat16"),
    (linear_cross_entropy, "forgets the softcap's slope", "bfloat16"),
    (linear_cross_entropy, "takes the first cotangent for all", "bfloat16"),
    (top_p_filter, "drops the token that crosses p", "bfloat16"),
    (top_p_filter, "keeps one more", "bfloat16"),
    (top_p_filter, "may keep nothing", "float32"),
    (top_p_filter, "adds in half", "bfloat16"),
    (top_p_filter, "looks at 1,024 candidates", "bfloat16"),
    (moe_route, "marks with 0", "float32"),
    (moe_route, "marks logits", "float32"),
    (moe_route, "ranks in half", "float32"),
    (moe_route, "takes the softmax of the chosen", "bfloat16"),
    (moe_route, "names experts by a byte", "bfloat16"),
    (grouped_matmul, "skips empty groups", "bfloat16"),
    (grouped_matmul, "leaves an empty group's gradient", "bfloat16"),
    (causal_conv1d, "cuts the wrong end of a long weight", "bfloat16"),
    (causal_conv1d, "has no halo", "bfloat16"),
    (selective_scan, "drops the state between chunks", "bfloat16"),
    (selective_scan, "keeps the state in half", "bfloat16"),
    (selective_scan, "divides by the decay", "float32"),
    (selective_scan, "has a plain softplus", "float32"),
]


@pytest.mark.parametrize(("maker", "style"), SOUND)
def test_a_sound_kernel_passes(maker, style):
    op = maker.__name__
    assert_passes(backend_of(op, *maker(style)), op, ("bfloat16", "float32"), effort="quick")


@pytest.mark.parametrize(("maker", "fault", "dtype"), FAULTY)
def test_a_fault_fails_on_its_answers_even_at_quick_effort(maker, fault, dtype):
    op = maker.__name__
    assert first_failure(backend_of(op, *maker(fault)), op, dtype, effort="quick").symptom in SYMPTOMS
