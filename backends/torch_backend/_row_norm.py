from torch.nn import functional

from optest.backends._adapter import Table

KERNELS: Table = {
    "layer_norm": lambda x, weight, bias, *, eps: functional.layer_norm(x, x.shape[-1:], weight, bias, eps),
    "rms_norm": lambda x, weight, *, eps: functional.rms_norm(x, x.shape[-1:], weight, eps),
}
