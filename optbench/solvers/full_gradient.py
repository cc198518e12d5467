"""The mean loss and its gradient in one reading of the rows."""

from typing import Any

import numpy as np

from optbench.kernels.cache import inlined, kernel
from optbench.kernels.pointers import at, call
from optbench.kernels.rows import add_batch, allocate, as_matrices, score_batch
from optbench.problem.compiled import SLOPE, VALUE
from optbench.problem.objective import Objective

_MOST_ROWS, _MOST_NUMBERS = 128, 1 << 14  # in a block, which must still be in cache for its second use


@inlined
def _weighted_sum(out: Any, count: Any, outputs: Any, row_weights: Any, first: Any) -> Any:
    """Weigh `out` in place, and add it up."""
    if len(row_weights):
        for r in range(count):
            for k in range(outputs):
                out[r * outputs + k] *= row_weights[first + r]
    total = 0.0
    for c in range(count * outputs):
        total += out[c]
    return total


@kernel
def _read(rows: Any, data: Any, loss: Any, room: Any, past: Any, kept: Any, momentum: Any) -> Any:
    (targets, row_weights), (values_of, slopes_of, constants), (weights, gradient, batch, scratch) = data, loss, room
    length, outputs = targets.shape
    scores, out = at(scratch, 0), at(scratch, len(scratch) // 2)
    here, ahead = 0.0, 0.0
    one, ahead_by = np.intp(1), np.intp(0)  # of the types that other loops pass, so that each primitive compiles once
    for first in range(0, length, len(batch)):
        count = min(len(batch), length - first)
        for r in range(count):
            batch[r] = first + r
        score_batch(rows, at(batch, 0), count, at(weights, 0), one, outputs, scores, ahead_by)
        arguments = (scores, at(targets, first * outputs), out, count * outputs, outputs, at(constants, 0))
        call(values_of, arguments)
        value = _weighted_sum(out, count, outputs, row_weights, first)
        here += value
        if len(kept):
            old, new = at(past, first * outputs), at(kept, first * outputs)
            for c in range(count * outputs):
                new[c] = scores[c]
                scores[c] += momentum * (scores[c] - old[c])
            call(values_of, arguments)
            value = _weighted_sum(out, count, outputs, row_weights, first)
        ahead += value
        call(slopes_of, arguments)
        _weighted_sum(out, count, outputs, row_weights, first)
        add_batch(rows, at(batch, 0), count, out, one, outputs, at(gradient, 0), ahead_by)
    return here / length, ahead / length


class FullGradient:
    """Weights and gradients are flat, and leave out the penalties. Each call is one of its `passes`."""

    def __init__(self, objective: Objective) -> None:
        rows, loss, train, outputs = objective.rows, objective.loss, objective.train, objective.shape[0]
        block = int(np.clip(_MOST_NUMBERS * len(train) // max(train.X.size, 1), 4, _MOST_ROWS)) & -4
        weights, self._sums = allocate(rows, 1, outputs), allocate(rows, 1, outputs)
        self._weights, self._gradient = as_matrices(rows, weights)[0], as_matrices(rows, self._sums)[0]
        room = weights, self._sums, np.zeros(block, np.uint32), np.zeros(2 * block * outputs)
        self._fixed = rows, objective.kernel_data, (loss.address(VALUE), loss.address(SLOPE), loss.constants), room
        self._share, self._no_scores, self.passes = 1 / len(train), np.empty(0), 0

    def __call__(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        return self.looking_ahead(weights, self._no_scores, self._no_scores, 0.0)[1:]

    def looking_ahead(
        self, weights: np.ndarray, past: np.ndarray, kept: np.ndarray, momentum: float
    ) -> tuple[float, float, np.ndarray]:
        """The loss at w, then the loss and gradient at w + momentum·(w − v), where v has the flat scores `past`.

        Scores are linear in the weights, so the second point needs no reading of its own. w's go into `kept`.
        """
        self.passes += 1
        self._weights[:] = weights.reshape(self._weights.shape)
        self._sums.fill(0.0)
        here, ahead = _read(*self._fixed, past, kept, momentum)
        return here, ahead, (self._gradient * self._share).ravel()
