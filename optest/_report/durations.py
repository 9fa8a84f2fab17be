"""`--durations`: the slowest ops and cases."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from optest._base.accounts import SHOWN, Seconds
from optest._base.result import Result
from optest._base.text import printable


def slowest(results: Sequence[Result], count: int | None) -> Iterator[str]:
    head = "".join(f"{name:>10}" for name in ("seconds", *SHOWN))
    subjects: dict[str, Callable[[Result], str]] = {"ops": lambda one: one.op, "cases": lambda one: one.case}
    for noun, name_of in subjects.items():
        yield f"\n{head}  slowest {noun}"
        totals = _totals(results, name_of)
        for key in sorted(totals, key=lambda key: -sum(totals[key].values()))[:count]:
            figures = [sum(totals[key].values()), *totals[key].values()]
            yield "".join(f"{figure:10.3f}" for figure in figures) + printable(f"  {' '.join(key)}")


def _totals(results: Iterable[Result], name_of: Callable[[Result], str]) -> dict[tuple[str, str], Seconds]:
    totals: dict[tuple[str, str], Seconds] = defaultdict(lambda: dict.fromkeys(SHOWN, 0.0))
    for result in results:
        for account, amount in (result.seconds or {}).items():
            totals[result.backend, name_of(result)][account] += amount
    return totals
