"""`optest.trace`."""

import pytest
import torch
import yaml
from torch import nn
from torch.nn import functional

import optest
from optest._api.trace import _cases
from optest._base.operands import arrays_of
from optest._cases.plan import literal_cases
from optest._oracle.oracle import Oracle
from optest._spec.catalogue import Catalogue
from optest._tools.models import recorder
from optest.backends.torch_backend import TorchBackend


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.table, self.norm, self.project = nn.Embedding(50, 24), nn.LayerNorm(24, 1e-3), nn.Linear(24, 72)

    def forward(self, ids, *, causal):
        x = self.table(ids)
        for _ in range(2):
            q, k, v = self.project(self.norm(x)).view(2, 5, 3, 2, 12).permute(2, 0, 3, 1, 4)
            x = x + functional.scaled_dot_product_attention(q, k, v, is_causal=causal).transpose(
                1, 2
            ).flatten(2)
        return torch.special.i0(x * 0.5)


@pytest.fixture(scope="module")
def trace():
    return optest.trace(Block(), torch.full((2, 5), 41), causal=True)


def test_composites_stay_whole_and_repeats_are_merged(trace, tmp_path):
    saved = {path.stem: yaml.safe_load(path.read_text()) for path in trace.save(tmp_path)}
    assert {"attention", "layer_norm", "linear", "embedding"} <= saved.keys() and "softmax" not in saved
    (attention,), (norm,) = saved["attention"]["cases"], saved["layer_norm"]["cases"]
    assert attention["inputs"]["q"] == {"shape": [2, 2, 5, 12], "strides": [360, 12, 72, 1]}
    assert (attention["attrs"]["causal"], norm["attrs"], norm["dtypes"]) == (True, {"eps": 1e-3}, ["float32"])
    assert saved["embedding"]["cases"][0]["inputs"]["x"] == {"shape": [2, 5], "dtype": "int64"}
    assert trace.uncovered["aten.special_i0"] == 1


def test_saved_specs_give_the_models_strides_and_no_file_is_overwritten(trace, tmp_path):
    trace.save(tmp_path)
    before = {path: path.read_text() for path in tmp_path.iterdir()}
    assert trace.save(tmp_path) == []
    optest.trace(Block(), torch.ones(2, 5, dtype=torch.int64), causal=False).save(tmp_path)
    assert all(path.read_text() == text for path, text in before.items())
    spec = Catalogue([tmp_path])["attention"]
    entries = [entry for entry in spec.cases if entry.name.startswith("traced")]
    assert len(entries) == 2
    assert literal_cases(spec, entries[0], "float32")[0].load().inputs["q"].strides == (1440, 48, 288, 4)


def test_a_kernel_that_is_wrong_only_on_the_models_strides_fails(trace):
    assert trace.check("torch").counts["pass"] > 15
    backend = TorchBackend("mine")

    @backend.op("attention", strided=True)
    def attention(q, k, v, mask, causal, scale):
        return functional.scaled_dot_product_attention(
            q, k, v, mask, 0, causal and q.stride(2) != 72, scale=scale
        )

    with pytest.raises(AssertionError, match="FAIL mine attention output"):
        trace.check(backend)


def test_gaps_are_no_pass(trace):
    backend = TorchBackend("mine", ops="none")
    with pytest.raises(AssertionError, match="nothing was checked on mine"):
        trace.check(backend)
    backend.op("add")(lambda x, y: x + y)
    with pytest.warns(UserWarning, match="no verdict for attention"):
        trace.check(backend)


@pytest.mark.parametrize("fault", [None, "output", "grad"])
def test_a_large_call_is_judged_on_a_sample(fault, monkeypatch, tmp_path):
    monkeypatch.setattr(recorder, "_MOST_WHOLE", 1000)
    trace, backend = optest.trace(nn.Linear(8, 300), torch.ones(400, 8)), TorchBackend("mine", ops="none")
    assert "bench:" in trace.save(tmp_path)[0].read_text()

    @backend.op("linear")
    def linear(x, weight, bias):
        last = {"output": x[-1:] * 1.01, "grad": x[-1:].detach()}.get(fault, x[-1:])
        return functional.linear(torch.cat([x[:-1], last]), weight, bias)

    if fault:
        with pytest.raises(AssertionError, match=rf"(?s)linear {fault}.*at \[399, "):
            trace.check(backend)
    else:
        assert trace.check(backend).counts == {"pass": 2}


def arithmetic(x, image, ids):
    f = functional
    yield from (f.relu(x), f.silu(x), f.gelu(x, approximate="tanh"), f.leaky_relu(x, 0.2), f.elu(x), -x)
    yield from (f.relu6(x), f.mish(x), f.softshrink(x), f.prelu(x, x[0]), x.nan_to_num(), x.lerp(x, 0.25))
    yield from (2 - x, x / x, x**3, x.atan2(x), x.clamp(min=0), x.clamp_max(2), x.t() @ x, x.isnan())
    yield from ((x > 0.5) & (x != 2) | ~(x <= 1), ids << 2, torch.addmm(x[0], x.t(), x, alpha=2))
    yield from (x.sum(), x.mean((0, 1), True), x.amax(0), x.max(1), x.argmax(1), x.var(1), x.std(0))
    yield from (x.any(1), x.all(), x.count_nonzero(0), torch.linalg.vector_norm(x, 1, 0), torch.cdist(x, x))
    yield from (x.cumsum(0), x.cummax(1), x.softmax(0), x.topk(2), x.sort())


def layers(x, image, ids):
    f, kernel = functional, image.new_ones(2, 2, 3, 3)
    yield from (f.rms_norm(x, (6,)), f.layer_norm(image, (6, 6)), f.group_norm(image, 2), f.dropout(x))
    yield from (f.batch_norm(image, None, None, training=True), f.instance_norm(image))
    yield f.batch_norm(image, torch.zeros(2), torch.ones(2), training=True)
    yield from (f.cross_entropy(x, ids, label_smoothing=0.1), f.nll_loss(x, ids), f.mse_loss(x, x))
    yield from (
        f.huber_loss(x, x, "none", 2.0),
        f.kl_div(x, x, reduction="sum"),
        f.binary_cross_entropy(x, x),
    )
    yield from (f.conv2d(image, kernel, padding="same"), f.conv_transpose2d(image[0], kernel, stride=(2, 1)))
    yield from (f.conv1d(image[0, 0, :3], kernel[0]), f.conv3d(image[None], kernel[:, None], stride=2))
    yield from (f.max_pool2d(image, 2), f.avg_pool2d(image, 3, 2, 1), f.adaptive_avg_pool2d(image, 1))
    yield from (f.max_pool1d(x, 2), f.avg_pool3d(image, 2), f.max_pool2d(image, 3, return_indices=True))
    yield from (f.interpolate(image, scale_factor=2), f.interpolate(image, 4, mode="bicubic"))
    yield from (f.unfold(image, 2, padding=1), f.interpolate(image, 4, mode="bilinear", antialias=True))


def movement(x, image, ids):
    f, rows = functional, ids[:, None].expand(4, 6)
    yield from (torch.arange(5), torch.arange(1, 3, 0.5), torch.linspace(0, 1, 7), torch.full((3,), True))
    yield from (x.half(), x.t().contiguous(), x.clone().fill_(2), torch.empty(4, 6).copy_(ids[:, None]))
    yield from (x.flip(0), x.tril(), x.triu(1), x[:, 1::2], x.chunk(2), x.expand(2, 4, 6), f.pad(x, (1, 2)))
    yield from (torch.cat([x, x.t().t()]), torch.stack([x, x], 1), x.repeat(2, 1, 2), x.roll(1), x.roll(2, 1))
    yield from (f.pixel_unshuffle(image, 2), x.masked_fill(x == 1, -torch.inf), x.index_select(1, ids))
    yield from (x[ids[:, None], ids], image[:, :, ids], x.index_put([ids], x, True), x.index_add(0, ids, x))
    yield from (x.scatter(0, rows, x), x.gather(0, rows), x.multinomial(2), x.clone().fill_(x[0, 0]))


@pytest.mark.parametrize("calls", [arithmetic, layers, movement])
def test_each_rule_makes_a_case_with_its_calls_result_shape(calls):
    shapes = {}

    class Watching(recorder.Recorder):
        def _as_case(self, op, arguments, result):
            if found := super()._as_case(op, arguments, result):
                first = result[0] if isinstance(result, tuple | list) else result
                shapes[found.entry["name"]] = found, first.numel()
            return found

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(recorder, "Recorder", Watching)
        inputs = torch.ones(4, 6), torch.ones(1, 2, 6, 6), torch.arange(4)
        trace = optest.trace(lambda: list(calls(*inputs)))
    assert trace.uncovered == {}
    assert trace.check("numpy").counts.keys() <= {"pass", "inconclusive"}
    for (call, size), case in zip(
        shapes.values(), _cases([call for call, _ in shapes.values()], Catalogue()), strict=True
    ):
        if case.spec.reference:
            assert next(iter(arrays_of(Oracle(case).expected).values())).values.size == size, call
