"""Turn whatever goes wrong in a plugin into a short error at its author's line."""

import re
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from optbench.catalog import Named
from optbench.errors import InputError

NEEDS_TORCH = 'this needs torch. Install it with: pip install "optbench[torch]"'
_OURS = str(Path(__file__).parents[1] / "_")[:-1]
_LIBRARIES = (_OURS, "<frozen", *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")))
_NUMBA_PLACE = re.compile(r'File "(.+)", line (\d+)')
_NUMBA_NOISE = re.compile(r"Failed in \w+ mode|\s*$")
_COLOURS = re.compile(r"\x1b\[[\d;]*m")


def place(item: Named) -> str:
    code = item.function.__code__
    return f"{code.co_filename}:{code.co_firstlineno}"


def fault(item: Named, problem: str) -> InputError:
    return InputError(f"{place(item)}: {item.name} {problem}")


@contextmanager
def explained(origin: str) -> Iterator[None]:
    """Blame the innermost line outside any library, or else `origin`."""
    try:
        yield
    except SyntaxError as error:
        where = f"{error.filename}:{error.lineno}" if error.lineno else origin
        raise InputError(f"{where}: SyntaxError: {error.msg}") from error
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if not frame.filename.startswith(_LIBRARIES)]
        where = f"{own[-1].filename}:{own[-1].lineno}" if own else origin
        if isinstance(error, ModuleNotFoundError) and (error.name or "").partition(".")[0] == "torch":
            raise InputError(f"{where}: {NEEDS_TORCH}") from error
        kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        raise InputError(f"{where}: {kind}{error}") from error


@contextmanager
def compiling(item: Named) -> Iterator[None]:
    """Keep the first sentence of numba's pages, and the first line that they cite in the author's file."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        text, file = _COLOURS.sub("", str(error)), item.function.__code__.co_filename
        lines = [line for name, line in _NUMBA_PLACE.findall(text) if Path(name).name == Path(file).name]
        said = [line.strip() for line in text.splitlines() if not _NUMBA_NOISE.match(line)] or [type(error).__name__]
        reason = " ".join(said[: 1 + said[0].endswith(":")])[:200].rstrip(".")
        raise InputError(
            f"{f'{file}:{lines[0]}' if lines else place(item)}: {item.name} does not compile: {reason}. "
            "Use only numbers, arrays, math, numpy and plain functions of these."
        ) from error
