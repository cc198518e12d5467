"""Refuse a matrix that cannot fit, before the system kills the process for trying."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from optbench.errors import InputError

# Where Linux keeps a control group's limit, by the controller that /proc/self/cgroup names.
_LIMIT_FILES = {"": ("/sys/fs/cgroup", "memory.max"), "memory": ("/sys/fs/cgroup/memory", "memory.limit_in_bytes")}
_MOST_SPARSE_CELLS = 2**31 - 1  # the kernels index with int32
_BYTES_A_CELL = 12  # its own 8, and its share of the copies made while splitting
_BYTES_A_ROW = 80  # the target, and the split's row numbers
_BYTES_A_COLUMN = 200  # its name, scaling and weights


def memory_limit() -> int:
    """The bytes of this machine, or of its container. Windows needs no limit, since it never overcommits."""
    limits = [sys.maxsize]
    if sys.platform != "win32":
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for path in _limit_files():
        with suppress(OSError, ValueError):
            limits.append(int(path.read_text()))
    return min(limits)


def _limit_files() -> Iterator[Path]:
    """Of this process's control group and of those above it, since each one's limit binds."""
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controller, group = line.split(":", 2)
            if controller in _LIMIT_FILES:
                root, name = _LIMIT_FILES[controller]
                own = Path(group.lstrip("/"))
                yield from (root / each / name for each in (own, *own.parents))


def require_room(rows: int, width: int, stored: int | None, advice: str, key: str) -> None:
    """`stored` counts the non-zeros of a sparse matrix, which is copied once as it is split."""
    cells = _BYTES_A_CELL * rows * width if stored is None else 24 * stored
    needed, limit = cells + _BYTES_A_ROW * rows + _BYTES_A_COLUMN * width, memory_limit()
    shape = f"{rows:,} rows × {width:,} features"
    if needed > limit:
        sizes = f"they need {needed // 10**8 / 10:,.1f} GB, and there are {limit / 1e9:,.1f} GB"
        raise InputError(f"{shape} do not fit in memory: {sizes}. {advice}", key)
    if stored is not None and max(stored, width) > _MOST_SPARSE_CELLS:
        raise InputError(f"{shape} are over 2 billion numbers, the most for a sparse matrix. {advice}", key)
