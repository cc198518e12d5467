"""LIBSVM: a label, then `index:value` pairs. Rows stay sparse."""

import io
from array import array
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from optbench.data.dataset import Task
from optbench.data.readers.decoding import decoded
from optbench.data.readers.file import File
from optbench.data.readers.libsvm_lines import parse_lines
from optbench.data.readers.matrix import rows_like, training_rows, unnamed_features
from optbench.data.rows import Rows, Schema, numbered_columns, sparse_rows
from optbench.data.spec import DatasetSpec
from optbench.errors import InputError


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
            for whole, block in zip(grown, parse_lines(path.name, lines, first_line, needs_labels), strict=True):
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
