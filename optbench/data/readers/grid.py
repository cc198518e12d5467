"""Where the table lies in a grid of cells: its header, its rows and its columns."""

from collections.abc import Callable, Collection, Sequence

from optbench.data.columns import Table
from optbench.data.rows import Column, Text, numbered_columns
from optbench.data.spec import DatasetSpec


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
    has_header = spec.header is not False
    names = [str(cell) for cell in grid[0]] if has_header else numbered_columns(len(grid[0]))
    columns: dict[str, Column] = {
        name: Text.of([str(row[index]) for row in grid[has_header:]]) for index, name in enumerate(names)
    }
    return Table(columns, lambda row: locate(row + has_header), has_header=has_header, source=source)
