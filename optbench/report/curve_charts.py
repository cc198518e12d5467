"""Loss curves: for each problem, the training objective beside the validation loss."""

import math
from collections.abc import Sequence

import numpy as np

from optbench.report.charts import Axis, Band, Chart, Panel, Row, Series, Style
from optbench.report.pooling import Entry, Pool, pool
from optbench.report.styles import entry_styles
from optbench.results.tables import Results

STEM = "loss_curves"
MOST_SERIES = 10  # in a panel
MOST_ROWS = 4  # in a figure, unless one problem alone needs more
LOG_RATIO = 8  # values that span a smaller factor get a linear axis

_WORDS = {
    "en": {
        "epoch": "epoch",
        "objective": "training objective",
        "validation_loss": "validation loss",
        "band": "Lines are means over seeds; bands span the lowest to the highest seed.",
    },
    "zh": {
        "epoch": "轮次",
        "objective": "训练目标函数",
        "validation_loss": "验证集损失",
        "band": "曲线为各随机种子的均值，色带为最小值至最大值。",
    },
}


def curve_charts(results: Sequence[Results], lang: str = "en") -> list[Chart]:
    """`loss_curves`, then `loss_curves_2` and so on if the problems do not fit on one page."""
    pages: list[list[Row]] = [[]]
    for pooled in pool(results):
        rows = _rows(pooled, _WORDS[lang])
        if pages[-1] and len(pages[-1]) + len(rows) > MOST_ROWS:
            pages.append([])
        pages[-1] += rows
    return [Chart(f"{STEM}_{n}" if n > 1 else STEM, rows) for n, rows in enumerate(pages, 1)]


def _rows(pooled: Pool, words: dict[str, str]) -> list[Row]:
    """One row of panels; or, for many entries, several rows on the same axes."""
    entries = pooled.entries
    styles = entry_styles([entry.method for entry in entries])
    traced = [_series(entry, style) for entry, style in zip(entries, styles, strict=True)]
    steady = [not entry.sound.empty and not entry.above(pooled.problem.start) for entry in entries]
    shown = {"objective": [each["objective"] for each in traced]}
    if any(len(each["validation_loss"].x) for each in traced):
        shown["validation_loss"] = [each["validation_loss"] for each in traced]

    x = Axis(words["epoch"], (0, max(entry.budget for entry in entries)), whole=True)
    ys = {name: _value_axis(words[name], series, steady) for name, series in shown.items()}
    subtitle = words["band"] if any(series.band for series in shown["objective"]) else ""
    parts = np.array_split(np.arange(len(entries)), math.ceil(len(entries) / MOST_SERIES))
    return [
        Row(
            f"{pooled.title} ({number}/{len(parts)})" if len(parts) > 1 else pooled.title,
            [Panel(x, ys[name], [series[i] for i in part]) for name, series in shown.items()],
            subtitle,
        )
        for number, part in enumerate(parts, 1)
    ]


def _series(entry: Entry, style: Style) -> dict[str, Series]:
    """The seeds that reached their end; or, if none did, the stretch that all of them survived."""
    sound = entry.sound
    runs = (entry.runs if sound.empty else sound)["run"]
    points = entry.curves[entry.curves["run"].isin(runs)]
    label = f"{entry.label} ({', '.join(entry.mishaps)})" if entry.mishaps else entry.label
    series = {}
    for name in ("objective", "validation_loss"):
        by_seed = points.pivot(index="epoch", columns="run", values=name)
        # A seed that converged early stays where it stopped.
        by_seed = (by_seed if sound.empty else by_seed.ffill()).dropna()
        values = by_seed.to_numpy(float)
        band = Band(values.min(axis=1), values.max(axis=1)) if values.shape[1] > 1 else None
        mean = values.mean(axis=1) if values.size else np.empty(0)
        series[name] = Series(label, by_seed.index.to_numpy(float), mean, style, band)
    return series


def _value_axis(label: str, series: Sequence[Series], steady: Sequence[bool]) -> Axis:
    """A view of where the steady entries differ. The first drop and runaway curves may leave it."""
    drawn = [(each, calm) for each, calm in zip(series, steady, strict=True) if np.isfinite(each.y).any()]
    framed = [each for each, calm in drawn if calm] or [each for each, _ in drawn]
    if not framed:
        return Axis(label)
    means = [each.y[np.isfinite(each.y)] for each in framed]
    lows = [(each.band.low if each.band else each.y)[np.isfinite(each.y)] for each in framed]
    # Show the last third of every curve. Before that, follow most curves: not one that spikes or dips alone.
    usual_high = np.median([curve[1 if len(curve) > 3 else 0 :].max() for curve in means])
    usual_low = np.quantile([curve.min() for curve in lows], 0.25, method="lower")
    high = float(max(usual_high, *(curve[2 * len(curve) // 3 :].max() for curve in means)))
    low = float(min(usual_low, *(curve[2 * len(curve) // 3 :].min() for curve in lows)))
    if 0 < LOG_RATIO * low < high:
        room = (high / low) ** 0.05
        return Axis(label, (low / room, high * room), log=True)
    room = 0.05 * (high - low) or 1.0
    return Axis(label, (low - room, high + room))
