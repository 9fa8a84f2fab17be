"""From one failure to its rule. A clause is kept only if that property alone turns the verdict."""

import math
import random
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from optest._cases.recipe import ABSENT, COTANGENT
from optest._engine.causes.axes import AXIS_ATTRS, Axis, axes_of
from optest._engine.causes.choices import DATA, Choice, Data, Layout, Presence, choices_of, is_revealing
from optest._engine.causes.forms import ENTRY, RANK
from optest._engine.causes.lab import Lab
from optest._engine.causes.points import Point
from optest._engine.causes.rules import Clause, Property, Rule
from optest._engine.causes.simplifying import HANDY, Simplifier
from optest._engine.causes.sizes import ROUGHLY, SizeStudy
from optest._results.findings import manner_of

_MOST_DOUBTS = 12  # Passes that the rule takes for failures, and whose differences are tried.
_TELLING = 8  # Planned failures, for what none of them has to be worth a try.
_FRESH, _FRESH_IF_COSTLY = 8, 3


class Inquiry:
    def __init__(self, lab: Lab, start: Point, passed: list[Point], failed: list[Point]) -> None:
        """`passed` and `failed` are planned cases. Those that failed did so in the manner of the start."""
        self.lab, self.base, self.passed, self.failed = lab, start, passed, failed
        self.rule, self.axes = Rule(), axes_of(start)
        self.fresh: list[bool] = []  # Whether each new case inside the rule failed.
        self.has_leak = False  # A new case outside it failed.
        self._rng = random.Random(start.key[0])

    @property
    def choices(self) -> list[Choice]:
        seen = (self._as_seen(one) if isinstance(one, Layout) else one for one in choices_of(self.base))
        return [*filter(None, seen), RANK, ENTRY]

    @property
    def properties(self) -> list[Property]:
        return [*self.choices, *self.axes]

    def carry_out(self) -> None:
        """The rule is sound after each step, so that what was found stands if time runs out."""
        self.base = Simplifier(self.lab, self.base).simplest()
        self.axes = axes_of(self.base)
        self.lab.is_chancy = not self.lab.always_fails(self.base, 4)
        forms, options = self.choices[-2:], self.choices[:-2]
        # The axis that an op works along may matter only for its length, so lengths come first.
        late = [one for one in options if one.name in AXIS_ATTRS]
        self._study_needed(one for one in options if one not in late)
        for axis in sorted(self.axes, key=lambda axis: -(axis.read(self.base) or math.inf)):
            self._study_if_it_turns(axis, [axis.at(self.base, 1), axis.at(self.base, 3)])
        self._study_joint_size()
        self._study_needed(late + forms)
        self._study_fading(options)
        needed = {name for name, own in self.rule.clauses.items() if own and ROUGHLY not in own[0].words}
        self._resolve_doubts(self.passed)
        self._study_unplanned()
        inside = self._fresh_cases()
        self._resolve_doubts([point for point in inside if self.lab.passes(point)])
        self._drop_masks(needed)
        inside = [point for point in inside if self.rule.holds(point)]
        self.fresh = [bool(self.lab.fails(point)) for point in inside]
        self._test_outside([point for point in inside if self.lab.fails(point)])

    def _as_seen(self, layout: Layout) -> Layout | None:
        """A backend that is not strided gets contiguous arrays, and can tell only whether they are there."""
        target, role = self.lab.run.target(self.lab.failure.backend), self.lab.check.role
        if layout.factor[1] == COTANGENT and not role.derive:
            return None
        if any(kernel.options.strided for kernel in target.kernels(self.lab.failure.op, role)):
            return layout
        is_optional = ABSENT in layout.levels(self.base)
        return Presence(layout.factor, layout.name, layout.subject) if is_optional else None

    def _study_needed(self, choices: Iterable[Choice]) -> None:
        """Those that could not be made plain, and whether each optional input must be there."""
        for choice in choices:
            others = [choice.plain(self.base)]
            if isinstance(choice, Layout) and ABSENT in choice.levels(self.base):
                others.append(self.base.choosing(choice.factor, ABSENT))
            self._study_if_it_turns(choice, others)

    def _study_fading(self, choices: Iterable[Choice]) -> None:
        """Where nothing turns the verdict, a choice without which a gross failure barely shows."""
        if self.rule.words or not self.lab.is_gross(self.base):
            return
        for choice in choices:
            plain = choice.plain(self.base)
            if plain and self.lab.fails(plain, carefully=True) and self.lab.is_faint(plain):
                self.rule.clauses[choice.name], self.has_leak = choice.clauses([self.base], [plain]), True
                return

    def _study_joint_size(self) -> None:
        """A number of elements may be needed that no one axis is needed for."""
        lean = self.base
        for axis in sorted(self.axes, key=lambda axis: axis.read(self.base)):
            short = axis.at(lean, 1)
            if short and self.rule.holds(short) and not self.rule.clauses.get(axis.name):
                if self.lab.always_fails(short):
                    lean = short
                elif lean is not self.base and self.lab.passes(short, carefully=True):
                    self._study_size(axis, lean, short)

    def _study_unplanned(self) -> None:
        """Aligned lengths and other ranks, which a small plan may not have inside the rule."""
        for axis in (axis for axis in self.axes if axis.name not in self.rule.clauses):
            aligned = (axis.at(self.base, length) for length in (64, 16))
            self._study_if_it_turns(axis, [one for one in aligned if one and self._is_handy(one)][:1])
        if RANK.name not in self.rule.clauses and not (self.lab.is_chancy or self.lab.is_costly):
            self._study_if_it_turns(RANK, islice(RANK.variants(self.base), 6))

    def _drop_masks(self, needed: set[str]) -> None:
        """A change may hide the fault in one case only. Plain failures without the clause show that."""
        for name in [name for name, own in self.rule.clauses.items() if own and name not in needed]:
            failed, passed = (
                [point for point in points if self._breaks_only(name, point)]
                for points in (self.failed, self.passed)
            )
            modest = islice(filter(self._is_modest, failed), 2)
            if needed and 2 * len(failed) >= len(passed) and any(map(self._needs_no_other_choice, modest)):
                del self.rule.clauses[name]

    def _is_modest(self, point: Point) -> bool:
        """A larger one may fail for its size alone."""
        return point.recipe.elements <= (16 if DATA.name in self.rule.clauses else 2) * HANDY

    def _study_if_it_turns(self, one: Property, others: Iterable[Point | None]) -> bool:
        for other in filter(None, others):
            if other.key != self.base.key and self.rule.holds(other) and self.lab.passes(other, True):
                if isinstance(one, Axis):
                    self._study_size(one, self.base, other)
                elif isinstance(one, Choice):
                    self._study_choice(one, other)
                return not self.rule.holds(other)
        return False

    def _study_size(self, axis: Axis, failing: Point, passing: Point) -> None:
        study = SizeStudy(self.lab, axis, failing, self.rule)
        clauses = study.clauses(axis.read(passing))
        if COTANGENT in self.base.recipe.layouts:  # One row or column cannot show its layout.
            clauses = [clause for clause in clauses if not clause.words.endswith(" > 1")]
        if failing is not self.base and any(clause.properties == (axis.name,) for clause in clauses):
            return  # Another axis would do as well as this one.
        if all(clause.holds(self.base) and not self._is_said(clause, axis) for clause in clauses):
            self.rule.clauses[axis.name] = clauses

    def _is_said(self, clause: Clause, axis: Axis) -> bool:
        """Each axis of a product leads to the same clause, or to another rough bound on it."""
        others = [one.words for name, own in self.rule.clauses.items() if name != axis.name for one in own]
        subject, rough, _ = clause.words.partition(ROUGHLY)
        return any(words.startswith(subject) if rough else words == subject for words in others)

    def _study_choice(self, choice: Choice, passing: Point) -> None:
        failed, passed = [self.base], [passing]
        self.rule.clauses[choice.name] = choice.clauses(failed, passed)
        for other in choice.variants(self.base):
            is_new = other and choice.read(other) not in choice.values(failed)
            if other and is_new and self.rule.holds(other, but=choice.name):
                if self.lab.passes(other):
                    passed.append(other)
                elif self.lab.fails(other) and (choice is not DATA or self._fails_alike(other)):
                    failed.append(other)
        if isinstance(choice, Data):
            failed += self._needing(choice, choice.values(failed))
        passed = [point for point in passed if choice.read(point) not in choice.values(failed)]
        self.rule.clauses[choice.name] = choice.clauses(failed, passed) if passed else []

    def _fails_alike(self, other: Point) -> bool:
        return manner_of(self.lab.faults[other.key]) == manner_of(self.lab.faults[self.base.key])

    def _needing(self, choice: Choice, known: list[str]) -> Iterator[Point]:
        """Planned failures whose data shows the fault by chance, as in the base it did not.

        One that always fails may have a fault of its own, and is left to the next inquiry.
        """
        tries: Counter[str] = Counter()
        for point in self.failed:
            level = choice.read(point)
            if level not in known and choice.levels(point) and tries[level] < 2:
                tries[level] += 1
                is_chance = not self.lab.always_fails(point, 6) and self.lab.passes(choice.plain(point))
                if is_chance and self._needs_no_other_choice(point):
                    known.append(level)
                    yield point

    def _needs_no_other_choice(self, point: Point) -> bool:
        """Than those that the rule names. It would otherwise be another fault."""
        for choice in choices_of(point):
            if choice.read(point) != choice.read(self.base) and not self.rule.clauses.get(choice.name):
                point = (
                    next(filter(None, choice.toward(point, self.base)), None) or choice.plain(point) or point
                )
        return bool(self.lab.fails(point, carefully=True))

    def doubts(self, passed: Iterable[Point]) -> Iterator[Point]:
        """The passes inside the rule, but for those whose data may merely hide the fault."""
        for point in passed:
            is_telling = is_revealing(point) or DATA.name in self.rule.clauses
            if is_telling and point.is_empty == self.base.is_empty and self.rule.holds(point):
                yield point

    def _resolve_doubts(self, passed: list[Point]) -> None:
        """Each differs from the base in something that the rule lacks."""
        shuffled = sorted(passed, key=lambda one: (one.recipe.elements > HANDY * 64, self._rng.random()))
        for doubt in islice(self.doubts(shuffled), _MOST_DOUBTS):
            differing = [one for one in self.properties if one.read(doubt) != one.read(self.base)]
            if self.lab.is_chancy:  # Among so many changes, one would pass by luck.
                differing = [
                    one for one in differing if isinstance(one, Axis) or self._never_failed(one, doubt)
                ]
            if not any(self._study_if_it_turns(one, one.toward(self.base, doubt)) for one in differing):
                self._study_absence(doubt)

    def _never_failed(self, one: Property, doubt: Point) -> bool:
        return len(self.failed) >= _TELLING and all(
            one.read(point) != one.read(doubt) for point in self.failed
        )

    def _study_absence(self, doubt: Point) -> None:
        """An input that the base's entry lacks can only be taken away from the case that has it."""
        for choice in choices_of(doubt):
            if isinstance(choice, Layout) and choice.read(self.base) == ABSENT != choice.read(doubt):
                bare = doubt.choosing(choice.factor, ABSENT)
                if bare and self.lab.always_fails(bare) and self.lab.passes(doubt, True):
                    self.rule.clauses[choice.name] = [choice.among([ABSENT])]

    def _fresh_cases(self) -> list[Point]:
        """Inside the rule, with several properties changed at once."""
        found = {}
        for _ in range(_FRESH_IF_COSTLY if self.lab.is_costly else _FRESH):
            point = self.base
            for one in [one for one in self.properties if one not in (RANK, ENTRY)]:
                variants = filter(None, one.variants(point) if self._rng.random() < 0.5 else ())
                others = list(filter(self._is_handy, self.doubts(variants)))
                point = self._rng.choice(others or [point])
            found[point.key] = point
        return [point for point in found.values() if self.lab.draw(point, 0) is not None]

    def _is_handy(self, point: Point) -> bool:
        return point.recipe.elements <= 4 * max(self.base.recipe.elements, HANDY)

    def _test_outside(self, failing: list[Point]) -> None:
        """Each clause is broken in fresh failures. If they still fail, that is luck or another fault."""
        for one in (one for one in self.properties if self.rule.clauses.get(one.name)):
            verdicts = []
            for point in failing[:4]:
                others = [
                    other for other in one.variants(point) if other and self._breaks_only(one.name, other)
                ]
                if one is DATA:
                    others = [other for other in others if is_revealing(other)]
                verdicts += [self.lab.fails(self._rng.choice(others))] if others else []
            if self.lab.is_chancy and verdicts.count(True) > max(verdicts.count(False), 1):
                del self.rule.clauses[one.name]
            else:
                self.has_leak |= True in verdicts

    def _breaks_only(self, name: str, point: Point) -> bool:
        return self.rule.holds(point, but=name) and not self.rule.holds(point)
