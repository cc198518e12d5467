import json

import numpy as np
import pytest
from scipy.sparse import csr_array

from optbench.optimizers import OPTIMIZERS, Rule
from optbench.optimizers.optimizer import Task
from optbench.problem.compiled import CompiledLoss
from optbench.problem.objective import Objective, Sample
from optbench.training.settings import Choice, Training
from optbench.training.stepper import RuleStepper, as_run
from tests.engine.references import BATCH, CASES, L2, RECORDING, SCHEDULES, STEPS, trajectory
from tests.problems import fit, objective_for, random_rows

every_case, every_schedule = pytest.mark.parametrize("case", CASES), pytest.mark.parametrize("schedule", SCHEDULES)


def path(objective, name, parameters, training, checkpoints):
    rule = OPTIMIZERS[name]
    task = Task(objective, as_run(rule, training, len(objective.train)), 0, np.zeros(1, np.uint8))
    stretches = RuleStepper(task, rule, [rule.defaults | parameters]).stretches(checkpoints)
    return np.concatenate([stretch.weights[:, 0, 0] for stretch in stretches])


def our_trajectory(case, schedule, sparse=False):
    name, settings, _, reference = CASES[case]
    full = getattr(reference, "keywords", {}).get("full")
    epochs, batch = (STEPS, "full") if full else (STEPS // 5, BATCH)
    training = Training(epochs, batch, "cyclic", Choice(schedule), clip=settings.get("clip"))
    return path(objective_for(l2=L2, sparse=sparse), name, settings, training, np.arange(1, 6) * epochs // 5)


@every_case
@every_schedule
@pytest.mark.parametrize("sparse", [False, True])
def test_matches_the_recording(case, schedule, sparse):
    recorded = json.loads(RECORDING.read_text())[f"{case} {schedule}"]
    np.testing.assert_allclose(our_trajectory(case, schedule, sparse), recorded, rtol=0, atol=1e-10)


@every_case
@every_schedule
def test_matches_the_live_reference(case, schedule):
    pytest.importorskip(CASES[case][2])
    np.testing.assert_allclose(our_trajectory(case, schedule), trajectory(case, schedule), rtol=0, atol=1e-10)


def test_every_rule_has_a_reference():
    rules = {name for name, optimizer in OPTIMIZERS.items() if isinstance(optimizer, Rule)}
    assert rules - {case[0] for case in CASES.values()} == {"ftrl"}  # which follows


def test_ftrl_is_algorithm_1_of_its_paper():
    X, y = random_rows(density=1)
    X1, lr, l1, l2 = np.c_[X, np.ones(len(X))], 0.3, np.append(np.full(6, 0.08), 0), np.append(np.full(6, 0.05), 0)
    w, z, n = np.zeros((3, 7))
    for t in range(1, 3 * len(X) + 1):
        x, label = X1[(t - 1) % len(X)], y[(t - 1) % len(X), 0] > 0
        g = (1 / (1 + np.exp(-x @ w)) - label) * x
        z, n = z + g - (np.sqrt(n + g * g) - np.sqrt(n)) / lr * w, n + g * g
        w = np.where(abs(z) <= t * l1, 0, -(z - np.sign(z) * t * l1) / ((1 + np.sqrt(n)) / lr + t * l2))
    objective = Objective(Sample(X, y), CompiledLoss("logistic", {"base": np.e}), l2=0.05, l1=0.08)
    ours = fit(objective, "ftrl", {"lr": lr}, epochs=3, batch_size=1, sampling="cyclic").weights[0]
    np.testing.assert_allclose(ours, w, atol=1e-12)
    assert (ours == 0).any()


def test_sparse_adam_leaves_absent_features_alone():
    X, y = random_rows(density=0.3)
    X1, (w, mean, squares) = np.c_[X, np.ones(len(X))], np.zeros((3, 7))
    for t, (x, label) in enumerate(zip(X1, y[:, 0], strict=True), 1):
        g, on = 2 * (x @ w - label) * x, x != 0
        mean[on], squares[on] = 0.9 * mean[on] + 0.1 * g[on], 0.999 * squares[on] + 0.001 * g[on] ** 2
        w[on] -= 0.1 * np.sqrt(1 - 0.999**t) / (1 - 0.9**t) * mean[on] / (np.sqrt(squares[on]) + 1e-8)
    objective = Objective(Sample(csr_array(X), y), CompiledLoss("squared"))
    ours = fit(objective, "sparse_adam", {"lr": 0.1}, epochs=1, batch_size=1, sampling="cyclic")
    np.testing.assert_allclose(ours.weights[0], w, atol=1e-12)


@pytest.mark.parametrize("outputs", [1, 3])
def test_adagrad_skipping_absent_features_is_exact(outputs):
    data = {"features": 200, "density": 0.02, "outputs": outputs}
    dense, sparse = (fit(objective_for(sparse=s, l2=0, data=data), "adagrad", batch_size=2) for s in (False, True))
    np.testing.assert_allclose(sparse.weights, dense.weights, atol=1e-12)


@pytest.mark.parametrize("share", [1.0, 0.25])
def test_averaging_reports_the_mean_of_the_last_iterates(share):
    objective, epochs = objective_for(), np.arange(1, 21)
    iterates = path(objective, "adam", {"lr": 0.3}, Training(20, "full"), epochs)
    averaged = path(objective, "adam", {"lr": 0.3}, Training(20, "full", average=share), epochs)
    np.testing.assert_allclose(averaged[-1], iterates[-int(20 * share) :].mean(axis=0))


def test_l1_enters_as_a_subgradient_and_every_step_ends_within_bounds():
    objective = objective_for("squared", l2=0, l1=0.1, low=-0.2, high=0.3)
    X1, y, w = np.c_[objective.train.X, np.ones(37)], objective.train.targets[:, 0], np.zeros(7)
    for _ in range(30):
        w = w - 0.1 * (2 * X1.T @ (X1 @ w - y) / 37 + 0.1 * np.append(np.sign(w[:-1]), 0))
        w[:-1] = w[:-1].clip(-0.2, 0.3)
    np.testing.assert_allclose(fit(objective, "gd", {"lr": 0.1}, epochs=30).weights[0], w, atol=1e-12)
