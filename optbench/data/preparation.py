"""All that is learned from the training rows, and how it is applied to any rows."""

from __future__ import annotations

import json
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from optbench.data.blocks import in_threads, row_blocks, slices
from optbench.data.categories import Categories
from optbench.data.memory import require_room
from optbench.data.moments import column_moments
from optbench.data.powers import expand_powers, fit_power_scaling, with_powers
from optbench.data.rows import Matrix, Rows, Schema, sparse_rows
from optbench.data.scaling import Scaling
from optbench.errors import InputError

# A one-hot table is stored sparse from this width, if at most this share of a row can be filled.
_SPARSE_WIDTH, _SPARSE_SHARE = 128, 1 / 8


@dataclass(frozen=True, eq=False)
class Preparation:
    """A numeric column is filled in, scaled and perhaps raised to powers; a categorical one becomes indicators."""

    schema: Schema
    categories: dict[str, Categories]
    scaling: Scaling  # of the numeric columns
    degree: int = 1
    power_scaling: Scaling | None = None  # of the scaled columns' powers
    target_offset: float = 0.0
    reading: dict[str, Any] = field(default_factory=dict)  # the `dataset` keys that said how to read the file

    @classmethod
    def fit(
        cls, train: Rows, *, standardize: bool, intercept: bool, centre_target: bool = False, degree: int = 1
    ) -> Preparation:
        schema = replace(train.schema, columns=train.columns, text=tuple(train.text))
        categories = {name: Categories.fit(column, train.weights) for name, column in train.text.items()}
        scaling = Scaling.fit(train.numbers, train.weights, standardize=standardize, intercept=intercept)
        offset = 0.0
        if standardize and intercept and centre_target:
            offset = column_moments(np.asarray(train.target)[:, None], train.weights).mean.item()
        fitted = cls(schema, categories, scaling, degree, target_offset=offset)
        if degree == 1:
            return fitted
        fitted.require_room([train])
        with np.errstate(over="ignore", invalid="ignore"):  # `transform` names the column that overflows
            scaled = scaling.apply(train.numbers.copy())
            powers = fit_power_scaling(scaled, degree, train.weights, standardize=standardize, intercept=intercept)
        return replace(fitted, power_scaling=powers)

    @property
    def columns(self) -> tuple[str, ...]:
        """The source's feature columns, in its order."""
        return self.schema.columns

    @property
    def levels(self) -> dict[str, list[str]]:
        """Of each categorical column, in the training rows."""
        return {name: each.levels for name, each in self.categories.items()}

    @cached_property
    def features(self) -> tuple[str, ...]:
        """The names of the prepared columns, such as `age`, `age^2` and `sex=m`."""
        if not self.categories and self.degree == 1:
            return self.columns
        names: list[str] = []
        for name in self.columns:
            if name in self.categories:
                names += [f"{name}={level or '(missing)'}" for level in self.categories[name].indicated]
            else:
                names += [name, *(f"{name}^{power}" for power in range(2, self.degree + 1))]
        return tuple(names)

    @cached_property
    def numeric_positions(self) -> np.ndarray:
        """Where the numeric columns and their powers stand among the prepared ones."""
        return np.flatnonzero(np.repeat([name not in self.categories for name in self.columns], self._widths))

    def require_room(self, parts: list[Rows]) -> None:
        """Refuse rows whose prepared matrix cannot fit in memory."""
        if not self.categories and self.degree == 1:
            return  # they are prepared where they lie
        rows = sum(map(len, parts))
        stored = rows * self._cells_a_row if self.is_wide else None
        if parts[0].is_sparse:
            stored = self.degree * sum(part.numbers.size for part in parts)
        advice, key = ("Lower `polynomial`.", "dataset.polynomial") if self.degree > 1 else ("Drop columns.", "dataset")
        require_room(rows, int(self._widths.sum()), stored, advice, key)

    def transform(self, rows: Rows, *, overwrite: bool = False) -> Matrix:
        """The prepared matrix of rows with these `columns`. An unseen category sets no indicator."""
        with np.errstate(over="ignore", invalid="ignore"):
            X = self.scaling.apply(rows.numbers if overwrite else rows.numbers.copy())
            if self.power_scaling:
                X = self.power_scaling.apply(with_powers(X, self.degree))
        self._refuse_overflow(X)
        if not self.categories:
            return X
        return self._one_hot_sparse(X, rows) if self.is_wide else self._one_hot_dense(X, rows)

    def in_file_units(self, coef: np.ndarray, intercept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The same model for unscaled columns and target. Shapes: (outputs, features) and (outputs,)."""
        coef = np.array(coef, dtype=np.float64)
        numeric = self.numeric_positions
        with np.errstate(over="ignore", invalid="ignore"):  # the weight of (1e-200)² is beyond a float
            weights, gain = (self.power_scaling or self.scaling).undo(coef[:, numeric])
            if self.power_scaling:
                weights, constant = expand_powers(weights, self.scaling, self.degree)
                gain += constant
        coef[:, numeric] = weights
        return coef, intercept + self.target_offset + gain

    def to_json(self) -> str:
        return self._json

    @classmethod
    def from_json(cls, text: str) -> Preparation:
        state = json.loads(text)
        for key in ("scaling", "power_scaling"):
            state[key] = state[key] and Scaling(**{name: np.array(each, float) for name, each in state[key].items()})
        state["categories"] = {name: Categories(**each) for name, each in state["categories"].items()}
        return cls(**state | {"schema": Schema.from_state(state["schema"])})

    @cached_property
    def _json(self) -> str:
        """Made once, since every run's model stores it."""
        state = {name: getattr(self, name) for name in self.__dataclass_fields__}
        return json.dumps(
            state,
            default=lambda each: each.tolist() if isinstance(each, np.ndarray) else vars(each),
            ensure_ascii=False,
            separators=(",", ":"),
        )

    @cached_property
    def _widths(self) -> np.ndarray:
        """How many prepared columns each source column becomes."""
        known = self.categories
        return np.array([len(known[name].indicated) if name in known else self.degree for name in self.columns])

    @cached_property
    def _starts(self) -> dict[str, int]:
        """Where each categorical column begins among the prepared ones."""
        starts = zip(self.columns, np.cumsum(self._widths) - self._widths, strict=True)
        return {name: int(start) for name, start in starts if name in self.categories}

    @property
    def _cells_a_row(self) -> int:
        return len(self.scaling.factor) * self.degree + len(self.categories)

    @property
    def is_wide(self) -> bool:
        return bool(self._widths.sum() >= max(_SPARSE_WIDTH, self._cells_a_row / _SPARSE_SHARE))

    def _one_hot_dense(self, numbers: Matrix, rows: Rows) -> np.ndarray:
        prepared = np.zeros((len(rows), len(self.features)))
        for block in row_blocks(prepared):
            prepared[block, self.numeric_positions] = numbers[block]
        for name, start in self._starts.items():
            indicator = self.categories[name].indicators(rows.text[name])
            known = np.flatnonzero(indicator >= 0)
            prepared[known, start + indicator[known]] = 1
        return prepared

    def _one_hot_sparse(self, numbers: Matrix, rows: Rows) -> Matrix:
        """The same numbers as the dense form: centred columns are stored in full."""
        firsts = np.sort(np.concatenate([self.numeric_positions, list(self._starts.values())])).astype(np.int32)
        columns = np.tile(firsts, (len(rows), 1))
        values = np.empty(columns.shape)
        values[:, np.searchsorted(firsts, self.numeric_positions)] = numbers
        for name, start in self._starts.items():
            indicator, slot = self.categories[name].indicators(rows.text[name]), np.searchsorted(firsts, start)
            values[:, slot] = indicator >= 0
            columns[:, slot] += np.maximum(indicator, 0)
        X = sparse_rows(values.ravel(), columns.ravel(), np.arange(len(rows) + 1) * len(firsts), len(self.features))
        X.eliminate_zeros()
        return X

    def _refuse_overflow(self, X: Matrix) -> None:
        cells = X.ravel() if isinstance(X, np.ndarray) else X.data
        if not all(in_threads(lambda block: np.isfinite(cells[block]).all(), slices(len(cells), cells=2**18))):
            cell = int(np.isfinite(cells).argmin())
            column = cell % X.shape[1] if isinstance(X, np.ndarray) else X.indices[cell]
            advice = "Lower `polynomial`, or standardize" if self.degree > 1 else "Check its largest values"
            name = self.features[self.numeric_positions[column]]
            raise InputError(f'feature "{name}" is too large for a 64-bit number. {advice}.', "dataset")
