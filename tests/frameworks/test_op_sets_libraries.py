"""The sets that `optest list` counts are the libraries' own."""

import pytest

from optest._tools.op_sets import op_sets


def listed(name):
    return {op.name for op in op_sets()[name].ops}


def test_pytorch_s_core_ops():
    torch = pytest.importorskip("torch")
    if not torch.__version__.startswith("2.13."):
        pytest.skip("the set is that of PyTorch 2.13")
    names = (name for name in torch._C._dispatch_get_all_op_names() if name.startswith("aten::"))
    packets = {getattr(torch.ops.aten, name.removeprefix("aten::").partition(".")[0]) for name in names}
    tags = {packet: [getattr(packet, overload).tags for overload in packet.overloads()] for packet in packets}
    core = {packet.__name__ for packet in packets if any(torch.Tag.core in own for own in tags[packet])}
    assert listed("torch") == core


def test_onnx_s_ops():
    onnx = pytest.importorskip("onnx")
    if onnx.defs.onnx_opset_version() != 29:
        pytest.skip("the set is that of opset 29")
    schemas = onnx.defs.get_all_schemas()
    assert listed("onnx") == {one.name for one in schemas if not (one.domain or one.deprecated)}
