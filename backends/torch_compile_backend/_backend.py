"""Each call as one whole graph, so that nothing falls back to eager mode unseen."""

import sys
from typing import Any

import optest
from optest.backends._adapter import Kernel
from optest.backends.torch_backend import TorchBackend

# isort: split
import torch  # After the adapter, which says how to install it.


class CompiledTorchBackend(TorchBackend):
    def setup(self) -> None:
        super().setup()
        # Later versions call these the limits on recompiling, and keep these names too.
        torch._dynamo.config.cache_size_limit = sys.maxsize
        torch._dynamo.config.accumulated_cache_size_limit = sys.maxsize

    def _staged(self, op: str, kernel: Kernel) -> Kernel:
        # With fixed shapes, what is compiled for a case does not depend on the cases before it.
        compiled = torch.compile(kernel, fullgraph=True, dynamic=False)

        def run(*inputs: Any, **attrs: Any) -> Any:
            try:
                return compiled(*inputs, **attrs)
            except torch._dynamo.exc.Unsupported as error:
                cause = str(error).partition("\n")[0]
                raise optest.Unsupported(f"torch.compile cannot make one graph of it: {cause}") from error

        return run
