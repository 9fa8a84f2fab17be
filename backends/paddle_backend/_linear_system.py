import paddle

from optest.backends._adapter import Table, binary, unary

KERNELS: Table = {
    "solve": binary(paddle.linalg.solve),
    "solve_triangular": lambda x, y, *, upper, unitriangular: paddle.linalg.triangular_solve(
        x, y, upper, unitriangular=unitriangular
    ),
    "inv": unary(paddle.linalg.inv),
    "det": unary(paddle.linalg.det),
}
