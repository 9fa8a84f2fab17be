"""PyTorch's switches that trade accuracy for speed. They hold for the whole process."""

from collections.abc import Collection
from typing import Any

import torch
from torch.backends import cuda, cudnn, mkldnn

_HALF_SUMS = {
    switch: dtype
    for switch, dtype in (
        ("allow_fp16_reduced_precision_reduction", "float16"),
        ("allow_bf16_reduced_precision_reduction", "bfloat16"),
        ("allow_fp16_accumulation", "float16"),
    )
    if hasattr(cuda.matmul, switch)
}


def turn_off_tf32() -> None:
    """The older switches are set too, since PyTorch raises on reading one that disagrees with the newer."""
    torch.set_float32_matmul_precision("highest")
    cudnn.allow_tf32 = False
    for switch in _float32_switches():
        switch.fp32_precision = "ieee"


def turn_off_half_sums(declared: Collection[str]) -> None:
    for switch, dtype in _HALF_SUMS.items():
        if dtype not in declared:
            setattr(cuda.matmul, switch, False)


def shortcuts() -> dict[str, bool]:
    if switches := _float32_switches():
        tf32 = any(switch.fp32_precision not in ("ieee", "none") for switch in switches)
    else:
        tf32 = cudnn.allow_tf32 or cuda.matmul.allow_tf32
    return {"tf32": tf32, "half_sums": any(getattr(cuda.matmul, switch) for switch in _HALF_SUMS)}


def _float32_switches() -> list[Any]:
    """PyTorch has had these since 2.9."""
    if not hasattr(cudnn, "conv"):
        return []
    return [cuda.matmul, cudnn.conv, cudnn.rnn, mkldnn.matmul, mkldnn.conv]
