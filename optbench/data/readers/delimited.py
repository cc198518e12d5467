"""CSV, with commas, semicolons, tabs or pipes, and with or without a header."""

import csv
import unicodedata
import warnings
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from optbench.data.columns import Table, is_missing, is_number, looks_numeric, target_name, type_columns
from optbench.data.dataset import Task
from optbench.data.readers.file import File
from optbench.data.rows import Column, Rows, Text, numbered_columns
from optbench.data.spec import DatasetSpec
from optbench.errors import InputError

_ENCODING = "utf-8-sig"
_SEPARATORS = "\t;|,"  # commas come last, since they also occur inside numbers
_SAMPLE_ROWS = 100


@dataclass(frozen=True)
class _Layout:
    """What the first rows tell about a file."""

    path: Path
    separator: str
    has_header: bool
    names: tuple[str, ...]
    text_columns: frozenset[int]

    def locate(self, row: int) -> str:
        line, _ = next(islice(_records(self.path, self.separator), row + self.has_header, None), ("?", None))
        return f"{self.path.name}, line {line}"


def read(files: Sequence[File], spec: DatasetSpec, task: Task) -> list[Rows]:
    with files[0].blamed():
        layout = _inspect(files[0].path, spec)
        target = target_name(layout.names, spec)
        labels = [target] if task == "classification" else []
        rows = type_columns(_parse(layout, layout.names, [*labels, *spec.categorical]), spec, task, target)
    results = [rows]
    for file in files[1:]:
        with file.blamed():
            other = _inspect(file.path, spec, layout.names if layout.has_header else ())
            by_name = layout.has_header and other.has_header
            if not by_name and len(other.names) != len(layout.names):
                raise InputError(
                    f"{file.path.name} has {len(other.names)} columns, but {layout.path.name} has "
                    f"{len(layout.names)}. Give both files the same columns."
                )
            table = _parse(other, other.names if by_name else layout.names, [*labels, *rows.text])
            results.append(type_columns(table, spec, task, target, like=rows))
    return results


def _tidy(cell: str) -> str:
    """Cells that look the same are the same: no padding, and one encoding of each accent."""
    return unicodedata.normalize("NFC", cell.strip())


def _records(path: Path, separator: str) -> Iterator[tuple[int, list[str]]]:
    """The line number and the cells of each row that is not blank."""
    with path.open(encoding=_ENCODING, newline="") as stream:
        reader = csv.reader(stream, delimiter=separator, skipinitialspace=True)
        try:
            for cells in reader:
                if len(cells) > 1 or (cells and cells[0].strip()):
                    yield reader.line_num, [_tidy(cell) for cell in cells]
        except csv.Error as error:
            raise InputError(f"{path.name}, line {reader.line_num}: {error}. Is a quote left open?") from error


def _inspect(path: Path, spec: DatasetSpec, known_names: Collection[str] = ()) -> _Layout:
    def sample(separator: str, size: int) -> list[list[str]]:
        return [cells for _, cells in islice(_records(path, separator), size)]

    def rows_divided(separator: str) -> int:
        try:
            return sum(len(cells) > 1 for cells in sample(separator, 10))
        except InputError:  # under the wrong separator, a wide row is one overlong cell
            return 0

    separator = max(_SEPARATORS, key=rows_divided)
    if not (rows := sample(separator, _SAMPLE_ROWS)):
        raise InputError(f"{path.name} is empty.")
    _refuse_ragged(path, separator, _SAMPLE_ROWS)
    if len(rows[0]) < 2:
        raise InputError(f"{path.name} has one column. Separate columns by commas, semicolons, tabs or pipes.")
    if spec.header is not None:
        has_header = spec.header
    elif known_names:  # a test file's header repeats those of the training file
        has_header = 2 * len(set(known_names) & set(rows[0])) >= min(len(known_names), len(rows[0]))
    else:
        has_header = _has_header(path, rows, spec)
    if len(rows) == has_header:
        raise InputError(f"{path.name} has a header but no rows.")
    names = numbered_columns(len(rows[0]))
    if has_header:
        names = tuple(cell or name for cell, name in zip(rows[0], names, strict=True))
    name, repeats = Counter(names).most_common(1)[0]
    if repeats > 1:
        raise InputError(f'{path.name} has {repeats} columns named "{name}". Give each a name of its own.')
    text = frozenset(index for index, cell in enumerate(rows[has_header]) if not is_number(cell))
    return _Layout(path, separator, has_header, names, text)


def _has_header(path: Path, rows: list[list[str]], spec: DatasetSpec) -> bool:
    """Whether the first row is unlike those below it."""
    first = rows[0]
    words_recur = []
    for top, *below in zip(*rows, strict=True):
        if looks_numeric(top) or is_missing(top):
            continue
        if 2 * sum(bool(looks_numeric(cell)) for cell in below) > len(below):
            return True
        if 10 * len(set(below)) <= len(below) or top in below:
            words_recur.append(top in below)
    if spec.target in first or (len(first) > 2 and first == [str(index) for index in range(len(first))]):
        return True
    if any(words_recur):
        return False
    if not any(map(looks_numeric, first)):
        return True
    if words_recur:  # numbers, such as years, beside a word that its column never repeats
        message = f"cannot tell whether the first row of {path.name} names the columns."
        raise InputError(f"{message} Set `header: true` or `header: false`.", "dataset.header")
    return False


def _refuse_ragged(path: Path, separator: str, limit: int | None = None) -> None:
    records = islice(_records(path, separator), limit)
    first_line, first = next(records)
    for line, cells in records:
        if len(cells) != len(first):
            raise InputError(
                f"{path.name}, line {line} has {len(cells)} cells, but line {first_line} has {len(first)}. "
                "Give every row the same cells, and remove any line that is not part of the table."
            )


def _parse(layout: _Layout, names: Sequence[str], as_text: Collection[str]) -> Table:
    import pandas as pd

    def parse(text: set[int]) -> pd.DataFrame:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return pd.read_csv(
                layout.path,
                sep=layout.separator,
                encoding=_ENCODING,
                header=0 if layout.has_header else None,
                names=range(len(names)),
                dtype=dict.fromkeys(text, object),
                skipinitialspace=True,
                na_filter=False,  # "None" and "NA" may be categories
                compression=None,
            )

    text = {index for index, name in enumerate(names) if name in as_text} | layout.text_columns
    try:
        frame = parse(text)
        # Text that begins further down: read those columns again, so that each cell stays as it was typed.
        if late := {index for index, dtype in enumerate(frame.dtypes) if dtype.kind not in "iuf"} - text:
            text |= late
            frame = parse(text)
    except pd.errors.ParserError as error:
        _refuse_ragged(layout.path, layout.separator)
        raise InputError(f"{layout.path.name}: {str(error).strip()}. Is a quote left open?") from error

    columns: dict[str, Column] = {}
    for index, name in enumerate(names):
        if index in text:
            codes, levels = pd.factorize(frame[index].to_numpy())
            columns[name] = Text(tuple(levels), codes).renamed([_tidy(level) for level in levels])
        else:
            columns[name] = frame[index].to_numpy(dtype=np.float64)
    if isinstance(last := columns[names[-1]], Text) and "" in last.levels:
        _refuse_ragged(layout.path, layout.separator)  # pandas pads a short row with empty cells
    notes = () if layout.has_header else (f"no header: the columns are {names[0]} to {names[-1]}",)
    return Table(columns, layout.locate, notes)
