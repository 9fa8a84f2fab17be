"""What a failure needs, as clauses that can be held against any case."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from optest._engine.causes.points import Point


class Clause(NamedTuple):
    words: str
    holds: Callable[[Point], bool]
    properties: tuple[str, ...] = ()  # Those of a result that it speaks of.


class Property(Protocol):
    """One thing about a case that an experiment can change."""

    name: str

    def read(self, point: Point) -> Any: ...

    def variants(self, point: Point) -> Iterator[Point | None]:
        """The case with this alone changed, in each way that is worth trying."""

    def toward(self, point: Point, other: Point) -> Iterator[Point | None]:
        """The case with this as another has it."""


@dataclass
class Rule:
    clauses: dict[str, list[Clause]] = field(default_factory=dict)  # By the name of a property.

    def holds(self, point: Point, but: str | None = None) -> bool:
        return all(one.holds(point) for name, own in self.clauses.items() if name != but for one in own)

    def __iter__(self) -> Iterator[Clause]:
        return (clause for own in self.clauses.values() for clause in own)

    @property
    def words(self) -> list[str]:
        return [clause.words for clause in self]


def one_of(values: Iterable[Any], conjunction: str = "or") -> str:
    *names, last = map(str, values)
    return f"{', '.join(names)} {conjunction} {last}" if names else last
