"""The comparison in the terminal."""

from __future__ import annotations

from itertools import zip_longest
from typing import TYPE_CHECKING

from rich import box
from rich.cells import cell_len, chop_cells
from rich.table import Table
from rich.text import Text

from optbench.cli.console import out

if TYPE_CHECKING:
    from optbench.report.comparison import Comparison
    from optbench.report.display import Display

_GUTTER = "  "
_NARROWEST = 10  # of a column of labels


def plain_table() -> Table:
    return Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)


def print_comparison(comparison: Comparison) -> None:
    from optbench.report.brief import terminal_displays

    captions = set()
    for shown in terminal_displays(comparison):
        out.print(Text(shown.title, style="bold"))
        if shown.formula:
            out.print(shown.formula)
        out.print()
        out.print(_grid(shown), soft_wrap=True)
        if shown.caption not in captions:  # under dozens of tables, once is enough
            captions.add(shown.caption)
            out.print(Text(shown.caption, style="dim"))
        for line in filter(None, [*shown.notes, shown.verdict]):
            out.print(line)
        out.print()
    out.print(Text(comparison.verdict, style="bold"))


def _grid(shown: Display) -> Text:
    """Laid out by hand: rich's tables take a millisecond a row, and there may be thousands."""
    from optbench.report.display import WORD_COLUMNS

    widths = [max(map(cell_len, column)) for column in zip(shown.header, *shown.rows, *shown.references, strict=True)]
    worded = [i for i, name in enumerate(shown.header) if name in WORD_COLUMNS]
    # Where room is short, a long label wraps; a number is never cut.
    for _ in range(sum(widths) + len(_GUTTER) * (len(widths) - 1) - out.width):
        widest = max(worded, key=widths.__getitem__)
        widths[widest] = max(widths[widest] - 1, min(widths[widest], _NARROWEST))

    def padded(column: int, cell: str) -> str:
        room = " " * (widths[column] - cell_len(cell))
        return cell + room if column in worded else room + cell

    def lines(row: list[str]) -> str:
        pieces = [chop_cells(cell, widths[i]) if i in worded else [cell] for i, cell in enumerate(row)]
        folded = zip_longest(*pieces, fillvalue="")
        return "".join(_GUTTER.join(map(padded, range(len(row)), cells)).rstrip() + "\n" for cells in folded)

    rule = "─" * (sum(widths) + len(_GUTTER) * (len(widths) - 1)) + "\n"
    grid = Text.assemble((lines(shown.header), "bold"), rule)
    for index, row in enumerate(shown.rows):
        grid.append(lines(row), "bold" if index == shown.winner else None)
    return grid.append("".join(map(lines, shown.references)), "dim")
