"""All that is learned from the training rows, and how it is applied to any rows."""

from __future__ import annotations

import json
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from optbench.data.columns import in_sorted_order
from optbench.data.moments import column_moments
from optbench.data.rows import Matrix, Rows, row_blocks


@dataclass(frozen=True, eq=False)
class Preparation:
    """A numeric column x becomes (x − centre) · factor; a categorical one becomes indicators."""

    columns: tuple[str, ...]  # the source's feature columns, in its order
    levels: dict[str, list[str]]  # of each categorical column, in the training rows
    centre: np.ndarray  # this and `factor` have an entry for each numeric column
    factor: np.ndarray
    target_offset: float = 0.0

    @classmethod
    def fit(cls, train: Rows, *, standardize: bool, intercept: bool, centre_target: bool = False) -> Preparation:
        """Without an intercept nothing is centred, so that the model still passes through the origin."""
        width = train.numbers.shape[1]
        centre, factor, offset = np.zeros(width), np.ones(width), 0.0
        if standardize:
            mean, deviation = column_moments(train.numbers)
            # A constant column repeats the intercept and becomes 0. With no intercept, it stands in for one.
            scale = deviation if intercept else np.where(deviation > 0, deviation, np.abs(mean))
            factor = np.divide(1, scale, out=np.zeros(width), where=scale >= np.finfo(float).tiny)
            if intercept and not train.is_sparse:
                centre = mean
            if intercept and centre_target:
                offset = column_moments(np.asarray(train.target)[:, None])[0].item()
        levels = {name: in_sorted_order(column.present()) for name, column in train.text.items()}
        return cls(train.columns, levels, centre, factor, offset)

    @cached_property
    def features(self) -> tuple[str, ...]:
        """The names of the prepared columns. An indicator is named `column=level`."""
        names: list[str] = []
        for name in self.columns:
            names += [f"{name}={level}" for level in self._indicated(name)] if name in self.levels else [name]
        return tuple(names)

    def transform(self, rows: Rows, *, overwrite: bool = False) -> Matrix:
        """The prepared matrix of rows with these `columns`. An unseen category sets no indicator."""
        X = rows.numbers if overwrite else rows.numbers.copy()
        if not isinstance(X, np.ndarray):
            if self.centre.any():
                raise ValueError("sparse rows cannot be centred; make them dense first")
            if (self.factor != 1).any():
                X.data *= self.factor[X.indices]
                X.eliminate_zeros()
            return X
        if self.centre.any() or (self.factor != 1).any():
            for block in row_blocks(X):
                X[block] = (X[block] - self.centre) * self.factor
        if not self.levels:
            return X
        prepared = np.zeros((len(X), len(self.features)))
        prepared[:, self._numeric_positions] = X
        for name, start in zip(self.columns, self._starts, strict=True):
            if name in self.levels:
                indicator = rows.text[name].index_in(self._indicated(name))
                known = np.flatnonzero(indicator >= 0)
                prepared[known, start + indicator[known]] = 1
        return prepared

    def in_file_units(self, coef: np.ndarray, intercept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The same model for unscaled columns and target. Shapes: (outputs, features) and (outputs,)."""
        coef = np.array(coef, dtype=np.float64)
        numeric = self._numeric_positions
        coef[:, numeric] *= self.factor
        return coef, intercept + self.target_offset - coef[:, numeric] @ self.centre

    def to_json(self) -> str:
        state = {field.name: getattr(self, field.name) for field in fields(self)}
        return json.dumps(state, default=np.ndarray.tolist, ensure_ascii=False)

    @classmethod
    def from_json(cls, text: str) -> Preparation:
        state = json.loads(text)
        centre, factor = np.array(state["centre"]), np.array(state["factor"])
        return cls(tuple(state["columns"]), state["levels"], centre, factor, state["target_offset"])

    def _indicated(self, name: str) -> list[str]:
        """The levels that get a column: of two, only the later."""
        levels = self.levels[name]
        return levels[1:] if len(levels) == 2 else levels

    @cached_property
    def _starts(self) -> np.ndarray:
        """Where each source column begins among the prepared ones."""
        widths = [len(self._indicated(name)) if name in self.levels else 1 for name in self.columns]
        return np.cumsum([0, *widths[:-1]])

    @cached_property
    def _numeric_positions(self) -> np.ndarray:
        return self._starts[[name not in self.levels for name in self.columns]]
