"""The `shapes` of a call: what each input's extents are called, and whether the example fits them."""

import ast
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from optest._base.errors import SpecFault, UsageError, unknown
from optest._spec.expressions import Expression, names_in
from optest._spec.model import LEADING
from optest._tools.calls.example import Example, Input

_FORM = 'write names, numbers and arithmetic without spaces, as in "... 2*n 64" or "t < v"'
_MOST_TRIED = 1 << 18  # Lengths, for names that stand only in arithmetic.


class Pattern(NamedTuple):
    text: str
    extents: list[Any]  # Numbers, expressions and LEADING.
    limit: Expression | None  # Of its values.

    def axes(self) -> Iterator[tuple[int, Any]]:
        """Each extent but `...`, with its axis: from the end, if it comes after that."""
        start = self.extents.index(LEADING) if LEADING in self.extents else len(self.extents)
        for at, extent in enumerate(self.extents):
            if at != start:
                yield at if at < start else at - len(self.extents), extent


class Shapes:
    def __init__(self, example: Example, written: Any) -> None:
        self.inputs, self.is_given = example.inputs, written is not None
        texts = _by_input(example, written) if self.is_given else []
        self.patterns = [None if text is None else _parsed(text) for text in texts] or [None] * len(
            self.inputs
        )
        self.names = list(dict.fromkeys(names_in([one.extents for one in self.patterns if one])))
        self._origins: dict[Any, Input] = {}
        self.lengths = self._fitted()  # In the example.

    def in_terms_of_inputs(self, where: str) -> str | None:
        """The condition with `x.shape[-1]` for `n`, for a planner. None if a name has no such form."""
        if not isinstance(where, str):
            raise UsageError(f'where takes a condition in a string, such as "n % 8 == 0", not {where!r}')
        try:
            condition = Expression(where).as_condition()
        except ValueError as error:
            raise UsageError(f"where: {error}") from None
        known, readings = (
            [*self.names, *(one.name for one in self.inputs)],
            dict(reversed(list(self._readings()))),
        )
        for name in (name for name in condition.names if name not in known):
            advice = "" if self.names else ". Its names are those of `shapes`, and none is given"
            raise UsageError(f"where has an {unknown('name', name, known)}{advice}")
        if any(name in self.names and name not in readings for name in condition.names):
            return None

        class Reader(ast.NodeTransformer):
            def visit_Name(self, node: ast.Name) -> ast.AST:
                return ast.parse(readings.get(node.id, node.id), mode="eval").body

        return ast.unparse(Reader().visit(condition.tree))

    def _extents(self) -> Iterator[tuple[Input, Pattern, int, Any]]:
        for one, pattern in zip(self.inputs, self.patterns, strict=True):
            if pattern:
                yield from ((one, pattern, *axis) for axis in pattern.axes())

    def _readings(self) -> Iterator[tuple[str, str]]:
        """How to read a name off a shape. The plainest come first."""
        single = [found for found in self._extents() if len(names_in(found[3])) == 1]
        for one, _, axis, extent in sorted(single, key=lambda found: not found[3].text.isidentifier()):
            (name,), length = extent.names, f"{one.name}.shape[{axis}]"
            start, second, third = (_value(extent, {name: number}) for number in range(3))
            if None not in (start, second, third) and third - second == second - start >= 1:
                length = f"({length} - {start})" if start else length
                yield name, length if second - start == 1 else f"{length} // {second - start}"

    def _fitted(self) -> dict[str, Any]:
        lengths: dict[str, Any] = {}
        for one, pattern in zip(self.inputs, self.patterns, strict=True):
            if pattern:
                self._fit_rank(one, pattern, lengths)
        for one, pattern, axis, extent in self._extents():
            if isinstance(extent, Expression) and extent.text in self.names:
                self._agree(one, pattern, extent.text, one.array.shape[axis], lengths)
        for one, pattern, axis, extent in sorted(self._extents(), key=lambda found: len(names_in(found[3]))):
            if not self._may_come_to(extent, one.array.shape[axis], lengths):
                known = ", ".join(
                    f"{name} is {lengths[name]}" for name in names_in(extent) if name in lengths
                )
                cause = f"{extent} is not {one.array.shape[axis]}" + (f", since {known}" if known else "")
                raise _misfit(one, pattern, cause)
        for one, pattern in zip(self.inputs, self.patterns, strict=True):
            if pattern and (
                strangers := [name for name in names_in(pattern.limit) if name not in self.names]
            ):
                raise _misfit(one, pattern, f"its range has an {unknown('name', strangers[0], self.names)}")
        return lengths

    def _fit_rank(self, one: Input, pattern: Pattern, lengths: dict[str, Any]) -> None:
        shape, count = one.array.shape, sum(extent != LEADING for extent in pattern.extents)
        if len(shape) < count or (len(shape) > count and LEADING not in pattern.extents):
            raise _misfit(one, pattern, f"that has {count} extents, not {len(shape)}")
        if LEADING in pattern.extents:
            start = pattern.extents.index(LEADING)
            self._agree(one, pattern, LEADING, shape[start : start + len(shape) - count], lengths)

    def _agree(self, one: Input, pattern: Pattern, name: str, length: Any, lengths: dict[str, Any]) -> None:
        first = self._origins.setdefault(name, one)
        if lengths.setdefault(name, length) != length:
            raise _misfit(one, pattern, f"{name} is {length} here, but {lengths[name]} in {first.name}")

    def _may_come_to(self, extent: Any, length: int, lengths: dict[str, Any]) -> bool:
        """A name that it alone leaves open is worked out. Several stay open."""
        if isinstance(extent, int):
            return extent == length
        free = [name for name in extent.names if name not in lengths]
        for number in range(min(2 * length + 257, _MOST_TRIED)) if len(free) == 1 else [0]:
            if _value(extent, lengths | dict.fromkeys(free, number)) == length and len(free) < 2:
                lengths |= dict.fromkeys(free, number)
                return True
        return len(free) > 1


def _value(extent: Expression, lengths: Mapping[str, Any]) -> Any:
    try:
        return extent(lengths)
    except SpecFault:
        return None


def _misfit(one: Input, pattern: Pattern, cause: str) -> UsageError:
    subject = f"{one.name}, of shape {list(one.array.shape)},"
    return UsageError(f"shapes: {subject} does not fit {pattern.text!r}: {cause}")


def _by_input(example: Example, written: Any) -> list[str | None]:
    """An entry is for an argument, by position or by name. One for a list of tensors holds for each."""
    keys: list[Any] = [*range(len(example.args)), *example.kwargs]
    with_tensors = list(dict.fromkeys(one.path[0] for one in example.inputs if one.path))
    if isinstance(written, Mapping):
        named = dict(zip([*example.argument_names, *example.kwargs], keys, strict=True))
        for name in written.keys() - named.keys():
            raise UsageError(f"shapes has an {unknown('argument', name, named)}")
        entries = {named[name]: entry for name, entry in written.items()}
    else:
        written = [written] if isinstance(written, str) else list(written)
        positions = keys[: len(example.args)]
        ways = [
            positions,
            keys,
            [key for key in keys if key in positions or key in with_tensors],
            with_tensors,
        ]
        if (chosen := next((way for way in ways if len(way) == len(written)), None)) is None:
            wanted = f"{len(positions)} ({', '.join(example.argument_names)})"
            raise UsageError(
                f"shapes needs an entry, or None, for each argument: {wanted}, not {len(written)}"
            )
        entries = dict(zip(chosen, written, strict=True))
    for key in (key for key, entry in entries.items() if entry is not None and key not in with_tensors):
        name = example.argument_names[key] if isinstance(key, int) else key
        raise UsageError(f"shapes: {name} is no tensor, so its entry must be None, not {entries[key]!r}")
    return [_entry_at(entries, one) if one.path else None for one in example.inputs]


def _entry_at(entry: Any, one: Input) -> str | None:
    for key in one.path:
        if isinstance(entry, Mapping):
            entry = entry.get(key)
        elif isinstance(entry, list | tuple) and isinstance(key, int) and key < len(entry):
            entry = entry[key]
    if not isinstance(entry, str | None):
        raise UsageError(f"shapes: the entry for {one.name} must be a string or None, not {entry!r}: {_FORM}")
    return entry


def _parsed(text: str) -> Pattern:
    shape, has_limit, limit = text.replace("\N{HORIZONTAL ELLIPSIS}", LEADING).partition("<")
    if re.search(r"\d,\d{3}\b", shape):
        raise UsageError(f"shapes: in {text!r}, a comma may part extents or thousands: leave it out")
    words = re.sub(r"^\s*\[|\]\s*$|,(?![^(]*\))", " ", shape).split()
    try:
        if words.count(LEADING) > 1:
            raise ValueError("it has ... twice")
        if any(word[0] in "+-" for word in words):
            raise ValueError("an extent starts with a sign")
        extents = [word if word == LEADING else _extent(word) for word in words]
        return Pattern(text, extents, Expression(limit).single() if has_limit else None)
    except (ValueError, SpecFault) as error:
        raise UsageError(f"shapes: cannot read {text!r}: {error}; {_FORM}") from None


def _extent(word: str) -> Any:
    extent = Expression(word).single()
    if not extent.names and type(extent := extent({})) is not int:
        raise ValueError(f"{word} is no whole number")
    return extent
