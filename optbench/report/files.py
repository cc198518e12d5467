"""The tables and figures of a results folder."""

from collections.abc import Sequence
from pathlib import Path

from optbench.report.comparison import Comparison
from optbench.report.curve_charts import curve_charts
from optbench.report.formats import as_csv, as_latex, as_markdown
from optbench.results.tables import Results

_TABLES = {"comparison.csv": as_csv, "comparison.md": as_markdown, "comparison.tex": as_latex}


def write_report(results: Sequence[Results], comparison: Comparison, folder: Path, plots: bool) -> list[str]:
    """Write the comparison and, with `plots`, the figures. Returns any message for the user."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, render in _TABLES.items():
        (folder / name).write_text(render(comparison), encoding="utf-8", newline="")
    if not plots:
        return []

    from optbench.report.drawing import save_charts

    _, messages = save_charts(curve_charts(results), folder)
    return messages
