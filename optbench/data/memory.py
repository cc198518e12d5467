"""Put a matrix that cannot fit on disk, or refuse it, before the system kills the process for trying."""

import mmap
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from optbench.cache import cache_root
from optbench.errors import InputError

# Where Linux keeps a control group's limit, by the controller that /proc/self/cgroup names.
_LIMIT_FILES = {"": ("/sys/fs/cgroup", "memory.max"), "memory": ("/sys/fs/cgroup/memory", "memory.limit_in_bytes")}
_MOST_SPARSE_CELLS = 2**31 - 1  # the kernels index with int32
_BYTES_A_CELL = 12  # its own 8, and its share of the copies made while splitting
_BYTES_A_ROW = 80  # the target, and the split's row numbers
_BYTES_A_COLUMN = 200  # its name, scaling and weights
_SMALL_BYTES = 2**24


def memory_limit() -> int:
    """The bytes of this machine, container or process. Windows needs no limit, since it never overcommits."""
    limits = [sys.maxsize]
    if sys.platform != "win32":
        import resource

        if (allowed := resource.getrlimit(resource.RLIMIT_DATA)[0]) != resource.RLIM_INFINITY:
            limits.append(allowed)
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


def allocate(rows: int, width: int) -> np.ndarray:
    """An unfilled float64 matrix. One that would take over a quarter of the memory lies in a nameless file."""
    size = 8 * rows * width
    if size > _SMALL_BYTES and size > memory_limit() / 4:
        for folder in (cache_root(), None):  # the temporary folder is second, as it often lies in memory
            with suppress(OSError):
                return np.frombuffer(_scratch_map(folder, size)).reshape(rows, width)
        advice = f"Nor is there room on disk: free some in {cache_root()}, or set OPTBENCH_CACHE."
        require_room(rows, width, None, advice, "dataset")
    return np.empty((rows, width))


def _scratch_map(folder: Path | None, size: int) -> mmap.mmap:
    with tempfile.TemporaryFile(dir=folder) as file:
        # Claim the space first: a write through a map that meets a full disk kills the process.
        zeros = bytes(2**20)
        file.writelines(zeros[: size - start] for start in range(0, size, len(zeros)))
        file.flush()
        return mmap.mmap(file.fileno(), size)


def require_room(rows: int, width: int, stored: int | None, advice: str, key: str) -> None:
    """`stored` counts the non-zeros of a sparse matrix, which is copied once as it is built."""
    cells = _BYTES_A_CELL * rows * width if stored is None else 24 * stored
    needed, limit = cells + _BYTES_A_ROW * rows + _BYTES_A_COLUMN * width, memory_limit()
    shape = f"{rows:,} rows × {width:,} features"
    if needed > limit:
        sizes = f"they need {needed // 10**8 / 10:,.1f} GB, and there are {limit / 1e9:,.1f} GB"
        raise InputError(f"{shape} do not fit in memory: {sizes}. {advice}", key)
    if stored is not None and max(stored, width) > _MOST_SPARSE_CELLS:
        raise InputError(f"{shape} are over 2 billion numbers, the most for a sparse matrix. {advice}", key)
