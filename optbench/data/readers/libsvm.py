"""LIBSVM: a label, then `index:value` pairs. Rows stay sparse."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from optbench.data.columns import NUMBER, select_features
from optbench.data.dataset import Task
from optbench.data.readers.file import File
from optbench.data.rows import Rows, numbered_columns, sparse_rows
from optbench.data.spec import DatasetSpec
from optbench.errors import InputError

_LINE = re.compile(rf"\s*+({NUMBER})(?:\s++qid:\d++)?+((?:\s++\d++:{NUMBER})*+)\s*+", re.ASCII)
_LARGEST_INDEX = 50_000_000


@dataclass(frozen=True)
class _Entries:
    labels: np.ndarray
    starts: np.ndarray
    indices: np.ndarray
    values: np.ndarray
    lines: np.ndarray


def read(files: Sequence[File], spec: DatasetSpec, task: Task) -> list[Rows]:
    """All files share one index base and one width, so that a column means the same in each."""
    parsed = []
    for file in files:
        with file.blamed():
            parsed.append(_parse(file.path))
    base = min(int(entries.indices.min(initial=1)) for entries in parsed)
    width = max(int(entries.indices.max(initial=base)) for entries in parsed) + 1 - base
    columns = numbered_columns(width, base)
    results = []
    for file, entries in zip(files, parsed, strict=True):
        matrix = sparse_rows(entries.values, entries.indices - base, entries.starts, width)
        matrix.sort_indices()
        if not matrix.has_canonical_format:
            matrix.sum_duplicates()
            line = entries.lines[np.argmax(np.diff(matrix.indptr) != np.diff(entries.starts))]
            raise InputError(f"{file.path.name}, line {line} repeats an index. Keep one of them.", file.key)
        matrix.eliminate_zeros()
        rows = Rows(columns, matrix, entries.labels, notes=(f"LIBSVM indices start at {base}",))
        results.append(select_features(rows, spec))
    return results


def _parse(path: Path) -> _Entries:
    blocks = []
    with path.open(encoding="utf-8-sig") as stream:
        first_line = 1
        while lines := stream.readlines(2**20):
            blocks.append(_parse_block(path, lines, first_line))
            first_line += len(lines)
    if not any(len(block[0]) for block in blocks):
        raise InputError(f"{path.name} has no rows.")
    labels, counts, indices, values, line_numbers = map(np.concatenate, zip(*blocks, strict=True))
    return _Entries(labels, np.concatenate([[0], np.cumsum(counts)]), indices, values, line_numbers)


def _parse_block(path: Path, lines: list[str], first_line: int) -> tuple[np.ndarray, ...]:
    """Check each line's form, then convert all the numbers in one call."""
    labels, pairs, line_numbers = [], [], []
    for number, line in enumerate(lines, first_line):
        content = line.partition("#")[0]
        if match := _LINE.fullmatch(content):
            labels.append(float(match[1]))
            pairs.append(match[2])
            line_numbers.append(number)
        elif content.strip():
            good = _LINE.match(content)
            fault = content[good.end() if good else 0 :].strip()[:30]
            raise InputError(
                f'{path.name}, line {number}: cannot read "{fault}". A LIBSVM line is a numeric label and '
                "then pairs, such as `1 3:0.5 7:1`. If this file is a table, set `format: csv`."
            )
    counts = np.array([row.count(":") for row in pairs], dtype=np.int64)
    indices, values = np.fromstring("".join(pairs).replace(":", " "), sep=" ").reshape(-1, 2).T
    line_of_row = np.array(line_numbers, dtype=np.int64)
    for bad, per_row, fault in [
        (indices > _LARGEST_INDEX, counts, f"an index is above {_LARGEST_INDEX:,}. Renumber the features"),
        (np.isinf(values), counts, "a value is too large for float64. Mend it"),
        (np.isinf(labels), np.ones_like(counts), "the label is too large for float64. Mend it"),
    ]:
        if bad.any():
            raise InputError(f"{path.name}, line {np.repeat(line_of_row, per_row)[bad.argmax()]}: {fault}.")
    return np.array(labels), counts, indices.astype(np.int32), values.copy(), line_of_row
