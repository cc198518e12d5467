"""The bulk of a delimited file, through Arrow: text to cells, and cells to plain numbers."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from optbench.data.blocks import in_threads
from optbench.data.cells import is_number, tidy
from optbench.data.numerals import decimal_marks, numeral
from optbench.data.readers.heading import is_footer
from optbench.data.readers.records import SPACES, Records
from optbench.data.rows import Column, Text, numbered_columns
from optbench.errors import InputError

_GAPS = ["", "NA", "N/A", "#N/A", "?", "NaN", "nan", "null", "NULL"]  # the usual ones; others take the slow path
_RELEASE_BYTES = 2**24
_THOUSANDS_OR_DECIMALS = r"^[-+]?([1-9]\d{0,2}[.,]\d{3}|[^.,]*)$"


def plain_types(sample: Sequence[Sequence[str]], width: int, as_text: Collection[int]) -> dict[int, pa.DataType]:
    """The columns that begin as whole numbers, or with an undoubted decimal point. Arrow checks the rest of each."""
    types = {}
    for index in set(range(width)).difference(as_text):
        cells = [row[index] if index < len(row) else "" for row in sample]
        if all(cell.removeprefix("-").isdigit() for cell in cells):
            types[index] = pa.int64()
        elif all(map(is_number, cells)) and decimal_marks(map(numeral, cells[:20])):
            types[index] = pa.float64()
    return types


def cells_of(body: Records, header: Sequence[str] | None, width: int, plain: dict[int, pa.DataType]) -> pa.Table:
    """The rows that are not empty. Columns have their `plain` types if every cell fits, and else are strings."""
    names = numbered_columns(width)
    quoted = body.text.has_quotes
    # Arrow knows neither aligned columns nor a quote that follows padding.
    if body.separator != SPACES and body.separator.isascii() and not (quoted and f'{body.separator} "' in body.text):
        for types in [plain, {}] if plain else [{}]:
            with suppress(pa.ArrowInvalid):  # of a ragged row, the slower parser can name the line
                table = _parse(body, {name: types.get(at, pa.string()) for at, name in enumerate(names)}, quoted)
                return table if types else _without_empty_rows(table)
    rows = _even_rows(body, header, width)
    batches = iter(lambda: list(islice(rows, 2**14)), [])
    return pa.concat_tables(pa.table([_strings(c) for c in zip(*batch, strict=True)], names=names) for batch in batches)


def _parse(body: Records, types: dict[str, pa.DataType], quoted: bool) -> pa.Table:
    content = body.text.content
    with body.text.open() as stream:
        start = stream.tell() + sum(
            len(line.encode()) for line in islice(replace(body, skipped=0).lines(), body.skipped)
        )
    with pa.BufferReader(content) if isinstance(content, bytes) else pa.OSFile(str(content.path)) as source:
        source.seek(start)
        return csv.read_csv(
            source,
            csv.ReadOptions(column_names=list(types), block_size=max(2**20, 2**12 * len(types))),
            csv.ParseOptions(delimiter=body.separator, newlines_in_values=quoted),
            csv.ConvertOptions(column_types=types, null_values=[], check_utf8=False),
        )


def _strings(cells: Sequence[str]) -> pa.Array:
    """Built from buffers, since `pa.array` imports pandas."""
    encoded = [cell.encode() for cell in cells]
    ends = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.StringArray.from_buffers(len(cells), pa.py_buffer(ends), pa.py_buffer(b"".join(encoded)))


def _even_rows(body: Records, header: Sequence[str] | None, width: int) -> Iterator[list[str]]:
    """Rows may differ in their empty last cells, but in nothing else."""
    needed = max((index + 1 for index, name in enumerate(header or ()) if name), default=width)
    for line, cells in body:
        fits = len(cells) >= needed and not any(map(tidy, cells[width:]))
        if not fits and not (len(cells) == 1 and is_footer([tidy(cells[0])], [])):
            raise InputError(
                f"{body.source}, line {line} has {len(cells)} cell{'s' * (len(cells) > 1)}, but "
                f"{'the header' if header else 'the first row'} has {width}. Give every row the same cells, "
                "and close any open quote. If other lines stand above the table, set `skip_rows`."
            )
        yield cells[:width] + [""] * (width - len(cells))


def _without_empty_rows(table: pa.Table) -> pa.Table:
    empty = None
    for column in table.columns:
        blank = pc.match_substring_regex(column, r"^[\s\pZ\x00\x{200b}\x{200e}\x{200f}\x{feff}]*$")
        empty = blank if empty is None else pc.and_(empty, blank)
        if not pc.any(empty).as_py():
            return table
    return table.filter(pc.invert(empty))


def row_of(cells: pa.Table, index: int) -> list[str]:
    return [tidy(str(column[index].as_py())) for column in cells.columns]


def take_columns(
    cells: list[pa.ChunkedArray], as_text: Collection[int], decimal: str | None
) -> tuple[list[Column], frozenset[str], np.ndarray | None]:
    """Numbers where a column can be read in one way only, else text; their decimal marks; and the table's `backing`.

    It empties `cells` as it goes, so that the table is not held twice.
    """
    marks = {"." for column in cells if column.type == pa.float64()}
    parsed = {index: column for index, column in enumerate(cells) if column.type != pa.string()}
    strings = {index: column for index, column in enumerate(cells) if index not in parsed}
    cells.clear()
    columns: dict[int, Column] = {}
    backing = None
    if positions := list(parsed):
        batches = pa.table([parsed.pop(at) for at in positions], names=numbered_columns(len(positions))).to_batches()
        backing, infinite = _take_rows(batches)
        for index, view, is_infinite in zip(positions, backing.T, infinite, strict=True):
            columns[index] = view.copy() if is_infinite else view
    eighth = max(1, len(strings) // 8)
    for count, index in enumerate(list(strings)):
        column = strings.pop(index)
        plain = None if index in as_text else _plain_numbers(column, decimal)
        columns[index] = plain[0] if plain else _text(column)
        marks.update(plain[1] if plain else ())
        if count % eighth == 0:
            release_memory()
    return [columns[index] for index in sorted(columns)], frozenset(marks), backing


def _take_rows(batches: list[pa.RecordBatch]) -> tuple[np.ndarray, np.ndarray]:
    """The numbers as one matrix, and which columns have an infinite cell. Each batch is freed once it is in."""
    starts = np.cumsum([0, *map(len, batches)])
    matrix = np.empty((starts[-1], batches[0].num_columns))
    infinite = np.zeros(matrix.shape[1], dtype=bool)
    every = max(1, len(batches) * _RELEASE_BYTES // max(1, matrix.nbytes))

    def move(index: int) -> None:
        rows = matrix[starts[index] : starts[index + 1]]
        if len(rows):
            rows[:] = batches[index].to_tensor(row_major=False).to_numpy()
        batches[index] = None
        if (found := np.isinf(rows)).any():
            infinite[found.any(axis=0)] = True
        if (index + 1) % every == 0:
            release_memory()

    in_threads(move, range(len(batches)))
    return matrix, infinite


def release_memory() -> None:
    """Arrow keeps what it has freed for itself, which would add a copy of the table to the peak."""
    pa.default_memory_pool().release_unused()


def _plain_numbers(column: pa.ChunkedArray, decimal: str | None) -> tuple[np.ndarray, set[str]] | None:
    head = [cell.strip() for cell in column.slice(0, 30).to_pylist()]
    numerals = [numeral(cell) for cell in head if cell not in _GAPS]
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
        gaps = pc.is_in(column, _strings(_GAPS))
        try:
            numbers = pc.cast(pc.if_else(gaps, _strings(["nan"])[0], column), pa.float64())
        except pa.ArrowInvalid:
            return None
    return np.from_dlpack(numbers.combine_chunks())


def _text(column: pa.ChunkedArray) -> Text:
    encoded = pc.dictionary_encode(column).combine_chunks()
    return Text(tuple(encoded.dictionary.to_pylist()), np.array(np.from_dlpack(encoded.indices)))
