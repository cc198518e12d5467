"""Rows of the formats that hold one matrix and name no columns."""

from dataclasses import replace

from optbench.data.rows import Rows, Schema
from optbench.data.selection import select_features
from optbench.data.spec import DatasetSpec
from optbench.errors import InputError


def training_rows(rows: Rows, spec: DatasetSpec, index_base: int | None = None) -> Rows:
    kept = select_features(rows, spec)
    return replace(kept, schema=Schema(kept.columns, header=False, names=rows.columns, index_base=index_base))


def unnamed_features(like: Schema, source: str) -> tuple[str, ...]:
    """The training file's columns but for the target, in the order that a matrix must have them."""
    if like.text or like.dates:
        raise InputError(
            f'{source} holds only numbers, but column "{(*like.text, *like.dates)[0]}" held text in training. '
            "Give these rows as a table, such as CSV."
        )
    return tuple(name for name in like.names or like.columns if name != like.target)


def rows_like(rows: Rows, like: Schema) -> Rows:
    """The features that training kept."""
    position = {name: index for index, name in enumerate(rows.columns)}
    numbers = rows.numbers
    if rows.columns != like.columns:
        numbers = numbers[:, [position[name] for name in like.columns]].copy()
    notes = rows.notes if like.target is None else (*rows.notes, "columns are matched by position, not by name")
    return replace(rows, columns=like.columns, numbers=numbers, notes=notes, schema=like)
