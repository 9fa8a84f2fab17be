from torch import Tensor
from torch.nn import functional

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
    lengths = input_lengths, target_lengths
    return functional.ctc_loss(log_probs, targets, *lengths, blank, reduction, zero_infinity)


KERNELS: Table = {
    "ctc_loss": _ctc_loss,
}

UNORDERED = ["ctc_loss"]
