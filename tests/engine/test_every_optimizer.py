"""What holds for every name in the catalog."""

import numpy as np
import pytest

from optbench.optimizers import OPTIMIZERS
from optbench.optimizers.needs import Traits
from optbench.optimum.solve import solve
from optbench.problem import LOSSES
from optbench.training.driver import train
from optbench.training.settings import Choice, Training
from tests.problems import fit, objective_for

PROBLEMS = {
    "logistic": ("logistic", 1, {}),
    "weighted classes": ("logistic", 3, {"weighted": True}),
    "softmax": ("softmax", 3, {}),
    "hinge": ("hinge", 1, {}),
    "elastic net in a box": ("squared", 1, {"l1": 0.05, "low": -0.4, "high": 0.6, "intercept": False}),
    "zero_one": ("zero_one", 1, {"l2": 0.0}),
}


def applies(name, problem):
    loss, outputs, model = PROBLEMS[problem]
    traits = Traits(LOSSES[loss], model.get("l2", 0.05), model.get("l1", 0), "low" in model, outputs, 6)
    return not OPTIMIZERS[name].lacks(traits)


def posed(problem, sparse=False):
    loss, outputs, model = PROBLEMS[problem]
    return objective_for(loss, sparse, data={"rows": 120, "outputs": outputs}, **model)


def rates(name, multiples):
    optimizer = OPTIMIZERS[name]
    return [{"lr": optimizer.defaults["lr"] * each} for each in multiples] if optimizer.tuned else [{}]


PAIRS = [(name, problem) for name in OPTIMIZERS for problem in PROBLEMS if applies(name, problem)]
every_pair = pytest.mark.parametrize(("name", "problem"), PAIRS)


def test_every_optimizer_meets_some_problem():
    assert {name for name, _ in PAIRS} == set(OPTIMIZERS)


@pytest.mark.parametrize(("name", "problem"), [pair for pair in PAIRS if pair[1] != "zero_one"])
def test_approaches_the_certified_optimum(name, problem):
    objective, training = posed(problem), Training(300, "full" if name == "rprop" else 8, schedule=Choice("linear"))
    traces = train(objective, OPTIMIZERS[name], rates(name, np.logspace(-1, 3, 9)), training, 0)
    best = min((trace for trace in traces if trace.status != "diverged"), key=lambda trace: trace.objective[-1])
    optimum = solve(objective)
    gap = (best.objective[-1] - optimum.value) / (objective.start - optimum.value)
    assert -1e-12 < gap < (1e-8 if best.status == "converged" else 5e-3)
    assert objective.low <= best.weights[:, :-1].min() and best.weights[:, :-1].max() <= objective.high
    assert objective.intercept or not best.weights[:, -1].any()


@every_pair
@pytest.mark.parametrize("batch_size", [1, 7])
def test_dense_equals_sparse(name, problem, batch_size):
    dense, sparse = (fit(posed(problem, s), name, epochs=4, batch_size=batch_size) for s in (False, True))
    assert dense.status == sparse.status != "diverged"
    np.testing.assert_allclose(sparse.weights, dense.weights, atol=1e-8)


@every_pair
def test_a_shared_pass_equals_a_lone_run_and_a_seed_repeats(name, problem):
    objective, lanes = posed(problem, sparse=len(name) % 2), rates(name, [0.5, 1, 2, 3, 4])
    shared = train(objective, OPTIMIZERS[name], lanes, Training(4, 7), seed=3)[-1]
    alone, again = (fit(objective, name, lanes[-1], seed=3, epochs=4, batch_size=7) for _ in range(2))
    np.testing.assert_allclose(shared.weights, alone.weights, atol=1e-9)
    np.testing.assert_array_equal(again.objective, alone.objective)
