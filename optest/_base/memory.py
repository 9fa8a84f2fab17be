"""Tuning for a process of ours that makes and drops arrays all day."""

import gc


def keep_memory_warm() -> None:
    """Once glibc has freed a block this large, it reuses smaller ones instead of asking for fresh pages."""
    bytes(30 << 20)


def collect_less_often() -> None:
    """A batch of cases outlives the usual young generation, and would be scanned again in each older one."""
    gc.set_threshold(10_000)
