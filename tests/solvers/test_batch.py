"""The full-batch solvers, against independent references."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import expit
from sklearn.linear_model import ElasticNet, Lasso

from optbench.optimizers import OPTIMIZERS
from optbench.optimizers.optimizer import Task
from optbench.optimum.solve import solve
from optbench.problem.compiled import CompiledLoss
from optbench.problem.objective import Objective, Sample
from optbench.solvers.optimality import optimality
from optbench.solvers.smoothness import curvature_bound
from optbench.training.settings import Training
from tests.problems import fit, objective_for, random_rows

PROXIMAL = ["fista", "coordinate_descent", "newton"]
every_solver = pytest.mark.parametrize("name", [*PROXIMAL, "lbfgs"])
both_storages = pytest.mark.parametrize("sparse", [False, True])


def logistic_by_hand(objective):
    X, y = np.c_[objective.train.X, np.ones(len(objective.train))], objective.train.targets[:, 0]
    l2, shares = np.append(np.full(X.shape[1] - 1, objective.l2), 0), objective.train.shares / np.log(2)
    return lambda w: (
        shares @ np.logaddexp(0, -y * (X @ w)) + l2 @ w**2 / 2,
        X.T @ (-y * shares * expit(-y * (X @ w))) + l2 * w,
    )


def relative_gap(objective, trace):
    optimum = solve(objective).value
    return (trace.objective[-1] - optimum) / (objective.start - optimum)


@pytest.mark.parametrize("restart", [0, 1])
def test_fista_follows_the_paper(restart):
    objective, step = objective_for(l1=0.03, weighted=True, data={"rows": 301}), 2.0
    smooth, threshold = logistic_by_hand(objective), step * np.append(np.full(6, 0.03), 0)
    x, y, t = np.zeros(7), np.zeros(7), 1.0
    for _ in range(20):
        z = y - step * smooth(y)[1]
        new = np.sign(z) * np.maximum(np.abs(z) - threshold, 0)
        t = 1.0 if restart and (y - new) @ (new - x) > 0 else t
        following = (1 + np.sqrt(1 + 4 * t * t)) / 2
        x, y, t = new, new + (t - 1) / following * (new - x), following
    trace = fit(objective, "fista", {"lr": step, "restart": restart}, epochs=21)
    np.testing.assert_allclose(trace.weights[0], x, atol=1e-12)
    assert trace.rate == step


def test_fista_steps_by_one_over_l_and_pays_to_find_it():
    objective = objective_for("squared", intercept=False)
    X = objective.train.X * [5, 1, 1, 1, 1, 1]
    trace = fit(replace(objective, train=Sample(X, objective.train.targets)), "fista", epochs=20)
    assert trace.rate == pytest.approx(1 / (2 * np.linalg.eigvalsh(X.T @ X / len(X))[-1] + 0.05), rel=0.05)
    assert trace.passes[1] >= 3


def test_fista_diverges_on_a_long_step_of_the_users():
    assert fit(objective_for("squared"), "fista", {"lr": 100.0}, epochs=500).status == "diverged"


@every_solver
def test_agrees_with_scipy(name):
    objective = objective_for(weighted=True, l2=0.01)
    options = {"ftol": 0, "gtol": 1e-10}
    reference = minimize(logistic_by_hand(objective), np.zeros(7), jac=True, method="L-BFGS-B", options=options)
    trace = fit(objective, name, epochs=1000)
    np.testing.assert_allclose(trace.weights[0], reference.x, atol=1e-6)
    assert name != "lbfgs" or trace.last_passes <= 1.5 * reference.nfev


@both_storages
@pytest.mark.parametrize("name", PROXIMAL)
def test_has_the_zeros_of_scikit_learns_elastic_net(name, sparse):
    dense, objective = (objective_for("squared", s, True, l1=0.5, data={"features": 12}) for s in (False, sparse))
    reference = ElasticNet(alpha=0.275, l1_ratio=0.25 / 0.275, tol=1e-14)
    reference.fit(dense.train.X, dense.train.targets[:, 0], dense.train.row_weights)
    weights = fit(objective, name, epochs=1000).weights[0]
    np.testing.assert_allclose(weights, [*reference.coef_, reference.intercept_], atol=1e-7)
    assert 0 < np.count_nonzero(weights[:-1]) < 12 and ((weights[:-1] == 0) == (reference.coef_ == 0)).all()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_coordinate_descent_matches_the_lasso_sweep_for_sweep():
    X, y = random_rows(kind="residual", features=12)
    reference = Lasso(alpha=0.05, max_iter=3, tol=0).fit(X + 3, y[:, 0])
    trace = fit(Objective(Sample(X + 3, y), CompiledLoss("squared"), l1=0.1), "coordinate_descent", epochs=3)
    np.testing.assert_allclose(trace.weights[0], [*reference.coef_, reference.intercept_], atol=1e-11)


@every_solver
@both_storages
@pytest.mark.parametrize("loss", ["softmax", "exponential", "squared", "huber", "squared_hinge", "log_cosh"])
def test_converged_means_optimal_and_no_pass_is_free(name, sparse, loss):
    model = {} if name == "lbfgs" else {"l1": 0.02, "low": 0.05 if sparse else -0.3, "high": 0.7}
    objective = objective_for(loss, sparse, True, data={"rows": 150, "outputs": 3}, **model)
    trace = fit(objective, name, epochs=2000)
    assert trace.status == "converged" and abs(relative_gap(objective, trace)) < 1e-12
    assert objective.low <= trace.weights[:, :-1].min() and trace.weights[:, :-1].max() <= objective.high
    assert (np.diff(trace.passes) > 0).all()
    assert name == "fista" or (np.diff(trace.objective) < 1e-12).all()


@every_solver
@pytest.mark.parametrize(("scales", "offset"), [(np.logspace(-6, 6, 6), 0), (1, 1e6)])
def test_a_badly_scaled_problem_is_never_called_solved_early(name, scales, offset):
    X, y = random_rows(kind="residual")
    objective = Objective(Sample(X * scales + offset, y), CompiledLoss("squared"))
    trace = fit(objective, name, epochs=300)
    assert trace.status == "finished" or (trace.status == "converged" and relative_gap(objective, trace) < 1e-9)


@every_solver
@pytest.mark.parametrize("loss", ["logistic", "squared"])
def test_started_at_the_optimum(name, loss):
    sample = Sample(np.array([[1.0, 0], [1, 0], [2, 0], [2, 0]]), np.array([[1.0], [-1], [1], [-1]]))
    trace = fit(Objective(sample, CompiledLoss(loss)), name, epochs=5)
    assert trace.status == "converged" and not trace.weights.any()


@every_solver
@pytest.mark.parametrize("loss", ["logistic", "exponential", "squared_hinge"])
def test_stays_finite_on_separable_rows(name, loss):
    X = random_rows()[0]
    trace = fit(Objective(Sample(csr_array(X), np.sign(X[:, :1] + 0.1)), CompiledLoss(loss)), name, epochs=500)
    assert trace.status != "diverged" and np.isfinite(trace.weights).all() and trace.objective[-1] < 0.01


@every_solver
def test_heeds_the_stop_flag(name):
    task = Task(objective_for(), Training(100), 0, np.zeros(1, np.uint8))
    steps = OPTIMIZERS[name].function(task, **OPTIMIZERS[name].defaults)
    next(steps)
    task.stop[0] = 1
    assert not list(islice(steps, 2))


def test_optimality_tells_the_optimum_from_its_neighbours():
    objective = objective_for(l2=0.0)
    best, smooth = solve(objective, aim=1e-16).weights, logistic_by_hand(objective)
    assert [optimality(objective)(w, smooth(w[0])[1][None]) for w in (best, best + 1e-6)] == [True, False]


@pytest.mark.parametrize(
    ("loss", "bound"),
    [("logistic", 0.25 / np.log(2)), ("softmax", 0.5 / np.log(2)), ("huber", 2), ("exponential", np.e)],
)
def test_curvature_bounds(loss, bound):
    assert curvature_bound(CompiledLoss(loss, {"scale": 3.0})) == pytest.approx(3 * bound)
