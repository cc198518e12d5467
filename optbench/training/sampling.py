"""The order in which a run visits the rows. It depends on the seed alone, so every optimizer sees the same."""

from typing import Any

import numpy as np

from optbench.kernels.cache import kernel
from optbench.kernels.pointers import at

LOOKAHEAD = 128  # entries past the end of an order that a loop may read, to prefetch them


@kernel
def _draw(order: Any, rows: int, epochs: int, replace: bool, state: Any) -> None:
    counter = state[0]
    for epoch in range(epochs):
        out = at(order, epoch * rows)
        for i in range(rows):
            # SplitMix64, scaled to the range by its top 53 bits.
            counter += np.uint64(0x9E3779B97F4A7C15)
            bits = (counter ^ (counter >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
            bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
            uniform = np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53
            if replace:
                out[i] = int(uniform * rows)
            else:
                j = int(uniform * (i + 1))  # Fisher and Yates, inside out
                out[i] = out[j]
                out[j] = i
    state[0] = counter


class Sampler:
    def __init__(self, rows: int, sampling: str, seed: int) -> None:
        self._rows, self._sampling = rows, sampling
        self._state = np.random.SeedSequence(seed).generate_state(1, np.uint64)
        self._order = np.empty(0, np.uint32)

    def draw(self, epochs: int) -> np.ndarray:
        """The rows of the next `epochs` epochs, end to end, then `LOOKAHEAD` more. Valid until the next call."""
        if len(self._order) < epochs * self._rows + LOOKAHEAD:
            self._order = np.zeros(epochs * self._rows + LOOKAHEAD, np.uint32)
            if self._sampling == "cyclic":
                self._order[:-LOOKAHEAD].reshape(epochs, self._rows)[:] = np.arange(self._rows, dtype=np.uint32)
        if self._sampling != "cyclic":
            _draw(self._order, self._rows, epochs, self._sampling == "replacement", self._state)
        return self._order
