from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.stats import chisquare

from optbench.optimizers import OPTIMIZERS, Rule
from optbench.problem.compiled import CompiledLoss
from optbench.problem.objective import Objective, Sample
from optbench.training.driver import Stopped, curve_checkpoints, train
from optbench.training.sampling import Sampler
from optbench.training.settings import Choice, Training
from tests.problems import fit, objective_for, scattered


def naive_momentum(objective, lr, momentum, epochs, batch_size, seed):
    X, targets = csr_array(objective.train.X).toarray(), objective.train.targets
    X = np.c_[X, np.full(len(X), float(objective.intercept))]
    shares = np.ones(len(X)) if objective.train.row_weights is None else objective.train.row_weights
    weights, velocity, sampler = np.zeros(objective.shape), 0, Sampler(len(X), "shuffle", seed)
    for _ in range(epochs):
        order = sampler.draw(1)[: len(X)]
        for rows in np.split(order, range(batch_size, len(X), batch_size)):
            slopes = objective.loss.slopes(X[rows] @ weights.T, targets[rows]) * shares[rows, None]
            gradient = slopes.T @ X[rows] / len(rows)
            gradient[:, :-1] += objective.l2 * weights[:, :-1]
            velocity = momentum * velocity + gradient
            weights = weights - lr * velocity
    return weights


@pytest.mark.parametrize("seed", range(60))
def test_any_shape_storage_and_lane_count_matches_plain_numpy(seed):
    rng = np.random.default_rng(seed)
    data = {"rows": rng.integers(1, 90), "features": rng.integers(1, 22), "outputs": rng.choice([1, 1, 3, 6])}
    sparse, weighted, intercept, heavy = rng.random(4) < 0.5
    objective = objective_for(rng.choice(["logistic", "huber"]), sparse, weighted, data=data, intercept=intercept)
    batch_size, rates = int(rng.choice([1, 1, 3, 8, 41])), rng.uniform(0.001, 0.02, rng.choice([1, 2, 5, 9, 14]))
    rule = OPTIMIZERS["momentum" if heavy else "sgd"]
    traces = train(objective, rule, [{"lr": lr} for lr in rates], Training(3, batch_size), seed)
    for lr, trace in zip(rates, traces, strict=True):
        expected = naive_momentum(objective, lr, 0.9 * heavy, 3, batch_size, seed)
        np.testing.assert_allclose(trace.weights, expected, atol=1e-12)


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("shrink", [0.99, 1.0, 1.5])
def test_scaled_weights_survive_strong_shrinking(sparse, shrink):
    objective = objective_for(sparse=sparse, l2=shrink / 0.1)
    trace = fit(objective, "sgd", {"lr": 0.1}, epochs=10, batch_size=1)
    np.testing.assert_allclose(trace.weights, naive_momentum(objective, 0.1, 0, 10, 1, 0), atol=1e-12)


def test_objective_is_mean_loss_plus_penalty_without_the_intercept():
    objective = objective_for("squared", l2=0.3)
    weights = np.arange(7.0)[None]
    residuals = objective.train.X @ weights[0, :-1] + 6 - objective.train.targets[:, 0]
    assert objective.value(weights) == pytest.approx(np.mean(residuals**2) + 0.15 * 55)


def test_divergence_is_a_status_and_spares_the_other_lanes():
    x = np.array([[100.0], [200], [300], [400]])
    objective = Objective(Sample(x, 2 * x + 1), CompiledLoss("squared"))
    wild, calm = train(objective, OPTIMIZERS["sgd"], [{"lr": 0.01}, {"lr": 1e-6}], Training(), 0)
    assert (wild.status, wild.last_epoch, wild.objective.tolist()) == ("diverged", 1, [objective.start])
    assert calm.status == "finished"
    assert calm.objective[-1] < 1


def test_a_run_that_blows_up_and_returns_has_diverged():
    objective = Objective(Sample(np.ones((2, 1)), np.ones((2, 1))), CompiledLoss("squared"), intercept=False)
    trace = fit(objective, "gd", {"lr": 1.5}, epochs=200, schedule="linear")
    assert trace.status == "diverged"
    assert trace.weights[0, 0] == pytest.approx(1)


def test_long_runs_are_thinned():
    points = curve_checkpoints(100_000)
    assert (points[0], points[-1]) == (1, 100_000)
    assert 180 <= len(points) <= 200


def test_the_stop_flag_ends_a_run():
    with pytest.raises(Stopped):
        train(objective_for(), OPTIMIZERS["adam"], [{}], Training(10**9), 0, stop=np.ones(1, np.uint8))


def test_shuffles_are_uniform_and_do_not_depend_on_how_they_are_drawn():
    orders = Sampler(4, "shuffle", 7).draw(4800)[: 4 * 4800].reshape(-1, 4)
    assert (np.sort(orders) == np.arange(4)).all()
    _, counts = np.unique(orders, axis=0, return_counts=True)
    assert len(counts) == 24
    assert chisquare(counts).pvalue > 0.001
    one_by_one = Sampler(4, "shuffle", 7)
    assert [one_by_one.draw(1)[:4].tolist() for _ in range(5)] == orders[:5].tolist()


def test_replacement_leaves_out_a_share_of_one_over_e():
    assert len(set(Sampler(10_000, "replacement", 0).draw(1)[:10_000])) == pytest.approx(6321, abs=150)


def mostly_unused(**settings):
    """A few features among many that no row has; and where their weights and the intercept lie."""
    few, places = objective_for(sparse=True, data={"rows": 60, "features": 9}, **settings), np.arange(9) * 541 + 7
    return scattered(few, places), np.append(places, 5000)


@pytest.mark.parametrize("name", [name for name, each in OPTIMIZERS.items() if isinstance(each, Rule)])
def test_leaving_out_unused_features_changes_no_rule(name, monkeypatch):
    wide, places = mostly_unused(l2=0.01)
    assert wide.narrowed[0].shape == (1, 10)
    narrowed = fit(wide, name, epochs=2, batch_size=8)
    monkeypatch.setattr("optbench.problem.narrowing._NARROW", 5000)
    whole = fit(replace(wide), name, epochs=2, batch_size=8)
    assert whole.weights[:, places].any()
    np.testing.assert_allclose(narrowed.weights, whole.weights, rtol=1e-9, atol=1e-15)


def test_bounds_that_exclude_zero_still_hold_for_unused_features():
    wide, _ = mostly_unused(low=0.1)
    assert fit(wide, "adam", epochs=1).weights[:, :-1].min() >= 0.1


@pytest.mark.parametrize("features", [4, 5, 6, 7])
@pytest.mark.parametrize("name", [name for name, each in OPTIMIZERS.items() if isinstance(each, Rule)])
def test_no_rule_is_changed_by_merging_its_runs(name, features):
    objective, rule = objective_for(data={"features": features}), OPTIMIZERS[name]
    objective = replace(objective, train=replace(objective.train, X=objective.train.X + 0.1))  # no zeros to skip
    settings = [{"lr": factor * rule.defaults["lr"]} for factor in (0.01, 0.1, 1)]
    run = partial(train, objective, rule, training=Training(2, 8), seed=0)
    for setting, shared in zip(settings, run(settings), strict=True):
        assert np.isfinite(shared.weights).all()
        np.testing.assert_allclose(shared.weights, run([setting])[0].weights, rtol=1e-7, atol=1e-12)


@pytest.mark.parametrize("room", [1, 2000, 1 << 20])
@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("name", ["adam", "adagrad", "ftrl", "sparse_adam"])
def test_runs_that_share_a_pass_end_as_they_would_alone(name, sparse, room, monkeypatch):
    monkeypatch.setattr("optbench.training.rule_lanes._SHARED_BYTES", room)
    objective = objective_for(sparse=sparse, high=0.2)
    training = Training(4, 2, schedule=Choice("dev_decay", (("factor", 0.5),)), average=0.5)
    settings = [{"lr": lr} for lr in np.geomspace(0.001, 3, 13)]
    run = partial(train, objective, OPTIMIZERS[name], training=training, seed=0, validation=objective.train)
    for setting, shared in zip(settings, run(settings), strict=True):
        np.testing.assert_allclose(shared.weights, run([setting])[0].weights, rtol=1e-7, atol=1e-12)
