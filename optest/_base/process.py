"""What a process of ours sets up for itself."""

import ctypes
import gc
import os
import signal
import sys
from functools import cache

_PR_SET_PDEATHSIG = 1


def die_with_parent(parent: int) -> None:
    """Have Linux kill this process when `parent` ends, even in a hang. Elsewhere its pipe ends it."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        os._exit(1)


@cache
def keep_memory_warm() -> None:
    """Once glibc has freed a block this large, it reuses smaller ones instead of asking for fresh pages."""
    bytes(30 << 20)


def collect_less_often() -> None:
    """A batch of cases outlives the usual young generation, and would be scanned again in each older one."""
    gc.set_threshold(10_000)
