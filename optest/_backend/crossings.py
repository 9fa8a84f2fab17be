"""Whether arrays survive `to_device` and `to_host`, so that no kernel is blamed for a conversion."""

import numpy as np

from optest._backend.base import BackendBase
from optest._backend.buffers import aligned_copy, differing
from optest._base.dtypes import float_of, is_complex, is_float
from optest._base.errors import Unsupported, describe_exception
from optest._base.result import CheckEnded, failure

CONVERSION = "conversion"


def sample_of(dtype: np.dtype) -> np.ndarray:
    """Values that need every digit of a float. A device may lack the ends of a range, and still serve."""
    values = [0, -1.5, 1 + 2 * float_of(dtype).unit] if is_float(dtype) else [0, 1, 7]
    return (np.array(values) * (1 - 2j if is_complex(dtype) else 1)).astype(dtype)


def crossed(backend: BackendBase, array: np.ndarray) -> np.ndarray:
    tensor = backend.to_device(aligned_copy(array))
    backend.synchronize()
    return np.array(backend.to_host(tensor))


def require_intact(backend: BackendBase, array: np.ndarray) -> None:
    try:
        back = crossed(backend, array)
    except Unsupported:
        raise
    except Exception as error:
        raise _spoilt(array, f"raised {describe_exception(error)}") from error
    if (back.dtype, back.shape) != (array.dtype, array.shape):
        raise _spoilt(array, f"turn {array.dtype}{list(array.shape)} into {back.dtype}{list(back.shape)}")
    if (changed := differing(back, array)).any():
        sent, got = array[changed][0], back[changed][0]
        raise _spoilt(array, f"turn the {array.dtype} {sent.item()} into {got.item()}")


def _spoilt(array: np.ndarray, what: str) -> CheckEnded:
    advice = f"if the device lacks {array.dtype}, leave it out of dtypes or index_dtypes"
    return failure(CONVERSION, f"with no kernel between them, to_device() and to_host() {what}\n{advice}")
