"""Tuning for a process of ours that makes and drops arrays all day."""


def keep_memory_warm() -> None:
    """Once glibc has freed a block this large, it reuses smaller ones instead of asking for fresh pages."""
    bytes(30 << 20)
