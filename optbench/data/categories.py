"""The levels of a text column, and how other files' cells find them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from optbench.data.cells import folded, in_sorted_order
from optbench.data.rows import Text


def match(column: Text, known: Sequence[str]) -> np.ndarray:
    """Each row's position in `known`, or -1. Case, width and spaces may differ."""
    # A stored model may know one word in two widths, so the nearest spelling wins.
    near = {spell(level): level for spell in (folded, str.casefold, str) for level in known}
    names = [near.get(level) or near.get(level.casefold()) or near.get(folded(level), level) for level in column.levels]
    return column.renamed(names).index_in(known)


@dataclass(frozen=True)
class Categories:
    """A missing cell is a level of its own if some training row has one, and else stands for `commonest`."""

    levels: list[str]
    commonest: int

    @classmethod
    def fit(cls, train: Text, weights: np.ndarray | None = None) -> Categories:
        present = train.present()
        levels = [""] * ("" in present) + in_sorted_order([level for level in present if level])
        return cls(levels, int(np.bincount(train.index_in(levels), weights).argmax()))

    @property
    def indicated(self) -> list[str]:
        """The levels that get a column: of two, only the later."""
        return self.levels[1:] if len(self.levels) == 2 else self.levels

    def positions(self, column: Text) -> np.ndarray:
        """Each row's position in `levels`, or -1 for an unseen category."""
        found = match(column, self.levels)
        found[(found < 0) & column.missing()] = self.commonest
        return found

    def indicators(self, column: Text) -> np.ndarray:
        """Each row's position in `indicated`; negative where it sets no indicator."""
        return self.positions(column) - (len(self.levels) - len(self.indicated))
