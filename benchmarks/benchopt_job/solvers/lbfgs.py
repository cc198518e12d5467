import numpy as np
from benchmark_utils import EPOCHS, CurveSolver
from scipy.optimize import minimize
from scipy.special import expit, log_expit


class Solver(CurveSolver):
    name = "lbfgs"

    def run(self, callback):
        def seen(w):
            self.w = w
            callback()

        seen(np.zeros(self.X.shape[1]))
        options = {"maxfun": EPOCHS, "ftol": 1e-12, "gtol": 1e-9}
        minimize(self._value_and_gradient, self.w, method="L-BFGS-B", jac=True, callback=seen, options=options)

    def _value_and_gradient(self, w):
        margins, coef = self.y * (self.X @ w), np.r_[w[:-1], 0]
        value, gradient = coef @ coef / 2 - log_expit(margins).sum(), coef - (self.y * expit(-margins)) @ self.X
        return value / len(margins), gradient / len(margins)
