import math

import pytest

from optbench.experiment.rates import best_rate, next_rates


def search(score, budget=40):
    scores, stages = {}, []
    while (proposal := next_rates(scores, 1e-3, budget))[1]:
        stages.append(proposal[0])
        assert not scores.keys() & set(proposal[1])
        scores |= {rate: score(rate) for rate in proposal[1]}
    return scores, stages


@pytest.mark.parametrize("best", [3e-14, 2e-7, 4e-4, 0.02, 0.7, 55.0, 3e6])
def test_finds_a_rate_far_from_the_default(best):
    scores, stages = search(lambda rate: math.inf if rate > 4 * best else 1 + math.log(rate / best) ** 2)
    assert 1 / 1.35 < best_rate(scores) / best < 1.35
    assert (stages[0], stages[-1]) == ("grid", "refine")


@pytest.mark.parametrize("budget", [1, 2, 5, 9, 40])
def test_never_passes_its_budget(budget):
    assert len(search(lambda rate: 1 / rate, budget)[0]) == budget


def test_a_plateau_ends_the_search_in_its_middle():
    scores, _ = search(lambda rate: max(1.0, 0.01 / rate))
    assert 0.01 < best_rate(scores) < max(scores)
