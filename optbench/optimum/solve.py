"""Find and certify the optimum of an objective."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from optbench.optimum.basis import find_basis
from optbench.optimum.budget import Budget, Exhausted
from optbench.optimum.certificate import CERTIFIED, EPSILON
from optbench.optimum.coordinates import Coordinates
from optbench.optimum.design import Design
from optbench.optimum.hessian import WIDEST
from optbench.optimum.kinked_search import KinkedSearch
from optbench.optimum.pieces import Pieces
from optbench.optimum.search import Search
from optbench.optimum.smooth_search import SmoothSearch
from optbench.problem.objective import Objective

AIM = 1e-13  # a few more steps get far beyond it, and curves can then be drawn that deep
LEAST_WORK = 1e10  # multiply-adds that any problem may take: some seconds


@dataclass(frozen=True)
class Optimum:
    weights: np.ndarray
    value: float  # for `unattained`, the infimum
    lower_bound: float
    status: Literal["certified", "unattained", "best_seen"]
    passes: float  # the solver's work on the rows, in gradients


def solve(objective: Objective, passes: float = 2000, stop: np.ndarray | None = None, aim: float = AIM) -> Optimum:
    """Work for at most `passes` gradients' worth of arithmetic, or `LEAST_WORK` if that is more.

    `aim` is the relative gap to prove. One that is looser than `CERTIFIED` also loosens that status.
    """
    narrow, widen = objective.narrowed
    optimum = _solve(narrow, passes, stop, aim)
    return replace(optimum, weights=widen(optimum.weights))


def _solve(objective: Objective, passes: float, stop: np.ndarray | None, aim: float) -> Optimum:
    train, outputs = objective.train, objective.shape[0]
    one_pass = 2 * (train.X.size + len(train)) * outputs
    budget = Budget(max(LEAST_WORK, passes * one_pass), np.zeros(1, np.uint8) if stop is None else stop)
    design, basis = Design(train.X, budget), None
    shares = train.shares[:, None]

    # One against the rest is a sum of separate problems.
    together = outputs if objective.loss.declared.kind == "joint" else 1
    penalty = Coordinates.of(objective, together)
    unpenalised = not (objective.l2 or objective.l1)
    if unpenalised and not objective.bounded and objective.shape[1] <= WIDEST:
        with suppress(Exhausted):
            basis = find_basis(design, objective.intercept)
            design, moves = basis.design, np.tile(~basis.frozen, together)
            penalty = replace(penalty, low=np.where(moves, -np.inf, 0), high=np.where(moves, np.inf, 0))

    searches: list[Search] = []
    limit = budget.limit
    for first in range(0, outputs, together):
        budget.limit = budget.spent + (limit - budget.spent) * together / (outputs - first)
        targets = np.ascontiguousarray(train.targets[:, first : first + together])
        if objective.loss.declared.kinks:
            searches.append(KinkedSearch(design, Pieces.of(objective.loss, targets), shares, penalty, aim))
        else:
            part = replace(objective, train=replace(train, X=design.X, targets=targets))
            searches.append(SmoothSearch(design, part, penalty, aim))
        with suppress(Exhausted):
            searches[-1].run()

    weights = np.concatenate([search.weights for search in searches]).reshape(objective.shape)
    weights = basis.restore(weights) if basis else weights
    if together > 1:  # adding one number to every class's intercept changes nothing
        weights[:, -1] -= weights[:, -1].mean()
    if together > 1 and unpenalised and not objective.bounded:
        weights -= weights.mean(axis=0)
    value, start, bound = (sum(getattr(search, name) for search in searches) for name in ("value", "start", "bound"))
    if aim < CERTIFIED or basis or value == np.inf:  # the searches' running sums may differ in their last digits
        value, start = objective.value(weights), objective.start
    optimum = Optimum(weights, value, min(bound, value), "best_seen", budget.on_rows / one_pass)
    allowed = max(CERTIFIED, aim) * (start - value)
    if value - bound > allowed and value - bound > _rounding(objective, optimum, shares):
        return optimum
    if unpenalised and objective.loss.never_reaches_zero and any(search.receding for search in searches):
        return replace(optimum, value=value if bound else 0.0, status="unattained")
    return replace(optimum, status="certified")


def _rounding(objective: Objective, optimum: Optimum, shares: np.ndarray) -> float:
    """How far rounding can move the objective. Large weights that cancel each other make that much."""
    train = objective.train
    slopes = objective.loss.slopes(train.scores(optimum.weights), train.targets)
    sizes = np.sqrt(Design(train.X, Budget(np.inf)).diagonal(shares * slopes**2))
    return float(EPSILON * (256 * objective.start + 4 * np.sum(sizes * np.abs(optimum.weights))))
