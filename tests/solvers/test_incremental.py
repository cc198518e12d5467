"""SAGA, SVRG and SDCA, against naive transcriptions of their papers and against the certified optimum."""

from itertools import islice

import numpy as np
import pytest
from scipy.sparse import csr_array

from optbench.optimizers import OPTIMIZERS
from optbench.optimizers.optimizer import Task
from optbench.optimum.solve import solve
from optbench.problem.compiled import CompiledLoss
from optbench.problem.objective import Objective, Sample
from optbench.training.sampling import Sampler
from optbench.training.settings import Training
from tests.problems import fit, objective_for

NAMES = ["saga", "svrg", "sdca"]
both_storages = pytest.mark.parametrize("sparse", [False, True])
MODELS = [
    {},
    {"l2": 1e4},  # the stored scale underflows within a pass
    {"l2": 0.0, "intercept": False},
    {"l1": 0.01},
    {"l1": 0.003, "l2": 0.0},
    {"low": -0.05, "high": 0.1},
    {"l1": 0.004, "low": 0.02, "high": 0.3},
]


def visits(objective, epochs, sampling):
    sampler, n = Sampler(len(objective.train), sampling, 0), len(objective.train)
    return [sampler.draw(1)[:n].copy() for _ in range(epochs)]


def row_gradient(objective, w, i):
    x, train = np.append(objective.train.X[i], objective.intercept), objective.train
    return np.outer(objective.loss.slopes((w @ x)[None], train.targets[i]), x) * train.shares[i] * len(train)


def shrink(objective, v, threshold, divisor):
    return np.clip(np.sign(v) * np.maximum(np.abs(v) - threshold, 0) / divisor, objective.low, objective.high)


def proximal_step(objective, w, gradient, lr):
    w = w - lr * gradient
    w[:, :-1] = shrink(objective, w[:, :-1], lr * objective.l1, 1 + lr * objective.l2)
    return w


def naive_saga(objective, lr, sampling):
    w, table = objective.initial(), np.zeros((len(objective.train), *objective.shape))
    for i in np.concatenate(visits(objective, 3, sampling)):
        gradient = row_gradient(objective, w, i)
        w = proximal_step(objective, w, gradient - table[i] + table.mean(axis=0), lr)
        table[i] = gradient
    return w


def naive_svrg(objective, lr, sampling):
    w = objective.initial()
    for order in np.reshape(visits(objective, 4, sampling), (2, -1)):
        anchor = w
        full = np.mean([row_gradient(objective, anchor, i) for i in range(len(objective.train))], axis=0)
        for i in order:
            w = proximal_step(
                objective, w, row_gradient(objective, w, i) - row_gradient(objective, anchor, i) + full, lr
            )
    return w


@pytest.mark.parametrize(("name", "naive", "passes"), [("saga", naive_saga, 3), ("svrg", naive_svrg, 6)])
@pytest.mark.parametrize(("loss", "outputs", "sampling"), [("huber", 1, "replacement"), ("softmax", 5, "shuffle")])
@pytest.mark.parametrize("model", MODELS, ids=str)
def test_variance_reduction_follows_its_paper(name, naive, passes, loss, outputs, sampling, model):
    data = {"rows": 50, "features": 13, "outputs": outputs, "density": 0.15}
    dense, sparse = (objective_for(loss, storage, weighted=True, data=data, **model) for storage in (False, True))
    expected = naive(dense, 0.1, sampling)
    for objective in (dense, sparse):
        weights = fit(objective, name, {"lr": 0.1}, epochs=passes, sampling=sampling).weights
        np.testing.assert_allclose(weights, expected, atol=1e-12)
        np.testing.assert_array_equal(weights == 0, expected == 0)


@both_storages
@pytest.mark.parametrize("loss", ["hinge", "absolute", "squared"])
@pytest.mark.parametrize("model", [{}, {"l1": 0.02, "low": -0.3, "high": 0.5}], ids=str)
def test_sdca_follows_its_paper(loss, model, sparse):
    objective = objective_for(loss, intercept=False, data={"density": 0.8}, **model)
    X, y, scale = objective.train.X, objective.train.targets[:, 0], objective.l2 * len(objective.train)
    alpha, w = np.zeros(len(y)), np.zeros(X.shape[1])
    for i in np.concatenate(visits(objective, 3, "shuffle")):
        q, score = X[i] @ X[i] / scale, X[i] @ w
        alpha[i] = {
            "hinge": y[i] * np.clip((1 - score * y[i]) / q + alpha[i] * y[i], 0, 1),
            "absolute": np.clip((y[i] - score) / q + alpha[i], -1, 1),
            "squared": alpha[i] + (y[i] - score - alpha[i] / 2) / (0.5 + q),
        }[loss]
        w = shrink(objective, X.T @ alpha / scale, objective.l1 / objective.l2, 1)
    trace = fit(objective_for(loss, sparse, intercept=False, data={"density": 0.8}, **model), "sdca", epochs=3)
    np.testing.assert_allclose(trace.weights[0, :-1], w, atol=1e-12)


SMOOTH = ["logistic", "exponential", "huber", "squared_hinge", "log_cosh"]
KINKED = ["hinge", "quantile", "epsilon_insensitive"]


@pytest.mark.parametrize(
    ("name", "loss"), [*((name, loss) for name in NAMES for loss in SMOOTH), *(("sdca", loss) for loss in KINKED)]
)
@pytest.mark.parametrize("model", [{}, {"l2": 100.0}, {"l1": 0.03, "high": 0.4}], ids=str)
def test_stops_at_the_certified_optimum_with_a_free_intercept(name, loss, model):
    objective = objective_for(loss, "l1" in model, weighted=True, data={"rows": 80, "outputs": 2}, **model)
    trace, optimum = fit(objective, name, epochs=5000), solve(objective)
    assert trace.status == "converged"
    assert trace.objective[-1] - optimum.value < 2e-12 * (objective.start - optimum.value) + 1e-14


def test_variance_reduction_converges_linearly_where_sgd_stalls():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 10))
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    y = np.where(rng.random(500) < 1 / (1 + np.exp(-2 * X.sum(axis=1))), 1.0, -1.0)
    objective = Objective(Sample(X, y[:, None]), CompiledLoss("logistic", {"base": np.e}), 0.01, intercept=False)
    lr, optimum = 1 / (3 * 0.26), solve(objective).value

    def gap(name):
        return fit(objective, name, {"lr": lr}, epochs=30, batch_size=1, sampling="replacement").objective[-1] - optimum

    assert gap("saga") < 1e-12
    assert gap("svrg") < 1e-10  # ten rounds of three passes
    assert gap("sgd") > 1e-2
    assert fit(objective, "saga", epochs=1).rate == pytest.approx(lr)


@both_storages
@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("X", [np.zeros((3, 2)), np.array([[1.0, 0], [0, 0], [2, 0]])], ids=["empty", "some"])
def test_a_start_at_the_optimum_is_recognised(name, X, intercept, sparse):
    sample = Sample(csr_array(X) if sparse else X, np.zeros((3, 1)))
    trace = fit(Objective(sample, CompiledLoss("squared"), float(name == "sdca"), intercept), name)
    assert trace.status == "converged" and trace.last_passes <= 2 and not trace.weights.any()


@both_storages
@pytest.mark.parametrize("name", ["saga", "svrg"])
@pytest.mark.parametrize("l1", [0.0, 0.01])
def test_too_long_a_step_diverges_and_too_short_a_one_is_not_convergence(name, l1, sparse):
    objective = objective_for("squared", sparse, l1=l1, l2=0.0)
    assert fit(objective, name, {"lr": 1e30}).status == "diverged"
    assert fit(objective, name, {"lr": 1e-30}).status == "finished"


@pytest.mark.parametrize("name", NAMES)
def test_a_stop_ends_the_pass(name):
    optimizer, task = OPTIMIZERS[name], Task(objective_for(), Training(), 0, np.ones(1, np.uint8))
    assert not any(each.weights.any() for each in islice(optimizer.function(task, **optimizer.defaults), 2))
