"""How forgiving each optimizer is: where its tuning trials ended, against their rates."""

import numpy as np
import pandas as pd

from optbench.report.axes import fitted_axis
from optbench.report.charts import Panel, Section, Series
from optbench.report.gap_scale import gap_scale
from optbench.report.pooling import Entry, Pool
from optbench.report.ranking import METRIC_OF_GOAL
from optbench.report.sections import sections, title_of
from optbench.report.styles import entry_styles
from optbench.report.words import Words

HEADROOM = 10  # the view ends at this multiple of the starting value: anything higher is simply a bad rate


def sensitivity_sections(pooled: Pool, words: Words) -> list[Section]:
    """Nothing, if no entry's rate was tuned."""
    styles = entry_styles([entry.method for entry in pooled.entries])
    swept = [
        (entry.label, style, sweep)
        for entry, style in zip(pooled.entries, styles, strict=True)
        if len(sweep := _sweep(entry)) > 1
    ]
    if not swept:
        return []
    scale = gap_scale(pooled, [sweep["objective"].to_numpy(float) for _, _, sweep in swept])
    by_gap = pooled.problem.goal == "objective" and np.isfinite(scale.optimum)
    column = METRIC_OF_GOAL.get(pooled.problem.goal, "score")
    series = []
    for label, style, sweep in swept:
        rates, diverged = sweep["lr"].to_numpy(float), sweep["status"].eq("diverged").to_numpy(bool)
        ends = np.where(diverged, np.nan, sweep[column].to_numpy(float))
        ends = scale.gaps(ends) if by_gap else ends
        chosen = sweep["chosen"].to_numpy(bool) & np.isfinite(ends)
        marked = tuple(zip(rates[chosen], ends[chosen], strict=True))
        series.append(Series(label, rates, ends, style, dotted=True, marked=marked, off_scale=tuple(rates[diverged])))

    top = HEADROOM * (pooled.span if by_gap else pooled.ceiling)
    shown = [np.minimum(each.y, top if top > 0 else np.inf) for each in series]
    y, levels = scale.axis(shown, words) if by_gap else (fitted_axis(words[column], shown), [])
    x = fitted_axis(words["lr"], [each.x for each in series], log_from=1)
    panel = Panel(x, y, series, levels=levels, off_scale=words["diverged"])
    return sections(title_of(pooled), [panel], words["sensitivity"])


def _sweep(entry: Entry) -> pd.DataFrame:
    """A trial per rate, in order. Where other settings were searched too, it is the chosen or the best one."""
    trials = entry.trials
    if trials.empty:
        return trials
    # Only finalists ran on further seeds, so the first seed is the one that all rates share.
    trials = trials[(trials["stage"] != "final") & (trials["lr"] > 0)]
    return trials.sort_values(["lr", "chosen", "score"], ascending=[True, False, True]).drop_duplicates("lr")
