"""A limit on a solver's work. It counts arithmetic, not seconds, so that the outcome is the same anywhere."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import numpy as np

MATRIX_SPEED = 8  # a multiply-add inside a matrix product counts this much less than one that streams memory
CALL = 100_000  # what one round of array calls costs, however small the arrays


class Exhausted(Exception):
    """The budget is spent, or the run was told to stop."""


@dataclass
class Budget:
    limit: float  # in multiply-adds
    stop: np.ndarray = field(default_factory=lambda: np.zeros(1, np.uint8))
    spent: float = 0.0
    on_rows: float = 0.0  # the part spent reading rows, which is what `passes` reports

    @contextmanager
    def at_most(self, work: float) -> Iterator[None]:
        """Leave the block, quietly, once it has done this much work."""
        limit, self.limit = self.limit, min(self.limit, self.spent + work)
        try:
            with suppress(Exhausted):
                yield
        finally:
            self.limit = limit

    def spend(self, work: float, on_rows: bool = False) -> None:
        if self.spent > self.limit or self.stop[0]:
            raise Exhausted
        self.spent += work + CALL / 10
        self.on_rows += work * on_rows
