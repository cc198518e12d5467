"""`optbench compare`"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class TableFormat(StrEnum):
    table = "table"
    markdown = "markdown"
    csv = "csv"
    latex = "latex"
    json = "json"


def compare(
    results: Annotated[
        list[Path] | None,
        typer.Argument(help="Results folders, or folders of them. Default: all under --out."),
    ] = None,
    metric: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Rank by this, such as validation_auc. Default: the tuning goal."),
    ] = None,
    format: Annotated[TableFormat, typer.Option(help="How to print the tables.")] = TableFormat.table,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The results root.")] = Path("results"),
    no_plots: Annotated[bool, typer.Option("--no-plots", help="Skip report.html.")] = False,
) -> None:
    """Rank stored results, a table per problem, and write report.html."""
    from optbench.cli import console
    from optbench.cli.tables import print_comparison
    from optbench.report import comparison
    from optbench.report.formats import FORMATS
    from optbench.results.read import find_results, read_all

    # An experiment's bare name stands for its folder under the root.
    paths = [out / path if not path.exists() and (out / path).is_dir() else path for path in results or []]
    stored = read_all(find_results(paths or [out]), console.err.print)
    compared = comparison.compare(stored, metric)
    if format is TableFormat.table:
        print_comparison(compared)
    else:
        console.out.file.write(FORMATS[format](compared))  # as it is: rich would wrap it
    if no_plots:
        return

    from optbench.report.page.document import PAGE, write_page

    try:
        console.err.print(f"The report is in {write_page(stored, compared, out)}")
    except OSError as error:
        console.err.print(f"{out / PAGE} was not written: {error.strerror or error}. Choose another folder with --out.")
