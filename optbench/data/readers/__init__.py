"""One reader a format, and the choice among them. A reader is imported only when a file needs it."""

import re
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from optbench.data.cells import NUMBER
from optbench.data.columns import type_tables
from optbench.data.dataset import Task
from optbench.data.readers.compression import unpacked
from optbench.data.readers.file import File
from optbench.data.rows import Rows, Schema, missing_cells
from optbench.data.spec import LAYOUT_KEYS, TABLE_KEYS, DatasetSpec
from optbench.data.table import Table
from optbench.errors import InputError

_MODULE_OF_FORMAT = {"csv": "delimited", "tsv": "delimited"}
_READ_AS_TABLES = ("xlsx", "parquet", "arff")

_TEXT_KEYS = ("sep", "decimal", "thousands", "encoding", "header", "skip_rows", *TABLE_KEYS)
_KEYS_OF_FORMAT = {
    "csv": _TEXT_KEYS,
    "tsv": _TEXT_KEYS,
    "xlsx": ("sheet", "decimal", "thousands", "header", "skip_rows", *TABLE_KEYS),
    "parquet": ("decimal", "thousands", *TABLE_KEYS),
    "arff": ("encoding", *TABLE_KEYS),
    "libsvm": ("encoding",),
    "npz": (),
    "npy": ("target",),
}
_FORMAT_OF_SUFFIX = {".csv": "csv", ".tsv": "csv", ".npz": "npz", ".parquet": "parquet", ".arff": "arff"}
_FORMAT_OF_SUFFIX |= {".libsvm": "libsvm", ".svm": "libsvm", ".svmlight": "libsvm", ".npy": "npy"}
_ARFF_START = re.compile(r"^\s*@(?:relation|attribute)\s", re.I | re.M)
_LIBSVM_LINE = re.compile(rf"^[ \t]*(?:[^\s:;#]+[ \t]+)?(?:qid|\d+):{NUMBER}(?:[ \t]+\d+:|[ \t]*(?:#|\r|$))", re.M)


def read_files(files: Sequence[File], spec: DatasetSpec, task: Task, like: Schema | None = None) -> list[Rows]:
    """Read the data file, and the test file if there is one, into rows with the same columns.

    With `like`, the files hold new rows for a trained model, in any format, and need no target.
    """
    formats = [format_of(file, spec) for file in files]
    if like is None:
        refuse_unused_keys(spec, formats)
    if len(set(formats)) == 1:
        return _read(formats[0], files, spec, task, like)
    results = _read(formats[0], files[:1], spec, task, like)
    for name, file in zip(formats[1:], files[1:], strict=True):
        results += _read(name, [file], spec, task, like or results[0].schema)
        if like is None and missing_cells(results[-1].target).all():
            raise InputError(f"{file.path.name} has no target. Give both files the same columns.", file.key)
    return results


def format_of(file: File, spec: DatasetSpec) -> str:
    """The key `format` speaks for the data file, and for any other file that has its suffix."""
    suffix = file.path.suffix.lower()
    if spec.format and (spec.path is None or suffix == spec.path.suffix.lower()):
        return spec.format
    with file.blamed(), unpacked(file.path) as stream:
        start = stream.read(2**16)
    if start.startswith(b"\x93NUMPY"):
        return "npy"
    if start.startswith(b"PAR1") and b"\0" in start:
        return "parquet"
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return "npz" if suffix == ".npz" or b".npy" in start[:100] else "xlsx"
    return _text_format(file.path, start)


def _text_format(path: Path, start: bytes) -> str:
    if name := _FORMAT_OF_SUFFIX.get(path.suffix.lower()):
        return name
    text = start.replace(b"\0", b"").decode("ascii", "ignore")  # both formats are told by ASCII, in any encoding
    return "arff" if _ARFF_START.search(text) else "libsvm" if _LIBSVM_LINE.search(text) else "csv"


def refuse_unused_keys(spec: DatasetSpec, formats: Sequence[str]) -> None:
    used = {"format", *(key for name in formats for key in _KEYS_OF_FORMAT[name])}
    for key in (*LAYOUT_KEYS, *TABLE_KEYS):
        if key not in used and getattr(spec, key) not in (None, ()):
            raise InputError(f"`{key}` does not apply to the {formats[0]} format. Remove it.", f"dataset.{key}")
    if spec.target_path and formats[0] != "npy":
        raise InputError("`target_path` applies only to a .npy file. Remove it.", "dataset.target_path")
    if spec.split_columns and "categorical" not in _KEYS_OF_FORMAT[formats[0]]:
        raise InputError(f"a split cannot follow a column in the {formats[0]} format. Use a table.", "dataset.split")


def _read(name: str, files: Sequence[File], spec: DatasetSpec, task: Task, like: Schema | None) -> list[Rows]:
    reader = import_module(f"{__name__}.{_MODULE_OF_FORMAT.get(name, name)}")
    if name not in _READ_AS_TABLES:
        return list(reader.read(files, spec, task, like))
    tables: list[Table] = []
    for file in files:
        with file.blamed():
            known_names = like.names if like else tuple(tables[0].columns) if tables else ()
            tables.append(reader.read_table(file, spec, known_names))
    with files[0].blamed():
        return type_tables(tables, spec, task, like)
