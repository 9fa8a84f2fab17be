"""Arithmetic on extents, attrs and inputs. It is interpreted node by node, never passed to `eval`."""

import ast
import math
import operator
from collections.abc import Iterator, Mapping
from functools import reduce
from typing import Any, Self

import numpy as np
import simpleeval

from optest._base.errors import SpecFault, unknown
from optest._base.yaml_files import Place

MAX_LENGTH = 400
_MAX_BITS = 4096


def _extreme(of_numbers: Any, of_arrays: Any) -> Any:
    def extreme(*values: Any) -> Any:
        if not any(isinstance(value, np.ndarray) for value in values):
            return of_numbers(*values)
        return reduce(of_arrays, values) if len(values) > 1 else of_arrays.reduce(values[0], axis=None)

    return extreme


def _power(base: Any, exponent: Any) -> Any:
    if isinstance(base, int) and isinstance(exponent, int) and base.bit_length() * exponent > _MAX_BITS:
        raise OverflowError("the power is too large")
    return base**exponent


def _on_numbers(operation: Any) -> Any:
    def apply(left: Any, right: Any) -> Any:
        if isinstance(left, str | tuple | list) or isinstance(right, str | tuple | list):
            raise TypeError("only numbers can be multiplied or divided")
        return operation(left, right)

    return apply


def _is(left: Any, right: Any) -> bool:
    """In Python, `n is not 1024` is always true."""
    are_plain = isinstance(left, int | float | str) and isinstance(right, int | float | str)
    return left == right if are_plain and isinstance(left, bool) == isinstance(right, bool) else left is right


FUNCTIONS = {
    "abs": abs,
    "ceil": math.ceil,
    "exp": np.exp,
    "floor": math.floor,
    "int": int,
    "len": len,
    "log": np.log,
    "max": _extreme(max, np.maximum),
    "min": _extreme(min, np.minimum),
    "prod": math.prod,
    "sqrt": np.sqrt,
    "sum": sum,
}
_CONSTANTS = {"inf": math.inf, "pi": math.pi, "true": True, "false": False, "null": None}
_ATTRIBUTES = ("shape", "ndim", "size", "data", "lengths")
_OPERATORS: dict[Any, Any] = {
    **{
        kind: simpleeval.DEFAULT_OPERATORS[kind]
        for kind in (ast.Sub, ast.Div, ast.FloorDiv, ast.USub, ast.UAdd)
    },
    **{
        kind: simpleeval.DEFAULT_OPERATORS[kind]
        for kind in (ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE)
    },
    **{kind: simpleeval.DEFAULT_OPERATORS[kind] for kind in (ast.Not, ast.In, ast.NotIn)},
    ast.Is: _is,
    ast.IsNot: lambda left, right: not _is(left, right),
    ast.Add: operator.add,
    ast.Mult: _on_numbers(operator.mul),
    ast.Mod: _on_numbers(operator.mod),
    ast.Pow: _power,
}
_SYNTAX = (
    *(ast.Constant, ast.Name, ast.Load, ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.And, ast.Or, ast.Compare),
    *(ast.IfExp, ast.Call, ast.Attribute, ast.Subscript, ast.Slice, ast.Tuple, ast.List),
    *_OPERATORS,
)
_INTERPRETER = simpleeval.EvalWithCompoundTypes(operators=_OPERATORS, functions=dict(FUNCTIONS))


class Expression:
    def __init__(self, text: str) -> None:
        self.text = text.strip()
        self.place: Place | None = getattr(text, "place", None)
        if len(text) > MAX_LENGTH:
            raise ValueError(f"the expression is longer than the limit of {MAX_LENGTH} characters")
        try:
            self.tree = ast.parse(" ".join(text.split()), mode="eval").body
        except (SyntaxError, ValueError):
            raise ValueError(f"{self.text!r} is not an expression such as 2 * n + 1") from None
        nodes = list(ast.walk(self.tree))
        for node in nodes:
            self._admit(node)
        called = [node.func for node in nodes if isinstance(node, ast.Call)]
        names = [node for node in nodes if isinstance(node, ast.Name) and node not in called]
        names.sort(key=lambda node: node.col_offset)
        self.names = tuple(dict.fromkeys(node.id for node in names if node.id not in _CONSTANTS))

    def __repr__(self) -> str:
        return self.text

    def __call__(self, scope: Mapping[str, Any]) -> Any:
        try:
            if self.names == (self.text,):
                return scope[self.text]
            _INTERPRETER.names = _CONSTANTS | {name: scope[name] for name in self.names if name in scope}
            return _INTERPRETER.eval(self.text, previously_parsed=self.tree)
        except Exception as error:
            raise SpecFault(f"{self.place}: {self.text}: {type(error).__name__}: {error}") from None

    def single(self) -> Self:
        """Itself, unless a comma makes several values of it."""
        if isinstance(self.tree, ast.Tuple | ast.List):
            raise ValueError(f"{self.text!r} is several values, where one is due: take the comma out")
        return self

    def as_condition(self) -> Self:
        """Itself, unless a part of it would be true whatever its names stand for."""
        for part in _tested_parts(self.tree):
            if isinstance(part, ast.Tuple | ast.List):
                raise ValueError(
                    f"a comma makes {self.text!r} always true: join conditions with `and` or `or`"
                )
            if isinstance(part, ast.Constant) and not isinstance(part.value, bool):
                advice = "compare it with something, as in `n == 2 or n == 3`"
                raise ValueError(f"in {self.text!r}, {part.value!r} is no condition: {advice}")
        return self

    def _admit(self, node: ast.AST) -> None:
        if not isinstance(node, _SYNTAX):
            raise ValueError(f"{self.text!r} is more than arithmetic: {type(node).__name__} is not allowed")
        if isinstance(node, ast.Call) and ast.unparse(node.func) not in FUNCTIONS:
            raise ValueError(unknown("function", ast.unparse(node.func), FUNCTIONS))
        if isinstance(node, ast.Attribute) and node.attr not in _ATTRIBUTES:
            raise ValueError(unknown("attribute", node.attr, _ATTRIBUTES))


def _tested_parts(node: ast.expr) -> Iterator[ast.expr]:
    """Those whose truth decides a condition."""
    match node:
        case ast.BoolOp(values=parts):
            for part in parts:
                yield from _tested_parts(part)
        case ast.UnaryOp(op=ast.Not(), operand=part):
            yield from _tested_parts(part)
        case _:
            yield node


def evaluate(value: Any, scope: Mapping[str, Any]) -> Any:
    """A literal as it is, an expression's value, or a tuple of these."""
    if isinstance(value, list | tuple):
        return tuple(evaluate(item, scope) for item in value)
    return value(scope) if isinstance(value, Expression) else value


def names_in(value: Any) -> list[str]:
    if isinstance(value, list | tuple):
        return [name for item in value for name in names_in(item)]
    return list(value.names) if isinstance(value, Expression) else []
