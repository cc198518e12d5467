import numpy as np
import pytest
from scipy import optimize
from scipy.sparse import csr_array
from sklearn.datasets import load_svmlight_file
from sklearn.linear_model import Lasso, LogisticRegression

from optbench.optimum import hessian
from optbench.optimum import solve as solving
from optbench.optimum.solve import solve
from optbench.problem import LOSSES
from optbench.problem.compiled import CompiledLoss
from optbench.problem.objective import Objective, Sample
from tests.problems import fit, objective_for, random_rows

CONVEX = [name for name, loss in LOSSES.items() if loss.convex and loss.kind != "joint" and not loss.degenerate]
PENALTIES = {
    "none": {"l2": 0.0},
    "l2": {"l2": 0.03},
    "l1": {"l2": 0.0, "l1": 0.03},
    "box": {"l2": 0.0, "low": -0.3, "high": 0.5},
    "positive": {"l2": 0.0, "low": 0.0},
    "away from zero": {"l2": 0.01, "low": 0.1, "high": 2.0},
    "all": {"l2": 0.02, "l1": 0.02, "low": -0.4},
}


def reference(objective):
    """Weights from SLSQP, with w = p − q for l1 and a slack for each row of a kinked loss."""
    X, y = csr_array(objective.train.X).toarray(), objective.train.targets[:, 0]
    (n, d), loss = X.shape, objective.loss
    shares = (np.ones(n) if objective.train.row_weights is None else objective.train.row_weights) / n
    slacks = n if loss.declared.kinks else 0
    to_weights = np.c_[np.eye(d), -np.eye(d), np.zeros((d, 1 + slacks))]
    to_scores = X @ to_weights + np.eye(1, 2 * d + 1 + slacks, 2 * d)
    linear = np.r_[np.full(2 * d, objective.l1), 0, shares[:slacks]]

    def value(v):
        w, z = to_weights @ v, to_scores @ v
        total, gradient = linear @ v + objective.l2 / 2 * w @ w, linear + objective.l2 * w @ to_weights
        if slacks:
            return total, gradient
        return total + shares @ loss.values(z, y), gradient + shares * loss.slopes(z, y) @ to_scores

    constraints = [optimize.LinearConstraint(to_weights, objective.low, objective.high)] * objective.bounded
    for far in (y - 64, y + 64) if slacks else ():
        slope = loss.slopes(far, y)
        above = np.eye(n, len(linear), 2 * d + 1) - slope[:, None] * to_scores
        constraints.append(optimize.LinearConstraint(above, loss.values(far, y) - slope * far))
    bounds = [(0, None)] * 2 * d + [(None, None) if objective.intercept else (0, 0)] + [(0, None)] * slacks
    options = {"ftol": 1e-15, "maxiter": 2000}
    start = np.zeros(len(linear))
    v = optimize.minimize(
        value, start, jac=True, method="SLSQP", bounds=bounds, constraints=constraints, options=options
    ).x
    return np.r_[np.clip(to_weights @ v, objective.low, objective.high), v[2 * d]][None]


@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("loss", CONVEX)
@pytest.mark.parametrize("seed", [1, 2])
def test_bound_optimum_and_runs_are_in_order_and_another_solver_agrees(loss, penalty, seed):
    data = {"rows": 40, "features": 4, "seed": seed}
    objective = objective_for(loss, seed == 1, seed == 2, data=data, intercept=seed != 1, **PENALTIES[penalty])
    optimum, other = solve(objective), objective.value(reference(objective))
    assert optimum.status == "certified"
    assert optimum.lower_bound <= optimum.value == objective.value(optimum.weights) <= other + 1e-12
    assert optimum.value - optimum.lower_bound < 1e-11
    assert optimum.value == pytest.approx(other, abs=1e-7)
    assert ((objective.low <= optimum.weights[:, :-1]) & (optimum.weights[:, :-1] <= objective.high)).all()
    for rule in ("sgd", "adam"):
        assert optimum.value <= fit(objective, rule, {"lr": 0.03}, schedule="linear").objective.min() + 1e-12


@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("loss", ["logistic", "hinge", "huber"])
def test_the_bound_holds_wherever_the_budget_ends(loss, penalty, monkeypatch):
    objective = objective_for(loss, data={"rows": 200, "features": 8}, **PENALTIES[penalty])
    best, statuses = solve(objective), set()
    for work in np.geomspace(1, 1e8, 25):
        monkeypatch.setattr(solving, "LEAST_WORK", work)
        cut = solve(objective, passes=0)
        assert cut.lower_bound <= best.value <= cut.value + 1e-12
        assert cut.status == "best_seen" or cut.value - best.value < 1e-9
        statuses.add(cut.status)
    assert statuses == {"best_seen", "certified"}


@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("loss", ["logistic", "hinge", "squared"])
def test_conjugate_gradients_reach_the_same_optimum(loss, penalty, monkeypatch):
    objective = objective_for(loss, sparse=True, data={"rows": 300, "features": 12}, **PENALTIES[penalty])
    factorised = solve(objective)
    monkeypatch.setattr(hessian, "WIDEST", 0)
    iterated = solve(objective)
    assert (iterated.status, iterated.value) == ("certified", pytest.approx(factorised.value, abs=1e-9))


@pytest.mark.parametrize("widest", [0, 4096])
@pytest.mark.parametrize("penalty", PENALTIES)
def test_softmax_is_certified_and_matches_scikit_learn(penalty, widest, monkeypatch):
    monkeypatch.setattr(hessian, "WIDEST", widest)
    data = {"rows": 200, "outputs": 4}
    objective = objective_for("softmax", loss_parameters={"base": np.e}, data=data, **PENALTIES[penalty])
    optimum = solve(objective)
    assert optimum.status == "certified"
    assert optimum.value <= fit(objective, "adam", {"lr": 0.1}, schedule="linear").objective[-1] < optimum.value + 0.03
    if not objective.bounded:
        strength = 200 * (objective.l1 + objective.l2) or 1e-12
        peer = LogisticRegression(
            C=1 / strength, l1_ratio=float(objective.l1 > 0), solver="saga", tol=1e-9, max_iter=9999
        )
        peer.fit(objective.train.X, objective.train.targets.argmax(axis=1))
        assert objective.value(np.c_[peer.coef_, peer.intercept_]) == pytest.approx(optimum.value, abs=1e-9)


def test_zero_weights_minimise_the_perceptron_loss():
    optimum = solve(objective_for("perceptron"))
    assert (optimum.status, optimum.value, optimum.lower_bound) == ("certified", 0, 0)


def test_wide_problems_match_scikit_learn():
    X, y = random_rows(150, 600, density=0.1, kind="residual")
    lasso = Lasso(alpha=0.05, tol=1e-13, max_iter=10**5).fit(X, y[:, 0])
    ours = solve(Objective(Sample(csr_array(X), y), CompiledLoss("squared", {"scale": 0.5}), l1=0.05))
    np.testing.assert_allclose(ours.weights[0], np.r_[lasso.coef_, lasso.intercept_], atol=1e-7)
    assert ((ours.weights[0, :-1] == 0) == (lasso.coef_ == 0)).all()
    ridge = LogisticRegression(C=1, solver="newton-cholesky", tol=1e-12).fit(X, y[:, 0] > 0)
    ours = solve(Objective(Sample(X, np.sign(y)), CompiledLoss("logistic", {"base": np.e}), l2=1 / 150))
    np.testing.assert_allclose(ours.weights, np.c_[ridge.coef_, ridge.intercept_], atol=1e-5)


@pytest.mark.parametrize("sparse", [False, True])
def test_dependent_columns_give_the_shortest_weights(sparse):
    X, y = random_rows(20, 30, kind="residual")
    X[:, 3] = 0
    optimum = solve(Objective(Sample(csr_array(X) if sparse else X, y), CompiledLoss("squared"), intercept=False))
    assert optimum.status == "certified"
    np.testing.assert_allclose(optimum.weights[:, :-1], (np.linalg.pinv(X) @ y).T, atol=1e-9)


@pytest.mark.parametrize("sparse", [False, True])
def test_a_nearly_dependent_column_still_counts(sparse):
    X, y = random_rows(50, 3, density=1, kind="residual")
    plain = solve(Objective(Sample(X, y), CompiledLoss("absolute")))
    X[:, 2] = X[:, 0] + 1e-9 * X[:, 2]
    squeezed = solve(Objective(Sample(csr_array(X) if sparse else X, y), CompiledLoss("absolute")))
    assert (squeezed.status, squeezed.value) == ("certified", pytest.approx(plain.value, rel=1e-5))


@pytest.mark.parametrize("loss", ["logistic", "exponential", "cross_entropy"])
def test_separable_rows_have_an_infimum(loss):
    # The first two rows cannot be told apart, so each costs 1 at best; the others cost nothing in the limit.
    X, y = np.array([[0.0], [0], [1], [-1]]), np.array([[1.0], [-1], [1], [-1]])
    part, whole = (solve(Objective(Sample(X[k:], y[k:]), CompiledLoss(loss))) for k in (0, 2))
    assert (part.status, part.value, part.lower_bound) == ("unattained", pytest.approx(0.5), pytest.approx(0.5))
    assert (whole.status, whole.value) == ("unattained", 0)
    assert solve(Objective(Sample(X, y), CompiledLoss("hinge"))).status == "certified"
    assert solve(Objective(Sample(X, y), CompiledLoss(loss), l2=1e-6)).status == "certified"


@pytest.mark.parametrize(
    ("file", "loss", "status"),
    [("a9a", "logistic", "unattained"), ("w8a", "logistic", "unattained"), ("a9a", "hinge", "certified")],
)
def test_real_files_without_a_penalty(shared_data, file, loss, status):
    X, y = load_svmlight_file(shared_data / "libsvm" / file)
    assert solve(Objective(Sample(csr_array(X), y[:, None]), CompiledLoss(loss))).status == status


@pytest.mark.parametrize("scale", [1e-9, 1e9])
@pytest.mark.parametrize("loss", ["squared", "absolute"])
def test_units_do_not_matter(loss, scale):
    X, y = random_rows(80, 5, kind="residual")
    usual = solve(Objective(Sample(X, y), CompiledLoss(loss)))
    units = np.geomspace(1e-6, 1e6, 5)
    odd = solve(Objective(Sample(X * units, y * scale), CompiledLoss(loss)))
    assert odd.status == "certified"
    np.testing.assert_allclose(odd.weights * np.r_[units, 1] / scale, usual.weights, rtol=1e-7)


@pytest.mark.parametrize("penalty", [{"l1": 1e-5}, {"l2": 1e-7}])
def test_a_fit_without_noise_is_certified(penalty):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 30)) + 3 * rng.normal(size=(400, 1))
    y = X @ rng.normal(size=30) + 5000
    objective = Objective(Sample(X, y[:, None]), CompiledLoss("squared"), **penalty)
    optimum, weights = solve(objective), np.linalg.lstsq(np.c_[X, np.ones(400)], y)[0]
    assert optimum.lower_bound <= objective.value(weights[None])
    assert (optimum.status, optimum.lower_bound) == ("certified", pytest.approx(optimum.value, rel=1e-4))


@pytest.mark.parametrize("seed", range(3))
def test_l1_on_columns_that_share_a_large_offset(seed):
    """The intercept absorbs the offset, so scikit-learn solves the same problem on centred columns."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(600, 40))
    y = X @ rng.normal(size=40) + rng.normal(size=600)
    X *= 10 ** rng.uniform(-2.5, 3, 40)
    optimum = solve(Objective(Sample(X + 100, y[:, None]), CompiledLoss("squared", {"scale": 0.5}), l1=1e-4))
    expected = Lasso(1e-4, tol=1e-9, max_iter=10_000).fit(X, y).coef_
    assert optimum.status == "certified"
    np.testing.assert_allclose(optimum.weights[0, :-1], expected, rtol=1e-4, atol=1e-8)
