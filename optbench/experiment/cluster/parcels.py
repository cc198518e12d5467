"""Datasets and plugins, packed for a machine that shares no files with this one."""

import pickle
import site
import sys
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from io import BytesIO
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle
import numpy as np
from numba.core.serialize import ReduceMixin

from optbench.catalog import Catalog, Named
from optbench.optimizers import OPTIMIZERS, SCHEDULES
from optbench.problem import LOSSES

PIECE_BYTES = 1 << 24  # no message is large, so neither end needs a second copy of the data
CATALOGS: dict[str, Catalog[Any]] = {each.kind: each for each in (OPTIMIZERS, LOSSES, SCHEDULES)}


def pack(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Keyed pieces: the sizes of its pickle and of its arrays, and then their bytes."""
    stream, buffers = BytesIO(), list[pickle.PickleBuffer]()
    with _by_value(_users_modules() if isinstance(value, Named) else []):
        _Packer(stream, protocol=5, buffer_callback=buffers.append).dump(value)
    parts = [stream.getbuffer(), *(buffer.raw() for buffer in buffers)]
    yield name, [len(part) for part in parts]
    for number, part in enumerate(parts):
        for start in range(0, len(part), PIECE_BYTES):
            yield f"{name}/{number}/{start}", bytes(part[start : start + PIECE_BYTES])


def unpack(name: str, fetch: Callable[[str], Any]) -> Any:
    parts = [np.empty(size, np.uint8).data for size in fetch(name)]
    for number, part in enumerate(parts):
        for start in range(0, len(part), PIECE_BYTES):
            part[start : start + PIECE_BYTES] = fetch(f"{name}/{number}/{start}")
    return pickle.loads(parts[0], buffers=parts[1:])


class _Packer(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, np.memmap):
            return np.asarray(value).__reduce_ex__(5)  # numpy would copy a subclass into the pickle
        if isinstance(value, ReduceMixin):  # numba would pack a jitted helper by itself, with the user's module name
            return _rebuilt, (value._reduce_class(), value._reduce_states())
        if isinstance(value, Named) and value.built_in:
            for kind, catalog in CATALOGS.items():
                if value.name in catalog and catalog[value.name] is value:
                    return _built_in, (kind, value.name)
        reduced = super().reducer_override(value)
        if isinstance(value, FunctionType) and reduced is not NotImplemented:
            return *reduced[:-1], partial(_rehome, reduced[-1])
        return reduced


def _rebuilt(kind: Any, states: dict[str, Any]) -> Any:
    return kind._rebuild(**states)


def _built_in(kind: str, name: str) -> Named:
    return CATALOGS[kind][name]


def _rehome(set_state: Callable[[Any, Any], None], function: FunctionType, state: Any) -> None:
    """numba imports the module of a function that it compiles, and the user's modules are not on the worker."""
    set_state(function, state)
    function.__module__ = function.__globals__["__name__"] = "__main__"


def _users_modules() -> list[ModuleType]:
    """Those that are not installed: plugin files, and what they or a notebook import from nearby."""
    installed = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())
    return [
        module
        for name, module in list(sys.modules.items())
        if type(module) is ModuleType and module.__name__ == name and name.partition(".")[0] != "optbench"
        if (file := vars(module).get("__file__")) and file.endswith(".py") and not file.startswith(installed)
    ]


@contextmanager
def _by_value(modules: list[ModuleType]) -> Iterator[None]:
    added = [module for module in modules if module.__name__ not in cloudpickle.list_registry_pickle_by_value()]
    for module in added:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in added:
            cloudpickle.unregister_pickle_by_value(module)
