import numpy as np
from benchmark_utils import EPOCHS, CurveSolver, epoch


class Solver(CurveSolver):
    name = "steps"
    parameters = {"rule": ["sgd"], "lr": [0.1]}  # noqa: RUF012

    def run(self, callback):
        random = np.random.default_rng(self.get_seed(use_repetition=True))
        self.w, mean, square = np.zeros((3, self.X.shape[1]))
        step = 0
        while callback() and callback.it <= EPOCHS:
            order = random.permutation(len(self.y))
            step = epoch(self.X, self.y, order, self.w, mean, square, step, float(self.lr), self.rule == "adam")
