"""Where a run has been, at times spaced evenly in their logarithm, since most travelling is done early."""

import numpy as np

SPLIT_EPOCHS = 200  # later epochs are never split, so that a long run keeps its speed


class Trail:
    """Keeps about `points` of a lone run's weights. `first` and `last` are the passes that they span."""

    def __init__(self, first: float, last: float, points: int) -> None:
        self._marks, self._reached = np.geomspace(first, last, points), 0
        self.passes: list[float] = []
        self.weights: list[np.ndarray] = []

    def cuts(self, epoch: int, rows: int, batch_size: int) -> list[int]:
        """After how many of its rows to pause the epoch that follows `epoch`: at whole batches, and at its end."""
        within = self._marks[(epoch < self._marks) & (self._marks < epoch + 1)] - epoch
        ends = np.ceil(within * rows / batch_size - 1e-9).astype(int) * batch_size
        return sorted({*np.clip(ends, batch_size, rows).tolist(), rows})

    def offer(self, passes: float, weights: np.ndarray) -> None:
        reached = int(np.searchsorted(self._marks, passes * (1 + 1e-9)))
        if reached > self._reached:
            self._reached = reached
            self.passes.append(passes)
            self.weights.append(weights.copy())
