"""The scores of a model's outputs on some rows."""

import numpy as np

CLASSIFICATION = ("accuracy", "auc", "f1")
REGRESSION = ("rmse", "mae", "r2")


def classification_scores(scores: np.ndarray, y: np.ndarray) -> dict[str, float]:
    positive, called = y == 1, scores[:, 0] > 0
    hits, claims = np.count_nonzero(positive & called), np.count_nonzero(positive) + np.count_nonzero(called)
    return {
        "accuracy": float(np.mean(positive == called)),
        "auc": auc(scores[:, 0], positive),
        "f1": 2 * hits / claims if claims else 0.0,
    }


def auc(scores: np.ndarray, positive: np.ndarray) -> float:
    """The chance that a positive row outscores a negative one; a tie counts half."""
    high, low = np.sort(scores[positive]), np.sort(scores[~positive])
    if not len(high) or not len(low):
        return np.nan
    beaten = np.searchsorted(low, high, "left").sum() + np.searchsorted(low, high, "right").sum()
    return float(beaten / (2 * len(high) * len(low)))


def regression_scores(scores: np.ndarray, y: np.ndarray) -> dict[str, float]:
    residuals = scores[:, 0] - y
    squared, spread = float(np.mean(residuals**2)), float(np.var(y))
    return {
        "rmse": squared**0.5,
        "mae": float(np.mean(np.abs(residuals))),
        "r2": 1 - squared / spread if spread else np.nan,
    }
