"""Where the table lies in a grid of cells: its header, its rows and its columns."""

import re
from collections.abc import Callable, Collection, Sequence

import numpy as np

from optbench.data.cells import is_missing_number, tidy
from optbench.data.numerals import numeral
from optbench.data.readers.heading import SAMPLE_ROWS, Cells, find_heading, is_footer, rows_to_skip
from optbench.data.rows import Column, Text, all_missing
from optbench.data.spec import DatasetSpec
from optbench.data.table import Table, refuse_repeats
from optbench.errors import InputError


def table_in_grid(
    grid: Sequence[Sequence[str | float]],
    spec: DatasetSpec,
    source: str,
    locate: Callable[[int], str],
    known_names: Collection[str] = (),
) -> Table:
    """The table in a sheet, less titles and empty rows and columns. Applies `header` and `skip_rows`.

    A cell is a number or text: "" when empty, and ISO text for a date. `source` names the sheet in messages,
    and `locate` a row of `grid`. `known_names` are the training file's columns, when this is another file.
    """
    width = max(map(len, grid), default=0)

    def cells(row: int) -> list[str]:
        return [_spelled(cell) for cell in grid[row]] + [""] * (width - len(grid[row]))

    skipped = rows_to_skip(cells(0), spec, known_names) if grid else 0
    filled = [row for row in range(skipped, len(grid)) if any(map(_spelled, grid[row]))]
    sample = [cells(row) for row in filled[:SAMPLE_ROWS]]
    heading = find_heading(sample, spec, source, known_names)
    rows, notes = filled[heading.first_row :], heading.notes()
    if known_names and len({at for row in sample[heading.header or 0 :] for at, cell in enumerate(row) if cell}) == 1:
        # New rows of one column: an empty row is a missing cell, and predictions must stay in line.
        has_header = heading.header is not None
        rows = list(range(filled[heading.first_row - has_header] + has_header, rows[-1] + 1))
    while len(rows) > 1:
        above = [*sample[heading.first_row :][: len(rows) - 1], cells(rows[-2])]
        if not is_footer(cells(rows[-1]), above, is_training=not known_names):
            break
        notes.append(f"skipped the total or remark at {locate(rows.pop())}")
    columns = [_column([grid[row][at] if at < len(grid[row]) else "" for row in rows]) for at in range(width)]
    header = None if heading.header is None else sample[heading.header]
    return named_table(header, columns, source, lambda row: locate(rows[row]), notes, known_names)


def _spelled(cell: str | float) -> str:
    return tidy(cell) if isinstance(cell, str) else str(cell).removesuffix(".0")


def _column(cells: list[str | float]) -> Column:
    if all(is_missing_number(cell.strip()) for cell in cells if isinstance(cell, str)) and not all(
        isinstance(cell, str) for cell in cells
    ):
        return np.array([np.nan if isinstance(cell, str) else cell for cell in cells], dtype=np.float64)
    # A fourth decimal keeps a true 1.234 from being taken for text with a thousands mark.
    return Text.of([re.sub(r"(?<=\.\d{3})$", "0", _spelled(c)) if isinstance(c, float) else _spelled(c) for c in cells])


def named_table(
    header: Cells | None,
    columns: Sequence[Column],
    source: str,
    locate: Callable[[int], str],
    notes: Sequence[str],
    known_names: Collection[str],
) -> Table:
    """Name the columns, and drop those with neither a name nor a cell."""
    pairs = list(zip(header or [""] * len(columns), columns, strict=True))
    by_position = header is None and len(known_names) - len(pairs) in (0, 1)  # here an empty column holds a place
    if not by_position:
        pairs = [(name, column) for name, column in pairs if name or not _is_blank(column)]
    names = [name or f"col{index + 1}" for index, (name, _) in enumerate(pairs)]
    if not names:
        raise InputError(f"{source} has no rows.")
    refuse_repeats(names, source)
    if header is None:
        notes = [*notes, f"no header: the columns are {names[0]} to {names[-1]}"]
    named = {name: column for name, (_, column) in zip(names, pairs, strict=True)}
    if header is not None and len(pairs) > 1 and (row := _row_of_names(pairs)) is not None:
        raise InputError(f"{locate(row)} repeats the header. Remove it.")
    return Table(named, locate, tuple(notes), header is not None, source)


def _row_of_names(pairs: Sequence[tuple[str, Column]]) -> int | None:
    """Where exports were joined end to end. Among words, such a row would pass for one more category and class."""
    texts = [(name, column) for name, column in pairs if isinstance(column, Text)]
    if len(texts) < len(pairs) or not all(name in column.levels and not numeral(name) for name, column in texts):
        return None
    same = np.all([column.codes == column.levels.index(name) for name, column in texts], axis=0)
    return int(same.argmax()) if same.any() else None


def _is_blank(column: Column) -> bool:
    return not any(map(tidy, column.present())) if isinstance(column, Text) else all_missing(column)
