"""Where numba keeps a kernel's machine code.

numba's own cache goes stale when an inlined callee in another file changes, shares an index between processes
without a lock, and raises on a truncated file or a full disk. Here each version is one checked file, named after
everything that it depends on; if it cannot be read or written, the kernel is simply compiled.
"""

import pickle
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import xxhash
from numba.core import caching, compiler, serialize
from numba.core.runtime import rtsys

from optbench.cache import recall, remember, shelf


class KernelCache(caching.NullCache):
    def __init__(self, name: str, digest: str, built_in: bool = True) -> None:
        self._shelf, self._built_in = f"{name}-{digest}", built_in

    def load_overload(self, signature: Any, context: Any) -> Any:
        # A refresh imports all that numba can compile, which takes longer than a small run's training. A user's
        # formula may link to any of that; ours need only numba's runtime.
        rtsys.initialize(context) if self._built_in else context.refresh()
        stored = recall(self._path(signature, context))
        return stored and compiler.CompileResult._rebuild(context, *pickle.loads(stored))

    def save_overload(self, signature: Any, result: Any) -> None:
        if not result.library.has_dynamic_globals:  # such code holds addresses that only this process knows
            with suppress(OSError):
                remember(self._path(signature, result.target_context), serialize.dumps(result._reduce()))

    def _path(self, signature: Any, context: Any) -> Path:
        key = repr((signature, context.codegen().magic_tuple(), sys.version))
        return shelf("kernels", self._shelf) / xxhash.xxh3_64_hexdigest(key.encode())
