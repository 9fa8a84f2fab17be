"""Run a compiling backend on a sample of cases that share few shapes, since each shape costs a compilation.

For each op and dtype, the sample is every value class on one shape of 65 a row, and those that need length
on one long shape. `--options` adds each other setting of the attrs that quick effort has, on its own shape,
with ties, large values and NaN. Any other argument goes to `optest run`.
"""

import argparse
import sys
from dataclasses import replace
from fnmatch import fnmatchcase

from optest._base.errors import UsageError
from optest._cases.ids import parse_id
from optest._cases.plan import plan
from optest._cases.recipe import ABSENT
from optest._cli import main
from optest._spec.catalogue import Catalogue

LONG_VALUES = {"normal", "same_sign", "constant", "offset", "large", "nan_last", "neg_inf_block"}
OPTION_VALUES = {"normal", "ties", "zero_one", "large", "nan_middle", "neg_inf_row"}


def contiguous(spec, dtype, effort):
    recipes = [case.recipe for case in plan(spec, dtype, effort, 0) if not case.recipe.is_error]
    return [recipe for recipe in recipes if set(recipe.layouts.values()) <= {"contiguous", ABSENT}]


def longest_extent(recipe):
    return max((extent for extent in recipe.extents.values() if isinstance(extent, int)), default=0)


def variants(spec, dtype, is_long, has_options):
    standard = contiguous(spec, dtype, "standard")
    classes = {recipe.values for recipe in standard}
    plain = [
        recipe
        for recipe in standard
        if (recipe.entry, recipe.attrs) == (standard[0].entry, standard[0].attrs)
    ]
    commonest = [recipe for recipe in plain if recipe.values != "normal"] or plain
    shapes = [(min(commonest, key=lambda recipe: abs(longest_extent(recipe) - 65)), classes)]
    if is_long and not spec.elementwise:
        shapes.append((max(commonest, key=longest_extent), classes & LONG_VALUES))
    if has_options:
        by_attrs = {repr(recipe.attrs): recipe for recipe in reversed(contiguous(spec, dtype, "quick"))}
        shapes += [(recipe, classes & OPTION_VALUES) for recipe in by_attrs.values()]
    return [replace(recipe, values=name).id(dtype) for recipe, names in shapes for name in sorted(names)]


def is_case(catalogue, case_id):
    try:
        parse_id(catalogue, case_id)
    except UsageError:  # Not every entry takes every value class.
        return False
    return True


def sample(ops, dtypes, is_long, has_options):
    catalogue = Catalogue()
    specs = [
        catalogue[name] for name in catalogue.names if any(fnmatchcase(name, glob) for glob in ops or "*")
    ]
    ids = [
        case_id
        for spec in specs
        for dtype in spec.dtypes
        if not dtypes or dtype in dtypes
        for case_id in variants(spec, dtype, is_long, has_options)
    ]
    return [case_id for case_id in dict.fromkeys(ids) if is_case(catalogue, case_id)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--op", action="append")
    parser.add_argument("--dtype", action="append")
    parser.add_argument("--short", action="store_true", help="leave out the long shape")
    parser.add_argument("--options", action="store_true")
    chosen, rest = parser.parse_known_args()
    cases = sample(chosen.op, chosen.dtype, not chosen.short, chosen.options)
    sys.argv = ["optest", "run", *rest, *(f"--case={case_id}" for case_id in cases)]
    main()
