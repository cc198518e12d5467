"""Run a plugin's code, and keep what it declares only if all of it passes its checks."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

import xxhash

from optbench.catalog import Catalog, Named
from optbench.errors import InputError
from optbench.optimizers import OPTIMIZERS
from optbench.plugins.blame import explained, fault, place
from optbench.problem import LOSSES

ENTRY_POINT_GROUP = "optbench.plugins"
_CATALOGS: tuple[Catalog[Any], ...] = (OPTIMIZERS, LOSSES)


@dataclass(frozen=True)
class Plugin:
    path: Path
    source: bytes  # as it was when it ran
    declared: tuple[Named, ...]


_files: dict[Path, Plugin] = {}


def loaded_plugins() -> list[Plugin]:
    """The files that have been loaded, in order."""
    return list(_files.values())


def load_plugins(paths: Sequence[Path] = ()) -> None:
    """Load the installed entry points, then these files. A file runs again only if it has changed."""
    _load_entry_points()
    for path in paths:
        _load_file(Path(path).expanduser().resolve())


@cache
def _load_entry_points() -> None:
    for point in entry_points(group=ENTRY_POINT_GROUP):
        try:
            _admit(point.load, point.value)
        except InputError as error:
            package = point.dist.name if point.dist else point.name
            raise InputError(f'{error}\nThis plugin comes with the package "{package}". Mend or remove it.') from error


def _load_file(path: Path) -> None:
    try:
        source = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read the plugin {path}: {error.strerror}. Name a Python file.") from error
    if earlier := _files.get(path):
        if earlier.source == source:
            return
        for catalog in _CATALOGS:
            for item in filter(lambda item: item in catalog.values(), _files[path].declared):
                del catalog[item.name]
        del _files[path]
    declared = _admit(partial(_execute, path, source), str(path))
    if not declared:
        raise InputError(f"{path} declares no optimizer or loss. Decorate a function, as with @update_rule(lr=0.01).")
    _files[path] = Plugin(path, source, declared)


def _execute(path: Path, source: bytes) -> None:
    # Not an import: stale bytecode could hide an edit, and a file called random.py would hide the real module.
    module = ModuleType(f"plugin_{xxhash.xxh3_64_hexdigest(source)}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    sys.path.append(str(path.parent))
    try:
        exec(compile(source, path, "exec"), vars(module))
    finally:
        sys.path.remove(str(path.parent))


def _admit(execute: Callable[[], object], origin: str) -> tuple[Named, ...]:
    from optbench.plugins.checks import check

    before = [dict(catalog) for catalog in _CATALOGS]
    declared = []
    try:
        with explained(origin):
            execute()
        for catalog, earlier in zip(_CATALOGS, before, strict=True):
            for name, item in catalog.items():
                if name not in earlier:
                    check(item)
                    declared.append(item)
                elif item is not earlier[name]:
                    raise fault(item, f"is already declared at {place(earlier[name])}. Rename one of them.")
    except BaseException:
        for catalog, earlier in zip(_CATALOGS, before, strict=True):
            catalog.clear()
            catalog.update(earlier)
        raise
    return tuple(declared)
