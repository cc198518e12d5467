import numpy as np
import pytest
from scipy.special import log_softmax, softmax
from sklearn.metrics import mean_pinball_loss

from optbench.problem import LOSSES
from optbench.problem.compiled import CompiledLoss

# Written as a textbook has them, for scores f and targets y.
FORMULAS = {
    "zero_one": lambda f, y: 1.0 * (f * y <= 0),
    "hinge": lambda f, y: np.maximum(0, 1 - f * y),
    "logistic": lambda f, y: np.log2(1 + np.exp(-f * y)),
    "cross_entropy": lambda f, y: -np.log2((1 + np.tanh(f) * y) / 2),
    "exponential": lambda f, y: np.exp(-f * y),
    "squared": lambda f, y: (f - y) ** 2,
    "absolute": lambda f, y: abs(f - y),
    "huber": lambda f, y: np.where(abs(f - y) <= 1, (f - y) ** 2, 2 * abs(f - y) - 1),
    "squared_hinge": lambda f, y: np.maximum(0, 1 - f * y) ** 2,
    "modified_huber": lambda f, y: np.where(f * y >= -1, np.maximum(0, 1 - f * y) ** 2, -4 * f * y),
    "perceptron": lambda f, y: np.maximum(0, -f * y),
    "quantile": lambda f, y: abs(f - y) / 2,
    "epsilon_insensitive": lambda f, y: np.maximum(0, abs(f - y) - 0.1),
    "log_cosh": lambda f, y: np.log(np.cosh(f - y)),
}
rng = np.random.default_rng(0)
SCORES, SIGNS = rng.uniform(-4, 4, 1001), rng.choice([-1.0, 1.0], 1001)
GRID = np.linspace(-6, 6, 12001)
every_loss = pytest.mark.parametrize("name", [name for name, loss in LOSSES.items() if loss.kind != "joint"])


@every_loss
def test_value_is_the_formula(name):
    np.testing.assert_allclose(CompiledLoss(name).values(SCORES, SIGNS), FORMULAS[name](SCORES, SIGNS), 1e-10, 1e-14)


@every_loss
def test_derivatives_match_differences(name):
    loss, h = CompiledLoss(name), 1e-6
    for function, derivative in ((loss.values, loss.slopes), (loss.slopes, loss.curvatures)):
        difference = (function(SCORES + h, SIGNS) - function(SCORES - h, SIGNS)) / (2 * h)
        np.testing.assert_allclose(derivative(SCORES, SIGNS), difference, atol=1e-6)


@pytest.mark.parametrize("name", LOSSES)
def test_declared_properties_hold(name):
    loss, declared = CompiledLoss(name), LOSSES[name]
    values = loss.values(np.c_[GRID, 0 * GRID], [1, -1])[:, 0]
    bends = np.diff(values, 2)
    assert declared.convex == (bends.min() > -1e-12)
    assert declared.smooth == (np.abs(bends / (1 + values[1:-1])).max() < 1e-4)
    assert declared.bounds_zero_one == bool((values >= (GRID <= 0) - 1e-15).all())


@pytest.mark.parametrize(("name", "score"), [("hinge", 1.0), ("absolute", 1.0)])
def test_slope_at_a_kink_is_zero(name, score):
    assert CompiledLoss(name).slopes(np.array([score]), 1.0) == 0


def test_the_perceptron_moves_from_zero():
    assert CompiledLoss("perceptron").slopes(np.zeros(2), [1, -1]).tolist() == [-1, 1]


def test_quantile_is_the_pinball_loss():
    ours = CompiledLoss("quantile", {"tau": 0.8}).values(SCORES, SIGNS).mean()
    assert ours == pytest.approx(mean_pinball_loss(SIGNS, SCORES, alpha=0.8))


def test_softmax_matches_scipy_and_does_not_overflow():
    loss, scores = CompiledLoss("softmax", {"base": np.e}), 30 * rng.normal(size=(50, 7))
    own = np.eye(7)[rng.integers(0, 7, 50)]
    values = loss.values(scores, 2 * own - 1).sum(axis=1)
    np.testing.assert_allclose(values, -(log_softmax(scores, axis=1) * own).sum(axis=1), atol=1e-13)
    np.testing.assert_allclose(loss.slopes(scores, 2 * own - 1), softmax(scores, axis=1) - own, atol=1e-15)
    far = loss.curvatures(np.array([-1000.0, -1001, -1002]), [1, -1, -1])
    assert far == pytest.approx([0.665241, 0.244728, 0.090031], abs=1e-6)


def test_parameters():
    assert CompiledLoss("huber", {"delta": 3, "scale": 0.5}).values(np.array([2.0, 5.0]), 0.0).tolist() == [
        2,
        10.5,
    ]
    assert CompiledLoss("logistic", {"base": np.e}).values(np.zeros(1), 1.0) == pytest.approx(np.log(2))


def test_large_scores_do_not_overflow():
    loss = CompiledLoss("logistic", {"base": np.e})
    scores = np.array([-1000.0, 1000.0, -1e300])
    assert loss.values(scores, 1.0).tolist() == [1000, 0, 1e300]
    assert loss.slopes(scores, 1.0).tolist() == [-1, 0, -1]
    assert CompiledLoss("cross_entropy", {"base": np.e}).values(scores[:1], 1.0) == 2000


def test_compiled_exp_and_log_are_accurate_over_their_range():
    x = np.concatenate([np.linspace(-700, 709.7, 20001), rng.normal(size=20000)])
    np.testing.assert_allclose(CompiledLoss("exponential").values(x, -1.0), np.exp(x), rtol=1e-15)
    np.testing.assert_allclose(CompiledLoss("logistic", {"base": np.e}).values(x, -1.0), np.logaddexp(0, x), 2e-15)
    extremes = CompiledLoss("exponential").values(np.array([709.79, 710, 1e9, np.inf, -np.inf, np.nan]), -1.0)
    np.testing.assert_array_equal(extremes, [np.inf, np.inf, np.inf, np.inf, 0, np.nan])
