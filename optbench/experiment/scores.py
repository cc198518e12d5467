"""The scores of a model's outputs on some rows, and how much each row sways them.

`shares` are the rows' weights, summing to 1.
"""

from typing import NamedTuple

import numpy as np

CLASSIFICATION = ("accuracy", "auc", "f1")
REGRESSION = ("rmse", "mae", "r2")
GROUPS = 500


class Score(NamedTuple):
    value: float
    effects: np.ndarray  # to first order, what counting each row once more would add

    def grouped(self) -> np.ndarray:
        """Rows dealt into groups: resampling those has the same variance, at a fixed size."""
        return np.bincount(np.arange(len(self.effects)) % GROUPS, self.effects)


def mean(values: np.ndarray, shares: np.ndarray) -> Score:
    value = float(np.sum(shares * values) / shares.sum())
    return Score(value, shares * (values - value))


def classification_scores(scores: np.ndarray, y: np.ndarray, shares: np.ndarray) -> dict[str, Score]:
    """With several outputs, AUC and F1 are means over the classes present, each against the rest."""
    single = scores.shape[1] == 1
    called = scores[:, 0] > 0 if single else scores.argmax(axis=1)
    classes = [1] if single else np.unique(y).astype(int)
    return {
        "accuracy": mean(called == y, shares),
        "auc": _average([_auc(scores[:, 0 if single else k], y == k, shares) for k in classes]),
        "f1": _average([_f1(called == k, y == k, shares) for k in classes]),
    }


def regression_scores(scores: np.ndarray, y: np.ndarray, shares: np.ndarray) -> dict[str, Score]:
    residuals = scores[:, 0] - y
    squared, spread = mean(residuals**2, shares), mean((y - shares @ y) ** 2, shares)
    rmse, unexplained = squared.value**0.5, squared.value / (spread.value or np.nan)
    return {
        "rmse": Score(rmse, squared.effects / (2 * rmse or 1)),
        "mae": mean(np.abs(residuals), shares),
        "r2": Score(1 - unexplained, (unexplained * spread.effects - squared.effects) / (spread.value or np.nan)),
    }


def _average(scores: list[Score]) -> Score:
    if len(scores) == 1:
        return scores[0]
    return Score(float(np.mean([s.value for s in scores])), np.mean([s.effects for s in scores], axis=0))


def _f1(called: np.ndarray, positive: np.ndarray, shares: np.ndarray) -> Score:
    hits, claims = 2.0 * (called & positive), 1.0 * called + positive
    total = shares @ claims or 1.0
    value = float(shares @ hits / total)
    return Score(value, shares * (hits - value * claims) / total)


def _auc(scores: np.ndarray, positive: np.ndarray, shares: np.ndarray) -> Score:
    """The chance that a positive row outscores a negative one; a tie counts half. Effects are DeLong's."""
    totals = shares @ ~positive, shares @ positive
    if not all(totals):
        return Score(np.nan, np.full(len(scores), np.nan))
    order, level = scores.argsort(), np.zeros(len(scores), np.intp)
    ranked = scores[order]
    level[order[1:]] = (ranked[1:] != ranked[:-1]).cumsum()
    within_class = shares / np.where(positive, totals[1], totals[0])
    low, high = (np.bincount(level, within_class * side) for side in (~positive, positive))
    won = np.where(positive, (low.cumsum() - low / 2)[level], 1 - (high.cumsum() - high / 2)[level])
    value = min(float(within_class @ won / 2), 1.0)
    return Score(value, within_class * (won - value))
