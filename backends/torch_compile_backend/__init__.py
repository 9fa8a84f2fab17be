"""PyTorch's ops through torch.compile, which takes seconds for each case."""

from optest.backends.torch_compile_backend._backend import CompiledTorchBackend as _CompiledTorchBackend

__all__ = ["backend"]

backend = _CompiledTorchBackend("torch-compile", all_dtypes=True, compiles=True)
