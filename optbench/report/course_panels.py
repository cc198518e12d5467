"""The course of runs: objectives, weights, or their angle and distance to a reference, over time."""

from collections.abc import Iterator, Sequence

import numpy as np

from optbench.config.schema import Figure
from optbench.report.axes import fitted_axis
from optbench.report.charts import Axis, Band, Level, Panel, Series
from optbench.report.gap_scale import gap_scale
from optbench.report.lines import Line, extent
from optbench.report.words import Words
from optbench.results.tables import Results

MOST_WEIGHTS = 6  # each has a panel
RUNAWAY = 10  # times the starting objective; a run that ends only a little worse may be the point of the figure


class _Course:
    """A line's runs, lined up on one clock. Values have a row for each seed."""

    def __init__(self, line: Line, figure: Figure, results: Results) -> None:
        self.line, self._figure, self._paths = line, figure, results.paths
        self.pooled, entry = line.members[0]
        self._curves, ended = entry.source.curves, entry.is_sound.any()
        runs = entry.cells("run")[entry.is_sound] if ended else entry.cells("run")
        self._runs = [run for run in runs if len(self._curves.rows(run))]
        self.steady = ended and not entry.above(RUNAWAY * self.pooled.ceiling)
        clocks = [self._clock(run) for run in self._runs]
        self.x = (max if ended else min)(clocks, key=np.max, default=np.empty(0))

    def column(self, name: str) -> np.ndarray:
        return self._lined_up([self._curves.numbers(name, self._curves.rows(run)) for run in self._runs])

    def weight(self, index: int) -> np.ndarray:
        return self._lined_up([path[:, index] for path in self._weights])

    def measured(self, name: str) -> np.ndarray:
        measure = angles if name == "angle" else distances
        return self._lined_up([measure(path, self.reference) for path in self._weights])

    @property
    def names(self) -> np.ndarray:
        return self._paths[f"names/{self.pooled.problem.digest}"]

    @property
    def reference(self) -> np.ndarray:
        if self._figure.reference != "optimum":
            return np.array(self._figure.reference)
        return self._paths.get(f"optimum/{self.pooled.problem.digest}", np.full(len(self.names), np.nan))

    def series(self, by_seed: np.ndarray, geometric: bool = False) -> Series:
        mean = np.exp(np.log(by_seed).mean(axis=0)) if geometric else by_seed.mean(axis=0)
        low, high = by_seed.min(axis=0), by_seed.max(axis=0)
        band = Band(low, high) if (high > low).any() else None
        return Series(self.line.legend, self.x, mean, self.line.style, band)

    @property
    def _weights(self) -> list[np.ndarray]:
        return [self._paths[f"weights/{run}"] for run in self._runs]

    def _clock(self, run: str) -> np.ndarray:
        if self._figure.against == "steps":
            return self._paths[f"steps/{run}"]
        return self._curves.numbers("passes", self._curves.rows(run))

    def _lined_up(self, by_run: Sequence[np.ndarray]) -> np.ndarray:
        return np.array([np.interp(self.x, self._clock(run), y) for run, y in zip(self._runs, by_run, strict=True)])


def angles(path: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """In degrees; NaN where either has no direction. Unlike an arccosine, this stays exact near zero."""
    with np.errstate(invalid="ignore", divide="ignore"):
        ours, theirs = (each / np.linalg.norm(each, axis=-1, keepdims=True) for each in (path, reference))
    return np.degrees(2 * np.arctan2(distances(ours, theirs), distances(ours, -theirs)))


def distances(path: np.ndarray, reference: np.ndarray) -> np.ndarray:
    return np.linalg.norm(path - reference, axis=-1)


def course_panels(figure: Figure, lines: Sequence[Line], results: Results, words: Words) -> list[Panel]:
    courses = [course for line in lines if np.isfinite((course := _Course(line, figure, results)).x).any()]
    if not courses:
        return []
    times = np.concatenate([course.x for course in courses])
    label = words[figure.against]
    x = fitted_axis(label, [times[times > 0]], 1.001) if figure.log else Axis(label, (0, times.max() or 1), whole=True)
    return [
        panel
        for name in figure.show
        for panel in _panels(name, x, courses, words)
        if any(np.isfinite(series.y).any() for series in panel.series)
    ]


def _panels(name: str, x: Axis, courses: Sequence[_Course], words: Words) -> Iterator[Panel]:
    def framed(series: Sequence[Series]) -> list[np.ndarray]:
        """Runs that ran away do not stretch the view."""
        kept = [each for each, course in zip(series, courses, strict=True) if course.steady] or series
        return extent(kept)

    if name == "gap":
        objectives = [course.column("objective") for course in courses]
        scales = [gap_scale(course.pooled, objectives) for course in courses]
        series = [
            course.series(scale.gaps(values), geometric=True)
            for course, scale, values in zip(courses, scales, objectives, strict=True)
        ]
        y, floor = min(scales, key=lambda scale: scale.floor).axis(framed(series), words)
        yield Panel(x, y, series, levels=floor)
    elif name == "weights":
        for index, feature in enumerate(courses[0].names[:MOST_WEIGHTS]):
            series = [course.series(course.weight(index)) for course in courses]
            levels = _references(courses, index, words)
            y = fitted_axis(words["weight"].format(feature), framed(series), np.inf, levels)
            yield Panel(x, y, series, levels=levels)
    else:
        measured = name in ("angle", "distance")
        series = [course.series(course.measured(name) if measured else course.column(name)) for course in courses]
        yield Panel(x, fitted_axis(words[name], framed(series), np.inf if name == "angle" else 100), series)


def _references(courses: Sequence[_Course], index: int, words: Words) -> list[Level]:
    """Marked only where every line shares it."""
    values = {float(course.reference[index]) for course in courses}
    return [Level(f"{words['reference']} {y:.4g}", y) for y in values if len(values) == 1 and np.isfinite(y)]
