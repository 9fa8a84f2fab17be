"""Tensors past 2^31 elements, where 32-bit offsets wrap. It takes gigabytes, so it runs only when named.

A small case is repeated along an axis of independent rows, so that its reference judges the whole.
"""

from functools import partial

from optest._backend.messages import Fetch, Reply
from optest._backend.target import Target
from optest._backend.tiles import Tiling, run_tiled
from optest._base.dtypes import DTYPES
from optest._base.operands import operand_name, with_arrays
from optest._base.result import Outcome, inconclusive, unsupported
from optest._cases.case import CaseSource
from optest._cases.domain import Domain
from optest._cases.entries import sizers_of
from optest._cases.generated import GeneratedCase
from optest._cases.outlines import Outline, shapes_of
from optest._cases.sizes import SIZE, Size
from optest._checks import Check, output
from optest._checks._outcomes import combined, faults_in
from optest._oracle.oracle import Oracle
from optest._oracle.rows import Place, independent_rows
from optest._spec.model import Spec
from optest._trace.arithmetic import Precision

ELEMENTS = 2**31
_WIDTH = 65  # Odd, so that an offset that wraps lands on other values.


def _cases(spec: Spec, dtype: str, seed: int, domain: Domain) -> list[GeneratedCase]:
    """Each extent in turn is wide. An op on a list has a kernel for each axis, and so for each entry."""
    entries = [entry for entry in spec.free_cases if dtype in (entry.dtypes or spec.dtypes)]
    sizers = sizers_of(spec, entries, DTYPES[dtype].data_kind, domain)
    has_list = any(declared.is_list for declared in spec.inputs.values())
    recipes = [
        sizer.solve({SIZE: Size(extent, _WIDTH)})
        for sizer in (sizers if has_list else sizers[:1])
        for extent in sizer.space.extents
    ]
    cases = [GeneratedCase(recipe, dtype, seed) for recipe in recipes if recipe]
    return list({case.id: case for case in cases}.values())


def _applies(case: CaseSource) -> bool:
    return bool(case.recipe and not case.recipe.is_error and case.spec.reference and not case.spec.random)


def _ask(oracle: Oracle, target: Target) -> Fetch:
    """Nothing is submitted ahead: two backends at once would need twice the memory."""
    case, tiling = oracle.case, _tiling(oracle)
    outlines = [Outline(tiling.shape(label, array.shape)) for label, array in case.arrays.items()]
    shapes = shapes_of(with_arrays(case.inputs, outlines))
    if not target.domain(case.spec.op, CHECK.role).takes(case.spec, shapes, case.attrs):
        raise unsupported("the huge call is outside its where")
    return lambda: target.submit(oracle, procedure=partial(run_tiled, tiling), layouts={})()


def _judge(oracle: Oracle, reply: Reply, precision: Precision) -> Outcome:
    outcomes = []
    for place, copy in zip(("first", "last", "oddest"), [reply, *reply.more], strict=True):
        outcome = output.CHECK.judge(oracle, Reply(copy.outputs), precision)
        if outcome.status == "fail":
            outcomes += faults_in(outcome, f"in the {place} of {_tiling(oracle).times:,} copies of the case")
        else:
            outcomes.append(outcome)
    return combined(outcomes)


def _tiling(oracle: Oracle) -> Tiling:
    """The arrays of a list pass the limit together, which a kernel that looks at each alone does not see."""
    if Tiling not in oracle.shared:
        case = oracle.case
        found = independent_rows(case, _WIDTH)
        rows = next((one for one in found if _is_simple(one.inputs) and _is_simple(one.outputs)), None)
        if not rows:
            raise inconclusive("the op treats no axis as a batch")
        sizes = dict.fromkeys(case.inputs, 0)
        for label, _ in rows.inputs:
            sizes[operand_name(label)] += case.arrays[label].size
        oracle.shared[Tiling] = Tiling(
            dict(rows.inputs), dict(rows.outputs), ELEMENTS // max(sizes.values()) + 2
        )
    return oracle.shared[Tiling]


def _is_simple(places: tuple[Place, ...]) -> bool:
    """One axis of each array."""
    return len(dict(places)) == len(places)


CHECK = Check("huge", _applies, _ask, _judge, is_default=False, cases=_cases)
