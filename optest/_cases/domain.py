"""The calls that a kernel says it takes: its `where`, its `values` and the optional dtypes that it names."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from optest._base.errors import unknown
from optest._cases.case import Case
from optest._cases.outlines import Shape, call_scope, shapes_of
from optest._cases.recipe import PLAIN_VALUES
from optest._spec.conditions import Junction, all_of
from optest._spec.expressions import Expression
from optest._spec.model import VALUE_CLASSES, Spec


class Domain(NamedTuple):
    """It keys plans, so that kernels with the same limits share one."""

    where: tuple[str, ...] = ()
    values: frozenset[str] = frozenset(VALUE_CLASSES)
    dtypes: frozenset[str] = frozenset()  # The optional ones that attrs and single inputs may have.
    compiles: bool = False  # Anew for each signature, so that few are planned.
    has_views: bool = True  # False only for a kernel that compiles, and gets no strides.

    @property
    def condition(self) -> Junction:
        return all_of(self.where)

    def within(self, other: "Domain") -> "Domain":
        where = tuple(dict.fromkeys(self.where + other.where))
        return self._replace(
            where=where, values=self.values & other.values, dtypes=self.dtypes & other.dtypes
        )

    def takes(self, spec: Spec, shapes: Mapping[str, list[Shape]], attrs: Mapping[str, Any]) -> bool:
        return not (self.where and self.condition.misses(call_scope(spec, shapes, attrs)))

    def objection(self, case: Case) -> str | None:
        """A caller's own data, and data that the spec gives in full, is of no class."""
        if self.where and not self.takes(case.spec, shapes_of(case.inputs), case.attrs):
            return f"the call is outside where={' and '.join(map(repr, self.where))}"
        is_drawn = case.values != PLAIN_VALUES or (case.recipe and case.recipe.is_drawn)
        return (
            f"{case.values} is not among its values" if is_drawn and case.values not in self.values else None
        )

    def relaxations(self) -> Iterator[str]:
        yield from (f'where="{text}"' for text in self.where)
        kept = [name for name in VALUE_CLASSES if name in self.values]
        if left_out := [name for name in VALUE_CLASSES if name not in self.values]:
            word, names = ("only", kept) if len(kept) < len(left_out) else ("without", left_out)
            yield f"values={word} {' '.join(names)}"
        if self.compiles:
            yield "compiles=True"


EVERYTHING = Domain()  # That a kernel gets which says nothing of itself.


def with_dtypes(spec: Spec, dtypes: Iterable[str], domain: Domain = EVERYTHING) -> Domain:
    """Only those that change this op's plan are kept, so that other plans stay shared."""
    return domain._replace(dtypes=spec.optional_dtypes.intersection(dtypes))


def stated_domain(spec: Spec, where: str | None, values: Mapping[str, tuple[str, ...]]) -> Domain:
    """From a kernel's options. Raises ValueError if they mean nothing for this op."""
    for name in (name for names in values.values() for name in names if name not in VALUE_CLASSES):
        raise ValueError(f"values has an {unknown('value class', name, VALUE_CLASSES)}")
    if not (kept := frozenset(values.get("only", VALUE_CLASSES)).difference(values.get("without", ()))):
        raise ValueError("values leaves no value class")
    if where is None:
        return Domain((), kept)
    known = call_scope(spec, {}, dict.fromkeys(spec.attrs))
    for name in (name for name in Expression(where).as_condition().names if name not in known):
        raise ValueError(f"where has an {unknown('input or attr', name, known)}")
    return Domain((where,), kept)
