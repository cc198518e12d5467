"""Loss curves: the gap against passes and seconds, above the training objective and the validation loss."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from optbench.report.axes import fitted_axis
from optbench.report.charts import Axis, Band, Level, Panel, Section, Series, Style
from optbench.report.gap_scale import gap_scale
from optbench.report.pooling import UNBUDGETED, Entry, Pool
from optbench.report.sections import sections, title_of
from optbench.report.styles import entry_styles
from optbench.report.traces import Trace, trace
from optbench.report.words import Words

LOG_SECONDS = 10  # runs whose times differ by this factor get a log axis


def curve_sections(pooled: Pool, words: Words) -> list[Section]:
    entries = pooled.entries
    traces = [trace(entry) for entry in entries]
    # The exact solver is a dot that sets no axis: nothing is known between its start and its end.
    budgeted = [each for entry, each in zip(entries, traces, strict=True) if entry.method != UNBUDGETED] or traces
    passes = _from_zero(words["passes"], [each.passes for each in budgeted], whole=True)
    seconds = _seconds_axis(
        words["seconds" if pooled.machines < 2 else "mixed seconds"], [each.seconds for each in budgeted]
    )
    styles = entry_styles([entry.method for entry in entries])
    blanks = [_blank(*each, words) for each in zip(entries, traces, styles, strict=True)]
    steady = [
        blank.joined and entry.is_sound.any() and not entry.above(pooled.ceiling)
        for entry, blank in zip(entries, blanks, strict=True)
    ]

    def framed(series: Sequence[Series]) -> list[np.ndarray]:
        """The values that the view must hold: whole curves, except those that ran away."""
        kept = [each for each, calm in zip(series, steady, strict=True) if calm] or series
        return [each.y for each in kept] + [each.band.low for each in kept if each.band]

    def loss_panel(name: str, levels: list[Level]) -> Panel:
        series = [_over_seeds(blank, getattr(each, name)) for blank, each in zip(blanks, traces, strict=True)]
        return Panel(passes, fitted_axis(words[name], framed(series), levels=levels), series, levels=levels)

    scale = gap_scale(pooled, [each.objective for each in traces])
    if pooled.has_gaps and np.isfinite(scale.optimum):
        gaps = [
            _over_seeds(blank, scale.gaps(each.objective), geometric=True)
            for blank, each in zip(blanks, traces, strict=True)
        ]
        timed = [replace(series, x=each.seconds) for series, each in zip(gaps, traces, strict=True)]
        gap, floor = scale.axis(framed(gaps), words)
        panels = [Panel(passes, gap, gaps, levels=floor), Panel(seconds, gap, timed, levels=floor)]
        panels.append(loss_panel("objective", [Level(f"{words[scale.status]} {scale.optimum:.6g}", scale.optimum)]))
    else:
        panels = [loss_panel("objective", [])]
    if any(np.isfinite(each.validation_loss).any() for each in traces):
        panels.append(loss_panel("validation_loss", []))
    return sections(title_of(pooled), panels, words["band"] if any(each.band for each in panels[0].series) else "")


def _over_seeds(blank: Series, by_seed: np.ndarray, geometric: bool = False) -> Series:
    mean = np.exp(np.log(by_seed).mean(axis=0)) if geometric else by_seed.mean(axis=0)
    band = Band(by_seed.min(axis=0), by_seed.max(axis=0)) if len(by_seed) > 1 else None
    if blank.joined:
        return replace(blank, y=mean, band=band)
    return replace(blank, y=np.where(blank.x < blank.x.max(initial=0), np.nan, mean))  # only where it ends


def _blank(entry: Entry, traced: Trace, style: Style, words: Words) -> Series:
    """An entry's series, but for its values."""
    notes, joined = entry.mishaps, entry.method != UNBUDGETED
    if not joined and traced.passes.size:
        notes.append(words["cost"].format(passes=traced.passes[-1], seconds=traced.seconds[-1]))
    label = f"{entry.label} ({', '.join(notes)})" if notes else entry.label
    return Series(label, traced.passes, np.empty(0), style, joined=joined)


def _from_zero(label: str, values: Sequence[np.ndarray], whole: bool = False) -> Axis:
    return Axis(label, (0, float(max(each.max(initial=0) for each in values)) or 1), whole=whole)


def _seconds_axis(label: str, times: Sequence[np.ndarray]) -> Axis:
    ends = [each[-1] for each in times if each.any()]
    if ends and max(ends) > LOG_SECONDS * min(ends):
        return fitted_axis(label, [each[each > 0] for each in times])
    return _from_zero(label, times)
