"""What the solvers share. benchopt fixes this package's name."""

import json
from bisect import bisect_right
from pathlib import Path

import numba
import numpy as np
from benchopt import BaseSolver

CHECKPOINTS = json.loads(Path("checkpoints.json").read_text())  # the epochs at which optbench evaluates too
EPOCHS, BATCH = CHECKPOINTS[-1], 32


class CurveSolver(BaseSolver):
    def set_objective(self, X, y):
        self.X, self.y = X, y

    def get_next(self, epoch):
        return CHECKPOINTS[bisect_right(CHECKPOINTS, epoch)] if epoch < EPOCHS else epoch + 1

    def get_result(self):
        return {"w": self.w}


@numba.njit(cache=True, fastmath=True)
def epoch(X, y, order, w, mean, square, step, lr, adam):
    """One pass of SGD or Adam, in place. Returns the count of steps so far."""
    g = np.empty_like(w)
    for start in range(0, len(order), BATCH):
        rows = order[start : start + BATCH]
        for j in range(len(w)):
            g[j] = w[j] / len(y)
        g[-1] = 0
        for i in rows:
            score = 0.0
            for j in range(len(w)):
                score += X[i, j] * w[j]
            slope = -y[i] / (1 + np.exp(y[i] * score)) / len(rows)
            for j in range(len(w)):
                g[j] += slope * X[i, j]
        step += 1
        first, second = 1 - 0.9**step, 1 - 0.999**step
        for j in range(len(w)):
            if adam:
                mean[j] += 0.1 * (g[j] - mean[j])
                square[j] += 0.001 * (g[j] ** 2 - square[j])
                g[j] = mean[j] / first / (np.sqrt(square[j] / second) + 1e-8)
            w[j] -= lr * g[j]
    return step
