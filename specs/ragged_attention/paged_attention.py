from typing import Any

import numpy as np
from numpy.random import Generator

from optest.specs.ragged_attention.varlen_attention import attended

Named = dict[str, Any]


def _slots(pages: np.ndarray, length: int, page_size: int) -> tuple[np.ndarray, np.ndarray]:
    return pages.repeat(page_size)[:length], np.arange(length) % page_size


def paged_attention(
    q: np.ndarray,
    k_cache: np.ndarray,
    v_cache: np.ndarray,
    block_table: np.ndarray,
    lengths: np.ndarray,
    *,
    scale: float | None,
) -> np.ndarray:
    out = np.zeros((*q.shape[:2], v_cache.shape[3]))
    for row in np.flatnonzero(lengths):
        slots = _slots(block_table[row], int(lengths[row]), k_cache.shape[1])
        out[row] = attended(q[row, None], k_cache[slots], v_cache[slots], True, scale, None)[0]
    is_open = np.isnan(q).any(2, keepdims=True) & (lengths == 0)[:, None, None]
    return np.ma.array(out, mask=np.broadcast_to(is_open, out.shape)) if is_open.any() else out


def _drawn_lengths(rng: Generator, batch: int, most_pages: int, page_size: int) -> np.ndarray:
    """Half are at or beside the edge of a page. One reaches the last column of the table, and stops short."""
    capacity = most_pages * page_size
    at_edges = rng.integers(1, most_pages + 1, batch) * page_size + rng.integers(-1, 2, batch)
    lengths = np.where(rng.random(batch) < 0.5, at_edges, rng.integers(1, capacity + 1, batch))
    lengths[:1] = capacity - rng.integers(1, page_size) if page_size > 1 else capacity
    return rng.permutation(lengths.clip(1, capacity))


def _is_used(block_table: np.ndarray, lengths: np.ndarray, page_size: int) -> np.ndarray:
    return np.arange(block_table.shape[1]) * page_size < lengths[:, None]


def allotted(rng: Generator, inputs: Named, attrs: Named) -> Named:
    """Lengths and a table, where the entry has -1 for them. A sequence never has a page twice.

    Sequences share pages only if the cache is too small for them. Otherwise unused entries name a free page.
    """
    (pages, page_size), table, lengths = inputs["k_cache"].shape[:2], inputs["block_table"], inputs["lengths"]
    if (lengths < 0).all():
        lengths = _drawn_lengths(rng, len(table), table.shape[1], page_size)
    is_used = _is_used(table, lengths, page_size)
    if (table < 0).all() and is_used.sum() < pages:
        order = rng.permutation(pages)
        table[is_used] = order[: is_used.sum()]
        table[~is_used] = rng.choice(order[is_used.sum() :], (~is_used).sum())
    elif (table < 0).all():
        for row in table:
            row[:] = rng.choice(pages, len(row), replace=False)
    return {"block_table": table, "lengths": lengths}


def poisoned(rng: Generator, inputs: Named, attrs: Named) -> Named:
    """NaN and infinity in every slot that holds no token, as memory that was never written may have."""
    made = allotted(rng, inputs, attrs)
    is_free = np.ones(inputs["k_cache"].shape[:2], bool)
    for pages, length in zip(made["block_table"], made["lengths"], strict=True):
        is_free[_slots(pages, length, is_free.shape[1])] = False
    for name in ("k_cache", "v_cache"):
        made[name] = inputs[name]
        made[name][is_free] = rng.choice([np.nan, np.nan, np.inf, -np.inf], made[name][is_free].shape)
    return made


def with_junk_in_table(rng: Generator, inputs: Named, attrs: Named) -> Named:
    made, (pages, page_size) = allotted(rng, inputs, attrs), inputs["k_cache"].shape[:2]
    is_unused = ~_is_used(made["block_table"], made["lengths"], page_size)
    made["block_table"][is_unused] = np.resize([-1, pages, 2**31 - 1, -(2**31)], is_unused.sum())
    return made
