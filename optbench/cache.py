"""The user's cache folder: compiled kernels, parsed data and finished units of work. All of it can be made again.

It holds *shelves*, `<kind>/<name>/`. When it outgrows its limit, the least recently used shelves go.
"""

import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from uuid import uuid4

import platformdirs
import xxhash

from optbench.errors import InputError

DEFAULT_GIGABYTES = 20.0
KINDS = ("kernels", "data", "units")
_SAFE_SECONDS = 600  # a shelf used this recently may belong to a run that is under way
_SWEEP_SECONDS = 3600


def cache_root() -> Path:
    return Path(os.environ.get("OPTBENCH_CACHE") or platformdirs.user_cache_dir("optbench"))


def cache_limit() -> float:
    """In bytes."""
    text = os.environ.get("OPTBENCH_CACHE_GB") or str(DEFAULT_GIGABYTES)
    with suppress(ValueError):
        if float(text) >= 0:
            return float(text) * 1e9
    raise InputError(f'OPTBENCH_CACHE_GB must be a number of gigabytes, such as 20, not "{text}".')


def shelf(kind: str, name: str) -> Path:
    """Its path, which need not exist yet. Asking for it counts as using it."""
    path = cache_root() / kind / name
    with suppress(OSError):
        try:
            os.utime(path)
        except FileNotFoundError:
            for folder in (cache_root(), path.parent):
                folder.mkdir(0o700, parents=True, exist_ok=True)  # private, since it holds the user's data
    return path


@cache
def code_digest(*packages: str) -> str:
    """Of the source of some of optbench's packages, so that what they computed dies with any change to them."""
    paths = [path for package in packages for path in sorted((Path(__file__).parent / package).rglob("*.py"))]
    return xxhash.xxh3_64_hexdigest(b"".join(path.read_bytes() for path in paths))


@contextmanager
def appearing_whole(path: Path) -> Iterator[Path]:
    """Yield a name to write a file under. It becomes `path` in one step, or is removed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.{uuid4().hex[:8]}.part")
    try:
        yield draft
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def prune(written: float) -> None:
    """Bring the cache within its limit. Measuring it takes time, so small writes cause that once an hour."""
    limit, marker = cache_limit(), cache_root() / "pruned"
    with suppress(OSError):
        if marker.exists() and time.time() - marker.stat().st_mtime < _SWEEP_SECONDS and written < limit / 1000:
            return
        marker.touch()
        shelves = [path for kind in KINDS for path in (cache_root() / kind).glob("*") if _is_shelf(path)]
        for path in sorted(shelves, key=lambda path: -path.stat().st_mtime):
            limit -= sum(file.stat().st_size for file in path.rglob("*"))
            if limit < 0 and time.time() - path.stat().st_mtime > _SAFE_SECONDS:
                shutil.rmtree(path, ignore_errors=True)


def _is_shelf(path: Path) -> bool:
    """OPTBENCH_CACHE may name a folder in which the user has a `data` of their own. Ours holds only hashes."""
    return path.is_dir() and (path.parent.name != "data" or bool(re.fullmatch("[0-9a-f]{32}", path.name)))


def remember(path: Path, payload: bytes) -> None:
    with appearing_whole(path) as draft:
        draft.write_bytes(xxhash.xxh3_64_digest(payload) + payload)


def recall(path: Path) -> bytes | None:
    """What was remembered there; None if nothing was, or the file is cut short or damaged."""
    with suppress(OSError):
        stored = path.read_bytes()
        if stored[:8] == xxhash.xxh3_64_digest(payload := stored[8:]):
            return payload
    return None
