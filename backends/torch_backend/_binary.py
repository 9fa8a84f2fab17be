import torch

from optest.backends._adapter import Table, binary

KERNELS: Table = {
    "add": binary(torch.add),
    "subtract": binary(torch.subtract),
    "multiply": binary(torch.multiply),
    "divide": binary(torch.divide),
    "floor_divide": binary(torch.floor_divide),
    "remainder": binary(torch.remainder),
    "fmod": binary(torch.fmod),
    "pow": binary(torch.pow),
    "maximum": binary(torch.maximum),
    "minimum": binary(torch.minimum),
    "logaddexp": binary(torch.logaddexp),
    "where": lambda condition, x, y: torch.where(condition, x, y),
    "clip": lambda x, *, min, max: x.clone() if min is None and max is None else x.clamp(min, max),
    "copysign": binary(torch.copysign),
    "lerp": lambda x, end, weight: torch.lerp(x, end, weight),
}
