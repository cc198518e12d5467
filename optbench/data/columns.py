"""Column typing: from tables of cells to typed rows, with a target and the features that were asked for."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from optbench.data import kinds
from optbench.data.cells import folded, is_missing, is_number
from optbench.data.dataset import Task
from optbench.data.dates import holds_dates, read_dates
from optbench.data.numerals import Numeral, decimal_marks, is_scale, numeral, numerals_of, read_numerals, stated_decimal
from optbench.data.rows import Column, Rows, Schema, Text, all_missing, missing_cells
from optbench.data.selection import aligned, chosen_features, matches, named, role_names, target_name
from optbench.data.spec import DatasetSpec
from optbench.data.spellings import as_text, merged, with_gaps
from optbench.data.stacking import position_in, stacked
from optbench.data.table import Table
from optbench.errors import InputError

_FEATURE_ADVICE = "Mend the cell, or list it under `missing`, or list the column under `drop` or `categorical`"
_TARGET_ADVICE = "Mend the cell, set another `target`, or use linear_classifier"
_TIME_ADVICE = "Mend the cell: time order needs numbers or dates"
_FEWEST_SUMMED = 10


def type_tables(tables: Sequence[Table], spec: DatasetSpec, task: Task, like: Schema | None = None) -> list[Rows]:
    """The rows of the training table and of a test table after it; or, with `like`, of tables to predict."""
    if like is not None:
        return [_Typing(aligned(table, like, like.columns), spec, like).new_rows(task) for table in tables]
    results = [_Typing(tables[0], spec, Schema()).training_rows(task)]
    schema = results[0].schema
    for table in tables[1:]:
        try:
            table = aligned(table, schema, [*schema.columns, str(schema.target)])
            results.append(_Typing(table, spec, schema).test_rows(results[0], task))
        except InputError as error:
            error.key = error.key or "dataset.test_path"
            raise
    return results


class _Typing:
    """One table, with the cells that `missing` lists blanked. `like` is empty for the training table."""

    def __init__(self, table: Table, spec: DatasetSpec, like: Schema) -> None:
        if not table.columns or not len(table):
            raise InputError(f"{table.source} has no rows.")
        self.spec, self.like = spec, like
        self.date_orders = dict(like.date_orders)
        self.units: dict[str, str] = {}
        listed = [each for each in map(numeral, spec.missing) if each]
        self.markers = [each.comma or 0.0 if each.point is None else each.point for each in listed]
        self.backing = table.backing
        self.table = replace(table, columns={name: self._blanked(column) for name, column in table.columns.items()})
        self.columns = self.table.columns
        self._numerals: dict[str, list[Numeral | None]] = {}

    def training_rows(self, task: Task) -> Rows:
        names = tuple(self.columns)
        target = target_name(names, self.spec)
        if self._ends_in_sum(target):
            return self._without_last_row().training_rows(task)
        declared = {*named(self.spec.categorical, names, "categorical"), *self.table.categorical}
        features: dict[str, Column] = {}
        left_out, dates = {}, []
        for name in chosen_features(names, self.spec, target):
            reason = None if name in declared else self._reason_to_leave_out(name)
            if reason and not isinstance(self.spec.features, tuple):
                left_out[name] = reason
            elif reason == kinds.DATE:
                features[name] = self._dates(name)
                dates.append(name)
            elif name not in declared and self._holds_numbers(name):
                features[name] = self._numbers(name, _FEATURE_ADVICE)
            else:
                features[name] = merged(self.columns[name])
        if not features:
            reasons = "; ".join(f'"{name}" is {reason}' for name, reason in left_out.items())
            raise InputError(f"no feature is left: {reasons}. List the columns to keep under `features`.")
        values = self._target(target, task)
        schema = Schema(
            columns=tuple(features),
            text=tuple(name for name, column in features.items() if isinstance(column, Text)),
            dates=tuple(dates),
            target=target,
            header=self.table.has_header,
            names=names,
            ids=tuple(name for name, reason in left_out.items() if reason == kinds.ROW_NUMBER),
            decimal_marks=tuple(sorted(stated_decimal(self.spec) or self.marks)),
            thousands=self.spec.thousands,
            date_orders=self.date_orders,
            units=self.units,
        )
        rows = self._with_roles(self._rows(features, values, schema), role_names(names, self.spec))
        return replace(rows, left_out=left_out, notes=(*rows.notes, f'target: "{target}"'))

    def test_rows(self, train: Rows, task: Task) -> Rows:
        """Typed like the training rows, and with their spellings."""
        if self._ends_in_sum(str(self.like.target)):
            return self._without_last_row().test_rows(train, task)
        rows = self.new_rows(task)
        text = {name: merged(column, train.text[name].levels) for name, column in rows.text.items()}
        target = merged(rows.target, train.target.levels) if isinstance(train.target, Text) else rows.target
        roles = matches(list(self.spec.roles.values()), list(self.columns))
        return self._with_roles(replace(rows, text=text, target=target), roles)

    def new_rows(self, task: Task) -> Rows:
        like = self.like
        features: dict[str, Column] = {}
        for name in like.columns:
            if name in like.text:
                features[name] = with_gaps(self.columns[name])
            else:
                features[name] = self._dates(name) if name in like.dates else self._numbers(name, "Mend the cell")
        target = self._target(like.target, task) if like.target in self.columns else np.full(len(self.table), np.nan)
        for name, column in (features | ({str(like.target): target} if task == "regression" else {})).items():
            if isinstance(column, np.ndarray):
                self._refuse_other_unit(name, column)
        ids: dict[str, Column] = {name: as_text(self.columns[name]) for name in like.ids if name in self.columns}
        return replace(self._rows(features, target, like), extras=ids)

    def _ends_in_sum(self, target: str) -> bool:
        """A spreadsheet's row of totals need not say so, but its target gives it away."""
        if len(self.table) <= _FEWEST_SUMMED or not self._holds_numbers(target):
            return False
        try:
            values = self._numbers(target, "")
        except InputError:  # they may yet be labels
            return False
        above, last = values[:-1], values[-1]
        # Doubling values also end in their sum, nearly; and a CSV rounds what it shows.
        return bool(abs(last) / 3 > np.fmax.reduce(abs(above)) and abs(np.nansum(above / last) - 1) < 1e-3)

    def _without_last_row(self) -> "_Typing":
        note = f"skipped {self.table.locate(len(self.table) - 1)}: its target is the sum of the rows above"
        columns = {name: column[:-1] for name, column in self.columns.items()}
        table = replace(self.table, columns=columns, notes=(*self.table.notes, note), backing=None)
        return _Typing(table, self.spec, self.like)

    def _refuse_other_unit(self, name: str, values: np.ndarray) -> None:
        """A workbook stores 5% as 0.05, and its CSV export as a cell that is read as 5."""
        if self.like.units is None:
            return
        own, trained = self.units.get(name, ""), self.like.units.get(name, "")
        if own != trained and ((own and trained) or is_scale(own or trained)) and (filled := abs(values) > 0).any():
            here, there = (f'in "{unit}"' if unit else "without a unit" for unit in (own, trained))
            raise InputError(
                f'{self.table.locate(int(filled.argmax()))}, column "{name}": numbers are written {here}, '
                f"but {there} in the training file. Write them as in the training file."
            )

    @cached_property
    def marks(self) -> set[str]:
        """The decimal marks that the columns of numbers are known to use, or else those of the training file."""
        found = set(self.table.decimal_marks)
        for name, column in self.columns.items():
            if isinstance(column, Text) and any(map(numeral, column.levels[:100])) and self._holds_numbers(name):
                found |= decimal_marks(self._numerals_of(name, column))
        return found or set(self.like.decimal_marks)

    def _rows(self, features: dict[str, Column], target: Column, schema: Schema) -> Rows:
        numeric = [column for column in features.values() if isinstance(column, np.ndarray)]
        # Stacking overwrites the table's numbers, so those that are needed later move out first.
        target = self._detached(target)
        for name in matches(list(self.spec.roles.values()), list(self.columns)).values():
            self.columns[name] = self._detached(self.columns[name])
        numbers = stacked(numeric, len(target), self.backing)
        text = {name: column for name, column in features.items() if isinstance(column, Text)}
        return Rows(tuple(features), numbers, target, text, self.table.notes, locate=self.table.locate, schema=schema)

    def _is_backed(self, column: Column) -> bool:
        return position_in(self.backing, column) is not None

    def _detached(self, column: Column) -> Column:
        return np.array(column) if self._is_backed(column) else column

    def _blanked(self, column: Column) -> Column:
        if isinstance(column, np.ndarray):
            if self.markers:
                column = column if self._is_backed(column) else column.copy()
                column[np.isin(column, self.markers)] = np.nan
            return column
        column = as_text(column)
        if not (markers := set(map(folded, self.spec.missing))):
            return column
        markers |= {folded(level) for level in column.levels if is_number(level) and float(level) in self.markers}
        return column.renamed(["" if folded(level) in markers else level for level in column.levels])

    def _numerals_of(self, name: str, column: Text) -> list[Numeral | None]:
        if name not in self._numerals:
            self._numerals[name] = numerals_of(column, self.spec.thousands or self.like.thousands)
        return self._numerals[name]

    def _holds_numbers(self, name: str) -> bool:
        column = self.columns[name]
        return not isinstance(column, Text) or kinds.holds_numbers(column, self._numerals_of(name, column))

    def _reason_to_leave_out(self, name: str) -> str | None:
        column = self.columns[name]
        if isinstance(column, Text) and all(map(is_number, column.levels)):
            column = np.array([float(level) for level in column.levels])[column.codes]
        if all(map(is_missing, column.levels)) if isinstance(column, Text) else all_missing(column):
            return kinds.EMPTY
        first = name == next(iter(self.columns))
        unnamed = name == "col1" and first and len(self.columns) > 2
        if kinds.is_row_number(name, column, unnamed=unnamed, has_header=self.table.has_header):
            return kinds.ROW_NUMBER
        if isinstance(column, np.ndarray) or self._holds_numbers(name):
            return None
        return kinds.reason_to_leave_out(column)

    def _numbers(self, name: str, advice: str) -> np.ndarray:
        column = self.columns[name]
        if isinstance(column, Text):
            numerals = self._numerals_of(name, column)
            values = read_numerals(self.table, name, numerals, self.spec, self.marks, advice)
            if unit := next((each.unit for each in numerals if each and each.unit), ""):
                self.units[name] = unit
            column = np.where(np.isin(values, self.markers), np.nan, values)[column.codes]
        if not self._is_backed(column) and (infinite := np.isinf(column)).any():
            row = int(infinite.argmax())
            raise InputError(
                f'{self.table.locate(row)}, column "{name}": {column[row]} is not finite. '
                "Mend the cell, or write `missing: [inf, -inf]`."
            )
        return column

    def _dates(self, name: str) -> np.ndarray:
        text = as_text(self.columns[name])
        days, order = read_dates(replace(self.table, columns={name: text}), name, text, self.date_orders.get(name))
        if order is not None:
            self.date_orders[name] = order
        return days

    def _target(self, name: str, task: Task) -> Column:
        column = self.columns[name]
        if task == "regression" or isinstance(column, np.ndarray):
            return self._numbers(name, _TARGET_ADVICE)
        return merged(column)

    def _with_roles(self, rows: Rows, names: dict[str, str]) -> Rows:
        """`names` gives the table's spelling of each role column that it has."""
        extras = {asked: self._steering(names[asked]) for asked in self.spec.split_columns if asked in names}
        weights = self._weights(names[self.spec.weight], rows.target) if self.spec.weight in names else None
        return replace(rows, extras=extras, weights=weights)

    def _weights(self, name: str, target: Column) -> np.ndarray:
        weights = self._numbers(name, "Mend the cell: a weight is a number, 0 or more")
        if (bad := ~(weights >= 0) & ~missing_cells(target)).any():
            row = int(bad.argmax())
            fault = "missing" if np.isnan(weights[row]) else f"{weights[row]:g}"
            place = f'{self.table.locate(row)}, column "{name}"'
            raise InputError(f"{place}: the weight is {fault}. Write 0 or more; 0 leaves a row out.", "dataset.weight")
        return weights

    def _steering(self, name: str) -> Column:
        column = self.columns[name]
        if isinstance(column, np.ndarray):
            return column
        if not (self.spec.split and self.spec.split.time):
            return merged(column)
        return self._dates(name) if holds_dates(column) else self._numbers(name, _TIME_ADVICE)
