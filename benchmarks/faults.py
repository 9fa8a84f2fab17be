"""Faults caught and twins rejected, for the corpus under optest's rules and under two peers'.

python benchmarks/faults.py                      # The table. The torch rows need torch.
python benchmarks/faults.py --whole --seed 0 1   # optest alone, with random ops and huge tensors too.
"""

import argparse
import itertools
from collections.abc import Callable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial

import numpy as np
from corpus import CLASSES, FAULTS, MODELS, Fault, Kernel, by_twin, first_failures
from peer_rules import Calls, paddle_passes, torch_passes

import optest
from optest._base.dtypes import DEFAULT_DTYPES
from optest._cases.generated import GeneratedCase
from optest._cases.plan import plan
from optest._cases.recipe import ABSENT, PLAIN_INDICES, PLAIN_VALUES, Recipe
from optest._checks import all_checks
from optest._oracle.oracle import Oracle
from optest._spec.catalogue import Catalogue

MOST_PLAIN = 1024  # Elements.
CATALOGUE = Catalogue()

Rule = Callable[[Calls, str], bool]
Failures = dict[str, str]  # Where each kernel first fails.
Group = tuple[type[Kernel], str, Sequence[Fault]]  # A twin, a dtype, and its faults in that dtype.


def own_inputs(op: str, dtype: str) -> list[Recipe]:
    return [case.recipe for case in plan(CATALOGUE[op], dtype, "standard", 0) if not case.recipe.is_error]


def plain_inputs(op: str, dtype: str) -> list[Recipe]:
    """The same attrs and small shapes, with contiguous standard normal data: a thorough hand-written test."""
    plain = {}
    for recipe in own_inputs(op, dtype):
        shapes = [shape for shapes in recipe.shapes.values() for shape in shapes]
        if recipe.elements <= MOST_PLAIN and not any(0 in shape for shape in shapes):
            absent = {name: layout for name, layout in recipe.layouts.items() if layout == ABSENT}
            recipe = replace(
                recipe, values=PLAIN_VALUES, indices=recipe.indices and PLAIN_INDICES, layouts=absent
            )
            plain.setdefault(recipe.id(dtype), recipe)
    return list(plain.values())


def under_optest(group: Group, recipes: Sequence[Recipe], seed: int) -> Failures:
    failures = first_failures(*group, seed, cases=[recipe.id(group[1]) for recipe in recipes])
    return {name: f"{result.check} of {result.case}" for name, result in failures.items()}


def under_peer(rule: Rule, group: Group, recipes: Sequence[Recipe], seed: int) -> Failures:
    """A fault's failure counts only on a case that its twin passes."""
    twin, dtype, faults = group
    backends = {kernel.__name__: kernel.backend() for kernel in (twin, *(fault.kernel for fault in faults))}
    spec, parameters = CATALOGUE[twin.op], backends[twin.__name__]._registered[twin.op, "forward"].parameters
    fixed = {name: attr.default for name, attr in spec.attrs.items() if not parameters.takes(name)}
    taken = set(list(spec.inputs)[: parameters.places(0, len(spec.inputs), spec.attrs)])
    # As optest does.
    recipes = [one for one in recipes if fixed.items() <= one.attrs.items() and one.shapes.keys() <= taken]
    failed: Failures = {}
    for recipe in sorted(recipes, key=lambda recipe: recipe.elements):
        if len(failed) == len(backends):
            break
        oracle = Oracle(GeneratedCase(recipe, dtype, seed))
        for check in ("output", "grad") if hasattr(twin, "gradient") else ("output",):
            if all_checks()[check].applies(oracle.source):
                live = [fault.name for fault in faults if fault.check == check and fault.name not in failed]
                failing = [name for name in live if not _passes(rule, backends[name], oracle, check)]
                if failing or twin.__name__ not in failed:
                    is_right = _passes(rule, backends[twin.__name__], oracle, check)
                    for name in failing if is_right else [twin.__name__]:
                        failed.setdefault(name, f"{check} of {oracle.case.id}")
    return failed


def _passes(rule: Rule, backend: optest.Backend, oracle: Oracle, check: str) -> bool:
    try:
        with np.errstate(all="ignore"):
            return rule(Calls(backend, oracle), check)
    except Exception:
        if backend.name in {fault.name for fault in FAULTS}:
            return False
        raise  # No twin raises, so this is the benchmark's own mistake.


RULES = {
    "optest": under_optest,
    "paddle": partial(under_peer, paddle_passes),
    "torch": partial(under_peer, torch_passes),
}
INPUTS = {"plain": plain_inputs, "optest": own_inputs}


def is_comparable(fault: Fault) -> bool:
    """The peers have no rule for random draws, frozen inputs or half types alone, and build no inputs.

    Paddle's, as rewritten here, has none for the optional dtypes and checks.
    """
    is_half_alone = fault.fault_class == CLASSES["half"] or fault.twin in dict(MODELS)
    is_built = fault.check in ("huge", "big") or fault.kernel.library is not optest.Backend
    is_frozen = fault.fault_class == CLASSES["frozen"]
    is_optional = fault.check in ("jvp", "grad2") or fault.dtype not in DEFAULT_DTYPES
    is_optional |= bool(fault.kernel.further_dtypes)
    return not (CATALOGUE[fault.kernel.op].random or is_half_alone or is_built or is_frozen or is_optional)


def row(
    faults: Sequence[Fault], rule: str, inputs: str | None, seed: int
) -> tuple[str, list[str], list[str]]:
    """A row of the table, the faults missed and the twins rejected. With no `inputs`, optest plans them."""
    groups, missed, rejected = by_twin(faults), [], []
    ops = set() if inputs else {fault.kernel.op for fault in faults}
    groups |= {
        (kernel, dtype): [] for kernel, dtype in MODELS if kernel.op in ops and (kernel, dtype) not in groups
    }
    for (twin, dtype), own in groups.items():
        failed = RULES[rule]((twin, dtype, own), INPUTS[inputs](twin.op, dtype) if inputs else (), seed)
        missed += [fault.name for fault in own if fault.name not in failed]
        rejected += [failed[twin.__name__]] if twin.__name__ in failed else []
    counts = f"{len(faults) - len(missed)} of {len(faults)} | {len(rejected)} of {len(groups)}"
    return f"| {rule} | {inputs or 'optest'} | {seed} | {counts} |", missed, rejected


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rule", nargs="+", choices=RULES, default=list(RULES))
    parser.add_argument("--inputs", nargs="+", choices=INPUTS, default=list(INPUTS))
    parser.add_argument("--op", nargs="+", default=["*"], metavar="GLOB")
    parser.add_argument("--seed", nargs="+", type=int, default=[0])
    parser.add_argument("--whole", action="store_true", help="every fault, under optest on its own inputs")
    parser.add_argument("--names", action="store_true", help="name the faults missed and the twins rejected")
    options = parser.parse_args()
    faults = [fault for fault in FAULTS if any(fnmatchcase(fault.kernel.op, glob) for glob in options.op)]
    faults = faults if options.whole else list(filter(is_comparable, faults))
    if not faults:
        parser.error(f"the corpus has no such fault of {' or '.join(options.op)}")
    rules, inputs = (["optest"], [None]) if options.whole else (options.rule, options.inputs)
    print("| rule | inputs | seed | faults caught | twins rejected |\n|---|---|---|---|---|")
    for choice in itertools.product(rules, inputs, options.seed):
        line, missed, rejected = row(faults, *choice)
        print(line, flush=True)
        if options.names or options.whole:
            print(*(f"missed: {name}\n" for name in missed), sep="", end="")
            print(*(f"rejected: {where}\n" for where in rejected), sep="", end="", flush=True)


if __name__ == "__main__":
    main()
