"""Wide sparse data often has features that no training row uses. Their weights stay zero, so they can be left out."""

from typing import Any, NamedTuple

import numpy as np

_NARROW = 4096  # features whose weights stay in the first-level cache
_MOST_USED = 0.75  # of the features; beyond it, a second copy of the indices is not worth its memory
_CHUNK = 1 << 16


class Narrowed(NamedTuple):
    X: Any
    places: np.ndarray  # of its features, and of the intercept, among all

    def widen(self, weights: np.ndarray) -> np.ndarray:
        wide = np.zeros((*weights.shape[:-1], self.places[-1] + 1))
        wide[..., self.places] = weights
        return wide


def without_unused_features(X: Any) -> Narrowed | None:
    """None if that would gain little."""
    if isinstance(X, np.ndarray) or X.shape[1] <= _NARROW:
        return None
    used, step = np.zeros(X.shape[1] + 1, bool), max(_CHUNK, X.shape[1])
    for start in range(0, X.nnz, step):
        used[X.indices[start : start + step].astype(np.intp)] = True
        if np.count_nonzero(used) > _MOST_USED * X.shape[1]:
            return None
    used[-1] = True
    places, renumbered = np.flatnonzero(used), np.empty(len(used), np.int32)
    renumbered[places] = np.arange(len(places))
    narrow = type(X)((X.data, renumbered.take(X.indices), X.indptr), shape=(X.shape[0], len(places) - 1))
    return Narrowed(narrow, places) if X.nnz else None
