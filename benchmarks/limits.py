"""How many output checks a kernel with limits gets, if it only declines the rest and if it states them."""

from optest._cases.domain import EVERYTHING, Domain
from optest._cases.plan import plan
from optest._spec.catalogue import Catalogue

TILES = "x.ndim == y.ndim == 2 and x.shape[0] % {0} == x.shape[1] % {0} == y.shape[1] % {0} == 0"
KERNELS = [
    ("attention", "mask is None and q.shape[-1] in (64, 128) and v.shape[-1] == q.shape[-1]"),
    ("matmul", TILES.format(16)),
    ("matmul", TILES.format(128)),
]


def accepted(op: str, where: str, planned: Domain) -> int:
    recipes = [case.recipe for case in plan(Catalogue()[op], "bfloat16", "standard", 0, planned)]
    return sum(
        Domain((where,)).takes(recipe.spec, recipe.shapes, recipe.attrs)
        for recipe in recipes
        if not (recipe.is_error or any(0 in shape for shapes in recipe.shapes.values() for shape in shapes))
    )


if __name__ == "__main__":
    print("| kernel | raising `Unsupported` | with `where` |\n|---|---|---|")
    for op, where in KERNELS:
        declining, stating = (accepted(op, where, planned) for planned in (EVERYTHING, Domain((where,))))
        print(f"| {op}, {where} | {declining} | {stating} |")
