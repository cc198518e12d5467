"""One spelling for each category and label."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from optbench.data.cells import folded, is_missing, tidy
from optbench.data.rows import Column, Text


def as_text(column: Column) -> Text:
    """Tidy text, in which every level has a row."""
    if isinstance(column, np.ndarray):
        values, codes = np.unique(column + 0.0, return_inverse=True)
        return Text(
            tuple("" if np.isnan(value) else repr(value).removesuffix(".0") for value in values.tolist()), codes
        )
    used = np.bincount(column.codes, minlength=len(column.levels)) > 0
    if not used.all():
        column = replace(column, levels=tuple(column.present()), codes=(np.cumsum(used) - 1)[column.codes])
    levels = tuple(map(tidy, column.levels))
    return column if levels == column.levels else column.renamed(levels)


def with_gaps(column: Column) -> Text:
    """Tidy text, with "" for every spelling of a missing cell."""
    text = as_text(column)
    return text.renamed(["" if is_missing(level) else level for level in text.levels])


def merged(column: Column, known: Iterable[str] = ()) -> Text:
    """Spellings that differ only in case, width or spaces become the `known` one, or else the most frequent."""
    text = with_gaps(column)
    keys = list(map(folded, text.levels))
    counts = np.bincount(text.codes, minlength=len(keys))
    spelling = {keys[index]: text.levels[index] for index in np.argsort(-counts, kind="stable")[::-1]}
    spelling |= {folded(level): level for level in known} | {"": ""}
    return text.renamed([spelling[key] for key in keys])
