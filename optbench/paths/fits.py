"""Rows of one or two features in the file's units, and the line that a model draws through them."""

import numpy as np
from contourpy import contour_generator

from optbench.data.dataset import Dataset
from optbench.report.axes import fitted_axis

MOST_DOTS = 3000
_SIDE = 120  # of the grid on which a boundary is sought


def shown_features(dataset: Dataset) -> list[int]:
    """The prepared columns to draw, or none if there are too many or the target is constant.

    Powers are drawn against their column.
    """
    preparation, width = dataset.preparation, dataset.train.X.shape[1]
    if (preparation.degree > 1 and preparation.categories) or not np.ptp(dataset.train.y):
        return []
    return list(range(0, width, preparation.degree)) if width <= 2 * preparation.degree else []


class Fits:
    """One feature is drawn against the target or the class, and two against each other."""

    def __init__(self, dataset: Dataset) -> None:
        self._preparation, self.classes = dataset.preparation, dataset.classes
        train, preparation, shown = dataset.train, dataset.preparation, shown_features(dataset)
        self.rows, self.features = len(train.y), len(shown)
        dots = np.sort(np.random.default_rng(0).choice(self.rows, min(self.rows, MOST_DOTS), replace=False))
        self.targets = train.y[dots] + preparation.target_offset
        self.mean_target = float(np.average(train.y, weights=train.weights)) + preparation.target_offset

        # A model that picks out one prepared column says, in the file's units, how that column was made.
        picks = np.eye(train.X.shape[1])[shown]
        coef, shifts = preparation.in_file_units(picks, np.full(len(shown), -preparation.target_offset))
        factors, fills = coef[np.arange(len(shown)), shown], np.zeros(train.X.shape[1])
        fills[preparation.numeric_positions] = preparation.scaling.fill.repeat(preparation.degree)
        with np.errstate(all="ignore"):  # a constant column was scaled by zero
            columns = np.where(factors != 0, (train.X[dots] @ picks.T - shifts) / factors, fills[shown])

        self.x, self.y = [*columns.T, self.targets][:2]
        self.target = str(preparation.schema.target or "target")
        self.labels = [*(preparation.features[column] for column in shown), self.target][:2]
        self.limits = [fitted_axis("", [values], log_from=np.inf).limits for values in (self.x, self.y)]
        if self.classes and self.features == 1:
            self.limits[1] = (-0.5, len(self.classes) - 0.5)
        self._x, self._y = (np.linspace(*limits, _SIDE) for limits in self.limits)
        grid = np.meshgrid(self._x, self._y)[: self.features]
        self._design = np.stack([each**power for each in grid for power in range(1, preparation.degree + 1)], axis=-1)

    def line(self, point: np.ndarray) -> np.ndarray:
        """The (x, y) along the fitted line or the boundaries of these weights, with NaN between its pieces."""
        weights = point.reshape(-1, self._design.shape[-1] + 1)
        coef, intercept = self._preparation.in_file_units(weights[:, :-1], weights[:, -1])
        scores = self._design @ coef.T + intercept
        if not self.classes and self.features == 1:
            return np.column_stack([self._x, scores[0, :, 0]])
        if len(weights) == 1:
            leads = [scores[..., 0] - (0 if self.classes else self.mean_target)]
        else:  # each border once: where a class meets the best of those before it, and no later one beats both
            best = np.maximum.accumulate(scores, axis=-1)
            leads = [
                np.where(best[..., k] < best[..., -1], np.nan, scores[..., k] - best[..., k - 1])
                for k in range(1, len(weights))
            ]
        pieces = [piece for lead in leads for piece in contour_generator(self._x, self._y, lead).lines(0)]
        lift = np.full((1, 2), np.nan)
        return np.vstack([lift, *(part for piece in pieces for part in (np.asarray(piece), lift))])
