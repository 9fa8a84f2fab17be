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


def every_rule(x, image, ids):
    f, kernel = functional, image.new_ones(2, 2, 3, 3)
    return [
        *(
            f.relu(x),
            f.silu(x),
            f.gelu(x, approximate="tanh"),
            f.leaky_relu(x, 0.2),
            f.elu(x),
            f.relu6(x),
            -x,
        ),
        *(
            2 - x,
            x / x,
            x**3,
            x > 0.5,
            x.clamp(min=0),
            x.masked_fill(x == 1, -torch.inf),
            x.half(),
            x.t() @ x,
        ),
        *(
            x.sum(),
            x.mean((0, 1), True),
            x.amax(0),
            x.max(1),
            x.argmax(1),
            x.var(1),
            x.cumsum(0),
            x.softmax(0),
        ),
        *(
            x.topk(2),
            x.sort(),
            x.flip(0),
            x.tril(),
            x[:, 1::2],
            x.chunk(2),
            torch.cat([x, x.t().t()]),
            x.expand(2, 4, 6),
        ),
        *(
            f.rms_norm(x, (6,)),
            f.layer_norm(image, (6, 6)),
            f.group_norm(image, 2),
            f.pad(x, (1, 2)),
            f.dropout(x),
        ),
        *(f.cross_entropy(x, ids, label_smoothing=0.1), x.index_select(1, ids), torch.addmm(x[0], x.t(), x)),
        *(f.conv2d(image, kernel, padding="same"), f.conv_transpose2d(image[0], kernel, stride=(2, 1))),
        *(f.max_pool2d(image, 2), f.avg_pool2d(image, 3, 2, 1), f.adaptive_avg_pool2d(image, 1)),
        *(f.batch_norm(image, None, None, training=True), f.interpolate(image, scale_factor=2)),
    ]


def test_each_rule_makes_a_case_with_its_calls_result_shape():
    shapes = {}

    class Watching(recorder.Recorder):
        def _as_case(self, op, arguments, result):
            if found := super()._as_case(op, arguments, result):
                first = result[0] if isinstance(result, tuple | list) else result
                shapes[found.entry["name"]] = found, first.numel()
            return found

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(recorder, "Recorder", Watching)
        trace = optest.trace(every_rule, torch.ones(4, 6), torch.ones(1, 2, 6, 6), torch.arange(4))
    assert trace.uncovered == {"aten.new_ones": 1}
    for (call, size), case in zip(
        shapes.values(), _cases([call for call, _ in shapes.values()], Catalogue()), strict=True
    ):
        assert next(iter(arrays_of(Oracle(case).expected).values())).values.size == size, call
