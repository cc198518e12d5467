"""Where runs ended, against a swept parameter."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from optbench.config.schema import Figure
from optbench.report.axes import fitted_axis
from optbench.report.charts import Band, Panel, Series
from optbench.report.lines import Line, Member, extent
from optbench.report.styles import nth_style
from optbench.report.words import Words


def sweep_panels(figure: Figure, lines: Sequence[Line], words: Words) -> list[Panel]:
    found = {name: [_series(line, name, figure.against) for line in lines] for name in figure.show}
    drawn = {name: row for name, row in found.items() if any(np.isfinite(each.y).any() for each in row)}
    if not drawn:
        return []
    values = [each.x for row in drawn.values() for each in row]
    x = fitted_axis(figure.against, values, log_from=1.001 if figure.log else np.inf)

    def panel(label: str, series: list[Series], in_view: Sequence[Series]) -> Panel:
        return Panel(x, fitted_axis(label, extent(in_view), log_from=100), series, apart=_coincide(series))

    if figure.lines == "metric":
        together = [
            replace(row[0], label=_name(name, words), style=nth_style(n))
            for n, (name, row) in enumerate(drawn.items(), 2)
        ]
        return [panel(" / ".join(dict.fromkeys(words[_score(name)] for name in drawn)), together, together)]
    # One score on different rows gets one scale, so that its panels can be compared.
    return [
        panel(_name(name, words), row, [s for other in drawn if _score(other) == _score(name) for s in drawn[other]])
        for name, row in drawn.items()
    ]


def _score(column: str) -> str:
    return column.rpartition("_")[2]


def _series(line: Line, name: str, key: str) -> Series:
    pieces = defaultdict(list)
    for member in line.members:
        pieces[member[0].problem.varied[key]].append(_values(member, name))
    x = sorted(pieces)
    runs = [np.concatenate(pieces[value]) for value in x]
    y, low, high = np.array([_summary(each, geometric=name == "gap") for each in runs]).T
    band = Band(low, high) if (high > low).any() else None
    return Series(line.legend, np.array(x, float), y, line.style, band, dotted=True)


def _values(member: Member, name: str) -> np.ndarray:
    pooled, entry = member
    if name.endswith("_error"):
        return 1 - entry.values(name.replace("_error", "_accuracy"))
    return np.maximum(entry.values(name), pooled.floor) if name == "gap" else entry.values(name)


def _summary(runs: np.ndarray, geometric: bool) -> tuple[float, float, float]:
    if not runs.size:
        return np.nan, np.nan, np.nan
    return np.exp(np.log(runs).mean()) if geometric else runs.mean(), runs.min(), runs.max()


def _coincide(row: Sequence[Series]) -> bool:
    return any(np.array_equal(first.y, second.y) for first, second in combinations(row, 2))


def _name(column: str, words: Words) -> str:
    part, _, score = column.partition("_")
    return words[column] if column in words else words[f"on {part}"].format(words[score])
