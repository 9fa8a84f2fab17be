"""PyTorch on the GPU, for the CuPy backends to be timed beside."""

from optest.backends.torch_backend import TorchBackend

backend = TorchBackend("torch-cuda", device="cuda", all_dtypes=True)
