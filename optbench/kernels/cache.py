"""Compile with numba, and keep the machine code on disk.

A kernel may inline from its own file and from this package alone: its cache is named after a hash of both.
"""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import CellType, FunctionType
from typing import Any

import numba
import xxhash
from numba.core import event
from numba.core.ccallback import CFunc

from optbench.catalog import Named, is_built_in
from optbench.kernels.disk import KernelCache
from optbench.kernels.fingerprint import fingerprint, names_in

# All of fastmath but "nnan" and "ninf", which would hide divergence.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract", "reassoc", "nsz", "arcp"}}


@cache
def _package_digest() -> bytes:
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    return xxhash.xxh3_64_digest(sources + numba.__version__.encode())


def source_digest(function: Callable[..., Any]) -> str:
    """A hash of all the code that `function` can inline."""
    code = Path(inspect.getfile(function)).read_bytes() if is_built_in(function) else fingerprint(function).encode()
    return xxhash.xxh3_64_hexdigest(_package_digest() + code)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls. It releases the GIL, and may not allocate."""
    compiled = numba.njit(nogil=True, _nrt=False, no_cfunc_wrapper=True, **OPTIONS)(function)
    compiled._cache = KernelCache(f"{function.__module__}.{function.__name__}", source_digest(function))
    return compiled


def inlined(function: Callable[..., Any], **options: Any) -> Any:
    """Compile a function that only other compiled code calls."""
    private = {"forceinline": True, "_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return numba.njit(**(OPTIONS | private | options))(function)


def _with_helpers(function: Any, compiled: dict[Any, Any]) -> Any:
    """Compile a formula, and the plain functions and other rules that it calls: their authors need no numba."""
    if function not in compiled:
        names = dict(function.__globals__)
        cells = tuple(CellType(cell.cell_contents) for cell in function.__closure__ or ())
        copy = FunctionType(function.__code__, names, function.__name__, function.__defaults__, cells)
        compiled[function] = inlined(copy, _nrt=True)
        for name in filter(names.__contains__, names_in(function.__code__)):
            names[name] = _callable_when_compiled(names[name], compiled)
        for cell in cells:
            cell.cell_contents = _callable_when_compiled(cell.cell_contents, compiled)
    return compiled[function]


def _callable_when_compiled(value: Any, compiled: dict[Any, Any]) -> Any:
    helper = value.function if isinstance(value, Named) else value
    if isinstance(helper, FunctionType) and not str(helper.__module__).startswith(("numpy", "optbench.kernels")):
        return _with_helpers(helper, compiled)
    return value


def callback(source: str, signature: Any, formula: Callable[..., Any], **names: Any) -> Any:
    """Compile `source`, the text of a function `apply` that loops over `formula`, to a C function.

    Loops call it through its `.address`, so each loop compiles once, not once per loss and rule.
    """
    helpers: dict[Any, Any] = {}
    namespace = {"__name__": __name__, "formula": _with_helpers(formula, helpers), **names}
    exec(compile(source, "<string>", "exec"), namespace)
    digest = xxhash.xxh3_64_hexdigest((source + formula.__name__ + "".join(map(source_digest, helpers))).encode())
    apply = namespace["apply"]
    apply.__qualname__ = f"apply_{digest}"
    compiled = CFunc(apply, (signature.args, signature.return_type), locals={}, options=OPTIONS)
    compiled._cache = KernelCache("apply", digest, all(map(is_built_in, helpers)))
    compiled.compile()
    return compiled


@contextmanager
def on_compile(notify: Callable[[], None]) -> Iterator[None]:
    """Call `notify` when a kernel is first missing from the cache."""

    class FirstCompile(event.Listener):
        seen = False

        def on_start(self, _: event.Event) -> None:
            if not self.seen:
                self.seen = True
                notify()

        def on_end(self, _: event.Event) -> None:
            pass

    with event.install_listener("numba:compile", FirstCompile()):
        yield
