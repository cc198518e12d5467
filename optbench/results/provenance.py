"""What made a set of results."""

import os
import platform
import sys
from datetime import UTC, datetime
from typing import Any

from optbench import __version__
from optbench.results.tables import FORMAT


def describe_run() -> dict[str, Any]:
    libraries = {
        name: sys.modules[name].__version__ for name in ("numpy", "scipy", "numba", "pandas") if name in sys.modules
    }
    return {
        "format": FORMAT,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": {"optbench": __version__, "python": platform.python_version(), **libraries},
        "machine": {"system": platform.system(), "architecture": platform.machine(), "cores": os.cpu_count()},
    }
