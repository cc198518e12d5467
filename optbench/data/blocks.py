"""Passes over a large dense matrix: in blocks that stay in the cache, and on several cores."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

import numpy as np

T = TypeVar("T")
_MOST_THREADS = 4  # memory, not arithmetic, limits these passes
_BLOCKS_A_THREAD = 8  # fewer do not repay starting it


def row_blocks(matrix: np.ndarray) -> Iterator[slice]:
    """Slices of about half a megabyte, which keep temporaries small and in the cache."""
    step = max(1, 2**16 // max(1, matrix.shape[1]))
    return (slice(start, start + step) for start in range(0, len(matrix), step))


def map_blocks(work: Callable[[slice], T], matrix: np.ndarray) -> list[T]:
    """The result of `work` on each block, in order. The blocks do not depend on the number of cores."""
    blocks = list(row_blocks(matrix))
    threads = min(os.cpu_count() or 1, _MOST_THREADS, len(blocks) // _BLOCKS_A_THREAD)
    if threads < 2:
        return list(map(work, blocks))
    size = -(-len(blocks) // threads)

    def share(start: int) -> list[T]:
        return list(map(work, blocks[start : start + size]))

    with ThreadPoolExecutor(threads) as pool:
        # The context carries numpy's `errstate`.
        futures = [pool.submit(copy_context().run, share, start) for start in range(0, len(blocks), size)]
        return [result for future in futures for result in future.result()]
