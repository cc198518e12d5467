"""A comparison as text for other programs and documents."""

import json
from collections.abc import Callable, Sequence

from optbench.report.comparison import Comparison
from optbench.report.display import ENTRY_COLUMN, Display, display
from optbench.report.text import latex_text, markdown_text
from optbench.results.csv import csv_text


def as_csv(comparison: Comparison) -> str:
    return csv_text(comparison.frame)


def as_json(comparison: Comparison) -> str:
    """An array of the CSV's rows, with null for an empty cell."""
    frame = comparison.frame
    rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
    for row in rows:
        row["settings"] = json.loads(row["settings"] or "{}")
    return json.dumps(rows, indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def as_markdown(comparison: Comparison) -> str:
    return "\n".join(_markdown_table(display(ranking)) for ranking in comparison.rankings)


def as_latex(comparison: Comparison) -> str:
    tables = [_latex_table(display(ranking)) for ranking in comparison.rankings]
    return "\n".join([r"% Needs \usepackage{booktabs}", *tables])


FORMATS: dict[str, Callable[[Comparison], str]] = {
    "markdown": as_markdown,
    "csv": as_csv,
    "latex": as_latex,
    "json": as_json,
}


def _markdown_table(table: Display) -> str:
    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |"

    header, *rows = _escaped_rows(table, markdown_text, bold="**{}**")
    rule = [":--" if i == ENTRY_COLUMN else "--:" for i in range(len(header))]
    blocks = [
        f"## {markdown_text(table.title)}",
        markdown_text(table.formula),
        "\n".join(map(line, [header, rule, *rows])),
        table.caption,
        "\n".join(f"- Note: {markdown_text(note)}" for note in table.notes),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _latex_table(table: Display) -> str:
    header, *rows = (" & ".join(row) + r" \\" for row in _escaped_rows(table, latex_text, r"\textbf{{{}}}"))
    alignment = "".join("l" if i == ENTRY_COLUMN else "r" for i in range(len(table.header)))
    caption = latex_text(" ".join([f"{table.title}.", table.caption, *table.notes]))
    lines = [
        f"% {table.formula}",  # a comment, since pdflatex cannot set its signs
        r"\begin{table}[ht]",
        r"\centering",
        rf"\caption{{{caption}}}",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        header,
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _escaped_rows(table: Display, escape: Callable[[str], str], bold: str) -> list[list[str]]:
    """The header, then the rows, with the winner's name in bold."""
    header, *rows = ([escape(cell.strip()) for cell in row] for row in [table.header, *table.rows])
    if table.winner is not None:
        rows[table.winner][ENTRY_COLUMN] = bold.format(rows[table.winner][ENTRY_COLUMN])
    return [header, *rows]
