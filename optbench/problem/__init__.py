"""Losses, and the objective that they make with data and a penalty. Importing this does not load numba."""

from optbench.problem import losses
from optbench.problem.loss import LOSSES, Loss

__all__ = ["LOSSES", "Loss", "losses"]
