"""Sharing a loop's rows among threads. Loops release the GIL, and Numba's `parallel` is slow to compile."""

import inspect
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from itertools import pairwise
from typing import Any

import numba

Loop = Callable[..., None]

_THREADS = numba.config.NUMBA_NUM_THREADS
_LEAST_SHARE = 1 << 18  # Elements. Waking a thread takes about as long as going through this many.


def threaded(*split: str, own: Sequence[str] = (), summed: Sequence[str] = ()) -> Callable[[Loop], Loop]:
    """Decorate a compiled loop whose rows do not depend on each other. The names are of its parameters.

    Each thread gets a block of the first axis of the arrays in `split`, and a copy of those in `own`.
    Those in `summed` start as zeros, and end as the sum of the threads' copies.
    """

    def decorate(loop: Loop) -> Loop:
        place_of = list(inspect.signature(loop).parameters).index
        cut, copied, added = ([*map(place_of, names)] for names in (split, (*own, *summed), summed))

        def run(*arguments: Any) -> None:
            rows, size = len(arguments[cut[0]]), sum(arguments[place].size for place in cut)
            count = min(_THREADS, rows, size // _LEAST_SHARE)
            if count < 2:
                return loop(*arguments)
            calls = []
            for start, stop in pairwise(rows * block // count for block in range(count + 1)):
                changes = {place: arguments[place][start:stop] for place in cut}
                changes |= {place: arguments[place].copy() for place in copied if start}
                calls.append([changes.get(place, argument) for place, argument in enumerate(arguments)])
            _run_together(loop, calls)
            for place in added:
                arguments[place][...] = sum(call[place] for call in calls)

        return run

    return decorate


def _run_together(loop: Loop, calls: list[list[Any]]) -> None:
    others = [_pool(os.getpid()).submit(loop, *call) for call in calls[1:]]
    try:
        loop(*calls[0])
    finally:
        wait(others)
    for other in others:
        other.result()


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since a fork inherits no threads."""
    return ThreadPoolExecutor(_THREADS - 1, "optest-numba")
