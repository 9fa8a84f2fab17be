"""Wrong kernels that fixed tolerances, a constant cotangent or one Kolmogorov-Smirnov test let through."""

import math

import numpy as np
import pytest
from planting import assert_passes, backend_of, first_failure
from scipy import special

import optest

sound = optest.load_backend("numpy")


def wrapping(op, spoil):
    """The NumPy kernel, with `spoil` applied to what it returns."""

    def kernel(*inputs, **attrs):
        return spoil(sound.call(op, *inputs, **attrs), *inputs, **attrs)

    return backend_of(op, kernel)


def spoiling_gradient(op, spoil):
    def gradient(dout, *inputs, **attrs):
        return spoil(lambda cotangent: sound.call_grad(op, cotangent, *inputs, **attrs), dout, **attrs)

    return backend_of(op, lambda *inputs, **attrs: sound.call(op, *inputs, **attrs), gradient)


def filling(op, draw):
    def kernel(x, *, seed, **attrs):
        x[...] = draw(np.random.default_rng(seed), x, **attrs)
        return x

    return backend_of(op, kernel)


def test_renorm_that_does_nothing():
    backend = backend_of("embedding_renorm_", lambda x, weight, **attrs: weight)
    assert first_failure(backend, "embedding_renorm_").symptom == "values"


def test_embedding_that_renorms_a_copy():
    backend = backend_of(
        "embedding", lambda x, weight, **attrs: sound.call("embedding", x, weight.copy(), **attrs)
    )
    assert first_failure(backend, "embedding").message.startswith("weight after the call")


def test_sparse_gradient_that_reaches_the_padding_row():
    def gradient(dout, x, weight, *, sparse, padding_idx):
        if not sparse:
            raise optest.Unsupported("sparse only")
        return {"weight": optest.RowSparse(x.ravel(), dout.reshape(x.size, weight.shape[1]), weight.shape)}

    backend = backend_of(
        "embedding", lambda *inputs, **attrs: sound.call("embedding", *inputs, **attrs), gradient
    )
    assert first_failure(backend, "embedding", checks=("grad",)).properties["padding_idx"] is not None


def gate_dropped(gradient, dout, axis):
    value, gate = np.split(gradient(dout)["x"], 2, axis)
    return {"x": np.concatenate([value, 0 * gate], axis)}


def rows_reversed(gradient, dout, axis):
    return gradient(dout[::-1] if dout.ndim > 1 else dout)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
@pytest.mark.parametrize("spoil", [gate_dropped, rows_reversed])
def test_wrong_glu_gradient(spoil, dtype):
    assert first_failure(spoiling_gradient("glu", spoil), "glu", dtype).check == "grad"


def test_gradient_a_tenth_of_a_percent_off():
    backend = spoiling_gradient(
        "glu", lambda gradient, dout, axis: {"x": gradient(dout)["x"] * np.float32(1.001)}
    )
    assert "1.001 times the right value" in first_failure(backend, "glu").pattern


def test_match_matrix_tensor_with_a_wrong_dw():
    def transposed(gradient, dout, dim_t):
        gradients = gradient(dout)
        return gradients | {"w": gradients["w"].transpose(2, 1, 0)}

    assert (
        first_failure(spoiling_gradient("match_matrix_tensor", transposed), "match_matrix_tensor").tensor
        == "w"
    )


def test_match_matrix_tensor_with_wrong_lengths():
    def reversed_lengths(got, *inputs, **attrs):
        return optest.Ragged(got[0].data, got[0].lengths[::-1]), got[1]

    assert (
        first_failure(wrapping("match_matrix_tensor", reversed_lengths), "match_matrix_tensor").symptom
        == "lengths"
    )


@pytest.mark.parametrize(
    ("spoil", "tensor"),
    [
        (lambda got, *_, **__: (got[0], got[1], 0 * got[2]), "mask"),
        (lambda got, *_, **__: (got[0], got[2], got[2]), "labels"),
    ],
)
def test_sampler_with_wrong_marks(spoil, tensor):
    assert first_failure(wrapping("tdm_sampler", spoil), "tdm_sampler", "int32").tensor == tensor


def sampler(choose):
    def kernel(x, travel, layer, *, neg_samples_num_list, layer_offset, seed, dtype):
        rng, rows = np.random.default_rng(seed), []
        for item, path in enumerate(travel[x.ravel()]):
            rows.append([])
            for level, (positive, count) in enumerate(zip(path, neg_samples_num_list, strict=True)):
                nodes = layer.ravel()[layer_offset[level] : layer_offset[level + 1]]
                negatives = choose(rng, nodes[nodes != positive], count, [seed, item])
                rows[-1] += [positive, *negatives] if positive else [0] * (count + 1)
        attrs = {"neg_samples_num_list": neg_samples_num_list, "layer_offset": layer_offset, "dtype": dtype}
        _, labels, mask = sound.call("tdm_sampler", x, travel, layer, **attrs)
        return np.array(rows, dtype).reshape(mask.shape), labels, mask

    return backend_of("tdm_sampler", kernel)


def replayed(rng, nodes, count, stream):
    keys = np.random.default_rng(stream).random(len(nodes))
    return nodes[np.argsort(keys)[:count]]


@pytest.mark.parametrize(
    "choose",
    [
        lambda rng, nodes, count, stream: nodes[:count],
        lambda rng, nodes, count, stream: np.sort(rng.permutation(nodes)[:count]),
        lambda rng, nodes, count, stream: rng.choice(nodes, count),
        replayed,
    ],
    ids=["no randomness", "sorted", "with replacement", "one stream for every level"],
)
def test_sampler_with_wrong_negatives(choose):
    assert first_failure(sampler(choose), "tdm_sampler", "int32").symptom != "values"


def test_plain_sampler_passes():
    backend = sampler(lambda rng, nodes, count, stream: rng.permutation(nodes)[:count])
    assert_passes(backend, "tdm_sampler", "int32", effort="quick")


def test_dirac_that_fills_the_first_slots():
    def first_slots(x, *, groups):
        count = groups * min(len(x) // groups, x.shape[1])
        x[...] = (np.arange(x.size) < count).reshape(x.shape)
        return x

    assert first_failure(backend_of("dirac_", first_slots), "dirac_").symptom == "values"


def test_fill_that_returns_a_copy():
    assert first_failure(backend_of("ones_", np.ones_like), "ones_").symptom == "not in place"


def test_fill_that_misses_a_view():
    def fill(x):
        x.reshape(-1)[:] = 1
        return x

    assert (
        first_failure(backend_of("ones_", fill, strided=True), "ones_").properties["x.layout"] != "contiguous"
    )


def whole_columns(rng, x, sparsity, std):
    return rng.normal(0, std, x.shape) * (np.arange(x.shape[1]) >= math.ceil(sparsity * x.shape[1]))


def same_rows(rng, x, sparsity, std):
    return rng.normal(0, std, x.shape) * (rng.permutation(len(x)) >= math.ceil(sparsity * len(x)))[:, None]


def identity(rng, x, gain):
    return gain * np.eye(len(x), math.prod(x.shape[1:])).reshape(x.shape)


def signs_not_fixed(rng, x, gain):
    rows, columns = len(x), math.prod(x.shape[1:])
    q = np.linalg.qr(rng.normal(size=(max(rows, columns), min(rows, columns)))).Q
    return gain * (q if rows >= columns else q.T).reshape(x.shape)


def quantiles(x, mean, std):
    return mean + std * special.ndtri((np.arange(x.size) + 0.5) / max(x.size, 1))


def swapped_fans(rng, x, mode):
    fan = optest.init.fans(x.shape)[mode == "fan_in"]
    return rng.normal(0, math.sqrt(2 / max(fan, 1)), x.shape)


@pytest.mark.parametrize(
    ("op", "draw"),
    [
        ("sparse_", whole_columns),
        ("sparse_", same_rows),
        ("orthogonal_", identity),
        ("orthogonal_", signs_not_fixed),
        ("normal_", lambda rng, x, mean, std: quantiles(x, mean, std).reshape(x.shape)),
        ("normal_", lambda rng, x, mean, std: np.sort(rng.normal(mean, std, x.size)).reshape(x.shape)),
        ("normal_", lambda rng, x, mean, std: rng.normal(mean, std, x.shape[-1:]) + np.zeros(x.shape)),
        ("normal_", lambda rng, x, mean, std: mean + std * rng.normal(size=x.shape).clip(-3, 3)),
        ("normal_", lambda rng, x, mean, std: np.random.default_rng(1).normal(mean, std, x.shape)),
        ("trunc_normal_", lambda rng, x, mean, std, a, b: rng.normal(mean, std, x.shape).clip(a, b)),
        ("uniform_", lambda rng, x, a, b: 0 * x + rng.uniform(a, b, x.shape)),
        ("uniform_", lambda rng, x, a, b: a + b * rng.random(x.shape)),
        ("kaiming_normal_", lambda rng, x, mode, **_: swapped_fans(rng, x, mode)),
    ],
)
def test_wrong_random_fill(op, draw):
    assert not first_failure(filling(op, draw), op).symptom.endswith("Error")


@pytest.mark.parametrize("dtype", ["bfloat16", "float16", "float32"])
@pytest.mark.parametrize("factor", [0.97, 1.03])
def test_standard_deviation_three_percent_off(factor, dtype):
    backend = filling("normal_", lambda rng, x, mean, std: rng.normal(mean, factor * std, x.shape))
    assert first_failure(backend, "normal_", dtype).symptom == "spread"


def test_normal_draws_rounded_twice_pass():
    def twice(rng, x, mean, std):
        return x.dtype.type(mean) + x.dtype.type(std) * rng.normal(size=x.shape).astype(x.dtype)

    assert_passes(filling("normal_", twice), "normal_", "bfloat16")
