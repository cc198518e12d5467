"""A hash of what a function would compile to. It needs no source file, and sees the values that numba freezes."""

import sys
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
import xxhash

from optbench.catalog import Named

_LIBRARIES = ("numpy", "numba", "scipy", "torch")


def fingerprint(function: Callable[..., Any]) -> str:
    """Covers its code and defaults, and the globals and closure values that it reads, through every call."""
    digest = xxhash.xxh3_128(sys.version.encode())
    for part in _parts(function, (), set()):
        digest.update(repr(part).encode())
    return digest.hexdigest()


def revision(item: Named) -> str:
    """Changes whenever code that was compiled earlier in this process would be stale."""
    return "" if item.built_in else fingerprint(item.function)


def names_in(code: CodeType) -> list[str]:
    """The globals and attributes that the code reads, in its inner functions too."""
    inner = [name for constant in code.co_consts if isinstance(constant, CodeType) for name in names_in(constant)]
    return [*code.co_names, *inner]


def _parts(value: Any, names: tuple[str, ...], seen: set[object]) -> Iterator[object]:
    """`names` are the attributes that the function at hand may read from a module."""
    value = value.function if isinstance(value, Named) else getattr(value, "py_func", value)
    inner: list[Any] = []
    if isinstance(value, FunctionType):
        yield value.__module__, value.__name__  # numba imports the module as it loads cached code
        if value not in seen and str(value.__module__).partition(".")[0] not in _LIBRARIES:
            seen.add(value)
            names = tuple(names_in(value.__code__))
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            inner = [value.__code__, value.__defaults__, cells, [value.__globals__.get(name) for name in names]]
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_varnames, value.co_freevars, value.co_argcount
        inner = list(value.co_consts)
    elif isinstance(value, ModuleType):
        yield value.__name__
        if (value, names) not in seen:
            seen.add((value, names))
            inner = [vars(value).get(name) for name in names]
    elif isinstance(value, np.ndarray | np.generic):
        yield value.dtype, value.shape, xxhash.xxh3_128_digest(value.tobytes())
    elif isinstance(value, tuple | list):
        yield getattr(value, "_fields", len(value))
        inner = list(value)
    elif isinstance(value, type):
        yield value  # an enumeration's members are frozen too
        inner = list(getattr(value, "__members__", {}).values())
    else:
        yield value
    for each in inner:
        yield from _parts(each, names, seen)
