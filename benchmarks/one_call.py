"""`optest.assert_matches` on fused ops: correct kernels, eager chains, and wrong twins.

python benchmarks/one_call.py [--dtype bfloat16] [--kernels fused eager size gradient large] [OP ...]
"""

import argparse
import time
from collections.abc import Callable
from typing import Any

import torch
from fused_calls import CALLS, Call

import optest

Kernel = Callable[..., Any]


def wrong_past_64(call: Call, dtype: torch.dtype) -> Kernel:
    """Where its first input's last axis is longer than 64 and odd, it reads the last element as 0."""

    def kernel(x: torch.Tensor, *rest: torch.Tensor) -> Any:
        if x.shape[-1] > 64 and x.shape[-1] % 2:
            x = x * (torch.arange(x.shape[-1]) < x.shape[-1] - 1)
        return call.fused(dtype)(x, *rest)

    def on_first_axis(x: torch.Tensor, *rest: torch.Tensor) -> Any:
        if len(x) > 64 and len(x) % 2:
            x = torch.cat([x[:-1], x[-1:] * 0])
        return call.fused(dtype)(x, *rest)

    return kernel if call.shapes[0].split()[-1].isidentifier() else on_first_axis


def wrong_in_one_gradient(call: Call, dtype: torch.dtype) -> Kernel:
    """That of its last floating input is 3% too large."""

    def kernel(*args: torch.Tensor) -> Any:
        last = max(at for at, one in enumerate(args) if one.is_floating_point())
        wide = args[last].float().clone()
        if wide.requires_grad:
            wide.register_hook(lambda gradient: gradient * 1.03)
        return call.fused(dtype)(*args[:last], wide, *args[last + 1 :])

    return kernel


def wrong_on_large_values(call: Call, dtype: torch.dtype) -> Kernel:
    """It saturates finite values of its first input at 50."""
    return lambda x, *rest: call.fused(dtype)(torch.where(x.isfinite(), x.clamp(-50, 50), x), *rest)


KERNELS = {
    "fused": Call.fused,
    "eager": lambda call, dtype: call.reference,
    "size": wrong_past_64,
    "gradient": wrong_in_one_gradient,
    "large": wrong_on_large_values,
}


def verdict(call: Call, kernel: Kernel, dtype: torch.dtype) -> str:
    try:
        summary = optest.assert_matches(
            kernel, call.reference, call.args(dtype), shapes=call.shapes, where=call.where
        )
    except AssertionError as error:
        return "FAIL" + "; ".join(str(error).partition("\nFAIL")[2].splitlines()[:2])
    return (
        f"{summary.counts['pass']} of {summary.counts.total()} pass, {max(summary.budget_used.values()):.2f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ops", nargs="*", default=CALLS)
    parser.add_argument("--dtype", default="bfloat16")
    parser.add_argument("--kernels", nargs="+", default=KERNELS, choices=KERNELS)
    options = parser.parse_args()
    dtype = getattr(torch, options.dtype)
    for kind in options.kernels:
        for name in options.ops:
            started = time.monotonic()
            words = verdict(CALLS[name], KERNELS[kind](CALLS[name], dtype), dtype)
            print(f"{kind:<9}{name:<16}{time.monotonic() - started:5.1f} s  {words}", flush=True)


if __name__ == "__main__":
    main()
