"""The cells of a delimited file as Arrow parsed them, and from those to columns of plain numbers or text."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from optbench.data.cells import tidy
from optbench.data.numerals import decimal_marks, numeral
from optbench.data.rows import Column, Text

GAPS = ["", "NA", "N/A", "#N/A", "?", "NaN", "nan", "null", "NULL"]  # the usual ones; others take the slow path
_THOUSANDS_OR_DECIMALS = r"^[-+]?([1-9]\d{0,2}[.,]\d{3}|[^.,]*)$"


@dataclass(frozen=True)
class Parsed:
    """Columns by position: those with `plain` types lie side by side in `numbers`, and the others in `strings`."""

    plain: dict[int, pa.DataType]
    numbers: np.ndarray
    infinite: np.ndarray  # whether each column of `numbers` has such a cell
    strings: dict[int, pa.ChunkedArray]

    @classmethod
    def gather(cls, batches: Iterable[tuple[pa.RecordBatch, float]], plain: dict[int, pa.DataType]) -> Parsed:
        """Each batch comes with the share of the file that it completes. Its numbers move in, and it is freed."""
        numbers, infinite, filled = np.empty((0, len(plain))), np.zeros(len(plain), dtype=bool), 0
        chunks: dict[int, list[pa.Array]] = {}
        for batch, share in batches:
            start, filled = filled, filled + len(batch)
            if filled > len(numbers):
                shape = int(1.02 * filled / share), len(plain)
                if start:
                    numbers.resize(shape, refcheck=False)
                else:
                    numbers = np.empty(shape)  # unlike `resize`, it leaves the spare rows untouched
            if plain and len(batch):
                rows = numbers[start:filled]
                rows[:] = batch.select(list(plain)).to_tensor(null_to_nan=True, row_major=False).to_numpy()
                if (found := np.isinf(rows)).any():
                    infinite |= found.any(axis=0)
            for index in set(range(batch.num_columns)).difference(plain):
                chunks.setdefault(index, []).append(batch.column(index))
        numbers.resize((filled, len(plain)), refcheck=False)
        return cls(plain, numbers, infinite, {index: pa.chunked_array(each) for index, each in chunks.items()})

    def __len__(self) -> int:
        return len(self.numbers)

    def row(self, index: int) -> list[str]:
        cells = {at: tidy(column[index].as_py()) for at, column in self.strings.items()}
        for at, number in zip(self.plain, self.numbers[index].tolist(), strict=True):
            cells[at] = "" if np.isnan(number) else str(number)
        return [cells[at] for at in sorted(cells)]

    def without_last_row(self) -> Parsed:
        """It spends `self`."""
        self.numbers.resize((rows := len(self) - 1, len(self.plain)), refcheck=False)
        return replace(self, strings={index: column.slice(0, rows) for index, column in self.strings.items()})

    def take_columns(self, as_text: Collection[int], decimal: str | None) -> tuple[list[Column], frozenset[str]]:
        """Numbers where a column can be read in one way only, else text; and their decimal marks.

        It empties `strings` as it goes, so that the table is not held twice.
        """
        marks = {"." for kind in self.plain.values() if kind == pa.float64()}
        columns: dict[int, Column] = {}
        for index, view, is_infinite in zip(self.plain, self.numbers.T, self.infinite, strict=True):
            columns[index] = view.copy() if is_infinite else view
        eighth = max(1, len(self.strings) // 8)
        for count, index in enumerate(list(self.strings)):
            column = self.strings.pop(index)
            plain = None if index in as_text else _plain_numbers(column, decimal)
            columns[index] = plain[0] if plain else _text(column)
            marks.update(plain[1] if plain else ())
            if count % eighth == 0:
                release_memory()
        return [columns[index] for index in sorted(columns)], frozenset(marks)


def release_memory() -> None:
    """Arrow keeps what it has freed for itself, which would add a copy of the table to the peak."""
    pa.default_memory_pool().release_unused()


def string_array(cells: Sequence[str]) -> pa.Array:
    """Built from buffers, since `pa.array` imports pandas."""
    encoded = [cell.encode() for cell in cells]
    ends = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.StringArray.from_buffers(len(cells), pa.py_buffer(ends), pa.py_buffer(b"".join(encoded)))


def _plain_numbers(column: pa.ChunkedArray, decimal: str | None) -> tuple[np.ndarray, set[str]] | None:
    head = [cell.strip() for cell in column.slice(0, 30).to_pylist()]
    numerals = [numeral(cell) for cell in head if cell not in GAPS]
    if not all(numerals):
        return None
    marks = decimal_marks(numerals)
    mark = decimal or ("," if any("," in cell for cell in head) else ".")
    if mark == "," and pc.any(pc.match_substring(column, ".")).as_py():
        return None
    values = _floats(pc.replace_substring(column, ",", ".") if mark == "," else column)
    if values is None:
        return None
    if not (marks or decimal) and pc.any(pc.match_substring(column, mark)).as_py():
        if pc.all(pc.match_substring_regex(pc.ascii_trim_whitespace(column), _THOUSANDS_OR_DECIMALS)).as_py():
            return None
        marks = {mark}
    return values, marks


def _floats(column: pa.ChunkedArray) -> np.ndarray | None:
    try:
        numbers = pc.cast(column, pa.float64())
    except pa.ArrowInvalid:
        column = pc.ascii_trim_whitespace(column)
        gaps = pc.is_in(column, string_array(GAPS))
        try:
            numbers = pc.cast(pc.if_else(gaps, string_array(["nan"])[0], column), pa.float64())
        except pa.ArrowInvalid:
            return None
    return np.from_dlpack(numbers.combine_chunks())


def _text(column: pa.ChunkedArray) -> Text:
    encoded = pc.dictionary_encode(column).combine_chunks()
    return Text(tuple(encoded.dictionary.to_pylist()), np.array(np.from_dlpack(encoded.indices)))
