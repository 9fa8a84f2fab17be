"""PyTorch's switches that trade accuracy for speed. They hold for the whole process."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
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


@contextmanager
def switches_kept() -> Iterator[None]:
    """The older are put back first, since setting one sets some of the newer."""
    places = [(cudnn, "allow_tf32"), *((cuda.matmul, switch) for switch in _HALF_SUMS)]
    places += [(switch, "fp32_precision") for switch in _float32_switches()]
    undo: list[Callable[[], None]] = []
    with suppress(RuntimeError):
        undo.append(partial(torch.set_float32_matmul_precision, torch.get_float32_matmul_precision()))
    for owner, name in places:
        with suppress(RuntimeError):
            undo.append(partial(setattr, owner, name, getattr(owner, name)))
    try:
        yield
    finally:
        for step in undo:
            step()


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
