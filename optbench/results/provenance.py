"""What made a set of results."""

import os
import platform
import sys
from datetime import UTC, datetime
from functools import cache
from typing import Any

import xxhash

from optbench import __version__
from optbench.results.tables import FORMAT


@cache
def this_machine() -> str:
    """A short tag that tells machines apart without giving their names away."""
    return "m" + xxhash.xxh32_hexdigest(f"{platform.node()} {platform.machine()} {os.cpu_count()}".encode())[:6]


def describe_run() -> dict[str, Any]:
    libraries = {
        name: sys.modules[name].__version__ for name in ("numpy", "scipy", "numba", "pandas") if name in sys.modules
    }
    return {
        "format": FORMAT,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": {"optbench": __version__, "python": platform.python_version(), **libraries},
        "machine": {
            "id": this_machine(),
            "system": platform.system(),
            "architecture": platform.machine(),
            "cores": os.cpu_count(),
        },
    }
