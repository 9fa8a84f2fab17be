import torch

from optest.backends._adapter import Table, binary, unary

KERNELS: Table = {
    "solve": binary(torch.linalg.solve),
    "solve_triangular": lambda x, y, *, upper, left, unitriangular: torch.linalg.solve_triangular(
        x, y, upper=upper, left=left, unitriangular=unitriangular
    ),
    "inv": unary(torch.linalg.inv),
    "det": unary(torch.linalg.det),
}
