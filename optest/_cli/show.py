"""`optest show`."""

import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from optest._base.dtypes import DTYPES, dtype_name
from optest._base.errors import UsageError
from optest._base.text import printable
from optest._cases.domain import with_dtypes
from optest._cases.generated import GeneratedCase
from optest._cases.goals import check_effort
from optest._cases.ids import parse_id
from optest._cases.plan import plan
from optest._cases.recipe import Recipe, spell
from optest._cli import _options as options
from optest._oracle.oracle import Oracle
from optest._oracle.reference import trying_spec
from optest._spec.catalogue import Catalogue
from optest._spec.model import ErrorSpec, Spec
from optest._spec.spec_file import SUFFIXES, read_spec_file
from optest._tools.authoring import description
from optest._tools.authoring.budget_story import budget_story


def command(
    op: Annotated[str, typer.Argument(help="An op's name, a spec file or a case's id.")],
    case: Annotated[str | None, typer.Option(help="Explain the budget of the case with this id.")] = None,
    dtype: Annotated[str | None, typer.Option(help="List the cases in this dtype, not float32.")] = None,
    effort: Annotated[str, typer.Option(help="List the cases of quick, standard or deep effort.")] = "quick",
    seed: Annotated[int, typer.Option(help="The seed of the case's data.")] = 0,
    specs: options.Specs = [],
) -> None:
    """Print an op's signature and cases, or how one case's error budget comes about."""
    check_effort(effort)
    is_file = op.lower().endswith(SUFFIXES)
    catalogue = Catalogue([*specs, op] if is_file else specs)
    if is_file:
        source = read_spec_file(Path(op))
        op = source.text("op") or source.text("extends") or op
    elif "/" in op:
        op, case = op.partition("/")[0], op
    spec = catalogue[op]
    if case:
        named = parse_id(catalogue, case, seed)
        if named.spec.op != spec.op:
            raise UsageError(f"{case} is no case of {spec.op}")
        lines = _case(named)
    else:
        lines = _op(spec, _chosen_dtype(spec, dtype), effort, seed)
    with trying_spec():
        for line in lines:
            print(printable(line))


def _chosen_dtype(spec: Spec, dtype: str | None) -> str:
    if dtype is None:
        return "float32" if "float32" in spec.all_dtypes else spec.all_dtypes[0]
    if dtype_name(dtype) not in spec.all_dtypes:
        raise UsageError(f"{spec.op} has no cases in {dtype}; choose from {', '.join(spec.all_dtypes)}")
    return dtype_name(dtype)


def _op(spec: Spec, dtype: str, effort: str, seed: int) -> Iterator[str]:
    yield description.signature(spec)
    yield from textwrap.wrap(spec.doc, 108, initial_indent="  ", subsequent_indent="  ")
    yield ""
    rows = [(kind, f"{name}: {words}") for kind, name, words in description.parts(spec)]
    rows += [("dtypes", ", ".join(spec.all_dtypes)), *(("alias", name) for name in spec.alias)]
    rows += [(key, str(getattr(spec, key))) for key in description.judged_by(spec)]
    rows += [*(("accuracy", fact) for fact in description.facts(spec)), ("spec", str(spec.place.file))]
    yield from (f"{key:<14} {words}" for key, words in rows)
    cases = plan(spec, dtype, effort, seed, with_dtypes(spec, DTYPES))
    yield f"\n{len(cases)} cases in {dtype} at {effort} effort. An id spells out a case's properties."
    width = min(max((len(case.id) for case in cases), default=0), 72)
    yield from (f"  {case.id:<{width}}  {_outline(case.recipe)}" for case in cases)
    yield "\n--effort and --dtype list other cases. --case ID explains one case's budget."


def _outline(recipe: Recipe) -> str:
    words = [f"{name}{list(shape)}" for name, shapes in recipe.shapes.items() for shape in shapes]
    fixed = {*recipe.entry.attrs, *recipe.entry.sweep}.difference(recipe.varied)
    words += [f"{name}={spell(recipe.attrs[name])}" for name in sorted(fixed)]
    words += [f"raises {' or '.join(recipe.entry.raises)}"] if isinstance(recipe.entry, ErrorSpec) else []
    return " ".join(words)


def _case(source: GeneratedCase) -> Iterator[str]:
    case, recipe = source.load(), source.recipe
    yield f"{description.signature(case.spec)}\n\ncase       {case.id}\nfrom       {recipe.entry.place}"
    yield from (f"input      {label}: {a.dtype}{list(a.shape)}" for label, a in case.arrays.items())
    yield "properties " + ", ".join(f"{key}={value}" for key, value in recipe.properties.items())
    yield ""
    if isinstance(recipe.entry, ErrorSpec):
        yield f"The kernel must refuse it, with {' or '.join(recipe.entry.raises)}."
    else:
        yield from budget_story(Oracle(case))
