"""The comparison in the terminal."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rich import box
from rich.cells import cell_len
from rich.table import Table
from rich.text import Text

from optbench.cli.console import out

if TYPE_CHECKING:
    from optbench.report.comparison import Comparison


def plain_table() -> Table:
    return Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)


def print_comparison(comparison: Comparison) -> None:
    from optbench.report.display import ENTRY_COLUMN, display

    for number, shown in enumerate(map(display, comparison.rankings)):
        table = plain_table()
        for column, name in enumerate(shown.header):
            # Where room is short, a long label wraps; a number is never cut.
            if column == ENTRY_COLUMN:
                table.add_column(name, overflow="fold")
            else:
                width = max(cell_len(row[column]) for row in [shown.header, *shown.rows])
                table.add_column(name, justify="right", no_wrap=True, min_width=width)
        for index, row in enumerate(shown.rows):
            # rich strips trailing spaces, but these keep the ± signs in line.
            cells = (Text(cell.rstrip().ljust(len(cell), "\N{NO-BREAK SPACE}")) for cell in row)
            table.add_row(*cells, style="bold" if index == shown.winner else None)
        if number:
            out.print()
        out.print(Text(shown.title, style="bold"))
        out.print(shown.formula, end="\n\n")
        out.print(table)
        out.print()
        out.print(Text(shown.caption, style="dim"))
        for note in shown.notes:
            out.print(note)
