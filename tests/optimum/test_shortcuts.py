"""The cheap starts and the narrowing to few rows must end where Newton's method alone does."""

import numpy as np
import pytest
from scipy import optimize
from scipy.sparse import csr_array

from optbench.optimum import kinked_search, smooth_search
from optbench.optimum import solve as solving
from optbench.optimum.budget import Budget
from optbench.optimum.design import Design
from optbench.optimum.solve import solve
from optbench.problem.compiled import CompiledLoss
from optbench.problem.objective import Objective, Sample
from tests.problems import fit, scattered


def pose(loss, rows, features, sparse=False, weighted=False, **penalty):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, features)) / np.sqrt(features) * (rng.random((rows, features)) < (0.2 if sparse else 1))
    y, loss = 2 * X @ rng.normal(size=(features, 1)) + 0.5 + rng.normal(size=(rows, 1)), CompiledLoss(loss)
    weights = rng.integers(0, 3, rows) if weighted else None
    X.flags.writeable = False
    targets = y if loss.declared.kind == "residual" else np.sign(y)
    train = Sample(csr_array(X) if sparse else X, targets, weights / weights.mean() if weighted else None)
    return Objective(train, loss, **penalty)


CASES = {
    "ascent, smooth": (smooth_search.SmoothSearch, "_ascend", ("logistic", 600, 300, True), {"l2": 2e-3}),
    "ascent, huber": (smooth_search.SmoothSearch, "_ascend", ("huber", 600, 300, True, True), {"l2": 4e-3}),
    "ascent, hinge": (kinked_search.KinkedSearch, "_ascend", ("hinge", 2000, 40, True, True), {"l2": 1e-3}),
    "ascent, two kinks": (kinked_search.KinkedSearch, "_ascend", ("epsilon_insensitive", 2000, 9), {"l2": 1e-3}),
    "secant, sampled": (smooth_search.SmoothSearch, "_approach", ("logistic", 16001, 7, False, True), {"l2": 1e-5}),
    "secant, lasso": (smooth_search.SmoothSearch, "_approach", ("huber", 4003, 30), {"l1": 0.02}),
    "mended, narrow": (smooth_search.SmoothSearch, "_mend", ("logistic", 16001, 7, False, True), {"l1": 1e-3}),
    "mended, wide": (smooth_search.SmoothSearch, "_mend", ("squared", 9000, 258), {"l1": 2e-3}),
    "lasso": (smooth_search.SmoothSearch, "_solve_quadratic", ("squared", 403, 30, False, True), {"l1": 0.02}),
    "ridge": (smooth_search.SmoothSearch, "_solve_quadratic", ("squared", 2000, 150), {"l2": 0.02, "high": 0.5}),
    "secant, wide": (smooth_search.SmoothSearch, "_approach", ("huber", 3000, 258), {"l1": 1e-3, "low": -1.0}),
    "merged, median": (kinked_search.KinkedSearch, "_merged", ("absolute", 4000, 6, False, True), {}),
    "merged, l1": (kinked_search.KinkedSearch, "_merged", ("hinge", 4000, 12, True), {"l1": 1e-3}),
    "merged, two kinks": (kinked_search.KinkedSearch, "_merged", ("epsilon_insensitive", 5000, 5), {"low": 0.0}),
}


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("case", CASES)
def test_a_shortcut_keeps_the_optimum_and_the_bound(case, intercept, monkeypatch):
    owner, name, data, penalty = CASES[case]
    objective, shortcut, calls = pose(*data, intercept=intercept, **penalty), getattr(owner, name), []
    monkeypatch.setattr(owner, name, lambda *arguments: calls.append(1) or shortcut(*arguments))
    quick, loose = solve(objective), solve(objective, aim=1e-6)
    assert calls
    np.testing.assert_array_equal(solve(objective).weights, quick.weights)

    with monkeypatch.context() as patch:
        cuts = []
        for work in np.geomspace(1e4, 1e8, 9):
            patch.setattr(solving, "LEAST_WORK", work)
            cuts.append(solve(objective, passes=0))
    for module, limit, value in [
        (smooth_search, "_MOST_REACH", 0),
        (smooth_search, "_LARGE", np.inf),
        (smooth_search, "_NARROW", 0),
        (kinked_search, "_MOST_REACH", 0),
        (kinked_search, "_MANY_ROWS", np.inf),
    ]:
        monkeypatch.setattr(module, limit, value)
    calls.clear()
    plain = solve(objective)
    assert not calls
    assert quick.status == loose.status == plain.status == "certified"
    assert quick.value == pytest.approx(plain.value, abs=1e-10)
    assert loose.value == pytest.approx(objective.value(loose.weights), abs=1e-12)
    assert loose.value - loose.lower_bound <= 1e-6 * (objective.start - loose.value)
    assert all(each.lower_bound <= plain.value + 1e-14 for each in (quick, loose, *cuts))


def test_median_regression_matches_a_linear_programme():
    objective = pose("absolute", 3000, 5)
    X, y = np.c_[objective.train.X, np.ones(3000)], objective.train.targets[:, 0]
    dual = optimize.linprog(y, A_eq=X.T, b_eq=np.zeros(6), bounds=(-1, 1))
    assert solve(objective).value == pytest.approx(-dual.fun / 3000, rel=1e-9)


@pytest.mark.parametrize("case", CASES)
def test_a_raised_stop_flag_ends_the_search_at_once(case):
    _, _, data, penalty = CASES[case]
    stopped = solve(pose(*data, **penalty), stop=np.ones(1, np.uint8))
    assert (stopped.status, stopped.passes) == ("best_seen", 0)


@pytest.mark.parametrize(("rows", "features"), [(1, 1), (7, 4), (8, 3), (21, 9)])
def test_one_pass_gives_what_two_products_do(rows, features):
    objective = pose("logistic", rows, features)
    train, weights = objective.train, np.linspace(-1, 2, features + 1)
    shares = train.shares[:, None]
    scores, slopes, gradient = Design(train.X, Budget(np.inf)).evaluate(weights, objective.loss, train.targets, shares)
    np.testing.assert_allclose(scores, train.scores(weights[None]))
    np.testing.assert_allclose(slopes, shares * objective.loss.slopes(scores, train.targets))
    np.testing.assert_allclose(gradient, np.c_[train.X, np.ones(rows)].T @ slopes[:, 0])


@pytest.mark.parametrize(("rows", "features"), [(1, 0), (1, 1), (47, 6), (48, 7), (49, 8), (130, 54), (20, 127)])
def test_the_narrow_gram_matrix_is_numpys(rows, features):
    rng = np.random.default_rng(rows)
    X, curvatures, residuals = rng.normal(size=(rows, features)), rng.random(rows), rng.normal(size=rows)
    gram, gradient = Design(X, Budget(np.inf)).gram_and_gradient(curvatures, residuals)
    X = np.c_[X, np.ones(rows)]
    np.testing.assert_allclose(gram, X.T * curvatures @ X, atol=1e-12)
    np.testing.assert_allclose(gradient, X.T @ (curvatures * residuals), atol=1e-12)


@pytest.mark.parametrize("penalty", [{"l2": 0.01}, {"l1": 0.001}, {"l2": 0.01, "low": 0.01}])
def test_features_that_no_row_has_change_only_the_penalty(penalty):
    few = pose("logistic", 80, 6, sparse=True, **penalty)
    places = np.arange(6) * 800
    found, expected = solve(scattered(few, places)), solve(few)
    assert found.status == "certified"
    np.testing.assert_allclose(found.weights[:, [*places, -1]], expected.weights, atol=1e-5)
    assert found.value == pytest.approx(expected.value + 4994 * few.l2 / 2 * max(few.low, 0) ** 2, rel=1e-10)


def test_exact_takes_fewer_passes_for_a_looser_gap():
    objective = pose("logistic", 600, 300, True, l2=2e-3)
    best, loose = (fit(objective, "exact", parameters) for parameters in ({}, {"tol": 1e-4}))
    assert (loose.status, loose.last_passes < best.last_passes) == ("converged", True)
    assert 0 < loose.objective[-1] - best.objective[-1] <= 1e-4 * (objective.start - best.objective[-1])
