"""One sheet of a workbook."""

from collections.abc import Collection
from dataclasses import replace
from datetime import date, time, timedelta
from pathlib import Path
from typing import Any

from optbench.data.readers.file import File
from optbench.data.readers.grid import table_in_grid
from optbench.data.spec import DatasetSpec
from optbench.data.table import Table
from optbench.errors import InputError, suggestion


def read_table(file: File, spec: DatasetSpec, known_names: Collection[str] = ()) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    path = file.path
    try:
        with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            name, sheet = _choose(book, path, spec.sheet, is_training=not known_names)
            rows = sheet.to_python(skip_empty_area=False)  # so that rows keep the numbers that the user sees
    except CalamineError as error:
        raise InputError(f"cannot read {path.name} as a workbook: {error}. Save it again as xlsx or CSV.") from error
    grid = [[cell if type(cell) is float else _cell(cell) for cell in row] for row in rows]
    # A cell merged over rows shows its value in each of them, but stores it once.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        if left == right and top < len(grid) and left < len(grid[top]):
            for row in grid[top + 1 : bottom + 1]:
                row[left] = grid[top][left]
    source = f'{path.name}, sheet "{name}"'
    table = table_in_grid(grid, spec, source, lambda row: f"{source}, row {row + 1}", known_names)
    return replace(table, notes=(f'sheet: "{name}"', *table.notes))


def _choose(book: Any, path: Path, wanted: str | None, is_training: bool) -> tuple[str, Any]:
    """The sheet that was asked for, or else the only visible one that can hold a table."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    worksheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in worksheets]
    if wanted is not None:
        for name in names:
            if name.strip().casefold() == wanted.strip().casefold():
                if not (sheet := _sheet(book, name)).height:
                    raise InputError(f'sheet "{name}" of {path.name} is empty. Choose another.', "dataset.sheet")
                return name, sheet
        if is_training:  # a workbook of new rows need not name its one sheet alike
            raise InputError(f'{path.name} has no sheet "{wanted}". {suggestion(wanted, names)}', "dataset.sheet")
    visible = [sheet.name for sheet in worksheets if sheet.visible == SheetVisibleEnum.Visible]
    filled = {name: sheet for name in visible if (sheet := _sheet(book, name)).height}
    if not filled:
        raise InputError(f"{path.name} is empty.")
    filled = {name: sheet for name, sheet in filled.items() if sheet.width > 1} or filled  # notes take one column
    if len(filled) > 1:
        sizes = ", ".join(f'"{name}" ({sheet.height:,} rows)' for name, sheet in filled.items())
        raise InputError(f"{path.name} has several sheets: {sizes}. Set `sheet` to one of them.", "dataset.sheet")
    return filled.popitem()


def _sheet(book: Any, name: str) -> Any:
    from python_calamine import MergedCellsNotSupported

    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # OpenDocument
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _cell(value: Any) -> str | float:
    if isinstance(value, str | bool):
        return str(value)
    if isinstance(value, date | time):
        return value.isoformat()
    return value.total_seconds() if isinstance(value, timedelta) else float(value)
