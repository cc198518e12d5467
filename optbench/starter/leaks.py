"""Features that nearly repeat the target, and so may not be known when it is predicted."""

from collections.abc import Mapping

import numpy as np

from optbench.data.rows import Column, Text, missing_cells

_NEARLY = 0.95
_NEARLY_FOR_MANY_CLASSES = 0.99  # an honest measurement can set several classes well apart
_FEWEST_ROWS = 10
_ROWS_PER_LEVEL = 4  # with fewer, a category tells its own rows' target by heart


def find_leaks(features: Mapping[str, Column], target: Column) -> dict[str, float]:
    """Each such feature, closest first, with a likeness of at most 1."""
    limit = _NEARLY_FOR_MANY_CLASSES if isinstance(target, Text) and len(set(target.present()) - {""}) > 2 else _NEARLY
    known = ~missing_cells(target)
    leaks = {}
    for name, feature in features.items():
        rows = known & ~missing_cells(feature)
        if rows.sum() >= _FEWEST_ROWS and (likeness := _likeness(feature[rows], target[rows])) >= limit:
            leaks[name] = likeness
    return dict(sorted(leaks.items(), key=lambda leak: -leak[1]))


def _likeness(feature: Column, target: Column) -> float:
    if isinstance(feature, Text):
        if _ROWS_PER_LEVEL * len(feature.present()) > len(feature):
            return 0
        return _errors_saved(feature, target) if isinstance(target, Text) else _correlation_ratio(feature, target)
    if isinstance(target, Text):
        return _correlation_ratio(target, feature)
    return abs(float(_unit(feature) @ _unit(target)))


def _unit(numbers: np.ndarray) -> np.ndarray:
    """Centred and of length one, or zero if constant. Scaled first, so that no square overflows."""
    if numbers.min() == numbers.max():
        return np.zeros_like(numbers)
    scaled = numbers / np.abs(numbers).max()
    centred = scaled - scaled.mean()
    return centred / np.linalg.norm(centred)


def _correlation_ratio(groups: Text, numbers: np.ndarray) -> float:
    sums, sizes = np.bincount(groups.codes, _unit(numbers)), np.bincount(groups.codes)
    return float(np.sqrt((sums**2 / np.maximum(sizes, 1)).sum()))


def _errors_saved(feature: Text, target: Text) -> float:
    """Goodman and Kruskal's lambda: the share of the commonest class's errors that the feature saves."""
    pairs, counts = np.unique(feature.codes.astype(np.int64) * len(target.levels) + target.codes, return_counts=True)
    best = np.zeros(len(feature.levels), dtype=np.int64)
    np.maximum.at(best, pairs // len(target.levels), counts)
    commonest = np.bincount(target.codes).max()
    return float((best.sum() - commonest) / max(len(target) - commonest, 1))
