"""A condition taken apart, so that a search can tell how nearly it is met, and what might mend it."""

import ast
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from optest._base.errors import SpecFault
from optest._spec.expressions import Expression

Scope = Mapping[str, Any]


class Clause:
    """A part of a condition that has no `and` or `or` at its top."""

    def __init__(self, node: ast.expr) -> None:
        self.test, self.clauses = _expression(node), [self]
        is_comparison = isinstance(node, ast.Compare)
        self.operator = node.ops[0] if isinstance(node, ast.Compare) else None
        self.sides = [
            _expression(side)
            for side in ast.iter_child_nodes(node)
            if is_comparison and isinstance(side, ast.expr)
        ]
        parts = [*map(_expression, _parts(node)), *self.sides]
        self.terms = list({part.text: part for part in parts if part.names}.values())
        constants = [_value(part, {}) for part in parts if not part.names]
        self.bounds = [one for one in _items(constants) if type(one) in (int, float)]
        self.is_about_rank = any(word in self.test.text for word in (".ndim", "len("))
        listed = [item for one in constants if type(one) in (tuple, list) for item in (one, *one)]
        self.tuples = [one for one in listed if type(one) is tuple]

    def misses(self, scope: Scope) -> int:
        """0 if it holds. One that cannot be worked out, as for the shape of an absent input, does not."""
        try:
            if self.test(scope):
                return 0
        except SpecFault:
            return 1
        sides = [_value(side, scope) for side in self.sides]
        if isinstance(self.operator, ast.Eq) and all(isinstance(side, tuple) for side in sides):
            left, right = sides
            unequal = sum(a != b for a, b in zip(reversed(left), reversed(right), strict=False))
            return unequal + abs(len(left) - len(right))
        return 1

    def fault(self, scope: Scope) -> str | None:
        """Why it cannot be worked out."""
        try:
            self.test(scope)
        except SpecFault as fault:
            return str(fault).removeprefix("None: ")
        return None

    def failing(self, scope: Scope) -> list["Clause"]:
        return [self] if self.misses(scope) else []

    def numbers(self, scope: Scope) -> dict[tuple[str, int], float]:
        """What it reads, such as `x.shape[-1]`, and what it compares."""
        found = {term.text: _items(_value(term, scope)) for term in self.terms}
        return {
            (text, position): item
            for text, items in found.items()
            for position, item in enumerate(items)
            if type(item) in (int, float)
        }


class Junction:
    def __init__(self, parts: list["Junction | Clause"], needs_all: bool) -> None:
        self.parts, self.needs_all = parts, needs_all
        self.clauses: list[Clause] = [clause for part in parts for clause in part.clauses]

    def misses(self, scope: Scope) -> int:
        """How many things must change for it to hold."""
        counts = (part.misses(scope) for part in self.parts)
        return sum(counts) if self.needs_all else min(counts)

    def failing(self, scope: Scope) -> list[Clause]:
        found = [part.failing(scope) for part in self.parts]
        return [clause for own in found for clause in own] if self.needs_all or all(found) else []


@lru_cache(maxsize=256)
def all_of(texts: tuple[str, ...]) -> Junction:
    return Junction([_split(Expression(text).tree) for text in texts], needs_all=True)


def _split(node: ast.expr) -> Junction | Clause:
    match node:
        case ast.BoolOp(op=operator, values=parts):
            return Junction(list(map(_split, parts)), isinstance(operator, ast.And))
        case ast.UnaryOp(op=ast.Not(), operand=ast.BoolOp(op=operator, values=parts)):
            return Junction(
                [_split(ast.UnaryOp(ast.Not(), part)) for part in parts], isinstance(operator, ast.Or)
            )
        case ast.Compare(left=left, ops=[_, _, *_] as operators, comparators=others):
            sides = [left, *others]
            links = list(zip(sides, operators, others, strict=False))
            if all(isinstance(one, ast.Eq) for one in operators):  # Each can then be mended by itself.
                pivot, *rest = sorted(sides, key=lambda side: len(_expression(side).names))
                links = [(side, ast.Eq(), pivot) for side in rest]
            return Junction(
                [Clause(ast.Compare(a, [operator], [b])) for a, operator, b in links], needs_all=True
            )
    return Clause(node)


def _parts(node: ast.AST) -> Iterator[ast.expr]:
    """The largest that are constant, or that only look something up."""
    if isinstance(node, ast.Name | ast.Attribute | ast.Subscript) or (
        isinstance(node, ast.expr) and not _expression(node).names
    ):
        yield node
    else:
        for child in node.args if isinstance(node, ast.Call) else ast.iter_child_nodes(node):
            yield from _parts(child)


def _expression(node: ast.expr) -> Expression:
    return Expression(ast.unparse(node))


def _value(expression: Expression, scope: Scope) -> Any:
    try:
        return expression(scope)
    except SpecFault:
        return None


def _items(value: Any) -> list[Any]:
    return [item for one in value for item in _items(one)] if type(value) in (tuple, list) else [value]
