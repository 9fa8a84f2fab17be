"""Which lengths of one axis fail: bounds, found by bisection, and multiples."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from optest._engine.causes.axes import Axis, Measure
from optest._engine.causes.lab import Lab
from optest._engine.causes.points import Point
from optest._engine.causes.rules import Clause

_WIDTHS = [2**bits for bits in range(1, 9)]


class Pattern(NamedTuple):
    words: str
    holds: Callable[[int], bool]
    cost: float = 1  # Of the fits that the verdicts allow, the cheapest is taken.


def _multiples(width: int) -> Iterator[Pattern]:
    yield Pattern("is odd" if width == 2 else f"is no multiple of {width}", lambda n: n % width != 0)
    yield Pattern("is even" if width == 2 else f"is a multiple of {width}", lambda n: n % width == 0)


def _remainder(length: int, width: int) -> Pattern:
    return Pattern(f"% {width} = {length % width}", lambda n: n % width == length % width, 1.7)


_ANY = Pattern("", lambda n: True, 0)
_POWER = Pattern("is a power of two", lambda n: n.bit_count() == 1)
_NO_POWER = Pattern("is no power of two", lambda n: n.bit_count() > 1)
_PATTERNS = [_ANY, *(one for width in (*_WIDTHS, 3) for one in _multiples(width)), _POWER, _NO_POWER]


class Fit(NamedTuple):
    """Failures run from `least` to `most`. The nearest passes outside them are `below` and `above`."""

    pattern: Pattern
    below: int | None
    least: int
    most: int
    above: int | None

    @property
    def is_single(self) -> bool:
        is_walled = self.above is not None and (self.below is not None or self.least <= 1)
        return self.least == self.most and is_walled

    @property
    def bound(self) -> int | None:
        return None if self.below is None else _roundest(self.below, self.least - 1)

    @property
    def cost(self) -> float:
        return self.pattern.cost + 0.9 * (self.below is not None) + 1.1 * (self.above is not None)

    def tests(self) -> list[Pattern]:
        if self.is_single:
            return [Pattern(f"= {self.least}", lambda n: n == self.least)]
        found = [self.pattern] if self.pattern is not _ANY else []
        if (bound := self.bound) is not None:
            found.insert(0, Pattern(f"> {bound}", lambda n: n > bound))
        if self.above is not None:
            top = _roundest(self.most, self.above)
            is_in = top < self.above
            found.append(Pattern(f"<= {top}" if is_in else f"< {top}", lambda n: n < top + is_in))
        return found

    def holds(self, length: int) -> bool:
        return all(test.holds(length) for test in self.tests())

    def clauses(self, measure: Measure) -> list[Clause]:
        def clause(test: Pattern) -> Clause:
            def holds(point: Point) -> bool:
                return (length := measure.read(point)) is not None and test.holds(length)

            return Clause(f"{measure.words} {test.words}", holds, measure.properties)

        return list(map(clause, self.tests()))


def _roundest(low: int, high: int) -> int:
    return max(range(low, min(high, low + 4096) + 1), key=lambda number: number & -number)


class Survey:
    """Of one axis, with all else as in a case that fails."""

    def __init__(self, lab: Lab, axis: Axis, base: Point, is_fair: Callable[[Point], bool]) -> None:
        """A case that is not fair passes or fails for a reason that is known already."""
        self.lab, self.axis, self.base, self.is_fair = lab, axis, base, is_fair
        self.verdicts: dict[int, bool] = {axis.read(base): True}

    @property
    def least(self) -> int:
        return min(length for length, fails in self.verdicts.items() if fails)

    def sample(self, length: int, carefully: bool = False) -> bool | None:
        point = self.axis.at(self.base, length)
        fails = self.lab.fails(point, carefully) if point and self.is_fair(point) else None
        if point and fails is not None:
            self.verdicts[self.axis.read(point)] = fails
            self.axis.tried.add(self.axis.read(point))
        return fails

    def fit(self, hint: int | None = None) -> Fit | None:
        """`hint` is a length that is thought to pass. None if no short rule fits."""
        for length in filter(None, [hint, 1]):
            self.sample(length)
        if [length for length, fails in self.verdicts.items() if fails] == [0]:
            return Fit(_ANY, None, 0, 0, 1)
        self._descend()
        least = self.least
        for length in (least + 1, least + -least % 64):
            self.sample(length)
        for _ in range(4):
            before = dict(self.verdicts)
            self._doubt_longer_passes()
            if self._longer_passes():
                self._try_each_alignment()
                self._doubt_longer_passes()
            if fit := self._best():
                self._tighten(fit)
            if self.verdicts == before:
                break
        self._doubt_longer_passes()
        return self._best() or self._lower_bound()

    def _longer_passes(self) -> list[int]:
        return [length for length, fails in self.verdicts.items() if not fails and length > self.least]

    def _doubt_longer_passes(self) -> None:
        """They are the sign of a pattern, unless luck can explain them."""
        first = self.axis.at(self.base, self.least)
        is_faint = bool(first and self._longer_passes() and self.lab.is_faint(first))
        for length in self._longer_passes():
            if is_faint:
                del self.verdicts[length]
            else:
                self.sample(length, carefully=True)

    def _lower_bound(self) -> Fit | None:
        """All that is known where the failures follow no short pattern."""
        shorter = [length for length in self.verdicts if length < self.least]
        if not shorter:
            return None
        fit = Fit(_ANY, max(shorter), self.least, self.least, None)
        self._tighten(fit)
        below = max((length for length in self.verdicts if length < self.least), default=None)
        return fit._replace(below=below, least=self.least)

    def _descend(self) -> None:
        """By halves, ragged and whole, since plain bisection steps over a fault that only one of them has."""
        for bits in reversed(range(1, self.least.bit_length())):
            shorter = [length for length in (2**bits + 1, 2**bits) if length < self.least]
            if shorter and not any(map(self.sample, shorter)) and len(shorter) == 2:
                return

    def _try_each_alignment(self) -> None:
        least = self.least
        for width in _WIDTHS[: 6 if least < 64 else None]:
            whole = least + (width - least) % (2 * width)  # A multiple of this width, and not of the next.
            for length in (whole, whole + 1) if width in (8, 64) else (whole,):
                self.sample(length)
        for length in (least + 2, 3 * least, 3 * 64):
            self.sample(length)
        if sum(self.verdicts.values()) <= 3:
            for width in _WIDTHS[1:]:
                self.sample(least + width)

    def _best(self) -> Fit | None:
        failing = [length for length, fails in self.verdicts.items() if fails]
        least, most, fits = min(failing), max(failing), []
        remainders = [_remainder(least, width) for width in _WIDTHS[1:] if len(failing) > 1]
        for pattern in (one for one in _PATTERNS + remainders if all(map(one.holds, failing))):
            passing = [
                length for length, fails in self.verdicts.items() if not fails and pattern.holds(length)
            ]
            if not any(least < length < most for length in passing):
                below = max((length for length in passing if length < least), default=None)
                above = min((length for length in passing if length > most), default=None)
                fits.append(Fit(pattern, below, least, most, above))
        return min(
            fits, key=lambda fit: (not fit.is_single or fit.pattern is not _ANY, fit.cost), default=None
        )

    def _tighten(self, fit: Fit) -> None:
        for failing, passing in (fit.least, fit.below), (fit.most, fit.above):
            if passing is not None:
                step = 1 if passing > failing else -1
                self._bisect([n for n in range(failing, passing, step) if fit.pattern.holds(n)] + [passing])

    def _bisect(self, lengths: list[int]) -> None:
        """The first fails and the last passes. The edge is most often next to one of them."""
        low, high, guesses = 0, len(lengths) - 1, iter([1, len(lengths) - 2])
        while high - low > 1:
            middle = next((guess for guess in guesses if low < guess < high), (low + high) // 2)
            fails = self.sample(lengths[middle])
            low, high = (middle, high) if fails else (low, middle)
        self.sample(lengths[high], carefully=True)
        if 1 < lengths[high] < lengths[low] and lengths[high].bit_count() == 1:
            self.sample(lengths[high] - 1)  # A power of two may have a path of its own.
