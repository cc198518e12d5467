"""The tables, figures and page of a results folder."""

from collections.abc import Sequence
from pathlib import Path

from optbench.report.comparison import Comparison
from optbench.report.figures import experiment_charts
from optbench.report.formats import as_csv, as_latex, as_markdown, further_files
from optbench.report.painter import Painter, paint_here
from optbench.results.tables import Results

MOST_PROBLEMS = 6  # drawn unasked, so that figures do not take longer than a sweep's training
_TABLES = {"comparison.csv": as_csv, "comparison.md": as_markdown, "comparison.tex": as_latex}


def write_report(
    results: Sequence[Results], comparison: Comparison, folder: Path, plots: bool, paint: Painter = paint_here
) -> list[str]:
    """Write the comparison and, with `plots`, the figures and the page. Returns any message for the user."""
    folder.mkdir(parents=True, exist_ok=True)
    tables = {name: render(comparison) for name, render in _TABLES.items()} | further_files(comparison)
    for name, text in tables.items():
        (folder / name).write_text(text, encoding="utf-8", newline="")
    if not plots:
        return []

    pools = [ranking.pool for ranking in comparison.rankings]
    charts = experiment_charts(pools[:MOST_PROBLEMS], comparison)
    painted = paint(charts)

    from optbench.report.page.document import write_page

    write_page(results, comparison, folder, charts if len(pools) <= MOST_PROBLEMS else ())
    pictures, messages = painted()
    for name, picture in pictures.items():
        (folder / name).write_bytes(picture)
    if len(pools) > MOST_PROBLEMS:
        messages.append(
            f"The figures show the first {MOST_PROBLEMS} of {len(pools)} problems. "
            "report.html has them all. To draw them all, give the results folder to `optbench plot-losses`."
        )
    return messages
