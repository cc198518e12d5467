"""A stored table as plain arrays, grouped once: pandas is too slow to ask about each of thousands of entries."""

from collections.abc import Hashable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from optbench.results.tables import Results

_NO_ROWS = np.empty(0, int)


class Grouped:
    def __init__(self, frame: pd.DataFrame, *keys: str) -> None:
        self.frame = frame
        self._keys = list(keys)
        self._columns: dict[str, np.ndarray] = {}

    @cached_property
    def groups(self) -> dict[Any, np.ndarray]:
        """The positions of each key's rows, in the order in which the keys first appear."""
        if self.frame.empty:
            return {}
        found = self.frame.groupby(self._keys if len(self._keys) > 1 else self._keys[0], sort=False).indices
        return {key: np.asarray(rows) for key, rows in sorted(found.items(), key=lambda item: item[1][0])}

    def rows(self, key: Hashable) -> np.ndarray:
        return self.groups.get(key, _NO_ROWS)

    def column(self, name: str) -> np.ndarray:
        """A column that the table lacks is empty throughout."""
        if name not in self._columns:
            present = name in self.frame
            self._columns[name] = self.frame[name].to_numpy() if present else np.full(len(self.frame), np.nan)
        return self._columns[name]

    def numbers(self, name: str, rows: np.ndarray) -> np.ndarray:
        return np.asarray(self.column(name)[rows], float)

    def records(self, key: Hashable) -> list[dict[str, Any]]:
        return [{name: self.column(name)[row] for name in self.frame.columns} for row in self.rows(key)]


class Source:
    """The tables of one experiment."""

    def __init__(self, name: str, results: Results) -> None:
        self.name = name  # unique among the experiments compared
        self.results = results
        self.metrics = Grouped(results.metrics, "problem", "optimizer")
        self.trials = Grouped(results.trials, "problem", "optimizer")
        self.folds = Grouped(results.folds, "problem", "optimizer")
        self.curves = Grouped(results.curves, "run")
        self.optima = Grouped(results.optima, "problem")
        self.references = Grouped(results.references, "problem")
        self.influences = results.influences
        self.labels: dict[str, list[str]] = {}  # of each problem's entries
        for problem, label in self.metrics.groups:
            self.labels.setdefault(problem, []).append(label)
