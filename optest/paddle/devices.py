"""The Paddle adapter on any device, by name: `--backend optest.paddle.devices:npu_0` is on `npu:0`."""

import re

from optest._backend.api import Backend


def __getattr__(name: str) -> Backend:
    if not (match := re.fullmatch(r"(\w+)_(\d+)", name)):
        raise AttributeError(name)
    from optest.backends.paddle_backend import PaddleBackend

    return PaddleBackend(f"paddle-{name}", device=f"{match[1]}:{match[2]}", all_dtypes=True)
