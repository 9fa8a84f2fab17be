from paddle import Tensor
from paddle.nn import functional

from optest.backends._adapter import Table


def _ctc_loss(
    log_probs: Tensor,
    targets: Tensor,
    input_lengths: Tensor,
    target_lengths: Tensor,
    *,
    blank: int,
    reduction: str,
    zero_infinity: bool,
) -> Tensor:
    # It takes its own softmax, which leaves log-probabilities as they are.
    integers = targets.astype("int32"), input_lengths.astype("int64"), target_lengths.astype("int64")
    return functional.ctc_loss(log_probs, *integers, blank, reduction, zero_infinity=zero_infinity)


KERNELS: Table = {
    "ctc_loss": _ctc_loss,
}
