"""Line searches on the 0-1 loss."""

import numpy as np
import pytest

from optbench.optimizers import OPTIMIZERS
from optbench.problem.compiled import CompiledLoss
from optbench.problem.objective import Objective, Sample
from optbench.solvers.direct_search import PENALTY, best_step
from optbench.training.settings import Training
from optbench.training.stepper import as_run
from tests.problems import fit, objective_for, random_rows


@pytest.mark.parametrize("whole", [False, True])
def test_the_line_search_equals_brute_force(whole):
    rng = np.random.default_rng(0)
    for _ in range(100):
        margins, changes = rng.integers(-3, 4, (2, 15)).astype(float) if whole else rng.normal(size=(2, 15))
        shares, breakpoints = rng.random(15), -margins[changes != 0] / changes[changes != 0]
        least = min(shares @ (margins + t * changes <= 0) for t in [*breakpoints - 1e-7, *breakpoints + 1e-7])
        assert shares @ (margins + best_step(margins, changes, shares) * changes <= 0) == pytest.approx(least)


def test_it_takes_the_middle_of_the_best_interval():
    # Both rows are right for t in (1, 3), and the margins are √5 times as long as the changes.
    step = best_step(np.array([-1.0, 3.0]), np.array([1.0, -1.0]), np.ones(2))
    assert np.arctan(step / 5**0.5) == pytest.approx(np.arctan(np.array([1, 3]) / 5**0.5).mean())


@pytest.mark.parametrize("outputs", [1, 3])
@pytest.mark.parametrize("intercept", [True, False])
def test_it_never_raises_the_objective_and_l2_changes_no_prediction(outputs, intercept):
    data = {"rows": 150, "outputs": outputs}
    problems = [objective_for("zero_one", False, True, l2, data=data, intercept=intercept) for l2 in (0.0, 0.1)]
    free, penalised = (fit(problem, "direct_search", epochs=40) for problem in problems)
    assert (np.diff(penalised.objective) < 1e-12).all() and free.objective[-1] < 0.8 * free.objective[1]
    np.testing.assert_allclose(penalised.objective[1:], free.objective[1:] + PENALTY, rtol=0, atol=1e-13)
    assert intercept or not free.weights[:, -1].any()


def test_it_converges_only_without_mistakes():
    X = random_rows(features=2, density=1)[0]
    separable = Objective(Sample(X * [1e4, 1e-4], np.sign(X @ [[1], [2]] + 0.5)), CompiledLoss("zero_one"))
    trace = fit(separable, "direct_search", epochs=500)
    assert trace.status == "converged" and trace.objective[-1] == 0
    hopeless = Objective(Sample(np.zeros((3, 1)), np.array([[1.0], [1], [-1]])), CompiledLoss("zero_one"))
    trace = fit(hopeless, "direct_search", epochs=20)
    assert (trace.status, trace.last_passes, trace.objective[-1]) == ("finished", 20, pytest.approx(1 / 3))


def test_its_seed_matters_even_with_full_batches():
    first, second = (fit(objective_for("zero_one"), "direct_search", seed=seed, epochs=5) for seed in (0, 1))
    assert not np.allclose(first.weights, second.weights)
    assert as_run(OPTIMIZERS["direct_search"], Training(5, "full"), 37).batch_size != "full"
