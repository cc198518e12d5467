"""A comparison as text for other programs and documents."""

import json
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from optbench.report.comparison import Comparison
from optbench.report.display import NAME_COLUMN, WORD_COLUMNS, Display, displays
from optbench.report.frames import profile_frame, record_frame, selection_frame
from optbench.report.text import latex_text, markdown_text
from optbench.results.csv import csv_text


def as_csv(comparison: Comparison) -> str:
    return csv_text(comparison.frame)


def further_files(comparison: Comparison) -> dict[str, str]:
    """The tables across problems, by file name. Each has columns of its own, so they cannot share a CSV."""
    frames = {}
    if comparison.selections:
        frames["comparison_problems.csv"] = selection_frame(comparison.selections)
    if comparison.records:
        frames["comparison_overall.csv"] = record_frame(comparison.records)
    if comparison.profile:
        frames["comparison_profile.csv"] = profile_frame(comparison.profile)
    return {name: csv_text(frame) for name, frame in frames.items()}


def as_json(comparison: Comparison) -> str:
    """An array of the CSV's rows, with null for an empty cell. Each holds its rows of the further tables."""
    across, overall, steps = {}, {}, {}
    if comparison.selections:
        across = {(row["problem"], row["optimizer"]): row for row in _rows(selection_frame(comparison.selections))}
    if comparison.records:
        overall = {row["optimizer"]: row for row in _rows(record_frame(comparison.records))}
    if profile := comparison.profile:
        steps = {
            label: {"relative_gap": float(profile.target), "ratio": each.ratios.tolist(), "share": each.shares.tolist()}
            for label, each in profile.curves.items()
        }
    rows = _rows(comparison.frame)
    for row in rows:
        row["settings"] = json.loads(row["settings"] or "{}")
        # What belongs to an entry rather than to a problem is given once, in the entry's first row.
        further = {
            "across_problems": across.get((row["problem"], row["optimizer"])),
            "overall": overall.pop(row["optimizer"], None),
            "profile": steps.pop(row["optimizer"], None),
        }
        row |= {name: value for name, value in further.items() if value}
    return json.dumps(rows, indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def as_markdown(comparison: Comparison) -> str:
    tables = map(_markdown_table, displays(comparison, wide=True))
    return "\n".join([*tables, f"**Verdict.** {markdown_text(comparison.verdict)}\n"])


def as_latex(comparison: Comparison) -> str:
    tables = map(_latex_table, displays(comparison, wide=True))
    verdict = rf"\paragraph{{Verdict.}} {latex_text(comparison.verdict)}"
    return "\n".join([r"% Needs \usepackage{booktabs,graphicx}", *tables, verdict, ""])


FORMATS: dict[str, Callable[[Comparison], str]] = {
    "markdown": as_markdown,
    "csv": as_csv,
    "latex": as_latex,
    "json": as_json,
}


def _rows(frame: pd.DataFrame) -> list[dict[Any, Any]]:
    known = frame.notna() & ~frame.isin([float("inf"), float("-inf")])
    return list(frame.astype(object).where(known, None).to_dict("records"))


def _markdown_table(table: Display) -> str:
    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |"

    header, *rows = _escaped_rows(table, markdown_text, bold="**{}**")
    rule = [":--" if name in WORD_COLUMNS else "--:" for name in table.header]
    blocks = [
        f"## {markdown_text(table.title)}",
        markdown_text(table.formula),
        "\n".join(map(line, [header, rule, *rows])),
        table.caption,
        "\n".join(f"- Note: {markdown_text(note)}" for note in table.notes),
        table.verdict and f"Result: {markdown_text(table.verdict)}",
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _latex_table(table: Display) -> str:
    header, *rows = (" & ".join(row) + r" \\" for row in _escaped_rows(table, latex_text, r"\textbf{{{}}}"))
    if table.references:
        rows.insert(len(table.rows), r"\midrule")
    alignment = "".join("l" if name in WORD_COLUMNS else "r" for name in table.header)
    caption = latex_text(" ".join([f"{table.title}.", table.caption, *table.notes, table.verdict]).strip())
    lines = [
        f"% {table.formula or table.title}",  # a comment, since pdflatex cannot set a formula's signs
        r"\begin{table}[ht]",
        r"\centering",
        rf"\caption{{{caption}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        header,
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _escaped_rows(table: Display, escape: Callable[[str], str], bold: str) -> list[list[str]]:
    """The header, the rows and the references, with the winner's name in bold."""
    header, *rows = ([escape(cell.strip()) for cell in row] for row in [table.header, *table.rows, *table.references])
    if table.winner is not None:
        rows[table.winner][NAME_COLUMN] = bold.format(rows[table.winner][NAME_COLUMN])
    return [header, *rows]
