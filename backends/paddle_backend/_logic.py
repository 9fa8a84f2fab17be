import paddle

from optest.backends._adapter import Table, binary

KERNELS: Table = {
    "equal": binary(paddle.equal),
    "less": binary(paddle.less_than),
}
