import numpy as np
from benchopt import BaseObjective
from benchopt.stopping_criterion import NoCriterion


class Objective(BaseObjective):
    """Mean logistic loss + ‖w‖²/2n. The last column of X is ones, and its weight is not penalised."""

    name = "logistic"
    sampling_strategy = "callback"
    stopping_criterion = NoCriterion()

    def set_data(self, X, y):
        self.X, self.y = X, y

    def get_objective(self):
        return {"X": self.X, "y": self.y}

    def evaluate_result(self, w):
        margins = self.y * (self.X @ w)
        losses = np.log1p(np.exp(-np.abs(margins))) - np.minimum(margins, 0)
        return {"value": (losses.sum() + w[:-1] @ w[:-1] / 2) / len(margins)}

    def get_one_result(self):
        return {"w": np.zeros(self.X.shape[1])}
