from paddle.nn import functional

from optest.backends._adapter import Table

KERNELS: Table = {
    "mse_loss": lambda x, target, *, reduction: functional.mse_loss(x, target, reduction),
    "l1_loss": lambda x, target, *, reduction: functional.l1_loss(x, target, reduction),
    # Paddle's smooth L1 is not divided by delta.
    "huber_loss": lambda x, target, *, reduction, delta: functional.smooth_l1_loss(
        x, target, reduction, delta
    ),
}
