"""Replace the contents of a results folder so that nothing is lost, whenever the process dies.

New files are written to a hidden folder. One rename then commits them, and `_settle` moves them into place: it can
be repeated from any point. `provenance.json` lists the files that are ours. It leaves first and arrives last, so a
folder that has one is whole.
"""

import json
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import xxhash
from filelock import FileLock, Timeout

from optbench.errors import InputError

PROVENANCE = "provenance.json"
_STAGING, _COMMITTED, _RETIRING, _LOCK = (f".optbench-{name}" for name in ("staging", "new", "old", "lock"))
_DRAWN = ".optbench-drawn"


@contextmanager
def replacing(folder: Path, notice: Callable[[str], None]) -> Iterator[Path]:
    """Yield a folder to write to, ending with `seal`. On success its files replace the earlier results."""
    staging = folder / _STAGING
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with _locked(folder, notice):
            _settle(folder)
            _refuse_foreign(folder)
            shutil.rmtree(staging, ignore_errors=True)
            staging.mkdir()
            try:
                yield staging
                staging.rename(folder / _COMMITTED)
            finally:
                shutil.rmtree(staging, ignore_errors=True)
            if archive := _settle(folder):
                notice(f"The earlier results are kept in {archive}")
    except OSError as error:
        raise InputError(
            f"cannot write to {folder}: {error.strerror or error}. Mend that, or choose another folder with --out."
        ) from error


def is_ours(folder: Path) -> bool:
    """Whether optbench has written, or begun to write, results there."""
    return any((folder / name).exists() for name in (PROVENANCE, _STAGING, _COMMITTED, _RETIRING, _LOCK))


def seal(staging: Path, provenance: dict[str, Any]) -> None:
    files = {p.relative_to(staging).as_posix(): file_digest(p) for p in sorted(staging.rglob("*")) if p.is_file()}
    text = json.dumps(provenance | {"files": files}, indent=1, ensure_ascii=False, default=str)
    (staging / PROVENANCE).write_text(text + "\n", encoding="utf-8")


def adopt(pictures: Iterable[Path]) -> None:
    """Note pictures drawn into a folder after its run, so that they leave with the results that they show."""
    for path in pictures:
        if (path.parent / PROVENANCE).exists():
            with (path.parent / _DRAWN).open("a", encoding="utf-8") as names:
                print(path.name, file=names)


@contextmanager
def _locked(folder: Path, notice: Callable[[str], None]) -> Iterator[None]:
    lock = FileLock(folder / _LOCK)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        notice(f"Another run is writing to {folder}. Waiting for it to finish.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def file_digest(path: Path) -> str:
    """Line endings do not count, since version control may change them."""
    content = path.read_bytes()
    return xxhash.xxh3_64_hexdigest(content.replace(b"\r\n", b"\n") if path.suffix == ".csv" else content)


def _manifest(path: Path) -> dict[str, Any] | None:
    """A provenance file's content, if it is ours and readable."""
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        provenance = json.loads(path.read_text(encoding="utf-8"))
        if provenance["versions"]["optbench"] and provenance["files"].keys():
            return dict(provenance)
    return None


def _refuse_foreign(folder: Path) -> None:
    if _manifest(folder / PROVENANCE) is None:
        for name in (PROVENANCE, "metrics.csv", "config.yaml"):
            if (folder / name).exists():
                raise InputError(
                    f"{folder} holds a {name} that optbench has no record of writing. "
                    "Move the folder away, or choose another `name` or --out."
                )


def _settle(folder: Path) -> Path | None:
    """Move committed files into place. Returns where earlier files went, if any were kept."""
    committed, retiring = folder / _COMMITTED, folder / _RETIRING
    if (new := _manifest(committed / PROVENANCE)) is None:
        shutil.rmtree(committed, ignore_errors=True)
        return None
    if (folder / PROVENANCE).exists():
        (folder / PROVENANCE).replace(retiring)
    archive = folder / "history" / f"before-{new['created'][:19].replace(':', '')}-{new['id'][:6]}"

    if old := _manifest(retiring):
        repeats = old.get("identity") == new["identity"]
        for name, digest in old["files"].items():
            path = folder / name
            if path.is_file() and path.resolve().is_relative_to(folder.resolve()):
                if repeats and file_digest(path) == digest:
                    path.unlink()
                else:
                    _move(path, archive / name)
        if not repeats:
            _retire_pictures(folder, archive)
        retiring.unlink() if repeats else _move(retiring, archive / PROVENANCE)

    for name in [*new["files"], PROVENANCE]:
        if (committed / name).exists():
            if (folder / name).exists():  # someone else's file under one of our names
                _move(folder / name, archive / name)
            _move(committed / name, folder / name)
    shutil.rmtree(committed)
    return archive if archive.exists() else None


def _retire_pictures(folder: Path, archive: Path) -> None:
    if (record := folder / _DRAWN).exists():
        names = set(record.read_text(encoding="utf-8", errors="replace").splitlines())
        for path in list(folder.iterdir()):
            if path.name in names:
                _move(path, archive / path.name)
        record.unlink()


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)
