"""`optest.assert_matches` on kernels that others wrote: Liger's, and those that torch.compile makes.

pip install triton && pip install --no-deps liger-kernel==0.8.7
TRITON_INTERPRET=1 python benchmarks/their_kernels.py [--dtype float16] [--effort standard] [NAME ...]
"""

import argparse
import os
import time
from functools import partial
from typing import Any

import torch
from fused_calls import CALLS
from torch.nn import functional

import optest

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
Arguments = tuple[Any, Any, list[torch.Tensor], dict[str, Any]]


def _ready_the_interpreter() -> None:
    """It has no libdevice."""
    if os.environ.get("TRITON_INTERPRET"):
        import triton.language as tl
        from triton.language.extra import libdevice

        libdevice.rsqrt = lambda x: tl.rsqrt(x)
        libdevice.tanh = lambda x: 2 / (1 + tl.exp(-2 * x)) - 1


def _rows(dtype: torch.dtype, *shape: int) -> torch.Tensor:
    return torch.randn(shape, device=DEVICE).to(dtype).requires_grad_()


def liger_geglu(dtype: torch.dtype) -> Arguments:
    from liger_kernel.ops.geglu import LigerGELUMulFunction

    options = {
        "shapes": ["t n", "t n"],
        "where": "t <= 33 and n <= 65536",
        "destroys": {"grad": ["gate", "up"]},
    }
    args = [_rows(dtype, 4, 64), _rows(dtype, 4, 64)]
    return LigerGELUMulFunction.apply, CALLS["geglu"].reference, args, options


def liger_add_rms_norm(dtype: torch.dtype) -> Arguments:
    from liger_kernel.ops.fused_add_rms_norm import LigerFusedAddRMSNormFunction

    def kernel(x: torch.Tensor, residual: torch.Tensor, weight: torch.Tensor) -> Any:
        return LigerFusedAddRMSNormFunction.apply(x, residual, weight, 1e-6, 0.0, "llama", False)

    options = {"shapes": ["t n", "t n", "n"], "where": "t <= 33 and n <= 65536"}
    return (
        kernel,
        CALLS["add_rms_norm"].reference,
        [_rows(dtype, 4, 64), _rows(dtype, 4, 64), _rows(dtype, 64)],
        options,
    )


def liger_cross_entropy(dtype: torch.dtype, strided: bool = True) -> Arguments:
    from liger_kernel.ops.cross_entropy import LigerCrossEntropyFunction

    def kernel(logits: torch.Tensor, target: torch.Tensor) -> Any:
        return LigerCrossEntropyFunction.apply(logits, target, None)[0]

    def reference(logits: torch.Tensor, target: torch.Tensor) -> Any:
        return functional.cross_entropy(logits.float(), target)

    options = {"shapes": ["t v", "t < v"], "where": "t <= 33", "destroys": ["logits"], "strided": strided}
    return kernel, reference, [_rows(dtype, 4, 64), torch.tensor([3, -100, 63, 0], device=DEVICE)], options


def compiled(name: str, dtype: torch.dtype) -> Arguments:
    call = CALLS[name]
    args = [one.detach().to(DEVICE).requires_grad_(one.requires_grad) for one in call.args(dtype)]
    return torch.compile(call.reference), call.reference, args, {"shapes": call.shapes, "where": call.where}


KERNELS = {
    **{make.__name__: make for make in (liger_geglu, liger_add_rms_norm, liger_cross_entropy)},
    "liger_cross_entropy_contiguous": partial(liger_cross_entropy, strided=False),
    **{f"compiled_{name}": partial(compiled, name) for name in ("add_rms_norm", "swiglu", "capped_loss")},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=KERNELS)
    parser.add_argument("--dtype", default="float16")
    parser.add_argument("--effort", default="standard")
    chosen = parser.parse_args()
    _ready_the_interpreter()
    for name in chosen.names:
        kernel, reference, args, options = KERNELS[name](getattr(torch, chosen.dtype))
        started = time.monotonic()
        try:
            verdict = optest.assert_matches(kernel, reference, args, effort=chosen.effort, **options)
        except AssertionError as error:
            verdict = error
        print(f"== {name}, {time.monotonic() - started:.0f} s: {verdict}\n", flush=True)


if __name__ == "__main__":
    main()
