import numpy as np
import pytest
from scipy import stats

from optbench.report.ranking import Evidence
from optbench.report.statistics import differences, estimates, holm

PAIR = np.array([0]), np.array([1])


def effects_of(losses):
    return (losses - losses.mean(axis=1, keepdims=True)) / losses.shape[1]


@pytest.mark.parametrize("n", [2, 3, 5, 40])
def test_intervals_and_tests_match_scipy(n):
    a, b = samples = np.random.default_rng(n).normal(size=(2, n)) * [[1], [3]]
    found = estimates(samples)[0]
    expected = stats.ttest_1samp(a, 0).confidence_interval(0.95)
    assert (found.mean - found.margin, found.mean + found.margin) == pytest.approx(tuple(expected))
    assert differences(samples, *PAIR)[1] == pytest.approx(stats.ttest_rel(a, b).pvalue)
    apart = np.block([[a, a * np.nan], [b * np.nan, b]])
    assert differences(apart, *PAIR)[1] == pytest.approx(stats.ttest_ind(a, b, equal_var=False).pvalue)


def test_one_seed_has_no_interval_and_equal_seeds_have_no_spread():
    one, equal = estimates(np.array([[0.1, np.nan, np.nan], [0.1, 0.1, 0.1]]))
    assert np.isnan(one.margin)
    assert equal.margin == 0


def test_holm_matches_statsmodels():
    multitest = pytest.importorskip("statsmodels.stats.multitest")
    p = np.random.default_rng(0).random(30) ** 4
    assert holm(np.append(p, np.nan))[:-1] == pytest.approx(multitest.multipletests(p, method="holm")[1])


def test_held_out_intervals_match_a_real_bootstrap():
    rng = np.random.default_rng(0)
    losses = rng.normal(size=(1, 400))
    resampled = rng.choice(losses[0], (5000, 400)).mean(axis=1)
    (found,) = estimates(np.full((1, 5), losses.mean()), effects_of(losses))
    assert 2 * found.margin == pytest.approx(np.ptp(np.quantile(resampled, [0.025, 0.975])), rel=0.05)


@pytest.mark.parametrize(("more", "wins"), [(1, False), (4, False), (12, True)])
def test_a_few_more_right_answers_are_no_win(more, wins):
    right = (np.arange(114) < np.array([[95 + more], [95]])).astype(float)
    samples = np.repeat(right.mean(axis=1, keepdims=True), 5, axis=1)
    assert Evidence(samples, effects_of(right), sign=-1).beats.tolist() == [[False, wins], [False, False]]


@pytest.mark.parametrize(("entries", "repeats"), [(2, 1500), (6, 800), (37, 300)])
@pytest.mark.parametrize("held_out", [False, True])
def test_equal_optimizers_are_rarely_called_different(entries, repeats, held_out):
    rng = np.random.default_rng(entries)
    alarms = 0
    for _ in range(repeats):
        if held_out:
            # Each entry errs on rows of its own, and each seed on a few more.
            wrong = (rng.random((entries, 1, 114)) < 0.08) | (rng.random((entries, 5, 114)) < 0.02)
            found = Evidence(wrong.mean(axis=2), effects_of(wrong.mean(axis=1)))
        else:
            logs = rng.normal(size=5) + rng.normal(size=(entries, 5))
            found = Evidence(np.exp(logs), tested=logs)
        alarms += found.beats.any()
    # With two entries the true rate is 5% itself, so allow for the simulation's own noise.
    assert alarms <= stats.binom.ppf(0.99, repeats, 0.05)


@pytest.mark.parametrize(("entries", "factor"), [(2, 3), (6, 10), (37, 1000)])
def test_clearly_different_optimizers_are_separated(entries, factor):
    rng = np.random.default_rng(0)
    separated = []
    for _ in range(100):
        logs = 0.25 * rng.normal(size=(entries, 5))
        logs[0] -= np.log(factor)
        separated.append(Evidence(np.exp(logs), tested=logs).beats[0, 1:].mean())
    assert np.mean(separated) > 0.95
