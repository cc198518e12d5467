"""LIBSVM: a label, then `index:value` pairs. Rows stay sparse."""

import io
import re
from array import array
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from optbench.data.cells import NUMBER
from optbench.data.dataset import Task
from optbench.data.readers.decoding import decoded
from optbench.data.readers.file import File
from optbench.data.readers.matrix import rows_like, training_rows, unnamed_features
from optbench.data.rows import Rows, Schema, numbered_columns, sparse_rows
from optbench.data.spec import DatasetSpec
from optbench.errors import InputError

LARGEST_INDEX = 50_000_000
_LINE = re.compile(rf"\s*+({NUMBER})(?:\s++qid:\d++)?+((?:\s++\d++:{NUMBER})*+)\s*+", re.ASCII)
_NO_LABEL = re.compile(r"\s*(?:qid|\d+):").match
_ONE_NUMBER_A_LINE = bytes.maketrans(b": \t\r\f\v", b"\n" * 6)


@dataclass(frozen=True)
class _Entries:
    source: str
    labels: np.ndarray
    starts: np.ndarray
    indices: np.ndarray
    values: np.ndarray
    lines: np.ndarray

    def locate_entry(self, entry: np.integer) -> str:
        return f"{self.source}, line {self.lines[np.searchsorted(self.starts, entry, 'right') - 1]}"


def read(files: Sequence[File], spec: DatasetSpec, task: Task, like: Schema | None = None) -> list[Rows]:
    """All files share one index base and one width, so that a column means the same in each."""
    parsed = []
    for file in files:
        with file.blamed():
            parsed.append(_parse(file, spec, needs_labels=like is None))
    base = min(int(entries.indices.min(initial=1)) for entries in parsed)
    width = max(int(entries.indices.max(initial=base)) for entries in parsed) + 1 - base
    columns = () if like else numbered_columns(width, base)
    results = []
    for file, entries in zip(files, parsed, strict=True):
        with file.blamed():
            results.append(
                _new_rows(entries, base, like) if like else training_rows(_rows(entries, base, columns), spec, base)
            )
    return results


def _new_rows(entries: _Entries, own_base: int, like: Schema) -> Rows:
    base = own_base if like.index_base is None else like.index_base
    if own_base < base:
        raise InputError(
            f"{entries.locate_entry(entries.indices.argmin())} has index 0, but the training file's indices "
            "start at 1. Number the features as in training."
        )
    columns = unnamed_features(like, entries.source)
    past = entries.indices >= base + len(columns)
    if like.index_base is None and (past.any() or columns != like.columns):
        raise InputError(
            f"cannot match the indices of {entries.source} to the {len(like.columns):,} features that were "
            "trained on. Give these rows as a table, with the training file's columns."
        )
    rows = _rows(entries, base, columns)
    if past.any():
        note = f"values ignored, as their index is past the training file's {base + len(columns) - 1}: {past.sum():,}"
        rows = replace(rows, notes=(*rows.notes, note))
    if like.index_base is None and not isinstance(rows.numbers, np.ndarray):
        rows = replace(rows, numbers=rows.numbers.toarray())
    return rows_like(rows, like)


def _rows(entries: _Entries, base: int, columns: tuple[str, ...]) -> Rows:
    """They take over the arrays of `entries`."""
    width = max(len(columns), int(entries.indices.max(initial=0)) + 1 - base)
    indices = np.subtract(entries.indices, base, out=entries.indices)
    matrix = sparse_rows(entries.values, indices, entries.starts, width)
    matrix.sort_indices()
    source, lines = entries.source, entries.lines
    if not matrix.has_canonical_format:
        matrix.sum_duplicates()
        line = lines[np.argmax(np.diff(matrix.indptr) != np.diff(entries.starts))]
        raise InputError(f"{source}, line {line} repeats an index. Keep one of them.")
    matrix.eliminate_zeros()
    return Rows(
        columns,
        matrix[:, : len(columns)] if width > len(columns) else matrix,
        entries.labels,
        notes=(f"LIBSVM indices start at {base}",),
        locate=lambda row: f"{source}, line {lines[row]}",
    )


def _parse(file: File, spec: DatasetSpec, needs_labels: bool) -> _Entries:
    path = file.path
    grown = [array(code) for code in "dqidq"]  # they grow in place, where joining blocks would need a copy
    with io.TextIOWrapper(decoded(file, spec.encoding)[0].open(), "utf-8") as stream:
        first_line = 1
        while lines := stream.readlines(2**20):
            for whole, block in zip(grown, _parse_block(path, lines, first_line, needs_labels), strict=True):
                whole.frombytes(block.tobytes())
            first_line += len(lines)
    labels, counts, indices, values, line_numbers = (np.frombuffer(whole, whole.typecode) for whole in grown)
    if not len(labels):
        raise InputError(f"{path.name} has no rows.")
    if np.isnan(labels).any() and (gaps := np.diff(line_numbers) > 1).any():
        raise InputError(
            f"{path.name}, line {line_numbers[gaps.argmax()] + 1}: without labels, an empty line may be a row "
            "with no features. Remove it, or begin every row with a label, such as 0."
        )
    return _Entries(path.name, labels, np.concatenate([[0], np.cumsum(counts)]), indices, values, line_numbers)


def _parse_block(path: Path, lines: list[str], first_line: int, needs_labels: bool) -> tuple[np.ndarray, ...]:
    """Check each line's form, then convert all the numbers in one call."""
    labels, pairs, line_numbers = [], [], []
    for number, line in enumerate(lines, first_line):
        content = line.partition("#")[0]
        unlabelled = not needs_labels and _NO_LABEL(content)
        if match := _LINE.fullmatch(f"0 {content}" if unlabelled else content):
            labels.append(np.nan if unlabelled else float(match[1]))
            pairs.append(match[2])
            line_numbers.append(number)
        elif content.strip():
            raise InputError(
                f'{path.name}, line {number}: cannot read "{_first_fault(content)}". A LIBSVM line is a numeric '
                "label and then pairs, such as `1 3:0.5 7:1`. If this file is a table, set `format: csv`."
            )
    counts = np.array([row.count(":") for row in pairs], dtype=np.int64)
    indices, values = _numbers("".join(pairs)).reshape(-1, 2).T
    line_of_row = np.array(line_numbers, dtype=np.int64)
    for bad, per_row, fault in [
        (indices > LARGEST_INDEX, counts, f"an index is above the limit of {LARGEST_INDEX:,}. Renumber the features"),
        (np.isinf(values), counts, "a value is too large for float64. Mend it"),
        (np.isinf(labels), np.ones_like(counts), "the label is too large for float64. Mend it"),
    ]:
        if bad.any():
            raise InputError(f"{path.name}, line {np.repeat(line_of_row, per_row)[bad.argmax()]}: {fault}.")
    return np.array(labels), counts, indices.astype(np.int32), values, line_of_row


def _first_fault(line: str) -> str:
    """The text from the start of the first word that does not belong."""
    end = good.end() if (good := _LINE.match(line)) else 0
    start = max(line.rfind(" ", 0, end), line.rfind("\t", 0, end)) + 1
    return line[start:].strip()[:30]


def _numbers(pairs: str) -> np.ndarray:
    """Arrow converts text to floats several times faster than numpy does."""
    import pyarrow as pa
    from pyarrow import csv

    if not pairs:
        return np.empty(0)
    table = csv.read_csv(
        pa.py_buffer(pairs.encode().translate(_ONE_NUMBER_A_LINE)),
        csv.ReadOptions(column_names=["number"], use_threads=False),
        convert_options=csv.ConvertOptions(column_types={"number": pa.float64()}),
    )
    return np.concatenate([np.from_dlpack(chunk) for chunk in table["number"].chunks])  # to_numpy imports pandas
