"""Passes over a large array, a block at a time: temporaries stay small and in the cache, and two threads can share."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

import numpy as np

Block = TypeVar("Block")
Result = TypeVar("Result")

_CELLS = 2**16
_FEW_BLOCKS = 8  # done before a thread would have started


def slices(rows: int, width: int = 1, cells: int = _CELLS) -> Iterator[slice]:
    """Runs of rows, of about so many cells."""
    step = max(1, cells // max(1, width))
    return (slice(start, start + step) for start in range(0, rows, step))


def row_blocks(matrix: np.ndarray, cells: int = _CELLS) -> Iterator[slice]:
    return slices(len(matrix), matrix.shape[1], cells)


def in_threads(work: Callable[[Block], Result], blocks: Iterable[Block]) -> list[Result]:
    """`work` of each block, in order. The blocks are the caller's, so no result depends on the threads."""
    listed = list(blocks)
    if len(listed) < _FEW_BLOCKS:
        return list(map(work, listed))
    middle = len(listed) // 2
    with ThreadPoolExecutor(1) as pool:
        # The context carries numpy's error settings.
        later = pool.submit(copy_context().run, lambda: list(map(work, listed[middle:])))
        return [*map(work, listed[:middle]), *later.result()]
