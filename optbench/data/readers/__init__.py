"""One reader a format. Each has `read(files, spec, task)`, which returns the rows of each file."""

import re
from collections.abc import Sequence
from pathlib import Path

from optbench.data.columns import NUMBER
from optbench.data.dataset import Task
from optbench.data.readers import delimited, libsvm, npz
from optbench.data.readers.file import File
from optbench.data.rows import Rows
from optbench.data.spec import DatasetSpec
from optbench.errors import InputError

_READERS = {"csv": delimited.read, "libsvm": libsvm.read, "npz": npz.read}
_LIBSVM_START = re.compile(rf"^[^\s:;]+[ \t]+(?:qid|\d+):{NUMBER}(?:[ \t]+\d+:|[ \t]*(?:#|\r?$))".encode(), re.M)


def read_files(files: Sequence[File], spec: DatasetSpec, task: Task) -> list[Rows]:
    """Read the data file, and the test file if there is one, into rows with the same columns."""
    with files[0].blamed():
        name = spec.format or _format_of(files[0].path)
    for key in ("target", "header", "categorical"):
        if name != "csv" and getattr(spec, key) not in (None, ()):
            raise InputError(f"`{key}` does not apply to the {name} format. Remove it.", f"dataset.{key}")
    return _READERS[name](files, spec, task)


def _format_of(path: Path) -> str:
    if path.suffix.lower() == ".npz":
        return "npz"
    if path.suffix.lower() in (".csv", ".tsv"):
        return "csv"
    with path.open("rb") as stream:
        return "libsvm" if _LIBSVM_START.search(stream.read(2**16)) else "csv"
